"""One pass over a frame's planes that finds patches of the ball's colour and of stray white.

A cell is one chroma sample, which covers 2 × 2 luma pixels.
"""

from cython cimport view
from libc.string cimport memset

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil

cdef enum:
    COLOURED = 1
    WHITE = 2

cdef enum:
    KIND, AREA, X, Y, XX, XY, YY, U, V, LUMA, COLUMNS  # Columns of `blobs`.

cdef enum:
    SMALLEST = 4  # Cells.
    AHEAD = 6  # Rows. The processor does not foresee reads that skip rows.

cdef struct Limits:
    short hue_u, hue_v, tint, chroma, floor_gain, white


def find_blobs(
    const unsigned char[:, ::view.contiguous] luma,
    const unsigned char[:, ::view.contiguous] u,
    const unsigned char[:, ::view.contiguous] v,
    const unsigned char[:, ::1] floor,
    const unsigned char[:, ::1] zones,
    tuple hue,
    short least_chroma,
    short floor_gain,
    short least_white,
    unsigned char[::1] occupied,
    unsigned char[:, ::1] labels,
    int[:, ::1] queue,
    double[:, ::1] blobs,
):
    """Fills `blobs` with the largest connected patches and returns their number.

    `hue` is the ball's unit vector in (U, V), then the chroma that grey has along it per unit of
    luma. A coloured cell exceeds `least_chroma` and `floor * floor_gain / 64`. White counts where
    `zones` is 0. Of the scratch, `occupied` has an entry for each row, `labels` and `queue` for
    each cell. A blob is its kind, area, centroid, central second moments, and mean U, V and luma.
    """
    cdef Limits limits
    limits.hue_u, limits.hue_v = <short>(64 * hue[0]), <short>(64 * hue[1])
    limits.tint = <short>(256 * max(-0.4, min(hue[2], 0.4)))
    limits.chroma, limits.floor_gain, limits.white = least_chroma, floor_gain, least_white
    cdef Py_ssize_t rows = u.shape[0], row, column, count = 0
    with nogil:
        # Anything that matters is two rows tall, so odd rows are read only beside a find.
        for row in range(0, rows, 2):
            if row + AHEAD < rows:
                for column in range(0, u.shape[1], 32):
                    prefetch(&luma[2 * (row + AHEAD), 2 * column])
                    prefetch(&u[row + AHEAD, column])
                    prefetch(&v[row + AHEAD, column])
            occupied[row] = _label(luma, u, v, floor, zones, limits, labels, row)
        for row in range(1, rows, 2):
            if occupied[row - 1] or row + 1 == rows or occupied[row + 1]:
                _label(luma, u, v, floor, zones, limits, labels, row)
            else:
                memset(&labels[row, 0], 0, labels.shape[1])
        for row in range(0, rows, 2):
            if occupied[row]:
                for column in range(u.shape[1]):
                    if labels[row, column]:
                        count = _collect(luma, u, v, labels, queue, blobs, count, row, column)
    return count


cdef unsigned char _label(
    const unsigned char[:, ::view.contiguous] luma,
    const unsigned char[:, ::view.contiguous] u,
    const unsigned char[:, ::view.contiguous] v,
    const unsigned char[:, ::1] floor,
    const unsigned char[:, ::1] zones,
    Limits limits,
    unsigned char[:, ::1] labels,
    Py_ssize_t row,
) noexcept nogil:
    """Labels one row, without branches so that it vectorises. Returns the kinds in it."""
    cdef short du, dv, bright, along, across, grey, least
    cdef unsigned char coloured, white, label, kinds = 0
    cdef Py_ssize_t column
    for column in range(u.shape[1]):
        du, dv = u[row, column] - 128, v[row, column] - 128
        bright = luma[2 * row, 2 * column]
        along = <short>(du * limits.hue_u + dv * limits.hue_v) >> 6
        along -= <short>(bright * limits.tint) >> 8
        across = <short>(dv * limits.hue_u - du * limits.hue_v) >> 6
        across = 4 * max(across, <short>-across)
        grey = 6 * (max(du, <short>-du) + max(dv, <short>-dv))
        least = max(limits.chroma, <short>(<short>(floor[row, column] * limits.floor_gain) >> 6))
        coloured = (along > least) & (across < <short>(3 * along))
        white = (bright > limits.white) & (grey < bright) & (along <= least)
        label = coloured * COLOURED + (white & (zones[row, column] == 0)) * WHITE
        labels[row, column] = label
        kinds |= label
    return kinds


cdef Py_ssize_t _collect(
    const unsigned char[:, ::view.contiguous] luma,
    const unsigned char[:, ::view.contiguous] u,
    const unsigned char[:, ::view.contiguous] v,
    unsigned char[:, ::1] labels,
    int[:, ::1] queue,
    double[:, ::1] blobs,
    Py_ssize_t count,
    Py_ssize_t row,
    Py_ssize_t column,
) noexcept nogil:
    """Erases the patch at a cell from `labels`, records it, and returns the new count."""
    cdef unsigned char kind = labels[row, column]
    cdef double[COLUMNS] sums = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t head = 0, tail = 1, i, j, slot = count
    cdef double x, y
    queue[0, 0], queue[0, 1], labels[row, column] = row, column, 0
    while head < tail:
        row, column = queue[head, 0], queue[head, 1]
        head += 1
        x, y = column + 0.5, row + 0.5
        sums[X] += x
        sums[Y] += y
        sums[XX] += x * x
        sums[XY] += x * y
        sums[YY] += y * y
        sums[U] += u[row, column] - 128
        sums[V] += v[row, column] - 128
        sums[LUMA] += luma[2 * row, 2 * column]
        for j in range(max(row - 1, 0), min(row + 2, labels.shape[0])):
            for i in range(max(column - 1, 0), min(column + 2, labels.shape[1])):
                if labels[j, i] == kind:
                    queue[tail, 0], queue[tail, 1], labels[j, i] = j, i, 0
                    tail += 1
    if tail < SMALLEST:
        return count
    if count == blobs.shape[0]:
        slot = 0
        for i in range(count):
            if blobs[i, AREA] < blobs[slot, AREA]:
                slot = i
        if blobs[slot, AREA] >= tail:
            return count
    for i in range(X, COLUMNS):
        blobs[slot, i] = sums[i] / tail
    x, y = blobs[slot, X], blobs[slot, Y]
    blobs[slot, KIND], blobs[slot, AREA] = kind, tail
    blobs[slot, XX] -= x * x
    blobs[slot, XY] -= x * y
    blobs[slot, YY] -= y * y
    return max(count, slot + 1)
