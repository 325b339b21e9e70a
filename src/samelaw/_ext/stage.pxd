"""The geometry's queries are inline, so that they cost other kernels no call."""

from libc.math cimport NAN, copysign, fabs, sqrt

cdef enum:  # Columns of a rail's nodes.
    S, X, Y, COS, SIN, CURVATURE
cdef enum:  # Columns of a body. A box is centred on (X, Y) and lies along (COS, SIN).
    KIND = 0, HALF_LENGTH = 5, HALF_WIDTH = 6, NUMBER = 7
cdef enum:  # Columns of a motion's segment: a cubic s(t) on the rail, or else a parabola.
    TIME, ON_RAIL, ARC, SPEED, QUADRATIC, CUBIC
    PX = 2, PY, VX, VY, AX, AY, SPIN, SPIN_RATE, SEGMENT_COLUMNS

cdef struct Point:  # A place on the rail's centre path, with its heading.
    double x, y, cos, sin

cdef struct Gap:  # From a body to the ball's surface, along the body's outward normal.
    double size, nx, ny
    bint corner


cdef class Stage:
    cdef const double[:, ::1] nodes
    cdef const double[:, ::1] bodies
    cdef Py_ssize_t last
    cdef bint has_stop
    cdef double radius, rolling_radius, spin_per_speed, lowest

    cdef inline Py_ssize_t cell_of(self, int column, double value) noexcept nogil:
        cdef Py_ssize_t low = 0, high = self.last, middle
        while high - low > 1:
            middle = (low + high) // 2
            if self.nodes[middle, column] <= value:
                low = middle
            else:
                high = middle
        return low

    cdef inline Point point(self, Py_ssize_t i, double s) noexcept nogil:
        """Cubic Hermite interpolation in the cell between nodes i and i + 1."""
        cdef double length = self.nodes[i + 1, S] - self.nodes[i, S]
        cdef double along = s - self.nodes[i, S], u = along / length
        cdef double value[2]
        cdef double slope[2]
        cdef double chord, first, second, third
        cdef int axis
        for axis in range(2):
            chord = (self.nodes[i + 1, X + axis] - self.nodes[i, X + axis]) / length
            first = self.nodes[i, COS + axis]
            third = first + self.nodes[i + 1, COS + axis] - 2 * chord
            second = chord - first - third
            value[axis] = self.nodes[i, X + axis] + along * (first + u * (second + u * third))
            slope[axis] = first + u * (2 * second + 3 * u * third)
        return Point(value[0], value[1], slope[0], slope[1])

    cdef inline double clearance(self, double x, double y, double *s) noexcept nogil:
        """The height of (x, y) over the centre path and the arc length there; NaN past its ends."""
        if not self.nodes[0, X] <= x <= self.nodes[self.last, X]:
            return NAN
        cdef Py_ssize_t i = self.cell_of(X, x)
        s[0] = self.nodes[i, S] + (x - self.nodes[i, X]) / self.nodes[i, COS]
        cdef Point point = self.point(i, s[0])
        s[0] += (x - point.x) / point.cos
        return y - point.y - (x - point.x) * point.sin / point.cos

    cdef inline Gap gap(self, Py_ssize_t body, double x, double y, double trim) noexcept nogil:
        """To a ball at (x, y), with `trim` taken off both ends of the body."""
        cdef double cos = self.bodies[body, COS], sin = self.bodies[body, SIN]
        cdef double dx = x - self.bodies[body, X], dy = y - self.bodies[body, Y]
        cdef double along = dx * cos + dy * sin, across = dy * cos - dx * sin
        cdef double u = fabs(along) - self.bodies[body, HALF_LENGTH] + trim
        cdef double w = fabs(across) - self.bodies[body, HALF_WIDTH]
        cdef bint corner = u > 0 and w > 0
        cdef double distance = sqrt(u * u + w * w) if corner else (u if u > w else w)
        if corner:
            u, w = u / distance, w / distance
        else:
            u, w = u > w, u <= w
        u, w = copysign(u, along), copysign(w, across)
        return Gap(distance - self.radius, u * cos - w * sin, u * sin + w * cos, corner)
