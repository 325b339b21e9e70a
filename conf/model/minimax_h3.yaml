defaults:
  - override /backend@_global_.backend: diffusers

name: minimax_h3
description: MiniMax-H3, from a first frame.
canvas: [864, 480]
fps: 24
frame_step: 17
frame_offset: 5
steps: 20
guidance: null  # Distilled into the weights.
negative: false
backends:
  diffusers:
    pipeline: MiniMaxH3ModularPipeline
    repo: MiniMaxAI/MiniMax-H3
    revision: 42ed227ee7df40d41602854ae760620d6eb651fe
    load: {workflow: fl2va}
    requires: [torchvision]
    # Offloading keeps all 124 GB of weights in host memory.
    limits: {size_multiple: 32, fps: 24, seconds: [5, 15], host_memory_gb: 160}
    omitted_arms: [clip_length/3s]
    departures:
      - The weights are whole and bf16; the paper's were pruned and int8.
      - The sampler is Euler at the checkpoint's shift of 12; the paper's was res_multistep.
      - There are no 3 s clips, which Diffusers refuses, so γ rests on those of 5 and 8 s.
  comfyui:
    template: minimax_h3_i2v
  videos_api:
    model: MiniMaxAI/MiniMax-H3
    omitted_arms: [clip_length/3s]
    departures:
      - The sampler and the precision are the server's.
      - There are no 3 s clips, so γ rests on those of 5 and 8 s.
