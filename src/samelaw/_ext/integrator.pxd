"""The ball whose motion is being computed, and the tables in which it is recorded."""

from samelaw._ext.stage cimport (ARC, AX, AY, CUBIC, ON_RAIL, PX, PY,
                                 QUADRATIC, SPEED, SPIN, SPIN_RATE, TIME, VX,
                                 VY, Stage)

cdef enum:  # Event kinds. The first five are also the bodies' materials.
    DEFLECTOR, TRAY_FLOOR, TRAY_WALL, TABLE, RAIL_BODY
    TURN, STOP, LIP, LEFT_END, LIFT_OFF, LANDING, REST
cdef enum:
    MATERIALS = 5
cdef enum:  # Columns of an event.
    EVENT_KIND, EVENT_NUMBER, EVENT_TIME, EVENT_X, EVENT_Y
    VX_BEFORE, VY_BEFORE, VX_AFTER, VY_AFTER, EVENT_COLUMNS
cdef enum Mode:
    ROLLING, FLYING, SUPPORTED, RESTING


cdef inline double square(double value) noexcept nogil:
    return value * value


cdef class Ball:
    cdef Stage stage
    cdef double[:, ::1] segments
    cdef double[:, ::1] events
    cdef Py_ssize_t segment_count, event_count
    cdef double duration, gravity, inertia, rail_inertia, rail_resistance, end_brush, least_force
    cdef double[MATERIALS] restitution, friction, resistance
    cdef Mode mode
    cdef double t, s, speed, x, y, vx, vy
    cdef double rim  # The spin times the radius.
    cdef Py_ssize_t touched  # The body touched last, with the normal and the ball's place then.
    cdef double nx, ny, touched_x, touched_y

    cdef inline bint is_full(self) noexcept nogil:
        return max(self.segment_count, self.event_count) > self.segments.shape[0] - 8

    cdef inline void record_on_rail(self, double quadratic, double cubic) noexcept nogil:
        cdef Py_ssize_t i = self.segment_count
        self.segments[i, TIME], self.segments[i, ON_RAIL] = self.t, True
        self.segments[i, ARC], self.segments[i, SPEED] = self.s, self.speed
        self.segments[i, QUADRATIC], self.segments[i, CUBIC] = quadratic, cubic
        self.segment_count += 1

    cdef inline void record(self, double ax, double ay, double rim_rate) noexcept nogil:
        cdef Py_ssize_t i = self.segment_count
        self.segments[i, TIME], self.segments[i, ON_RAIL] = self.t, False
        self.segments[i, PX], self.segments[i, PY] = self.x, self.y
        self.segments[i, VX], self.segments[i, VY] = self.vx, self.vy
        self.segments[i, AX], self.segments[i, AY] = ax, ay
        self.segments[i, SPIN] = self.rim / self.stage.radius
        self.segments[i, SPIN_RATE] = rim_rate / self.stage.radius
        self.segment_count += 1

    cdef inline void log(self, int kind, double number, double vx, double vy) noexcept nogil:
        """An event that has just turned the velocity (vx, vy) into the present one."""
        cdef Py_ssize_t i = self.event_count
        if self.t > self.duration:
            return
        self.events[i, EVENT_KIND], self.events[i, EVENT_NUMBER] = kind, number
        self.events[i, EVENT_TIME] = self.t
        self.events[i, EVENT_X], self.events[i, EVENT_Y] = self.x, self.y
        self.events[i, VX_BEFORE], self.events[i, VY_BEFORE] = vx, vy
        self.events[i, VX_AFTER], self.events[i, VY_AFTER] = self.vx, self.vy
        self.event_count += 1
