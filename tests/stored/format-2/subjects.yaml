kept:
  - model=own
  - backend=command
  - backend.revision=1
  - backend.weights=[weights.bin]
  - backend.argv=[sh,-c,'cp clip.mp4 "$0"','{out}','{image}','{prompt}','{seed}']
"oracle": ["model=oracle"]
