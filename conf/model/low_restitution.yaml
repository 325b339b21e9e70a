defaults: [control_base, _self_]
name: low_restitution
description: Follows the law, but its deflectors have a restitution of 0.5.
backend:
  control:
    restitution: 0.5
    spread: 0.04
