defaults:
  - override /backend@_global_.backend: diffusers

name: ltx25_distilled
description: LTX-2.5, 22B distilled.
canvas: [832, 448]
fps: 24
frame_step: 8
steps: null  # Fixed: 8 at half the size, then 3.
guidance: ${oc.select:.backends.${backend.name}.guidance,1}
negative: false
noise_levels: [0.7, 0.8, 0.9]
backends:
  diffusers:
    pipeline: LTX2ImageToVideoPipeline
    repo: Lightricks/LTX-2.5-Diffusers  # Gated.
    load: {prompt_enhancer: null, processor: null}
    sigmas: [1.0, 0.99375, 0.9875, 0.98125, 0.975, 0.909375, 0.725, 0.421875]
    refining_sigmas: [0.909375, 0.725, 0.421875]
    ancestral: true
    arguments:  # Each kind of guidance is on unless turned off, for picture and for sound.
      enable_prompt_enhancement: false
      stg_scale: 0
      modality_scale: 1
      guidance_rescale: 0
      audio_guidance_scale: 1
      audio_stg_scale: 0
      audio_modality_scale: 1
      audio_guidance_rescale: 0
    limits: {size_multiple: 64}
    departures:
      - The weights are bf16; the paper's were int8.
      - The second stage keeps the upsampled first frame, and is not given the picture anew.
  comfyui:
    template: ltx2_5_i2v
    guidance: null  # The template has none.
  videos_api:
    model: Lightricks/LTX-2.5-Diffusers
    departures:
      - The sampler, the precision and the checkpoint variant are the server's.
