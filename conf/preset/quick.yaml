# @package _global_
# About 60 videos, chosen to decide the four headline questions for a real model.
defaults:
  - override /experiment: [tracks, deflectors, ramps, prompt_pairs, clip_length]

preset:
  seeds: [0]
  select:
    tracks: {levels: [straight, f3], per_level: 7}
    deflectors: {levels: [regular, irregular]}
    ramps: {per_level: 4}
    clip_length: {levels: [straight, f3, f4, broadband]}
