_target_: samelaw.families.interventions.add_tray
width:
- {angle_deg: 45, value: 0.2}
- {angle_deg: 60, value: 0.14}
