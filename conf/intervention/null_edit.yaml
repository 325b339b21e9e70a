# The bump's shape, hung from the lower edge, where it changes the picture but not the motion.
_target_: samelaw.families.interventions.edit
height: -0.015
edge: lower
