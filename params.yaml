# What `dvc repro` runs. A subject is a model in conf/model/, or a name in subjects.yaml.
subjects:
  - oracle
  - cruise
  - low_restitution
  - imitator

preset: default     # default, quick, table1 or paper
experiments: null   # A list of names from conf/experiment/; by default the preset's.
overrides: []       # Hydra overrides for every subject, such as scenes.key=fresh
