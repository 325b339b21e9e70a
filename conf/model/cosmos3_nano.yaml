defaults:
  - override /backend@_global_.backend: diffusers

name: cosmos3_nano
description: Cosmos 3 Nano, 16B.
canvas: [832, 480]
fps: 24
frame_step: 4
steps: 35
guidance: 6
backends:
  diffusers:
    pipeline: Cosmos3OmniPipeline
    repo: nvidia/Cosmos3-Nano
    requires: [cosmos_guardrail]  # Its licence asks for the guardrail, whose weights are gated.
    # With Karras's levels the shift would be ignored.
    scheduler: {class: UniPCMultistepScheduler, flow_shift: 10, use_karras_sigmas: false}
    arguments: {add_duration_template: false, add_resolution_template: false}  # Prompts as written.
    limits: {size_multiple: 16}
  videos_api:
    model: nvidia/Cosmos3-Nano
    parameters:
      flow_shift: 10
      extra_params: {use_duration_template: false, use_resolution_template: false}
    departures:
      - The sampler and the precision are the server's.
