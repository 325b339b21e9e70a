"""The ball on the rail."""

from libc.math cimport INFINITY, fabs, fmax, sqrt

from samelaw._ext.integrator cimport (FLYING, LEFT_END, LIFT_OFF, LIP, RESTING,
                                      STOP, TURN, Ball, square)
from samelaw._ext.stage cimport COS, CURVATURE, SIN, Point, S, X, Y


cdef inline void roll(Ball ball) noexcept nogil:
    """Rolls one way, until the ball halts or leaves the rail.

    The energy balance gives the speed at any arc length. The time between two knots follows
    from their speeds and accelerations by Hermite quadrature, which is of fourth order and
    stays regular where the speed vanishes.
    """
    cdef double RAIL_STEP = 1.0 / 120  # Seconds between knots, at most about.
    cdef double RAIL_TURN = 0.03  # Radians that the heading may turn between knots.
    cdef double pull = ball.gravity / (1 + ball.rail_inertia)
    cdef Py_ssize_t node, cell = ball.stage.cell_of(S, ball.s)
    cdef Point there, here = ball.stage.point(cell, ball.s)
    cdef int way = 1 if (ball.speed if ball.speed else -here.sin) > 0 else -1
    cdef double drag = way * ball.rail_resistance
    cdef double energy = square(ball.speed) + 2 * pull * (here.y + drag * here.x)
    cdef double push = -way * pull * (here.sin + drag * here.cos), speed = fabs(ball.speed)
    cdef double target, reached, middle, squared, force, distance, mean, span
    cdef double next_speed, next_push, excess, jerk
    cdef int kind = -1
    ball.x, ball.y = here.x, here.y
    if ball.least_force == INFINITY:
        force = square(speed) * ball.stage.nodes[cell, CURVATURE] / ball.gravity
        ball.least_force = fmax(here.cos + force, 0)
    if speed == 0 and (push < 1e-5 or at_stop(ball, way)):
        ball.mode = RESTING
        return

    while kind < 0 and ball.t <= ball.duration and not ball.is_full():
        reached = ball.s
        target = ball.s + way * RAIL_STEP * (speed + (push > 0) * push * RAIL_STEP / 2)
        node = cell + (way > 0)
        while way * (target - ball.stage.nodes[node, S]) >= 0:
            squared = energy - 2 * pull * (
                ball.stage.nodes[node, Y] + drag * ball.stage.nodes[node, X]
            )
            force = (
                ball.stage.nodes[node, COS]
                + squared * ball.stage.nodes[node, CURVATURE] / ball.gravity
            )
            if force < ball.least_force and squared > 0:
                ball.least_force = fmax(force, 0)
            if node == 0:
                kind = LEFT_END
            elif node == ball.stage.last:
                kind = STOP if ball.stage.has_stop else LIP
            elif force < 0 < squared:
                kind = LIFT_OFF
            if kind >= 0 or way * (ball.stage.nodes[node, S] - ball.s) > 1e-9 and (
                squared <= 0 or fabs(ball.stage.nodes[node, SIN] - here.sin) > RAIL_TURN
            ):
                target = ball.stage.nodes[node, S]
                break
            reached = ball.stage.nodes[node, S]
            node += way
            cell += way

        there = ball.stage.point(cell, target)
        squared = energy - 2 * pull * (there.y + drag * there.x)
        if squared <= 0 and (kind < 0 or squared < -1e-12):
            kind, squared = TURN, 0
            for _ in range(40):
                middle = (reached + target) / 2
                there = ball.stage.point(cell, middle)
                if energy > 2 * pull * (there.y + drag * there.x):
                    reached = middle
                else:
                    target = middle

        next_speed = sqrt(squared) if squared > 0 else 0
        next_push = -way * pull * (there.sin + drag * there.cos)
        distance, mean = fabs(target - ball.s), (speed + next_speed) / 2
        squared = mean * mean + (push - next_push) * distance / 3
        mean = (mean + (sqrt(squared) if squared > 0 else 0)) / 2
        if distance > 1e-13 and mean > 0:
            span = distance / mean
            excess = mean - speed
            jerk = next_speed - speed - 2 * excess
            ball.record_on_rail(way * (excess - jerk) / span, way * jerk / (span * span))
            ball.t += span
        elif kind < 0 and target == ball.s:  # Too slow to move at all.
            kind, next_speed = TURN, 0
        ball.s, ball.speed = target, way * next_speed
        speed, push, here = next_speed, next_push, there

    ball.x, ball.y = here.x, here.y
    ball.vx, ball.vy = ball.speed * here.cos, ball.speed * here.sin
    if kind == STOP or kind == TURN:
        ball.speed = ball.vx = ball.vy = 0
        if kind == STOP or push < -1e-5 - 2 * pull * ball.rail_resistance * here.cos:
            ball.log(kind, 0, way * speed * here.cos, way * speed * here.sin)
        else:
            ball.mode = RESTING
    elif kind >= 0:
        ball.mode, ball.touched = FLYING, -1
        ball.rim = ball.speed * ball.stage.spin_per_speed * ball.stage.radius
        ball.log(kind, 0, ball.vx, ball.vy)


cdef inline bint at_stop(Ball ball, int way) noexcept nogil:
    return way > 0 and ball.stage.has_stop and ball.s >= ball.stage.nodes[ball.stage.last, S]
