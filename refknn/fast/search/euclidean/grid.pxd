cdef enum:
    # Codes lie in a ball of this radius, so that one code plus twice another fits 16 bits.
    GRID_RADIUS = 10900


cdef class Grid:
    cdef const double[::1] centre
    cdef double scale
