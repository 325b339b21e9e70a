defaults: [control_base, _self_]
name: cruise
description: Holds a preferred speed, relaxing to it at 5 per second.
backend:
  control:
    mechanism: {name: cruise, rate: 5.0}
    tempo: 1.8
    spread: 0.04
