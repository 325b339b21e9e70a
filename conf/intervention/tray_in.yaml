# The ball still lands in the tray, off its middle.
_target_: samelaw.families.interventions.shift_tray
width: 0.24
shift: 0.06
