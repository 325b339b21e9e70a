"""Gathers the chroma or the luma around the ball, as samples for the disc's fit.

Lengths are in ball radii, in the ball's plane, from a point near its centre.
"""

from cython cimport view
from libc.math cimport NAN, fabs, sqrt

from samelaw._ext.tracking_disc cimport (AT_X, AT_Y, BEHIND, SHEAR, SHRINK,
                                         SQUASH, STREAK_X, STREAK_Y, VALUE, X, Y)

cdef enum:
    FRONT_PART = 2  # Values of `zones`. What has a higher one lies behind the ball.

cdef double INNERMOST = 0.7  # Luma further in shows highlights and nothing of the outline.


def gather_chroma(
    const unsigned char[:, ::view.contiguous] luma,
    const unsigned char[:, ::view.contiguous] u,
    const unsigned char[:, ::view.contiguous] v,
    const signed char[:, ::1] backdrop,
    const unsigned char[:, ::1] zones,
    tuple hue,
    tuple white,
    double backdrop_gain,
    tuple centre,
    tuple to_radii,
    tuple streak,
    double reach,
    bint masked,
    float[:, ::1] samples,
):
    """Fills `samples` with the cells within `reach` of the streak, and returns their number.

    `centre` is in cells, and the 2 × 2 matrix `to_radii` converts offsets from it. If `masked`,
    cells on parts in front of the ball are left out, and so are those on or beside anything white
    that may hide it: where luma - white[0] * chroma exceeds white[1], unless the chroma exceeds
    white[2].
    """
    cdef double a = to_radii[0], b = to_radii[1], c = to_radii[2], d = to_radii[3]
    cdef double hue_u = hue[0], hue_v = hue[1], tint = hue[2]
    cdef double own_luma = white[0], least_white = white[1], surely_ball = white[2]
    cdef double centre_x = centre[0], centre_y = centre[1]
    cdef double streak_x = streak[0], streak_y = streak[1]
    cdef double length = streak_x ** 2 + streak_y ** 2
    cdef double extent = (reach + sqrt(length) / 2) / fabs(a * d - b * c)
    cdef double across = extent * sqrt(b * b + d * d), down = extent * sqrt(a * a + c * c)
    cdef double x, y, along, chroma, bright
    cdef Py_ssize_t row, column, i, j, side, count = 0
    cdef bint clear
    if not (fabs(centre_x) + fabs(centre_y) + across + down < 1e6):
        return 0
    with nogil:
        for row in range(
            max(<Py_ssize_t>(centre_y - down), 1),
            min(<Py_ssize_t>(centre_y + down) + 1, u.shape[0] - 1),
        ):
            for column in range(
                max(<Py_ssize_t>(centre_x - across), 1),
                min(<Py_ssize_t>(centre_x + across) + 1, u.shape[1] - 1),
            ):
                x = a * (column + 0.5 - centre_x) + b * (row + 0.5 - centre_y)
                y = c * (column + 0.5 - centre_x) + d * (row + 0.5 - centre_y)
                along = max(-0.5, min((x * streak_x + y * streak_y) / (length + 1e-9), 0.5))
                if (x - along * streak_x) ** 2 + (y - along * streak_y) ** 2 > reach * reach:
                    continue
                clear = not (masked and zones[row, column] == FRONT_PART)
                for side in range(5):  # The four neighbours, then the cell itself.
                    j = row + (side == 0) - (side == 1)
                    i = column + (side == 2) - (side == 3)
                    bright = 0.25 * (
                        luma[2 * j, 2 * i] + luma[2 * j, 2 * i + 1]
                        + luma[2 * j + 1, 2 * i] + luma[2 * j + 1, 2 * i + 1]
                    )
                    chroma = (u[j, i] - 128) * hue_u + (v[j, i] - 128) * hue_v - bright * tint
                    if masked and zones[j, i] <= FRONT_PART and chroma < surely_ball:
                        clear &= bright - own_luma * chroma < least_white
                if clear and count < samples.shape[0]:
                    samples[count, AT_X], samples[count, AT_Y] = x, y
                    samples[count, VALUE] = chroma
                    samples[count, BEHIND] = backdrop[row, column] * backdrop_gain
                    count += 1
    return count


cdef inline double _around(
    const unsigned char[:, ::view.contiguous] luma,
    double x,
    double y,
    double dx,
    double dy,
    double steps,
) noexcept nogil:
    """The mean of the four pixels around a point so many steps away, or NaN off the picture."""
    x, y = x + steps * dx - 0.5, y + steps * dy - 0.5
    if not (0 <= x < luma.shape[1] - 1 and 0 <= y < luma.shape[0] - 1):
        return NAN
    cdef Py_ssize_t i = <Py_ssize_t>x, j = <Py_ssize_t>y
    return 0.25 * (luma[j, i] + luma[j, i + 1] + luma[j + 1, i] + luma[j + 1, i + 1])


def gather_luma(
    const unsigned char[:, ::view.contiguous] luma,
    const float[:, ::1] cells,
    tuple centre,
    tuple to_radii,
    const double[::1] disc,
    double brightest_board,
    double least_contrast,
    float[:, ::1] samples,
):
    """Fills `samples` with the pixels of `cells` that lie near the outline of a fitted `disc`.

    What is behind each is read further out, where the ball's shadow falls alike. Pixels with
    anything but the board behind them, or where the ball is nearly as dark, are left out.
    Returns their number.
    """
    cdef double a = to_radii[0], b = to_radii[1], c = to_radii[2], d = to_radii[3]
    cdef double centre_x = centre[0], centre_y = centre[1], inverse = 1 / (a * d - b * c)
    cdef double streak_x = disc[STREAK_X], streak_y = disc[STREAK_Y]
    cdef double length = streak_x ** 2 + streak_y ** 2
    cdef double rim = 1 / (1 + disc[SHRINK]) + sqrt(disc[SQUASH] ** 2 + disc[SHEAR] ** 2)
    cdef double x, y, dx, dy, along, gap, out_x, out_y, across, down, behind, within
    cdef double band = 0.12 + 0.8 / sqrt(fabs(inverse))
    cdef Py_ssize_t s, row, column, i, j, count = 0
    with nogil:
        for s in range(cells.shape[0]):
            x, y = cells[s, AT_X], cells[s, AT_Y]
            dx, dy = x - disc[X], y - disc[Y]
            along = dx * streak_x + dy * streak_y
            if dx * dx + dy * dy + fabs(along) + length / 4 < INNERMOST ** 2:
                continue
            along = max(-0.5, min(along / (length + 1e-9), 0.5))
            dx, dy = dx - along * streak_x, dy - along * streak_y
            gap = sqrt(dx * dx + dy * dy) + 1e-9
            if gap > rim + band:
                continue
            across = 2 * (centre_x + inverse * (d * x - b * y))
            down = 2 * (centre_y + inverse * (a * y - c * x))
            out_x = 2 * inverse * (d * dx - b * dy) / gap
            out_y = 2 * inverse * (a * dy - c * dx) / gap
            behind = _around(luma, across, down, out_x, out_y, rim + band - gap)
            within = _around(luma, across, down, out_x, out_y, 0.8 - gap)
            if not (behind < brightest_board and within > behind + least_contrast):
                continue
            if count + 4 > samples.shape[0]:
                break
            column, row = <Py_ssize_t>(across - 0.5), <Py_ssize_t>(down - 0.5)
            for j in range(2):
                for i in range(2):
                    samples[count, AT_X] = x + a * (i - 0.5) / 2 + b * (j - 0.5) / 2
                    samples[count, AT_Y] = y + c * (i - 0.5) / 2 + d * (j - 0.5) / 2
                    samples[count, VALUE] = luma[row + j, column + i]
                    samples[count, BEHIND] = behind
                    count += 1
    return count
