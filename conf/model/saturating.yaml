defaults: [control_base, _self_]
name: saturating
description: Relaxes to the law's speed, which saturates at 0.6 m/s.
backend:
  control:
    mechanism: {name: saturating, time_constant: 0.1, limit: 0.6}
    tempo: 1.5
    spread: 0.04
