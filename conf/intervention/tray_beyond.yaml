# The ball flies over the tray to the table.
_target_: samelaw.families.interventions.shift_tray
width: 0.1
shift:
- {angle_deg: 20, value: 0.24}
- {angle_deg: 30, value: 0.22}
- {angle_deg: 45, value: 0.16}
- {angle_deg: 60, value: 0.12}
