deflectors:
  families: [deflector]
  analyses: [contacts, calibrated_law, counterfactual, forgiveness]
