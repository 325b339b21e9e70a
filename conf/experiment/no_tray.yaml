defaults:
  - /intervention@no_tray.intervention: no_tray
  - _self_

no_tray:
  families: [deflector]
  select:
    scenes: [deflector_single_02, deflector_irregular_00]
  prompt: neutral
  analyses: [no_tray]
