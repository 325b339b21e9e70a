# The experiments that the page has clips of. A photographed scene's name ends in _built.
defaults:
  - tracks
  - deflectors
  - local_edits
  - ramps
  - barriers
  - prompt_pairs
  - clip_length
  - photographs
  - _self_

tracks:
  select: {scenes: ["F1_*[0-9]"]}
deflectors:
  select: {scenes: ["F2_*[0-9]"]}
prompt_pairs:
  select: {scenes: ["F2_*[0-9]"]}
clip_length:
  select: {scenes: [F1_f0_04, F1_f3_02, F1_f4_00]}
photographs:
  select: {scenes: ["*_built"]}
  arms:
    photo:  # Its geometry and its first frame are those of <scene>_photo.yaml.
      first_frame: render
      intervention: {_target_: import_page.reject_missing_photograph}
