# The default look with few light paths: the same geometry, blotchier light. For tests and trials.
sampling: {parts: 3, shadows: 6, shadow_step: 8, room: 12, room_step: 8}
