# @package _global_
# What Table 1 needs, at the paper's size.
defaults:
  - override /experiment: [tracks, deflectors, ramps, prompt_pairs, clip_length]

preset:
  seeds: [0, 1, 2]
  select:
    tracks: {levels: [straight, f3]}
    ramps: {per_level: 4}
    clip_length: {levels: [straight, f3, f4, broadband]}
