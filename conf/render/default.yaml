# samelaw.render.look.Look, field for field; docs/rendering.md explains them.
light:
  azimuth_deg: -30.0
  elevation_deg: 32.0
  distance: 2.6
  size: 0.9
  share: 0.64
  colour: [1.0, 0.965, 0.91]
  room_colour: [0.88, 0.94, 1.0]
materials:
  board: [0.0155, 0.016, 0.0175]
  wall: [0.45, 0.445, 0.43]
  table: [0.4, 0.235, 0.115]
  acrylic: [0.81, 0.82, 0.825]
  ball_gloss: 0.5
  wear: 1.0
lens: {exposure: 1.08, softness: 0.45, glare: 0.012, vignette: 0.16}
sampling: {parts: 9, shadows: 12, shadow_step: 4, room: 36, room_step: 2}
