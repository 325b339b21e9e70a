defaults:
  - scenes: paper
  - law: stated
  - render: default
  - prompt: default
  - experiment: all
  - backend: null
  - model: oracle
  - preset: default
  - override hydra/job_logging: none
  - _self_

subject: null           # The name in stages and reports; by default the model's and its overrides'.
seeds: ${preset.seeds}
seed: null              # One seed in place of `seeds`, for sweeps.
duration: 5.0           # Seconds, where an arm gives none.
edition: 1              # Raise it to draw all first frames anew; their videos are then made anew.
clips: null             # The folder that `model=folder` reads.
budget: null            # The most that this study may spend on paid models, over all its runs.
price: null             # What a second of a paid model's video costs; or {model: price, ...}.
workers: null           # Processes; by default one a core.
shards: 1               # The jobs that `samelaw run` splits each run into.
only: null              # Do one part of `samelaw run`: frames, generate or measure.
keep_inputs: null       # false: generate from the installed defaults, not from the study's record.
allow_mismatch: false   # Go on generating after a video of the wrong length, rate or shape.
plugins: []             # The study's own modules that register readings.
