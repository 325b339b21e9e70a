# What the paper's closed models share: the main sets, and a part of each intervention that needs no
# control of the seed. With model.subset=null they run every experiment.
seeded: false
negative: false
subset:
  tracks: {}
  deflectors: {}
  photographs: {}
  photographs_nominal: {}
  local_edits:
    scenes: [local_edit_a03_x42, local_edit_a04_x58, local_edit_a06_x50]
    arms: [bump, dip]
  shared_fronts: {scenes: ["shared_front_0[03457]", shared_front_11]}
  ramps: {scenes: [ramp_60, ramp_15, ramp_00]}
  barriers: {scenes: [barrier_0p850, barrier_1p050, barrier_1p200]}
  chutes: {scenes: [chute_0, chute_8, chute_m4]}
  shifted_trays: {scenes: ["deflector_single_0[26]"]}
  two_trays: {scenes: ["deflector_single_0[46]"]}
  near_misses: {scenes: [near_miss_above_10, near_miss_hit]}
  prompt_pairs: {per_level: 2}
