format: 1
family: local_edit
level: local_edit
base: local_edit_a06_x50
arm: null_edit
ensemble_key: samelaw/local_edit_a06_x50/0
design: {slope: 0.06, site: 0.5}
ball: {colour: blue}
rail:
  span: [0.1, 1.1]
  release_x: 0.11
  stop_x: 1.080036
  profile:
  - {kind: line, x: 0.1, y: 0.445342, slope: -0.06}
  - {kind: wave, x: 0.1, amplitude: 0.015, frequency: 3.0, phase: 1.356964}
  - kind: blend
    span: [0.35, 0.45]
    into:
    - {kind: line, x: 0.35, y: 0.430342, slope: -0.06}
  - {kind: hump, x: 0.6, width: 0.15, height: 0.0}
  lower:
  - {kind: hump, x: 0.6, width: 0.15, height: -0.015}
