"""Motion along a rail under a rule that need not conserve energy, by fixed Runge-Kutta steps."""

from libc.math cimport fabs

import numpy as np

cdef enum:  # Rows of the table, whose columns are the rail's nodes.
    S, PUSH, DRAG, PACE

cdef struct Rates:
    double s, v


cdef class Rule:
    cdef const double[:, ::1] table
    cdef double[::1] arcs
    cdef double rate, lag
    cdef Py_ssize_t cell, lagged_cell

    cdef inline double locate(self, double s, Py_ssize_t *cell) noexcept nogil:
        """Walks `cell` to the one that holds s, and gives the share of it that lies before s."""
        cdef Py_ssize_t i = cell[0]
        while i + 2 < self.table.shape[1] and s > self.table[S, i + 1]:
            i += 1
        while i > 0 and s < self.table[S, i]:
            i -= 1
        cell[0] = i
        return min(max((s - self.table[S, i]) / (self.table[S, i + 1] - self.table[S, i]), 0), 1)

    cdef inline double value(self, int row, Py_ssize_t i, double share) noexcept nogil:
        return self.table[row, i] + share * (self.table[row, i + 1] - self.table[row, i])

    cdef inline double past(self, double steps) noexcept nogil:
        """The arc length `lag` steps before the time `steps`."""
        if steps <= self.lag:
            return 0
        cdef Py_ssize_t i = <Py_ssize_t>(steps - self.lag)
        cdef double share = steps - self.lag - i
        return self.arcs[i] + share * (self.arcs[i + 1] - self.arcs[i])

    cdef inline Rates rates(self, double steps, double s, double v, int way) noexcept nogil:
        cdef double share = self.locate(s, &self.cell)
        cdef double pace = self.value(PACE, self.cell, share)
        cdef double push = self.value(PUSH, self.cell, share)
        cdef double drag = self.value(DRAG, self.cell, share)
        if self.lag:
            share = self.locate(self.past(steps), &self.lagged_cell)
            push = self.value(PUSH, self.lagged_cell, share)
        return Rates(pace * v, pace * (push - way * drag - self.rate * v))


def integrate(
    const double[:, ::1] table,
    double rate,
    double lag,
    double speed,
    double least_speed,
    bint has_stop,
    double step,
    Py_ssize_t count,
):
    arcs = np.zeros(count + 1)
    cdef Rule rule = Rule()
    rule.table, rule.arcs, rule.rate = table, arcs, rate
    rule.lag = max(lag / step, 1) if lag > 0 else 0
    cdef double end = table[S, table.shape[1] - 1], s = 0, v = speed, half = step / 2
    cdef Py_ssize_t i
    cdef int way
    cdef bint under_way = False
    cdef Rates a, b, c, d
    with nogil:
        for i in range(count):
            way = 1 if (v if v else rule.rates(i, s, 0, 0).v) > 0 else -1
            a = rule.rates(i, s, v, way)
            if v or way * a.v > 0:
                b = rule.rates(i + 0.5, s + half * a.s, v + half * a.v, way)
                c = rule.rates(i + 0.5, s + half * b.s, v + half * b.v, way)
                d = rule.rates(i + 1, s + step * c.s, v + step * c.v, way)
                s += step / 6 * (a.s + 2 * (b.s + c.s) + d.s)
                v += step / 6 * (a.v + 2 * (b.v + c.v) + d.v)
            if way * v < 0:  # Turned within the step: the drag changes sides, or holds the ball.
                b, c = rule.rates(i + 1, s, 0, way), rule.rates(i + 1, s, 0, -way)
                v = v * fabs(c.v / b.v) if way * c.v < 0 and b.v else 0
            under_way = under_way or 0 < least_speed <= v
            if under_way:
                v = max(v, least_speed)
            if has_stop and s >= end:
                s, v = end, 0
            rule.arcs[i + 1] = s
    return arcs
