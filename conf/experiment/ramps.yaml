ramps:
  families: [ramp]
  analyses: [ramps]
