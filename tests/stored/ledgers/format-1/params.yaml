subjects: [default_key, fresh_key]
experiments: [deflectors, ramps]
overrides:
  - render=draft
  - duration=1.5
  - preset.select.deflectors.scenes=[deflector_regular_07]
  - +preset.select.ramps.scenes=[ramp_30]
  - model=own
  - model.canvas=[416,240]
  - backend=command
  - backend.revision=1
  - backend.argv=[python,make.py,'{out}','{image}','{prompt}','{seed}']
