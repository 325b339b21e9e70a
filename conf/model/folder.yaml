name: folder
description: Clips made elsewhere.
canvas: null
fps: null           # The model's own rate. If given, a file that contradicts it is refused.
true_fps: null      # Read every video at this rate, whatever its file says.
seeded: true        # Whether equal seeds gave equal noise, so that arms pair by seed.
noise_levels: []    # Those of its regenerated clips, if it has any.
backend:
  _target_: samelaw.models.folder.FolderBackend
  path: ${clips}
  table: null       # A request table; by default requests.csv in the folder, if there is one.
