defaults: [control_base, _self_]
name: smoothed_cruise
description: Holds a preferred speed, blurred over 0.2 s.
backend:
  control:
    mechanism: {name: smoothed_cruise, rate: 2.0, smoothing: 0.2}
    tempo: 1.8
    spread: 0.04
