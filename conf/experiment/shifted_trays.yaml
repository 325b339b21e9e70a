defaults:
  - /intervention@shifted_trays.arms.in.intervention: tray_in
  - /intervention@shifted_trays.arms.beyond.intervention: tray_beyond
  - _self_

shifted_trays:
  families: [deflector]
  select:
    scenes: ["deflector_single_0[0246]"]
  prompt: neutral
  reference: in
  analyses: [capture]
