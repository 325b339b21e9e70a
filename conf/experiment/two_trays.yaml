defaults:
  - /intervention@two_trays.intervention: two_trays
  - _self_

two_trays:
  families: [deflector]
  select:
    scenes: ["deflector_single_0[4567]"]
  prompt: neutral
  analyses: [two_trays]
