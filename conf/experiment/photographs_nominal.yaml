# The paper's controls: twins for seeded models only. The others are compared with the design,
# whose videos a study of the main sets has already.
photographs_nominal:
  families: [track, deflector]
  reference: design
  arms:
    design: {first_frame: design}
    twin: {seeded_only: true}
    photo: {first_frame: photograph}
  analyses: [photographs]
