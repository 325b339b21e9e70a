"""Finds edges along short probes across an outline, and moves the outline onto them."""

from cython cimport view
from libc.math cimport INFINITY, NAN, cos, fabs, isnan, sin
from libc.string cimport memset

from samelaw._ext.tracking_solve cimport WIDTH, factorise, substitute

cdef enum:
    X, Y, NORMAL_X, NORMAL_Y, CONTRAST, DARKEST, BRIGHTEST, LENGTH  # Columns of `probes`.

cdef enum:
    OFFSET, STRENGTH, INSIDE, OUTSIDE  # Columns of `edges`.

cdef enum:
    MAX_STEPS = 24
    FIRST_STEPS = 1  # Most edges are where they were, so a short probe is tried first.
    MARGIN = 3  # Samples beyond the reach, which the gradient's centroid needs.
    NEARNESS = 4  # An edge so many steps from the expected place counts half.
    RUN = 3  # So many probes in a row must agree that an outline has moved.

cdef double STEP = 0.0015
cdef double FAINTEST = 0.2, FIRM = 0.45  # Of the expected contrast.

cdef struct Wanted:
    float fall, darkest, brightest

cdef struct Edge:
    float steps, fall, inside, outside


cdef inline void _map(
    const double[:, ::1] matrix, double x, double y, double* u, double* v
) noexcept nogil:
    cdef double scale = 1 / (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2])
    u[0] = (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]) * scale
    v[0] = (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]) * scale


def find_edges(
    const unsigned char[:, ::view.contiguous] luma,
    const double[:, ::1] homography,
    const double[:, ::1] probes,
    double[:, ::1] edges,
    double reach,
    double black,
    double white,
    tuple hidden,
):
    """Fills `edges` with the edge that each probe crosses within `reach` metres; counts them.

    `homography` maps the probes' plane to pixels. CONTRAST is the expected fall in luma along the
    normal, and DARKEST and BRIGHTEST bound the luma beyond the edge, all from black to white.
    A probe with no edge gets a NaN offset and strength 0. One that is out of the picture, or
    within the pixel circle `hidden`, gets a NaN strength too.
    """
    cdef int steps = <int>min(reach / STEP, MAX_STEPS) if reach > STEP else 1
    cdef double hidden_u = hidden[0], hidden_v = hidden[1], hidden_radius = hidden[2]
    cdef double u, v, du, dv, margin = steps + MARGIN
    cdef Py_ssize_t p, found = 0
    cdef Edge edge
    cdef Wanted wanted
    with nogil:
        for p in range(probes.shape[0]):
            edges[p, OFFSET] = edges[p, STRENGTH] = edges[p, INSIDE] = edges[p, OUTSIDE] = NAN
            _map(homography, probes[p, X], probes[p, Y], &u, &v)
            if (u - hidden_u) ** 2 + (v - hidden_v) ** 2 < hidden_radius ** 2:
                continue
            _map(
                homography,
                probes[p, X] + STEP * probes[p, NORMAL_X],
                probes[p, Y] + STEP * probes[p, NORMAL_Y],
                &du,
                &dv,
            )
            du, dv, u, v = du - u, dv - v, u - 0.5, v - 0.5
            if not (
                0.01 + margin * fabs(du) <= u < luma.shape[1] - 1.01 - margin * fabs(du)
                and 0.01 + margin * fabs(dv) <= v < luma.shape[0] - 1.01 - margin * fabs(dv)
            ):
                continue
            wanted.darkest = black + probes[p, DARKEST] * (white - black)
            wanted.brightest = black + probes[p, BRIGHTEST] * (white - black)
            wanted.fall = FIRM * probes[p, CONTRAST] * (white - black)
            if not _cross(luma, u, v, du, dv, FIRST_STEPS, wanted, &edge):
                wanted.fall = FAINTEST * probes[p, CONTRAST] * (white - black)
                if not _cross(luma, u, v, du, dv, steps, wanted, &edge):
                    edges[p, STRENGTH] = 0
                    continue
            edges[p, OFFSET], edges[p, STRENGTH] = edge.steps * STEP, edge.fall / (white - black)
            edges[p, INSIDE], edges[p, OUTSIDE] = edge.inside, edge.outside
            found += 1
    return found


cdef inline bint _cross(
    const unsigned char[:, ::view.contiguous] luma,
    double u,
    double v,
    double du,
    double dv,
    int steps,
    Wanted wanted,
    Edge* edge,
) noexcept nogil:
    """Finds the best wanted edge within so many steps (du, dv) of pixel index (u, v)."""
    cdef float[2 * (MAX_STEPS + MARGIN) + 1] profile, fall
    cdef int middle = steps + MARGIN, count = 2 * middle + 1, i, best = -1, top, bottom, fx, fy
    cdef int x = <int>(65536 * (u - middle * du)), dx = <int>(65536 * du), column  # Fixed point.
    cdef int y = <int>(65536 * (v - middle * dv)), dy = <int>(65536 * dv), row
    cdef float score, best_score = 0, beyond, part, mass = 0, moment = 0
    for i in range(count):
        column, row, fx, fy = x >> 16, y >> 16, (x >> 8) & 255, (y >> 8) & 255
        top = (256 - fx) * luma[row, column] + fx * luma[row, column + 1]
        bottom = (256 - fx) * luma[row + 1, column] + fx * luma[row + 1, column + 1]
        profile[i] = ((256 - fy) * top + fy * bottom) * <float>(1.0 / 65536)
        if i > 1:
            fall[i - 1] = profile[i - 2] - profile[i]
        x, y = x + dx, y + dy
    for i in range(MARGIN, count - MARGIN):
        if fall[i] > max(wanted.fall, <float>0) and fall[i - 1] <= fall[i] > fall[i + 1]:
            score = fall[i] / (NEARNESS * NEARNESS + (i - middle) * (i - middle))
            beyond = min(profile[i + 2], profile[i + 3])
            if score > best_score and wanted.darkest < beyond < wanted.brightest:
                best, best_score = i, score
    if best < 0:
        return False
    for i in range(-2, 3):
        part = max(fall[best + i] - <float>0.25 * fall[best], <float>0)
        mass += part
        moment += i * part
    edge.steps, edge.fall = best - middle + moment / mass, fall[best]
    edge.inside, edge.outside = profile[best - 3], profile[best + 3]
    return True


def fit_motion(
    const double[:, ::1] design,
    double[:, ::1] edges,
    const double[::1] stiffness,
    const double[::1] rest,
    double tolerance,
    double[::1] motion,
):
    """Fits `design @ motion` to the offsets, and leaves the residuals in their place.

    Residuals beyond `tolerance` lose weight. Each unknown is drawn to `rest` as strongly as by
    `stiffness` probes, which holds still what the edges do not show. Returns the furthest that a
    probe moves, and how many edges then lie within twice the tolerance.
    """
    cdef int size = min(design.shape[1], WIDTH), i, j
    cdef double[WIDTH][WIDTH] matrix
    cdef double[WIDTH] vector
    cdef double weight, scaled, residual, worst, move, furthest = 0
    cdef Py_ssize_t p, agreeing = 0
    cdef int attempt
    with nogil:
        motion[:] = 0
        for attempt in range(6):
            memset(matrix, 0, sizeof(matrix))
            for i in range(size):
                matrix[i][i], vector[i] = stiffness[i], stiffness[i] * rest[i]
            worst = 0
            for p in range(design.shape[0]):
                residual = edges[p, OFFSET]
                if isnan(residual):
                    continue
                for i in range(size):
                    residual -= design[p, i] * motion[i]
                worst = max(worst, fabs(residual))
                weight = 1 / (1 + (residual / tolerance) ** 2) if attempt else 1
                for i in range(size):
                    scaled = weight * design[p, i]
                    vector[i] += scaled * edges[p, OFFSET]
                    for j in range(i + 1):
                        matrix[i][j] += scaled * design[p, j]
            if not factorise(matrix, size):
                break
            substitute(matrix, vector, size)
            for i in range(size):
                motion[i] = vector[i]
            if worst < tolerance:
                break
        for p in range(design.shape[0]):
            move = 0
            for i in range(size):
                move += design[p, i] * motion[i]
            edges[p, OFFSET] -= move
            furthest = max(furthest, fabs(move))
            agreeing += fabs(edges[p, OFFSET]) < 2 * tolerance
    return furthest, agreeing


def outline_change(
    const double[:, ::1] probes,
    const double[:, ::1] edges,
    tuple pose,
    double[:, ::1] totals,
):
    """The shares of outer and of inner edges found, the area gained, and the furthest move.

    `pose` is the shift and turn from which the offsets count. Inner edges have no LENGTH. A run of
    outer edges that are lost has moved by infinity. The outer share is NaN if most are hidden.
    `totals` accumulates each probe's move and how often it was found.
    """
    cdef double shift_x = pose[0], shift_y = pose[1], turn = pose[2]
    cdef double c = cos(turn), s = sin(turn), x, y, nx, ny, move
    cdef double visible = 0, found = 0, area = 0, furthest = 0, length = 0, inner = 0, kept = 0
    cdef double[RUN] recent = [0, 0, 0]
    cdef Py_ssize_t p
    with nogil:
        for p in range(probes.shape[0]):
            x, y, nx, ny = probes[p, X], probes[p, Y], probes[p, NORMAL_X], probes[p, NORMAL_Y]
            move = 0
            length += probes[p, LENGTH]
            if probes[p, LENGTH] == 0:
                inner += edges[p, STRENGTH] >= 0
                kept += edges[p, STRENGTH] > 0
            if not isnan(edges[p, OFFSET]):
                move = edges[p, OFFSET] + (
                    (c * x - s * y + shift_x - x) * (c * nx - s * ny)
                    + (s * x + c * y + shift_y - y) * (s * nx + c * ny)
                )
                totals[p, 0] += move
                totals[p, 1] += 1
                visible += probes[p, LENGTH]
                found += probes[p, LENGTH]
                area += probes[p, LENGTH] * edges[p, OFFSET]
            elif edges[p, STRENGTH] == 0 and probes[p, LENGTH] > 0:
                visible += probes[p, LENGTH]
                move = INFINITY
            recent[p % RUN] = fabs(move)
            furthest = max(furthest, min(recent[0], recent[1], recent[2]))
    if visible <= 0.25 * length:
        return NAN, 1.0, 0.0, 0.0
    area = area * length / found if found else 0
    return found / visible, (kept + 1) / (inner + 1), area, furthest
