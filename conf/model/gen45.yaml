defaults:
  - closed_base
  - _self_
  - override /backend@_global_.backend: runway
name: gen45
description: Gen-4.5, through Runway.
canvas: [1280, 720]
fps: 24
frame_step: 24
frame_offset: 1
backends:
  runway:
    model: gen4.5
    durations: [2, 3, 4, 5, 6, 7, 8, 9, 10]
    inputs: [ratio, seed]
    max_prompt_length: 1000
    departures:
      - Runway has no switch for prompt rewriting, and does not report a rewritten prompt.
