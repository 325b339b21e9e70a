defaults: [control_base, _self_]
name: first_order
description: Takes its speed from the local slope.
backend:
  control:
    mechanism: {name: first_order, slope_gain: 1.0}
    tempo: 1.8
    spread: 0.04
