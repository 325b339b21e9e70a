defaults:
  - override /backend@_global_.backend: diffusers

name: wan22_ti2v_5b
description: Wan 2.2 (TI2V-5B).
canvas: [832, 480]
fps: 24
frame_step: 4
steps: 16
guidance: 5
backends:
  diffusers:
    pipeline: WanImageToVideoPipeline
    repo: Wan-AI/Wan2.2-TI2V-5B-Diffusers
    revision: b8fff7315c768468a5333511427288870b2e9635
    dtype: {default: bfloat16, vae: float32}
    scheduler: {class: UniPCMultistepScheduler, flow_shift: 8}
    limits: {size_multiple: 32, fps: 24}
    departures:
      - The weights are bf16; the paper's were fp16.
  comfyui:
    template: wan2_2_5B_ti2v
  videos_api:
    model: Wan-AI/Wan2.2-TI2V-5B-Diffusers
    parameters: {flow_shift: 8}
    departures:
      - The sampler and the precision are the server's.
