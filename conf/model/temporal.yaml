defaults: [control_base, _self_]
name: temporal
description: Follows the law, blurred over 0.2 s.
backend:
  control:
    mechanism: {name: temporal, smoothing: 0.2}
    tempo: 1.8
    spread: 0.04
