defaults: [control_base, _self_]
name: steered
description: Is slow and bounces weakly, yet ends in the tray when the prompt says so.
backend:
  control:
    tempo: 2.0
    restitution: 0.3
    steered: true
    spread: 0.04
