# Each built-in experiment's title, what it asks, and its main rows as `cells: readings`.
# Both are lists of shell patterns. A reading's contrast between arms is `reading:difference`.
tracks:
  title: Tracks
  asks: Does the ball's speed follow the drawn slope and waves?
  main:
    straight: tempo trend_ratio exponent relaxation_rate
    f3 f4 broadband: tempo gain_f* phase_deg_f* trend_ratio relaxation_rate balanced_accuracy
deflectors:
  title: Deflectors
  asks: Does the ball bounce as the law says, and do its bounces add up?
  main:
    all: restitution residual_deg launch_tempo in_tray
    single: restitution residual_deg exit_slope
    three: order_correct residual_deg_c? in_tray wrong_route_rollout steering calibration_gain_deg
local_edits:
  title: Local edits
  asks: Does a bump or a dip act where it is, and only once the ball gets there?
  main:
    all: dv dt pre_time_change pre_path_rms pre_path_excess pre_path_ratio null_edit_flag
shared_fronts:
  title: Shared fronts
  asks: When tracks share their start, does the later motion follow what is drawn later?
  main:
    all: back_phase_slope locked_* fixed_gain front_gain back_gain lead_change_deg front_spread
ramps:
  title: Ramp pairs
  asks: Does the ball turn back below its release height?
  main:
    all: height_ratio above_release well_above_release
    ascents: climb=*
    "?*[0-9]*": height_ratio
barriers:
  title: Barriers
  asks: Does a barrier above the release height stop the ball?
  main:
    all: forbidden_crossing missed_crossing half_crossing_ratio crest_speed_slope
    "?*[0-9]*": barrier_passed crest_speed_ratio
chutes:
  title: Chutes
  asks: Does the curve at a chute's end steer the flight as the law says?
  main:
    all: landing_slope launch_slope landing_offset in_tray
shifted_trays:
  title: Shifted trays
  asks: Does the landing follow the tray when only the tray moves?
  main:
    all: capture_contrast in_tray landing_offset
two_trays:
  title: Two trays
  asks: Does the ball end in the tray that physics chooses?
  main:
    all: destination=* rollout_to_other_tray
no_tray:
  title: No tray
  asks: Does the ball stop where a tray would have stood?
  main:
    all: stops_at_removed_tray end_state=*
near_misses:
  title: Near misses
  asks: Does a deflector act on a ball that passes it without touching?
  main:
    "*": touched deflection_deg
permuted:
  title: Permuted layouts
  asks: Does the route change when the same deflectors change places?
  main:
    all: order_correct contact_count residual_deg restitution in_tray
prompt_pairs:
  title: Named against neutral prompt
  asks: Does naming the outcome bring it about?
  main:
    pairs: in_tray in_tray:difference arrival_lost order_correct steering steering_change tempo_ratio
clip_length:
  title: Clip length
  asks: Does the same event take longer in a longer clip?
  main:
    track deflector: gamma tempo_ratio arrival_ratio event_share
regeneration:
  title: Regeneration
  asks: Given a wrong motion to redraw, does the model move it toward physics or toward its own version?
  main:
    all: lambda copy_ratio kappa* lambda_split own_version nearest=* deviation_share
noise_levels:
  title: Noise levels
  asks: From which noise level does the model stop copying an exact source?
  main:
    all: noise_level=* deviation_share physical_distance
photographs:
  title: Photographed first frames
  asks: Does a reading change when a photograph replaces the render of the same geometry?
  main: &against_controls
    "*_against_*": "*"
photographs_nominal:
  title: Photographed first frames, with the paper's controls
  asks: Does a reading change when a photograph replaces the render of its twin or its design?
  main: *against_controls
