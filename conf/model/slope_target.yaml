defaults: [control_base, _self_]
name: slope_target
description: Relaxes to a speed that the slope sets, without gravity.
backend:
  control:
    mechanism: {name: slope_target, time_constant: 0.2, slope_gain: 0.6}
    tempo: 1.8
    spread: 0.04
