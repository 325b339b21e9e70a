# Not among `all`: only some models can regenerate. docs/regeneration.md explains it.
regeneration:
  families: [source_track, deflector]
  select:
    scenes: [source_track_f1_00, "source_track_f3_0[01]", deflector_regular_00, "deflector_irregular_0[01]"]
  reference: own
  arms:
    own: {}
  regenerate:
    versions: [exact, constant_speed, phase, slowed, restitution, transparent]
    levels: ${oc.select:model.noise_levels,[]}
  analyses: [regeneration]
