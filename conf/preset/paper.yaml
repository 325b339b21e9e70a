# The paper's whole design: 621 videos a model.
seeds: [0, 1, 2]
