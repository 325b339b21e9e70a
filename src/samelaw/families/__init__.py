"""Scene families, their acceptance rules, and interventions on a base scene."""
