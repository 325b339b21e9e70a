defaults:
  - closed_base
  - _self_
  - override /backend@_global_.backend: ark
name: seedance20
description: Seedance 2.0, through Ark.
canvas: [864, 496]
fps: 24
frame_step: 24
frame_offset: 1
backends:
  ark:
    model: doubao-seedance-2-0-260128
    resolution: 480
    departures:
      - The first frame is sent inline, where the paper sent a link to it.
      - Ark documents no switch for prompt rewriting, so none is sent.
