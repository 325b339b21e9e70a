"""Event-driven motion of one ball: on a rail, in flight, and along flat faces.

A motion is a table of polynomial segments and a table of events. samelaw.physics.simulate builds
and checks the inputs.
"""

from libc.math cimport INFINITY

from samelaw._ext.integrator_contacts cimport push_out
from samelaw._ext.integrator_free cimport fly, slide
from samelaw._ext.integrator_rail cimport roll
from samelaw._ext.stage cimport SEGMENT_COLUMNS, Stage

import numpy as np

cdef enum:  # Columns of a law.
    GRAVITY, INERTIA, RAIL_RESISTANCE, END_BRUSH
    RESTITUTION, FRICTION, RESISTANCE  # These three come again for each further material.
cdef enum:  # Columns of a start: on the rail, or else off it.
    STARTS_ON_RAIL, START_ARC, START_SPEED
    START_X = 1, START_Y, START_VX, START_VY, START_SPIN


def run(
    Stage stage not None, const double[:, ::1] laws, const double[:, ::1] starts, double duration
):
    cdef Ball ball = Ball(stage, duration)
    cdef Py_ssize_t member
    results = []
    segments, events = np.asarray(ball.segments), np.asarray(ball.events)
    for member in range(laws.shape[0]):
        with nogil:
            obey(ball, laws[member])
            release(ball, starts[member])
            move(ball)
        results.append(
            (
                segments[:ball.segment_count].copy(),
                events[:ball.event_count].copy(),
                ball.least_force,
            )
        )
    return results


cdef class Ball:
    def __init__(self, Stage stage, double duration):
        self.stage, self.duration = stage, duration
        rows = 20_000 + int(1000 * duration)
        self.segments = np.empty((rows, SEGMENT_COLUMNS))
        self.events = np.empty((rows, EVENT_COLUMNS))


cdef void obey(Ball ball, const double[::1] law) noexcept nogil:
    cdef int material
    ball.gravity, ball.inertia = law[GRAVITY], law[INERTIA]
    ball.rail_resistance, ball.end_brush = law[RAIL_RESISTANCE], law[END_BRUSH]
    ball.rail_inertia = ball.inertia * square(ball.stage.radius / ball.stage.rolling_radius)
    for material in range(MATERIALS):
        ball.restitution[material] = law[RESTITUTION + 3 * material]
        ball.friction[material] = law[FRICTION + 3 * material]
        ball.resistance[material] = law[RESISTANCE + 3 * material]


cdef void release(Ball ball, const double[::1] start) noexcept nogil:
    ball.segment_count = ball.event_count = 0
    ball.t, ball.least_force, ball.touched = 0, INFINITY, -1
    if start[STARTS_ON_RAIL]:
        ball.mode, ball.s, ball.speed = ROLLING, start[START_ARC], start[START_SPEED]
    else:
        ball.mode, ball.x, ball.y = FLYING, start[START_X], start[START_Y]
        ball.vx, ball.vy = start[START_VX], start[START_VY]
        ball.rim = start[START_SPIN] * ball.stage.radius
        push_out(ball)


cdef void move(Ball ball) noexcept nogil:
    cdef Mode before = ball.mode
    while ball.mode != RESTING and ball.t <= ball.duration:
        before = ball.mode
        if ball.mode == ROLLING:
            roll(ball)
        elif ball.mode == FLYING:
            fly(ball)
        else:
            slide(ball)
        if ball.is_full():
            ball.mode = RESTING
    if ball.mode == RESTING:
        ball.vx = ball.vy = ball.rim = ball.speed = 0
        if before == ROLLING:
            ball.record_on_rail(0, 0)
        else:
            ball.record(0, 0, 0)
        ball.log(REST, 0, 0, 0)
