"""Cut files and a placement template, for building a scene. Lengths here are in millimetres."""
