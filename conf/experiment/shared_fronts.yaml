shared_fronts:
  families: [shared_front]
  analyses: [shared_fronts]
