"""Small least-squares fits to a ball's frames. Callers pass finite values at increasing times."""

import numpy as np

from libc.math cimport INFINITY, fabs, log, pow

cdef enum:
    MOST = 5  # Parameters of the largest fit.

cdef double STEP = 1.0 / 120  # Runge-Kutta is stable at this step for rates up to 330 per second.


cdef struct Normal:
    # The normal equations of a linear fit, in their upper triangle.
    int size
    double gram[MOST][MOST]
    double moment[MOST]
    double squares


cdef inline void clear(Normal* fit, int size) noexcept nogil:
    cdef int i, j
    fit.size, fit.squares = size, 0
    for i in range(size):
        fit.moment[i] = 0
        for j in range(i, size):
            fit.gram[i][j] = 0


cdef inline void add(Normal* fit, const double* row, double value) noexcept nogil:
    cdef int i, j
    fit.squares += value * value
    for i in range(fit.size):
        fit.moment[i] += row[i] * value
        for j in range(i, fit.size):
            fit.gram[i][j] += row[i] * row[j]


cdef inline double solve(Normal* fit, double* solution) noexcept nogil:
    """Uses the fit up, and returns its squared error. An undetermined parameter is set to zero."""
    cdef int i, j, k, size = fit.size
    cdef double factor, error = fit.squares
    cdef double least[MOST]
    cdef double inverse[MOST]
    for i in range(size):
        least[i] = 1e-12 * fit.gram[i][i]
    for i in range(size):
        inverse[i] = 1 / fit.gram[i][i] if fit.gram[i][i] > least[i] else 0
        error -= fit.moment[i] * fit.moment[i] * inverse[i]
        for j in range(i + 1, size):
            factor = fit.gram[i][j] * inverse[i]
            fit.moment[j] -= factor * fit.moment[i]
            for k in range(j, size):
                fit.gram[j][k] -= factor * fit.gram[i][k]
    for i in range(size - 1, -1, -1):
        factor = fit.moment[i]
        for j in range(i + 1, size):
            factor -= fit.gram[i][j] * solution[j]
        solution[i] = factor * inverse[i]
    return max(error, 0)


cdef inline void powers(double lag, double* row) noexcept nogil:
    row[0], row[1], row[2], row[3] = 1, lag, lag * lag, lag * lag * lag


cdef inline Py_ssize_t gather(
    const double[::1] t, const double[::1] y, Py_ssize_t frame, Py_ssize_t width, Normal* fit
) noexcept nogil:
    """Sets up a cubic through the `width` frames around one. Returns the first of them."""
    cdef Py_ssize_t first = min(max(frame - width // 2, 0), t.shape[0] - width), j
    cdef double row[4]
    clear(fit, 4)
    for j in range(first, first + width):
        powers(t[j] - t[frame], row)
        add(fit, row, y[j] - y[frame])
    return first


def local_cubic(const double[::1] t, const double[::1] y, Py_ssize_t half):
    """Savitzky-Golay on any time grid: rows of value, first and second derivative."""
    cdef Py_ssize_t n = t.shape[0], i
    cdef double cubic[4]
    cdef Normal fit
    result = np.empty((3, n))
    cdef double[:, ::1] out = result
    with nogil:
        for i in range(n):
            gather(t, y, i, min(2 * half + 1, n), &fit)
            solve(&fit, cubic)
            out[0, i], out[1, i], out[2, i] = y[i] + cubic[0], cubic[1], 2 * cubic[2]
    return result


def slope_covariance(
    const double[::1] t, Py_ssize_t half, const Py_ssize_t[::1] frames, const double[::1] scales
):
    """The covariance of `scales` times `local_cubic`'s slopes at `frames`, under unit white noise.

    `frames` increase, so entries more than 4 `half` from the diagonal are zero.
    """
    cdef Py_ssize_t count = frames.shape[0], width = min(2 * half + 1, t.shape[0]), i, j, k, shift
    cdef double cubic[4]
    cdef double lag, total
    cdef Normal fit
    cdef Py_ssize_t[::1] first = np.empty(count, np.intp)
    cdef double[:, ::1] weights = np.empty((count, width))
    result = np.zeros((count, count))
    cdef double[:, ::1] out = result
    with nogil:
        for i in range(count):
            first[i] = gather(t, t, frames[i], width, &fit)
            for k in range(4):
                fit.moment[k] = scales[i] if k == 1 else 0
            solve(&fit, cubic)
            for k in range(width):
                lag = t[first[i] + k] - t[frames[i]]
                weights[i, k] = cubic[0] + lag * (cubic[1] + lag * (cubic[2] + lag * cubic[3]))
            for j in range(max(i - 4 * half, 0), i + 1):
                shift, total = first[i] - first[j], 0
                for k in range(width - shift):
                    total += weights[i, k] * weights[j, k + shift]
                out[i, j] = out[j, i] = total
    return result


def solve_banded(matrix, Py_ssize_t reach, columns):
    """`np.linalg.solve` for a positive definite matrix that is zero beyond `reach` of its diagonal.

    LAPACK would spend longer on waking its threads than this takes.
    """
    result = np.array(columns, order="C")
    cdef double[:, ::1] a = np.array(matrix, order="C"), b = result
    cdef Py_ssize_t n = a.shape[0], i, j, k, stop
    cdef double factor
    with nogil:
        for i in range(n):
            stop = min(i + reach + 1, n)
            for j in range(i + 1, stop):
                factor = a[i, j] / a[i, i]
                for k in range(j, stop):
                    a[j, k] -= factor * a[i, k]
                for k in range(b.shape[1]):
                    b[j, k] -= factor * b[i, k]
        for i in range(n - 1, -1, -1):
            for j in range(i + 1, min(i + reach + 1, n)):
                factor = a[i, j]
                for k in range(b.shape[1]):
                    b[i, k] -= factor * b[j, k]
            for k in range(b.shape[1]):
                b[i, k] /= a[i, i]
    return result


cdef inline double tabulated(const double[::1] values, double place) noexcept nogil:
    """The value at a fractional index, held beyond both ends."""
    place = min(place, values.shape[0] - 1) if place > 0 else 0
    cdef Py_ssize_t node = min(<Py_ssize_t>place, values.shape[0] - 2)
    return values[node] + (place - node) * (values[node + 1] - values[node])


def fit_retiming(
    const double[::1] t, const double[::1] s, double offset, double rate,
    const double[::1] arc, const double[::1] speed, double step,
):
    """Two Gauss-Newton steps on s = arc(offset + rate t). `arc` and `speed` have a value a `step`.

    Returns the offset, the rate, the squared error, and the offset's variance under unit noise.
    """
    cdef double row[2]
    cdef double change[2]
    cdef double place, variance = 0
    cdef Normal fit
    cdef Py_ssize_t i, steps_left
    for steps_left in range(2, -1, -1):
        clear(&fit, 2)
        fit.gram[0][0] = fit.gram[1][1] = 1e-12
        for i in range(t.shape[0]):
            place = (offset + rate * t[i]) / step
            row[0] = tabulated(speed, place)
            row[1] = row[0] * t[i]
            add(&fit, row, s[i] - tabulated(arc, place))
        if steps_left:
            variance = 1 / (fit.gram[0][0] - fit.gram[0][1] * fit.gram[0][1] / fit.gram[1][1])
            solve(&fit, change)
            offset, rate = offset + change[0], rate + change[1]
    return offset, rate, fit.squares, variance


cdef double flight(
    const double[::1] t, const double[::1] x, const double[::1] y, double at, bint bounces,
    double* across, double* up,
) noexcept nogil:
    """Each axis gets position and velocity at `at`, acceleration (y only) and a velocity jump."""
    cdef Py_ssize_t i
    cdef double row[4]
    cdef Normal fit_x, fit_y
    clear(&fit_x, 3)
    clear(&fit_y, 4)
    for i in range(t.shape[0]):
        row[0], row[1] = 1, t[i] - at
        row[2] = max(row[1], 0) if bounces else 0
        row[3] = 0.5 * row[1] * row[1]
        add(&fit_x, row, x[i])
        add(&fit_y, row, y[i])
    return solve(&fit_x, across) + solve(&fit_y, up)


def fit_parabola(const double[::1] t, const double[::1] x, const double[::1] y, double at):
    """x, y, vx and vy at time `at`, the downward acceleration and the squared error."""
    cdef double across[3]
    cdef double up[4]
    cdef double error = flight(t, x, y, at, False, across, up)
    return across[0], up[0], across[1], up[1], -up[3], error


def fit_bounce(
    const double[::1] t, const double[::1] x, const double[::1] y, double earliest, double latest
):
    """Two parabolas with one gravity that meet at a time between `earliest` and `latest`.

    Returns that time, x, y, vx and vy before, vx and vy after, gravity and the squared error.
    """
    cdef double across[3]
    cdef double up[4]
    cdef double best = (earliest + latest) / 2, reach = (latest - earliest) / 2
    cdef double centre, at, error, least = INFINITY
    cdef int _zoom, i
    with nogil:
        for _zoom in range(4):
            centre = best
            for i in range(-8, 9):
                at = min(max(centre + reach * i / 8, earliest), latest)
                error = flight(t, x, y, at, True, across, up)
                if error < least:
                    best, least = at, error
            reach /= 8
        flight(t, x, y, best, True, across, up)
    return (
        best, across[0], up[0], across[1], up[1], across[1] + across[2], up[1] + up[2], -up[3],
        least,
    )


cdef struct Run:
    # Frames of a run, and the rail's undulation at evenly spaced arc lengths.
    Py_ssize_t frames, nodes
    const double* t
    const double* s
    const double* wave
    double first_node, nodes_per_metre


# Adds each frame's sensitivities and error to the fit. Parameters start with s0 and t0.
ctypedef void (*Model)(const Run* run, const double* p, Normal* fit) noexcept nogil


cdef double descend(
    Model model, const Run* run, int size, double* p, const double* low, const double* high
) noexcept nogil:
    """Levenberg-Marquardt within bounds, from `p` and into `p`. Returns the squared error."""
    cdef Normal here, there, damped
    cdef double step[MOST]
    cdef double trial[MOST]
    cdef double damping = 1e-4, gained
    cdef int _iteration, i
    clear(&here, size)
    model(run, p, &here)
    for _iteration in range(80):
        damped = here
        for i in range(size):
            damped.gram[i][i] *= 1 + damping
            if p[i] <= low[i] and here.moment[i] < 0 or p[i] >= high[i] and here.moment[i] > 0:
                damped.gram[i][i] *= 1e12
        solve(&damped, step)
        for i in range(size):
            trial[i] = min(max(p[i] + step[i], low[i]), high[i])
        clear(&there, size)
        model(run, trial, &there)
        gained = here.squares - there.squares
        if gained > 0:
            here = there
            for i in range(size):
                p[i] = trial[i]
        if fabs(gained) < 1e-4 * here.squares + 1e-12 and damping <= 1e-6 or damping > 1e4:
            break
        damping = max(damping / 10, 1e-10) if gained > 0 else damping * 8
    return here.squares


cdef void power_law(const Run* run, const double* p, Normal* fit) noexcept nogil:
    cdef double row[4]
    cdef double elapsed, moved
    cdef Py_ssize_t i
    for i in range(run.frames):
        elapsed = run.t[i] - p[1]
        row[0], row[1], row[2], row[3], moved = 1, 0, 0, 0, 0
        if elapsed > 1e-9:
            row[2] = pow(elapsed, p[3])
            moved = p[2] * row[2]
            row[1], row[3] = -moved * p[3] / elapsed, moved * log(elapsed)
        add(fit, row, run.s[i] - p[0] - moved)


cdef inline void accelerate(
    const Run* run, const double* p, const double* s, const double* v, double* a
) noexcept nogil:
    """Entry 0 is the motion; 1 to 4 are its sensitivities to s0, the drive, g_w and the rate."""
    cdef double place = (s[0] - run.first_node) * run.nodes_per_metre
    cdef double inside = min(place, run.nodes - 1.001) if place > 0 else 0
    cdef Py_ssize_t node = <Py_ssize_t>inside
    cdef double rise = run.wave[node + 1] - run.wave[node]
    cdef double wave = run.wave[node] + (inside - node) * rise
    cdef double stiffness = p[3] * rise * run.nodes_per_metre if inside == place else 0
    cdef int k
    a[0] = p[2] - p[3] * wave - p[4] * v[0]
    for k in range(1, 5):
        a[k] = -stiffness * s[k] - p[4] * v[k]
    a[2] += 1
    a[3] -= wave
    a[4] -= v[0]


cdef inline void advance(
    const Run* run, const double* p, double h, double* s, double* v
) noexcept nogil:
    """One step of fourth-order Runge-Kutta."""
    cdef double at[5]
    cdef double speed[5]
    cdef double a[5]
    cdef double ds[5]
    cdef double dv[5]
    cdef double weight, ahead
    cdef int stage, k
    for k in range(5):
        at[k], speed[k], ds[k], dv[k] = s[k], v[k], 0, 0
    for stage in range(4):
        weight = h / 6 if stage == 0 or stage == 3 else h / 3
        ahead = h if stage == 2 else h / 2
        accelerate(run, p, at, speed, a)
        for k in range(5):
            ds[k] += weight * speed[k]
            dv[k] += weight * a[k]
            at[k], speed[k] = s[k] + ahead * speed[k], v[k] + ahead * a[k]
    for k in range(5):
        s[k] += ds[k]
        v[k] += dv[k]


cdef void relaxation(const Run* run, const double* p, Normal* fit) noexcept nogil:
    cdef double[5] s = [p[0], 1, 0, 0, 0]
    cdef double[5] v = [0, 0, 0, 0, 0]
    cdef double row[5]
    cdef double now = p[1]
    cdef Py_ssize_t i, _step, steps
    for i in range(run.frames):
        if run.t[i] > now:
            steps = 1 + <Py_ssize_t>((run.t[i] - now) / STEP - 1e-3)
            for _step in range(steps):
                advance(run, p, (run.t[i] - now) / steps, s, v)
            now = run.t[i]
        row[0], row[1], row[2], row[3], row[4] = s[1], -v[0], s[2], s[3], s[4]
        add(fit, row, run.s[i] - s[0])


def fit_power_law(
    const double[::1] t, const double[::1] s, double[::1] p, const double[:, ::1] bounds
):
    """Refines p = (s0, t0, c, power) of s = s0 + c (t - t0)^power; returns the squared error."""
    cdef Run run
    run.frames, run.t, run.s = t.shape[0], &t[0], &s[0]
    return descend(power_law, &run, 4, &p[0], &bounds[0, 0], &bounds[1, 0])


def fit_relaxation(
    const double[::1] t, const double[::1] s, double[::1] p, const double[:, ::1] bounds,
    const double[::1] wave, double first_node, double last_node,
):
    """Refines p = (s0, t0, drive, g_w, rate) of s'' = drive - g_w wave(s) - rate s'.

    The ball rests at s0 until t0. Returns the squared error.
    """
    cdef Run run
    run.frames, run.t, run.s = t.shape[0], &t[0], &s[0]
    run.nodes, run.wave, run.first_node = wave.shape[0], &wave[0], first_node
    run.nodes_per_metre = (wave.shape[0] - 1) / (last_node - first_node)
    return descend(relaxation, &run, 5, &p[0], &bounds[0, 0], &bounds[1, 0])
