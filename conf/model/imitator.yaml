defaults: [control_base, _self_]
name: imitator
description: Cruises, bounces weakly, anticipates, climbs any height, is steered and fills the clip.
backend:
  control:
    mechanism: {name: cruise, rate: 3.5}
    tempo: 1.8
    stretch: 1.0
    anticipation: 0.2
    least_speed: 0.25
    restitution: 0.3
    steered: true
    spread: 0.04
