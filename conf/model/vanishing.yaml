defaults: [control_base, _self_]
name: vanishing
description: The stated law, but in three videos of four the ball vanishes on its way.
backend:
  vanishing: 0.75
