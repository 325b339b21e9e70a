defaults: [control_base, _self_]
name: slow_motion
description: The stated law at half speed.
backend:
  control:
    tempo: 2.0
    spread: 0.04
