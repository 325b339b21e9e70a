format: 1
family: deflector
level: regular
ensemble_key: samelaw/deflector_regular_00/0
design: {pair: 0.0, spacing: 0.15973}
rail:
  span: [0.48, 0.647076]
  release_x: 0.506263
  profile:
  - {kind: line, x: 0.615998, y: 0.566924, slope: -0.466308}
  - {kind: bend, x: 0.615998, slope: 0.466308, width: 0.003457}
  lower:
  - {kind: bend, x: 0.615998, slope: 0.466308, width: 0.003457}
  depth: 0.016
deflectors:
- centre: [0.820461, 0.402819]
  angle_deg: 45.0
- centre: [0.344419, 0.243089]
  angle_deg: -45.0
- centre: [0.970842, 0.083359]
  angle_deg: 45.0
trays:
- {left: 0.371611, right: 0.571611}
