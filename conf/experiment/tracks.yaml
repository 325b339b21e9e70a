tracks:
  families: [track]
  analyses: [mechanisms]
