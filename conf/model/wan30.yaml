defaults:
  - closed_base
  - _self_
  - override /backend@_global_.backend: modelstudio
name: wan30
description: Wan 3.0, through Model Studio.
canvas: [854, 480]
fps: 30
frame_step: 30
frame_offset: 0
backends:
  modelstudio:
    model: wan3.0-video
    resolution: 480
