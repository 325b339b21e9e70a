permuted:
  families: [permuted]
