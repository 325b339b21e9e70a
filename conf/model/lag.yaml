defaults: [control_base, _self_]
name: lag
description: Feels the slope 0.1 s late.
backend:
  control:
    mechanism: {name: lag, lag: 0.1}
    tempo: 1.8
    spread: 0.04
