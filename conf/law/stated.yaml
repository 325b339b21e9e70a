# The law that videos are compared with, and the ranges of its ensemble (the paper's Table B.1).
gravity: 9.81
inertia: 0.4 # k in I = k m r²: a solid ball.
rolling_resistance: 0.005
restitution: 0.85 # Of the deflectors, as is `friction`.
friction: 0.0
end_brush: 0.0 # Metres of a deflector's end that a ball from beneath may overlap. 0 is solid.
tray_restitution: 0.25
tray_friction: 0.5
tray_resistance: 0.05
wall_restitution: 0.85
wall_friction: 0.5
table_restitution: 0.6
table_friction: 0.3
table_resistance: 0.01
ensemble:
  members: 64
  inertia: [0.4, 0.6666666666666666] # Solid or hollow.
  rolling_resistance: [0.0, 0.02]
  release_sigma: 0.003
  restitution: [0.8, 0.9]
  friction: [0.0, 0.3]
  table_restitution: [0.5, 0.7]
  table_friction: [0.2, 0.4]
  table_resistance: [0.005, 0.02]
