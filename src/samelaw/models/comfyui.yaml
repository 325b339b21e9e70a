# Bindings for ComfyUI's stock templates, `video_<name>` in comfyui-workflow-templates 0.1.123.
# Video keys hash these inputs, so never edit them. Where they do not fit a workflow, as in later
# templates, `binding_search.py` finds the inputs.
# The LTX templates sample at half size first, and leave their second noise source at 42.
ltx2_3_i2v:
  image: 269.image
  prompt: 319.value
  negative_prompt: 313.text
  seed: 277.noise_seed
  width: 312.value
  height: 299.value
  seconds: 301.value
  fps: 300.value
  multiple: 64

ltx2_5_i2v:
  image: 395.image
  prompt: 376.value
  negative_prompt: 373.text
  seed: 339.noise_seed
  width: 372.value
  height: 360.value
  seconds: 362.value
  fps: 361.value
  multiple: 64

minimax_h3_i2v:
  image: 114.image
  prompt: 104.prompt
  seed: 15.noise_seed
  width: 104.width
  height: 104.height
  seconds: 111.value  # The template rounds this up to 17n + 5 frames.
  steps: 124.value
  multiple: 32

wan2_2_14B_i2v:
  image: 97.image
  prompt: 93.text
  negative_prompt: 89.text
  seed: 86.noise_seed
  width: 98.width
  height: 98.height
  seconds: 161.value
  fps: 162.value
  steps: 128.value
  half_steps: 127.value
  guidance: 126.value
  multiple: 16

wan2_2_5B_ti2v:
  image: 56.image
  prompt: 6.text
  negative_prompt: 7.text
  seed: 3.seed
  width: 55.width
  height: 55.height
  frames: 55.length
  fps: 57.fps
  steps: 3.steps
  guidance: 3.cfg
  multiple: 32
