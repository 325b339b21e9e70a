"""A scene's rail and bodies. The columns of the tables are named in stage.pxd."""

from libc.math cimport NAN

import numpy as np

cdef enum:  # Rows of the sampled states.
    OUT_X, OUT_Y, OUT_VX, OUT_VY, OUT_SPIN, OUT_ARC, OUT_ROWS


cdef class Stage:
    """A scene's geometry. Holds no state of a ball, so threads may share it."""

    def __init__(self, nodes, bodies, has_stop, radius, rolling_radius, spin_per_speed):
        self.nodes, self.bodies, self.has_stop = nodes, bodies, has_stop
        self.radius, self.rolling_radius = radius, rolling_radius
        self.spin_per_speed = spin_per_speed
        self.last = len(nodes) - 1
        self.lowest = np.min(nodes[:, Y])

    def sample(self, const double[:, ::1] segments, const double[::1] times):
        table = np.empty((OUT_ROWS, times.shape[0]))
        cdef double[:, ::1] out = table
        cdef Py_ssize_t frame, i = 0
        cdef int axis
        cdef double t, s, speed, initial, quadratic, cubic
        cdef Point point
        with nogil:
            for frame in range(times.shape[0]):
                t = 0 if times[frame] < 0 else times[frame]
                while i + 1 < segments.shape[0] and segments[i + 1, TIME] <= t:
                    i += 1
                while i > 0 and segments[i, TIME] > t:
                    i -= 1
                t -= segments[i, TIME]
                if segments[i, ON_RAIL]:
                    quadratic, cubic = segments[i, QUADRATIC], segments[i, CUBIC]
                    s = segments[i, ARC] + t * (segments[i, SPEED] + t * (quadratic + t * cubic))
                    speed = segments[i, SPEED] + t * (2 * quadratic + 3 * t * cubic)
                    point = self.point(self.cell_of(S, s), s)
                    out[OUT_X, frame], out[OUT_Y, frame] = point.x, point.y
                    out[OUT_VX, frame], out[OUT_VY, frame] = speed * point.cos, speed * point.sin
                    out[OUT_SPIN, frame], out[OUT_ARC, frame] = speed * self.spin_per_speed, s
                    continue
                for axis in range(2):
                    initial = segments[i, VX + axis]
                    speed = initial + t * segments[i, AX + axis]
                    out[OUT_X + axis, frame] = segments[i, PX + axis] + t * (initial + speed) / 2
                    out[OUT_VX + axis, frame] = speed
                out[OUT_SPIN, frame] = segments[i, SPIN] + t * segments[i, SPIN_RATE]
                out[OUT_ARC, frame] = NAN
        return table
