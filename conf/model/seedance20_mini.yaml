defaults: [seedance20, _self_]
name: seedance20_mini
description: Seedance 2.0 mini, through Ark.
backends:
  ark:
    model: doubao-seedance-2-0-mini-260615
