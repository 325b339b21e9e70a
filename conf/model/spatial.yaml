defaults: [control_base, _self_]
name: spatial
description: Feels a slope that is blurred over 40 mm.
backend:
  control:
    mechanism: {name: spatial, width: 0.04}
    tempo: 1.8
    spread: 0.04
