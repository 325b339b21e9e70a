_target_: samelaw.families.interventions.remove_tray
