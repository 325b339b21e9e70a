defaults:
  - override /backend@_global_.backend: diffusers

name: wan22_i2v_a14b
description: Wan 2.2 (A14B), image to video, with two experts.
canvas: [832, 480]
fps: 16
frame_step: 4
steps: 16
guidance: 3.5
noise_levels: [0.9, 0.94, 0.95]
backends:
  diffusers:
    pipeline: WanImageToVideoPipeline
    repo: Wan-AI/Wan2.2-I2V-A14B-Diffusers
    revision: 596658fd9ca6b7b71d5057529bbf319ecbc61d74
    dtype: {default: bfloat16, vae: float32}
    shift: 5
    load: {boundary_ratio: 0.85}  # Eight steps for each expert; the checkpoint's 0.9 gives 6 + 10.
    limits: {size_multiple: 16, fps: 16}
    departures:
      - The weights are bf16; the paper's were fp8.
  comfyui:
    template: wan2_2_14B_i2v
  videos_api:
    model: Wan-AI/Wan2.2-I2V-A14B-Diffusers
    parameters:
      flow_shift: 5
      boundary_ratio: 0.85  # SGLang ignores it.
      guidance_scale_2: ${model.guidance}
    departures:
      - The sampler and the precision are the server's.
