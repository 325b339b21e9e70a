# What all synthetic controls share: a known motion, rendered and encoded like a model's video.
canvas: [832, 480]
fps: 24
backend:
  _target_: samelaw.models.control.ControlBackend
