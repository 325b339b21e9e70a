chutes:
  families: [chute]
  analyses: [chutes]
