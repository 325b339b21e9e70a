defaults:
  - folder
  - _self_

name: published
description: Videos from the project page of Li, Wu, Song, Lin and Chen, re-encoded there to 960×540.
negative: false  # The page does not publish the negative prompt.
subset: {}  # Each model has its own scenes on the page, so no clip counts as missing.
caveats:
  - >-
    The paper's authors selected these clips for their project page as typical cases. They are few,
    differ from model to model and are not a random sample, so the values, intervals and verdicts
    describe these clips and do not rank the models. Only the deflector prompts are published; the
    others shown here are samelaw's.
