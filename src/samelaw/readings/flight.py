"""A stretch of free flight, as a parabola with its own gravity."""

import math
from typing import NamedTuple

from samelaw._ext.fits import fit_parabola
from samelaw.readings.result import NoValue
from samelaw.readings.run import time_to_cover
from samelaw.readings.seen import Seen

LEAST_FRAMES = 3


class Flight(NamedTuple):
    """The state at `time`, as x + iy. `gravity` is the downward acceleration."""

    time: float
    point: complex
    velocity: complex
    gravity: float

    def after(self, delay: float) -> Flight:
        velocity = self.velocity - 1j * self.gravity * delay
        point = self.point + (self.velocity + velocity) / 2 * delay
        return Flight(self.time + delay, point, velocity, self.gravity)

    def delay_down_to(self, height: float) -> float:
        """Infinite if the ball is not on its way down."""
        return time_to_cover(self.point.imag - height, -self.velocity.imag, self.gravity)


def fit_flight(seen: Seen, frames: slice, time: float) -> Flight:
    t, x, y = seen.window(frames)
    if len(t) < LEAST_FRAMES:
        raise NoValue("fewer than 3 frames show the ball in that flight")
    px, py, vx, vy, gravity, _ = fit_parabola(t, x, y, time)
    return Flight(time, complex(px, py), complex(vx, vy), gravity)


def direction_deg(vector: complex) -> float:
    """From −180 to 180, counter-clockwise from +x."""
    return math.degrees(math.atan2(vector.imag, vector.real))
