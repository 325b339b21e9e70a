defaults: [control_base, _self_]
name: stretched
description: Fits the law's motion to the length of the clip.
backend:
  control:
    tempo: 2.0
    stretch: 1.0
    spread: 0.04
