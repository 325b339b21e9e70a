cdef enum:
    # The unknowns: centre, deformation, streak, edge width, and the shading's polynomial.
    X, Y, SHRINK, SQUASH, SHEAR, STREAK_X, STREAK_Y, SOFTNESS, SHADING, UNKNOWNS = 14

cdef enum:
    AT_X, AT_Y, VALUE, BEHIND  # Columns of `samples`.
