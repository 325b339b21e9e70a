format: 1
family: chute
level: chute
ensemble_key: samelaw/chute
design: {curvature: 0.0}
ball: {colour: magenta}
rail:
  span: [0.3739, 0.544973]
  release_x: 0.4039
  profile:
  - {kind: arc, x: 0.544973, y: 0.436189, angle_deg: -20.0, curvature: 0.0, length: 0.06}
  - {kind: arc, x: 0.488592, y: 0.456711, angle_deg: -20.0, curvature: 4.861854, length: 0.053848}
  - {kind: line, x: 0.488592, y: -0.456711, slope: 0.36397}
trays:
- {left: 0.637725, right: 0.837725, floor: 0.12}
