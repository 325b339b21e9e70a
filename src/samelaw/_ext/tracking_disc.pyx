"""Fits a shaded, blurred, slightly deformable disc to the chroma or the luma around the ball.

Lengths are in ball radii, in the ball's plane, from a point near its centre. Samples are taken a
batch at a time, in loops without branches, so that the compiler vectorises them.
"""

from libc.math cimport INFINITY, fabs, sqrt, sqrtf
from libc.string cimport memset

from samelaw._ext.tracking_solve cimport WIDTH, factorise, substitute

cdef enum:
    MAX_EXPOSURES = 24
    MAX_ITERATIONS = 12
    LANES = 16  # Samples in a batch.
    FAR = 1000  # Where a last batch's spare lanes lie.
    RESIDUAL = UNKNOWNS  # The row of `terms` after the derivatives.

cdef struct Batch:
    float[LANES] x, y, value, behind
    float[UNKNOWNS + 1][LANES] terms

cdef struct Sums:  # Of the weights, and of the terms' weighted products on the lower triangle.
    float[LANES] weights
    float[UNKNOWNS + 1][UNKNOWNS + 1][LANES] products


cdef inline void _load(Batch* batch, const float[:, ::1] samples, Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t s, row, last = samples.shape[0] - 1
    for s in range(LANES):
        row = min(first + s, last)
        batch.x[s] = samples[row, AT_X] if row == first + s else FAR
        batch.y[s] = samples[row, AT_Y]
        batch.value[s], batch.behind[s] = samples[row, VALUE], samples[row, BEHIND]


cdef inline void _model(Batch* batch, const float* p, int exposures) noexcept nogil:
    """Fills `terms` with the residuals, and the derivatives through the outline and shading.

    Exposures add as light does, which is near a root mean square of coded values.
    """
    cdef float xx = 1 + p[SHRINK] + p[SQUASH], yy = 1 + p[SHRINK] - p[SQUASH], xy = p[SHEAR]
    cdef float sharpness = 1 / p[SOFTNESS], zero = 0, half = 0.5, one = 1, share = one / exposures
    cdef float time, dx, dy, qx, qy, gx, gy, radius, depth, cover, shade, base, value, edge
    cdef float[6] basis
    cdef float[LANES] power, covered, scale
    cdef int k, i, s
    memset(batch.terms, 0, sizeof(batch.terms))
    memset(power, 0, sizeof(power))
    memset(covered, 0, sizeof(covered))
    for k in range(exposures):
        time = (k + half) * share - half
        for s in range(LANES):
            dx, dy = batch.x[s] - p[X] - time * p[STREAK_X], batch.y[s] - p[Y] - time * p[STREAK_Y]
            qx, qy = xx * dx + xy * dy, xy * dx + yy * dy
            radius = sqrtf(qx * qx + qy * qy) + <float>1e-6
            depth = max(-one, min((one - radius) * sharpness, one))
            gx, gy = qx * (one / radius), qy * (one / radius)
            qx, qy = gx * min(radius, one), gy * min(radius, one)
            basis[0], basis[1], basis[2] = 1, qx, qy
            basis[3], basis[4], basis[5] = qx * qx + qy * qy, qx * qx - qy * qy, 2 * qx * qy
            shade = 0
            for i in range(6):
                shade += p[SHADING + i] * basis[i]
            shade, base = max(shade, one), max(batch.behind[s], zero)
            cover = half + depth * (<float>0.75 - <float>0.25 * depth * depth)
            value = base + cover * (shade - base)
            power[s] += value * value
            covered[s] += cover
            for i in range(6):
                batch.terms[SHADING + i][s] += value * cover * basis[i]
            edge = value * (shade - batch.behind[s]) * <float>0.75 * (one - depth * depth)
            edge *= sharpness
            batch.terms[X][s] += edge * (gx * xx + gy * xy)
            batch.terms[Y][s] += edge * (gx * xy + gy * yy)
            batch.terms[SHRINK][s] -= edge * (gx * dx + gy * dy)
            batch.terms[SQUASH][s] -= edge * (gx * dx - gy * dy)
            batch.terms[SHEAR][s] -= edge * (gx * dy + gy * dx)
            batch.terms[STREAK_X][s] += edge * time * (gx * xx + gy * xy)
            batch.terms[STREAK_Y][s] += edge * time * (gx * xy + gy * yy)
            batch.terms[SOFTNESS][s] -= edge * depth
    for s in range(LANES):
        value = sqrtf(power[s] * share)
        scale[s] = one / (exposures * value + <float>1e-3)
        value += min(batch.behind[s], zero) * (one - covered[s] * share)
        batch.terms[RESIDUAL][s] = batch.value[s] - value
    for i in range(UNKNOWNS):
        for s in range(LANES):
            batch.terms[i][s] *= scale[s]


cdef inline void _add(Sums* sums, const Batch* batch, float outlier) noexcept nogil:
    """A sample counts less if its residual is large, and not at all beyond the disc."""
    cdef float[LANES] weight, scaled
    cdef float one = 1, residual
    cdef int i, j, s
    for s in range(LANES):
        residual = batch.terms[RESIDUAL][s] * outlier
        weight[s] = (batch.terms[SHADING][s] != 0) / (one + residual * residual)
        sums.weights[s] += weight[s]
    for i in range(UNKNOWNS + 1):
        for s in range(LANES):
            scaled[s] = weight[s] * batch.terms[i][s]
        for j in range(i + 1):
            for s in range(LANES):
                sums.products[i][j][s] += scaled[s] * batch.terms[j][s]


cdef inline double _total(const float* lanes) noexcept nogil:
    cdef float total = 0
    cdef int s
    for s in range(LANES):
        total += lanes[s]
    return total


def fit_disc(
    const float[:, ::1] samples,
    const double[::1] expected,
    const double[::1] spread,
    double[::1] fitted,
):
    """Refines `fitted` and returns the RMS residual and the centre's standard error.

    Each unknown has a prior of `expected` ± `spread`. The priors have heavy tails, so they give
    way when the ball really changes. Both results are infinite if the fit fails.
    """
    cdef double[WIDTH][WIDTH] matrix
    cdef double[WIDTH] vector
    cdef float[UNKNOWNS] p
    cdef Batch batch
    cdef Sums sums
    cdef double noise = 0.15 * fabs(expected[SHADING]), variance = 0
    cdef double weights, stiffness, gap, moved, streak
    cdef int i, j, exposures, iteration
    cdef Py_ssize_t number
    cdef bint solved = False
    if samples.shape[0] < 2 * UNKNOWNS:
        return INFINITY, INFINITY
    with nogil:
        for iteration in range(MAX_ITERATIONS):
            for i in range(UNKNOWNS):
                p[i] = fitted[i]
            streak = sqrt(fitted[STREAK_X] ** 2 + fitted[STREAK_Y] ** 2) / fitted[SOFTNESS]
            exposures = 1 if not streak > 0.1 else <int>min(2 + streak, MAX_EXPOSURES)
            memset(&sums, 0, sizeof(sums))
            for number in range((samples.shape[0] + LANES - 1) // LANES):
                _load(&batch, samples, number * LANES)
                _model(&batch, p, exposures)
                _add(&sums, &batch, 1 / (3 * noise))
            weights = _total(sums.weights)
            solved = weights > UNKNOWNS
            if not solved:
                break
            noise = sqrt(_total(sums.products[RESIDUAL][RESIDUAL]) / weights)
            noise = max(noise, 0.02 * fabs(expected[SHADING]))
            for i in range(UNKNOWNS):
                for j in range(i + 1):
                    matrix[i][j] = _total(sums.products[i][j])
                gap = expected[i] - fitted[i]
                stiffness = noise * noise / (spread[i] ** 2 + 0.1 * gap * gap)
                matrix[i][i] += stiffness
                vector[i] = _total(sums.products[RESIDUAL][i]) + stiffness * gap
            solved = factorise(matrix, UNKNOWNS)
            if not solved:
                break
            substitute(matrix, vector, UNKNOWNS)
            moved = 0
            for i in range(UNKNOWNS):
                if i < SHADING:
                    vector[i] = max(-0.3, min(vector[i], 0.3))
                fitted[i] += vector[i]
                if i <= SHEAR:
                    moved = max(moved, fabs(vector[i]))
            fitted[SOFTNESS] = max(0.6 * expected[SOFTNESS], min(fitted[SOFTNESS], 0.6))
            if moved < (0.008 if iteration else 0.004):
                break
        if solved:
            for i in range(2):
                memset(vector, 0, sizeof(vector))
                vector[i] = 1
                substitute(matrix, vector, UNKNOWNS)
                variance += vector[i]
    if not solved:
        return INFINITY, INFINITY
    return noise, noise * sqrt(variance)
