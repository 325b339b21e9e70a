defaults: [copying, _self_]
name: reverting
description: Copies a regeneration source at low noise, and returns its own version from 0.9 on.
noise_levels: [0.8, 0.9]
backend:
  returns: own
  switch: 0.9
