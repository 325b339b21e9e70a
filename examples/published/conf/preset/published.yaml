# What your own model generates. A preset does not narrow the published clips.
seeds: [0]
select:
  local_edits: {arms: [bump, dip]}  # The page lacks the null edit's first frame for some scenes.
