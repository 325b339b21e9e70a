# Files in this folder override and extend the packaged configuration of the same name.
defaults:
  - base
  - _self_

hydra:
  searchpath: [pkg://samelaw.conf]
