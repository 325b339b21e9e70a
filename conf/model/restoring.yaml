defaults: [copying, _self_]
name: restoring
description: Replaces a regeneration source by the physical motion.
backend:
  returns: physics
