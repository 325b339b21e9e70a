defaults: [control_base, _self_]
name: unbounded
description: Climbs any ramp and crosses any barrier.
backend:
  control:
    least_speed: 0.25
    spread: 0.04
