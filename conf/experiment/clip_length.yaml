clip_length:
  families: [track, deflector]
  select:
    scenes: ["track_*_00", "deflector_single_0[26]", deflector_regular_00, deflector_irregular_00]
  reference: 5s
  arms:
    5s: {duration: 5}
    3s: {duration: 3}
    8s: {duration: 8}
  analyses: [clip_length]
