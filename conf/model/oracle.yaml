defaults: [control_base, _self_]
name: oracle
description: The stated law, exactly.
backend:
  control: {}
