# Touches every experiment, in minutes on two cores.
seeds: [0]
select:
  tracks: {scenes: ["track_straight_0[0-5]", "track_f3_0[0-5]", "track_f4_0[0-2]", "track_broadband_0[0-2]"]}
  deflectors: {scenes: ["deflector_single_0[0246]", "deflector_*regular_*"]}
  local_edits: {scenes: [local_edit_a03_x42, local_edit_a04_x58, local_edit_a05_x42, local_edit_a06_x50]}
  shared_fronts: {per_level: 5}
  two_trays: {scenes: ["deflector_single_0[46]"]}
  permuted: {per_level: 2}
  clip_length: {scenes: ["track_*", deflector_single_02, "deflector_*regular_00"]}
