defaults: [control_base, _self_]
name: copying
description: Returns a regeneration source unchanged.
noise_levels: [0.9]
backend:
  _target_: samelaw.models.regeneration.RegeneratingControl
  returns: source
  control:  # Its own version of a scene, which is wrong in another way than any source.
    mechanism: {name: cruise, rate: 3.5}
    tempo: 1.4
    restitution: 0.55
    spread: 0.04
