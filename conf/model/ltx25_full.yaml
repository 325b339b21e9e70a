defaults:
  - override /backend@_global_.backend: diffusers

name: ltx25_full
description: LTX-2.5, 22B dev.
canvas: [832, 480]
fps: 24
frame_step: 8
steps: 20
guidance: 3
backends:
  diffusers:
    pipeline: LTX2ConditionPipeline
    repo: Lightricks/LTX-2.5-Diffusers  # Gated.
    load: {prompt_enhancer: null, processor: null}
    components:
      transformer: {subfolder: transformer_full}
    scheduler: {use_dynamic_shifting: true, shift_terminal: 0.1}
    image_strength: 0.7
    arguments:
      enable_prompt_enhancement: false
      stg_scale: 1
      spatio_temporal_guidance_blocks: [28]
      guidance_rescale: 0.9
      modality_scale: 3
    limits: {size_multiple: 32}
    departures:
      - The sampler is Euler; the paper's was res2s, which Diffusers lacks.
  videos_api:
    model: Lightricks/LTX-2.5-Diffusers
    departures:
      - The sampler, the precision and the checkpoint variant are the server's.
