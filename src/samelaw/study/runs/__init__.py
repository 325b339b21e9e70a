"""The two ways through a study: `samelaw run` and the stages of `dvc repro`."""
