# The paper's figures, in the columns of stats.headline and this package's units.
credit: >-
  Li, Wu, Song, Lin and Chen, "How Does Geometry Enter Generated Motion?", arXiv:2610.05135,
  Table 1 and, for the tempo on tracks with 3 cycles per metre, Table F.3
models:
  # intact: track, deflector; gain, phase, trend, restitution; order, height; tray: named, neutral;
  # γ, tempo, launch tempo
  LTX-2.3:             [0.87, 0.01, 1.24, 38,  0.15, 0.35, 0,    1.23, 1,    0.25, 0.85, 2.05, null]
  LTX-2.5 (distilled): [1,    0.75, 0.97, 35, -0.10, 0.21, 0,    2.36, 1,    0.56, 0.91, 1.55, null]
  LTX-2.5:             [0.83, 0.06, 0.98, 36,  0.02, null, null, 1.60, null, null, null, 1.63, null]
  Cosmos 3 Nano:       [0.88, 0.67, 0.57, 41, -0.02, 0.10, 0,    1.15, 1,    0.07, null, 1.53, null]
  MiniMax-H3:          [1,    0.88, 0.73, -3,  0.22, 0.45, 0,    1.56, 0.98, 0.02, 1.04, 2.66, null]
  Wan 2.2 (A14B):      [0.96, 0.81, 0.54, 15,  0.22, 0.15, 0,    1.76, 0.47, 0.03, 0.89, 3.17, null]
  Wan 3.0:             [1,    0.88, 1.11, 27,  0.25, 0.67, 0.12, 1.94, 1,    0.67, null, 2.32, null]
  Seedance 2.0:        [1,    0.72, 0.60, 19,  0.62, 0.74, 0.24, 1.66, 1,    0.33, null, 2.21, null]
  Seedance 2.0 mini:   [1,    0.86, 0.59, 36,  0.65, 0.67, 0.14, 1.82, 1,    0.33, null, 1.98, null]
note: >-
  They come from the paper's full set of scenes and its own prompts, so they are a guide and no
  like-for-like comparison. Its Wan 2.2 does not stretch evenly: it is twice as fast at 3 s, and
  the same at 5 and 8 s.
