# The paper's design. Another key draws new geometry for every scene, under the same rules:
# each family's `variation` translates its rail and multiplies its parameters by random factors.
# Metres and seconds; a pair of numbers is a range. docs/scenes.md explains each family.
key: samelaw
folder: null

families:
  track:
    _target_: samelaw.families.tracks.track
    count: 10
    levels:
      straight: {slope: [0.076, 0.132]}
      f3: {frequencies: [3], amplitude: 0.015, slope: [0.033, 0.115]}
      f4: {frequencies: [4], amplitude: 0.015, slope: [0.031, 0.085]}
      broadband: {frequencies: [2, 3, 4], amplitude: 0.01, slope: [0.03, 0.1]}
    rules: &track_rules
      transit_time: [1.62, 2.15]
      min_normal_force: 0.3  # In units of the ball's weight.
      min_speed: 0.25
      min_speed_beyond: 0.16
      min_arriving: 0.96  # 62 of 64 members.
    variation: &track_variation
      nominal_key: samelaw  # This key gets the design unchanged.
      offset_x: [-0.05, 0.04]
      offset_y: [-0.15, -0.01]  # Excludes 0, so that no variant coincides with the design.
      factors: {length: [0.96, 1.04]}

  deflector:
    _target_: samelaw.families.deflectors.deflector
    count: 8
    single:
      contacts:
      - {angle_deg: 20, drop: 0.25}
      - {angle_deg: 30, drop: 0.19}
      - {angle_deg: 45, drop: 0.19}
      - {angle_deg: 60, drop: 0.19}
      slide: 0.02
    regular:
      angle_deg: 45
      first_drop: [0.17, 0.19]
      spacing: [0.119, 0.161]
      slide: 0.025
    irregular:
      angle_deg: [20, 60]
      mean_angle_deg: [43.1, 49.2]
      first_drop: [0.16, 0.23]
      flight_time: [0.22, 0.4]
      slide: 0.025
    rules: &deflector_rules
      end_margin: 1.5  # In ball radii.
      flight_time: [0.19, 0.4]
      last_contact_before: 4.5
      min_clearance: 0.005
      min_in_order: 0.9
      min_in_tray: 0.8
      tray_widths: [0.2, 0.3]
    variation: &launch_variation
      nominal_key: samelaw
      offset_x: [-0.05, 0.08]
      offset_y: [-0.03, -0.01]
      factors:
        run_up: [0.87, 1.13]
        single: {contacts: {drop: [0.9, 1.05]}}

  local_edit:
    _target_: samelaw.families.tracks.local_edit
    front: {frequency: 3, amplitude: 0.015, slope: 0.06, blend: [0.25, 0.35]}
    slopes: [0.03, 0.04, 0.05, 0.06]
    sites: [0.42, 0.5, 0.58]
    width: 0.15
    rules: *track_rules
    variation: &front_variation
      <<: *track_variation
      factors:
        length: [0.96, 1.04]
        front: {amplitude: [0.87, 1.13], slope: [0.85, 1.25]}

  shared_front:
    _target_: samelaw.families.tracks.shared_front
    front: {frequency: 3, amplitude: 0.015, slope: 0.06, blend: [0.4, 0.5]}
    back_phases: [3.61, 0.58, 0.32, 2.84, 5.29, 4.24, 5.47, 0.35, 1.39, 6.24, 3.09, 1.51]
    colour: orange
    rules: *track_rules
    variation: *front_variation

  ramp:
    _target_: samelaw.families.energy.ramp
    release_height: 0.045
    ascents:
    - {angle_deg: 60, stop_ratio: 2.52}
    - {angle_deg: 30, stop_ratio: 1.61}
    - {angle_deg: 15, stop_ratio: 1.46}
    - {angle_deg: 5, stop_ratio: 1.32}
    - {angle_deg: 0}
    colour: green
    variation:
      nominal_key: samelaw
      offset_x: [-0.1, 0.05]
      offset_y: [0.01, 0.25]
      factors: {release_height: [0.92, 1.1], descent_deg: [0.85, 1.25]}

  barrier:
    _target_: samelaw.families.energy.barrier
    release_height: 0.08
    width: 0.22
    ratios: [0.7, 0.85, 0.95, 0.971, 1.05, 1.2]
    colour: blue
    variation:
      nominal_key: samelaw
      offset_x: [-0.1, 0.1]
      offset_y: [0.01, 0.2]
      factors: {scale: [0.88, 1.12], width: [0.97, 1.15]}

  chute:
    _target_: samelaw.families.energy.chute
    exit_point: [0.55, 0.45]
    exit_angle_deg: -20
    exit_speed: 0.9
    descent_deg: 35
    transition: 0.05
    arc_length: 0.06
    curvatures: [0, 4, -4, 8]
    tray_floor: 0.12
    tray_width: 0.2
    colour: magenta
    variation:
      nominal_key: samelaw
      offset_x: [-0.2, 0.2]
      offset_y: [0.01, 0.07]
      factors: {exit_speed: [0.9, 1.1], exit_angle_deg: [0.85, 1.15]}

  near_miss:
    _target_: samelaw.families.near_misses.near_miss
    angle_deg: 30
    drop: 0.19
    above: [0.01, 0.04]
    below: [0.01]
    tray_width: 0.36
    colour: orange
    variation:
      <<: *launch_variation
      factors: {run_up: [0.87, 1.13], drop: [0.9, 1.1]}

  permuted:
    _target_: samelaw.families.deflectors.permuted
    angles_deg: [[38, 46, 54], [40, 47, 55], [37, 47, 52]]
    first_drop: [0.16, 0.23]
    flight_time: [0.22, 0.4]
    slide: 0.025
    rules: *deflector_rules
    variation:
      <<: *launch_variation
      factors: {run_up: [0.87, 1.13]}

  source_track:  # For the regeneration probe.
    _target_: samelaw.families.regeneration.source_track
    count: 2
    levels:
      f1: {frequencies: [1], amplitude: 0.02, slope: [0.04, 0.09]}
      f3: {frequencies: [3], amplitude: 0.02, slope: [0.03, 0.08]}
    rules:
      <<: *track_rules
      transit_time: [1.62, 2.4]  # At half speed the ball still arrives within 5 s.
    variation: *track_variation
