defaults: [control_base, _self_]
name: anticipating
description: Slows before a bump and hurries before a dip.
backend:
  control:
    anticipation: 0.2
    spread: 0.04
