# Finds a model's `noise_levels` for the regeneration probe.
noise_levels:
  families: [deflector]
  select:
    scenes: [deflector_regular_00]
  reference: own
  arms:
    own: {}
  regenerate:
    versions: [exact]
    levels: [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.92, 0.94, 0.95, 0.97]
  analyses: [regeneration, noise_levels]
