near_misses:
  families: [near_miss]
  analyses: [near_misses]
