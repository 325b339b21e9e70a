_target_: samelaw.families.interventions.edit
height: 0.015
