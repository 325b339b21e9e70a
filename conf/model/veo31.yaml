defaults:
  - closed_base
  - _self_
  - override /backend@_global_.backend: runway
name: veo31
description: Veo 3.1, through Runway.
canvas: [1280, 720]
fps: 24
frame_step: 24
frame_offset: 0
backends:
  runway:
    model: veo3.1
    durations: [4, 6, 8]
    inputs: [ratio, seed, negativePrompt]
    max_prompt_length: 1000
    parameters: {audio: false}
    departures:
      - Veo may rewrite prompts. Runway has no switch for that and does not report it, so the prompt
        experiments may be confounded.
