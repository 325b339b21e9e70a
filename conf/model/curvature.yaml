defaults: [control_base, _self_]
name: curvature
description: Slows wherever the rail curves.
backend:
  control:
    mechanism: {name: curvature, length: 0.06}
    tempo: 1.3
    spread: 0.04
