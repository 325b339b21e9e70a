defaults:
  - override /backend@_global_.backend: diffusers

name: ltx23_full
description: LTX-2.3, 22B dev.
canvas: ${oc.select:.backends.${backend.name}.canvas,[832,480]}
fps: 24
frame_step: 8
steps: ${oc.select:.backends.${backend.name}.steps,20}
guidance: ${oc.select:.backends.${backend.name}.guidance,3}
backends:
  diffusers:
    pipeline: LTX2ImageToVideoPipeline
    repo: diffusers/LTX-2.3-Diffusers
    revision: 8eee8edcf067e838b843f926ec4d4cc9b2be1aaf
    arguments:
      enable_prompt_enhancement: false
      stg_scale: 1
      spatio_temporal_guidance_blocks: [28]
      guidance_rescale: 0.9
      modality_scale: 3
    limits: {size_multiple: 32}
    departures:
      - The sampler is Euler; the paper's was res2s, which Diffusers lacks.
      - The weights are bf16, without a LoRA; the paper's were fp8, with the distilled LoRA at 0.2.
      - Diffusers recompresses the first frame with H.264 at CRF 33; ComfyUI's template uses 18.
  comfyui:
    template: ltx2_3_i2v
    canvas: [832, 448]
    steps: null
    guidance: null
    departures:
      - The stock template samples 8 + 3 fixed steps without guidance, with the distilled LoRA at
        0.5; the paper's workflow took 20 guided steps, with the LoRA at 0.2.
      - Current versions of the template take no negative prompt.
      - The canvas is 832 × 448, since the template begins at half size; the paper's was 832 × 480.
  videos_api:
    model: diffusers/LTX-2.3-Diffusers
    departures:
      - The sampler and the precision are the server's.
