format: 1
family: ramp
level: ramp
ensemble_key: samelaw/ramp
design: {angle_deg: 30.0}
ball: {colour: green}
rail:
  span: [0.15, 0.509272]
  release_x: 0.203221
  stop_x: 0.491951
  profile:
  - {kind: line, x: 0.35, y: 0.16, slope: -0.36397}
  - {kind: bend, x: 0.35, slope: 0.941321, width: 0.012}
