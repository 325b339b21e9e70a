"""The ball off the rail: parabolas through the air and along faces, from contact to contact."""

from libc.math cimport INFINITY, copysign, fabs, fmax, fmin, sqrt

from samelaw._ext.integrator cimport (FLYING, LANDING, RESTING, ROLLING, Ball,
                                      square)
from samelaw._ext.integrator_contacts cimport (closing_time, collide,
                                               first_contact)
from samelaw._ext.stage cimport (COS, HALF_LENGTH, HALF_WIDTH, KIND, SIN,
                                 Point, S, X, Y)


cdef inline void fly(Ball ball) noexcept nogil:
    """Flies to the next contact."""
    cdef double s, vx, vy, span = ball.duration - ball.t + 1e-6
    cdef Py_ssize_t body = first_contact(ball, 0, -ball.gravity, -1, &span)
    cdef bint lands = find_landing(ball, &span, &s)
    cdef Point point
    advance(ball, span, 0, -ball.gravity, 0)
    if lands:  # Without a bounce: grip on the edges merges the speed with the spin.
        vx, vy = ball.vx, ball.vy
        point = ball.stage.point(ball.stage.cell_of(S, s), s)
        ball.speed = (
            vx * point.cos + vy * point.sin
            + ball.rail_inertia * ball.rim / (ball.stage.radius * ball.stage.spin_per_speed)
        ) / (1 + ball.rail_inertia)
        ball.mode, ball.s = ROLLING, s
        ball.vx, ball.vy = ball.speed * point.cos, ball.speed * point.sin
        ball.log(LANDING, 0, vx, vy)
    elif body >= 0:
        collide(ball, body)


cdef inline bint find_landing(Ball ball, double *span, double *s) noexcept nogil:
    """Whether the flight comes down on the rail within `span`, which is cut short if so."""
    cdef double left = ball.stage.nodes[0, X], right = ball.stage.nodes[ball.stage.last, X]
    cdef double headroom = ball.y - ball.stage.lowest + 1e-3, before, middle, t = 0
    cdef double squared = square(ball.vy) + 2 * ball.gravity * headroom
    if squared < 0:
        return False
    cdef double end = fmin(span[0], (ball.vy + sqrt(squared)) / ball.gravity)
    if ball.vx:
        t = fmax(0, ((left if ball.vx > 0 else right) - ball.x) / ball.vx + 1e-9)
        end = fmin(end, ((right if ball.vx > 0 else left) - ball.x) / ball.vx - 1e-9)
    cdef bint above = False
    while t <= end:
        if clearance(ball, t, s) >= -1e-7:
            above = True
        elif above:
            for _ in range(40):
                middle = (before + t) / 2
                if clearance(ball, middle, s) >= -1e-7:
                    before = middle
                else:
                    t = middle
            span[0] = before
            return True
        if t == end:
            break
        before, t = t, fmin(end, t + 5e-4 / (fabs(ball.vx) + 0.1))
    return False


cdef inline double clearance(Ball ball, double t, double *s) noexcept nogil:
    return ball.stage.clearance(
        ball.x + ball.vx * t, ball.y + t * (ball.vy - ball.gravity * t / 2), s
    )


cdef inline void slide(Ball ball) noexcept nogil:
    """Slides or rolls along a face until it grips, halts, meets a body or passes the edge."""
    cdef Py_ssize_t support = ball.touched
    cdef int kind = <int>ball.stage.bodies[support, KIND]
    cdef double tx = ball.ny, ty = -ball.nx, k = ball.inertia
    cdef double speed = ball.vx * tx + ball.vy * ty, slip = speed + ball.rim
    cdef double downhill = -ball.gravity * ty, load = ball.gravity * ball.ny
    cdef double grip = ball.friction[kind] * load, drag = ball.resistance[kind] * load
    cdef double rate, rim_rate, traction, change = INFINITY
    cdef bint rolls = fabs(slip) < 1e-9 and fabs(downhill) * k / (1 + k) <= grip
    if fabs(speed) < 1e-9:
        speed = 0
    if speed == 0 and (rolls or grip == 0) and fabs(downhill) <= rolls * drag + 1e-9:
        ball.mode = RESTING
        return
    if rolls:
        rate = (downhill - copysign(drag, speed if speed else downhill)) / (1 + k)
        rim_rate = -rate
        if rate * speed < 0:
            change = -speed / rate
    else:
        traction = copysign(grip, slip if fabs(slip) >= 1e-9 else downhill)
        rate, rim_rate = downhill - traction, -traction / k
        if (rate + rim_rate) * slip < 0 and fabs(slip) >= 1e-9:
            change = -slip / (rate + rim_rate)

    cdef double place = (
        (ball.x - ball.stage.bodies[support, X]) * tx
        + (ball.y - ball.stage.bodies[support, Y]) * ty
    )
    cdef bint lengthwise = fabs(
        tx * ball.stage.bodies[support, COS] + ty * ball.stage.bodies[support, SIN]
    ) > 0.5
    cdef double half = 1e-9 + ball.stage.bodies[
        support, HALF_LENGTH if lengthwise else HALF_WIDTH
    ]
    cdef double edge = fmin(
        closing_time(fmax(0, half - place), -speed, -rate),
        closing_time(fmax(0, half + place), speed, rate),
    )
    cdef double span = fmin(fmin(change, edge), ball.duration - ball.t + 1e-6)
    cdef Py_ssize_t body = first_contact(ball, rate * tx, rate * ty, support, &span)
    advance(ball, span, rate * tx, rate * ty, rim_rate)
    ball.touched_x, ball.touched_y = ball.x, ball.y
    if body >= 0:
        collide(ball, body)
    elif span == edge:
        ball.mode = FLYING


cdef inline void advance(
    Ball ball, double span, double ax, double ay, double rim_rate
) noexcept nogil:
    ball.record(ax, ay, rim_rate)
    ball.t += span
    ball.x += span * (ball.vx + ax * span / 2)
    ball.y += span * (ball.vy + ay * span / 2)
    ball.vx += ax * span
    ball.vy += ay * span
    ball.rim += rim_rate * span
