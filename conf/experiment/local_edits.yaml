defaults:
  - /intervention@local_edits.arms.bump.intervention: bump
  - /intervention@local_edits.arms.dip.intervention: dip
  - /intervention@local_edits.arms.null_edit.intervention: null_edit
  - _self_

local_edits:
  families: [local_edit]
  reference: base
  arms:
    base: {}
    rerun: {rerun: true}
  analyses: [local_edits]
