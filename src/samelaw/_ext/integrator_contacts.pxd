"""When the ball meets a body, and what the contact does to it."""

from libc.math cimport INFINITY, copysign, fabs, fmax, fmin, sqrt

from samelaw._ext.integrator cimport (DEFLECTOR, FLYING, RESTING, SUPPORTED,
                                      Ball, square)
from samelaw._ext.stage cimport COS, KIND, NUMBER, SIN, Gap


cdef inline double closing_time(double gap, double rate, double acceleration) noexcept nogil:
    """When gap + rate t + acceleration t²/2 first falls through zero."""
    cdef double discriminant = rate * rate - 2 * acceleration * gap
    if rate < 0 and discriminant >= 0:
        return 2 * gap / (sqrt(discriminant) - rate)
    if acceleration < 0:
        return (rate + sqrt(discriminant)) / -acceleration
    return INFINITY


cdef inline void push_out(Ball ball) noexcept nogil:
    """Moves a ball that was measured inside a part to the part's surface."""
    cdef double s, height = ball.stage.clearance(ball.x, ball.y, &s)
    cdef Py_ssize_t body
    cdef Gap gap
    if -ball.stage.rolling_radius < height < 0:
        ball.y -= height
    for _ in range(32):
        for body in range(ball.stage.bodies.shape[0]):
            gap = ball.stage.gap(body, ball.x, ball.y, 0)
            if gap.size < 0:
                ball.x -= gap.size * gap.nx
                ball.y -= gap.size * gap.ny


cdef inline Py_ssize_t first_contact(
    Ball ball, double ax, double ay, Py_ssize_t support, double *span
) noexcept nogil:
    """The first body that the ball meets within `span`, which is cut short there; or -1."""
    cdef Py_ssize_t body, first = -1
    cdef double t
    cdef Gap gap
    for body in range(ball.stage.bodies.shape[0]):
        t = INFINITY if body == support else contact_time(ball, body, 0, ax, ay, span[0], &gap)
        if t < span[0] and not (support < 0 and only_brushes(ball, body, gap, t)):
            first, span[0] = body, t
    return first


cdef inline bint only_brushes(Ball ball, Py_ssize_t body, Gap gap, double t) noexcept nogil:
    """Whether a flight meets a deflector's end from beneath, by less than the law forgives."""
    return (
        ball.end_brush > 0 and gap.corner and ball.stage.bodies[body, KIND] == DEFLECTOR
        and gap.ny * ball.stage.bodies[body, COS] < gap.nx * ball.stage.bodies[body, SIN]
        and contact_time(ball, body, ball.end_brush, 0, -ball.gravity, t + 9, &gap) >= t + 9
    )


cdef inline double contact_time(
    Ball ball, Py_ssize_t body, double trim, double ax, double ay, double horizon, Gap *gap
) noexcept nogil:
    """When the ball meets a body, or some time past `horizon`.

    A box lies wholly behind the tangent plane at its nearest point, so the ball may safely
    advance to that plane. This finds a face in one step and a corner in a few.
    """
    cdef double TOUCHING = 1e-10
    cdef double vx, vy, rate, pull, t = 0
    for _ in range(200):
        vx, vy = ball.vx + ax * t, ball.vy + ay * t
        gap[0] = ball.stage.gap(
            body, ball.x + t * (ball.vx + vx) / 2, ball.y + t * (ball.vy + vy) / 2, trim
        )
        rate, pull = vx * gap.nx + vy * gap.ny, ax * gap.nx + ay * gap.ny
        if gap.size > TOUCHING or rate > 1e-6:
            t += closing_time(gap.size if gap.size > 0 else 0, rate, pull)
        elif rate < -1e-6 or (
            pull + gap.corner * (vx * vx + vy * vy) / ball.stage.radius < -1e-9
        ):
            break
        elif gap.corner:  # Grazing, and too fast to follow the corner round.
            t += 1e-4
        else:
            return INFINITY
        if not t < horizon:
            break
    return t


cdef inline void collide(Ball ball, Py_ssize_t body) noexcept nogil:
    """Restitution along the normal, and Coulomb friction on speed and spin."""
    cdef double SLOWEST_BOUNCE = 0.005
    cdef Gap gap = ball.stage.gap(body, ball.x, ball.y, 0)
    cdef int kind = <int>ball.stage.bodies[body, KIND]
    cdef double vx = ball.vx, vy = ball.vy, k = ball.inertia
    cdef double approach = fmax(0, -(vx * gap.nx + vy * gap.ny))
    cdef double along = vx * gap.ny - vy * gap.nx
    cdef double rebound = ball.restitution[kind] * approach, grip
    cdef bint is_news = body != ball.touched or approach > 2 * SLOWEST_BOUNCE
    if is_wedged(ball, body, gap):
        ball.mode, ball.vx, ball.vy = RESTING, 0, 0
    elif ball.mode == SUPPORTED and fabs(gap.nx * ball.nx + gap.ny * ball.ny) < 1e-6:
        # A wall at the end of a floor: the ball stays down, and rolls on at once.
        rebound = fmax(0, rebound + k * ball.rim * (ball.ny * -gap.nx + ball.nx * gap.ny))
        ball.vx, ball.vy = rebound / (1 + k) * gap.nx, rebound / (1 + k) * gap.ny
        ball.rim = ball.vy * ball.nx - ball.vx * ball.ny
        if rebound == 0 and gap.ny >= 0:
            ball.mode = RESTING
    else:
        ball.mode = FLYING
        if rebound < SLOWEST_BOUNCE:
            # A face carries the ball from here on. It goes round a corner in tiny hops.
            if gap.ny > 1e-3 and not gap.corner:
                ball.mode, rebound = SUPPORTED, 0
            else:
                rebound = SLOWEST_BOUNCE
        grip = (along + ball.rim) * k / (1 + k)
        grip = copysign(fmin(fabs(grip), ball.friction[kind] * (approach + rebound)), grip)
        along -= grip
        ball.rim -= grip / k
        ball.vx, ball.vy = rebound * gap.nx + along * gap.ny, rebound * gap.ny - along * gap.nx
        ball.touched, ball.nx, ball.ny = body, gap.nx, gap.ny
        ball.touched_x, ball.touched_y = ball.x, ball.y
    if is_news:
        ball.log(kind, ball.stage.bodies[body, NUMBER], vx, vy)


cdef inline bint is_wedged(Ball ball, Py_ssize_t body, Gap gap) noexcept nogil:
    """Whether a slow ball is held up between this body and the one touched last."""
    cdef double WEDGED_SPEED = 0.02, WEDGED_PLAY = 1e-4
    cdef double cross = gap.nx * ball.ny - gap.ny * ball.nx
    return (
        ball.touched >= 0 and ball.touched != body
        and square(ball.vx) + square(ball.vy) < square(WEDGED_SPEED)
        and square(ball.x - ball.touched_x) + square(ball.y - ball.touched_y)
        < square(WEDGED_PLAY)
        and cross != 0 and ball.nx * cross <= 0 <= gap.nx * cross
    )
