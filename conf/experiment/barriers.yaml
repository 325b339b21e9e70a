barriers:
  families: [barrier]
  analyses: [barriers]
