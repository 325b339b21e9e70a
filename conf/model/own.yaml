# A model that has no file of its own. Choose what serves it with backend=NAME.
name: own
description: ""
canvas: [832, 480]
fps: 24
true_fps: null      # Read its videos at this rate, whatever their files say.
frame_step: 1       # It makes frame_step × n + frame_offset frames.
frame_offset: 1
steps: null
guidance: null
negative: true      # Whether it gets the negative prompt.
noise_levels: []    # For the regeneration probe, if its back end takes a source.
seeded: true        # Whether a seed fixes its noise, so that arms pair by seed.
