# Each subject's Hydra overrides. `samelaw run` adds the subjects that it makes.
published:
  - model=published
  - [clips=data/page/open]
  - [clips=data/page/closed, model.seeded=false]  # The closed models do not reproduce a seed.
