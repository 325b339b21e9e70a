valleys:
  families: [valley]
