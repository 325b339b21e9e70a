"""A depth-buffered triangle rasteriser with 16 samples a pixel, each in its own row and column."""

import numpy as np

from libc.math cimport ceil, floor

cdef enum:
    SAMPLES = 16

cdef float SAME_SURFACE = 0.002  # Metres of depth within which samples count as one layer.


def rasterise(
    const double[:, :, ::1] planes,
    const int[:, ::1] rows,
    const float[:, ::1] values,
    float[:, :, ::1] means,
    float[:, :, ::1] layers,
):
    cdef Py_ssize_t height = means.shape[0], width = means.shape[1], row, triangle, column
    cdef int[:, ::1] seen = np.empty((width, SAMPLES), np.intc)
    cdef double[:, ::1] nearness = np.empty((width, SAMPLES))
    cdef unsigned char[::1] touched = np.zeros(width, np.uint8)
    with nogil:
        for row in range(height):
            for triangle in range(planes.shape[0]):
                if rows[triangle, 0] <= row <= rows[triangle, 1]:
                    _scan(&planes[triangle, 0, 0], triangle, row, seen, nearness, touched)
            for column in range(width):
                if touched[column]:
                    touched[column] = False
                    _average(&seen[column, 0], values, &means[row, column, 0])
                    _split(
                        &seen[column, 0], &nearness[column, 0], planes, column, row,
                        &layers[row, column, 0],
                    )


cdef inline double _across(int sample) noexcept nogil:
    return ((sample % 4) * 4 + 3 - sample // 4 + 0.5) / SAMPLES


cdef inline double _down(int sample) noexcept nogil:
    return (sample + 0.5) / SAMPLES


cdef inline void _scan(
    const double* plane,
    int triangle,
    Py_ssize_t row,
    int[:, ::1] seen,
    double[:, ::1] nearness,
    unsigned char[::1] touched,
) noexcept nogil:
    """Enters one row of a triangle. Its three edge functions sum to 1 / distance."""
    cdef int sample, edge, other
    cdef Py_ssize_t column
    cdef double first, last, slope, start, slopes, starts, near
    for sample in range(SAMPLES):
        first, last, slopes, starts = 0, seen.shape[0] - 1, 0, 0
        for edge in range(0, 9, 3):
            slope = plane[edge]
            start = slope * _across(sample) + plane[edge + 1] * (row + _down(sample))
            start += plane[edge + 2]
            slopes += slope
            starts += start
            # The margin closes cracks between neighbours.
            if slope > 0:
                first = max(first, -start / slope - 1e-6)
            elif slope < 0:
                last = min(last, -start / slope + 1e-6)
            elif start < 0:
                last = -1
        if first > last:
            continue
        for column in range(<Py_ssize_t>ceil(first), <Py_ssize_t>floor(last) + 1):
            if not touched[column]:
                touched[column] = True
                for other in range(SAMPLES):
                    seen[column, other] = -1
                    nearness[column, other] = 0
            near = slopes * column + starts
            if near > nearness[column, sample]:
                nearness[column, sample] = near
                seen[column, sample] = triangle


cdef inline void _average(const int* seen, const float[:, ::1] values, float* mean) noexcept nogil:
    cdef int sample, run = 0
    cdef Py_ssize_t k
    for sample in range(SAMPLES):
        run += 1
        if sample == SAMPLES - 1 or seen[sample + 1] != seen[sample]:
            if seen[sample] >= 0:
                for k in range(values.shape[1]):
                    mean[k] += values[seen[sample], k] * run / <float>SAMPLES
            run = 0


cdef inline void _split(
    const int* seen,
    const double* nearness,
    const double[:, :, ::1] planes,
    Py_ssize_t column,
    Py_ssize_t row,
    float* layer,
) noexcept nogil:
    """Reduces a pixel to its nearest depth, the next one behind, and the nearest one's share."""
    cdef float[SAMPLES] depth
    cdef float behind = layer[0], near = layer[0]
    cdef const double* plane
    cdef int sample, count = 0
    for sample in range(SAMPLES):
        depth[sample] = behind
        if seen[sample] >= 0:
            plane = &planes[seen[sample], 3, 0]
            depth[sample] = (
                plane[0] * (column + _across(sample)) + plane[1] * (row + _down(sample)) + plane[2]
            ) / nearness[sample]
        near = max(near, depth[sample])
    for sample in range(SAMPLES):
        if depth[sample] > near - SAME_SURFACE:
            count += 1
        else:
            behind = max(behind, depth[sample])
    layer[0] = near
    layer[1] = behind if count < SAMPLES else near
    layer[2] = count / <float>SAMPLES
