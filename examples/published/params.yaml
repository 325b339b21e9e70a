# What `dvc repro` runs. `published` gives one result for each model on the authors' page.
subjects:
  - published

preset: published
experiments: [published]
overrides:
  - scenes=folder
  - scenes.folder=data/page/published_scenes
  - prompt=published
  - render=draft    # First frames come from the page; only controls use samelaw's rendering.
