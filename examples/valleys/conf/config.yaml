defaults:
  - base
  - _self_

hydra:
  searchpath: [pkg://samelaw.conf]

plugins: [valleys]

scenes:
  families:
    valley: {_target_: valleys.valley, angles_deg: [10, 15, 20]}

prompt:
  templates:
    valley: ${.ramp}
