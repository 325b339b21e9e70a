"""The ball's first run along the rail: arc length, speed and the times at which it passes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samelaw._ext.fits import local_cubic
from samelaw.readings.release import is_accelerating_from_release
from samelaw.readings.result import NoValue
from samelaw.readings.seen import Seen
from samelaw.world.base import Array
from samelaw.world.path import MARGIN, centre_path
from samelaw.world.scene import Scene

OFF_RAIL_RADII = 2.0
HALF_WINDOW = 0.13  # Seconds: 5, 7 and 9 frames at 16, 24 and 30 fps.
LONGEST_GAP = 0.3
FILTER_BIAS = 5e-4
MAX_STOP_GAP = 0.5  # Ball radii.
REST_DISTANCE, CREEP_DISTANCE = 0.0003, 0.001  # Metres before the furthest point.
MIN_HALT_DURATION = 0.15
STRAY_SIGMAS, STRAY_LEAST, MOST_STRAYS = 6.0, 0.004, 4


@dataclass(frozen=True, eq=False)
class Run:
    """The frames on the rail before the ball arrives at its end, jumps, or rolls well back.

    `s` is measured; `smooth`, `speed` and `acceleration` come from a cubic over 2 `half` + 1
    frames. `last` is the time and arc length of the frame in which the ball has arrived, if it
    does. `origin` is the arc length at which the ball starts, and `stops` tells a stop from a lip.
    """

    t: Array
    s: Array
    smooth: Array
    speed: Array
    acceleration: Array
    half: int
    last: tuple[float, float] | None
    origin: float
    finish: float
    stops: bool

    @cached_property
    def furthest(self) -> float:
        """The arc length reached, which is at most `finish`, where the ball counts as arrived."""
        if self.last:
            return self.finish
        return min(float(self.smooth.max()), self.finish) if len(self.t) else self.origin

    @cached_property
    def first_motion(self) -> float:
        """The last time that the ball passes 5 mm before it is clearly under way."""
        level = self.origin + MARGIN
        if self.furthest < self.origin + 4 * MARGIN or not len(self.t):
            raise NoValue("the ball does not move 20 mm along the rail")
        under_way = np.append(self.smooth, math.inf) >= self.origin + 4 * MARGIN
        behind = np.flatnonzero(self.smooth[: under_way.argmax()] < level)
        return self._crossing(int(behind[-1]) + 1 if behind.size else 0, level)

    @cached_property
    def arrival(self) -> float:
        if not self.last:
            raise NoValue("the ball does not reach the end of the rail")
        return self.time_at(self.finish)

    def time_at(self, arc: float) -> float:
        """When the ball first reaches an arc length."""
        if arc > self.furthest:
            raise NoValue(f"the ball does not get {arc:.3f} m along the rail")
        return self._crossing(int((np.append(self.smooth, math.inf) >= arc).argmax()), arc)

    def _crossing(self, after: int, arc: float) -> float:
        if after == 0:
            raise NoValue(f"the ball is first seen more than {arc:.3f} m along the rail")
        t0, s0, bend = (float(row[after - 1]) for row in (self.t, self.smooth, self.acceleration))
        arrives = self.last if after == len(self.t) else None
        t1, s1 = arrives or (float(self.t[after]), float(self.smooth[after]))
        if t1 - t0 > LONGEST_GAP:
            raise NoValue(f"the ball is not seen on the rail from {t0:.2f} to {t1:.2f} s")
        if arrives and not self.stops:
            return t0 + (t1 - t0) * (arc - s0) / (s1 - s0)
        if arrives:
            # The stop holds the ball for part of the last step, so carry its motion forward.
            ahead = time_to_cover(arc - s0, float(self.speed[-1]), bend)
            return t0 + min(ahead, (t1 - t0) * (arc - s0) / (s1 - s0))
        bend = (bend + float(self.acceleration[after])) / 2
        speed = (s1 - s0) / (t1 - t0) - bend * (t1 - t0) / 2
        return t0 + min(time_to_cover(arc - s0, speed, bend), t1 - t0)


def time_to_cover(distance: float, speed: float, acceleration: float) -> float:
    total = speed + math.sqrt(max(speed * speed + 2 * acceleration * distance, 0))
    return 2 * distance / total if total > 0 else math.inf


def first_run(seen: Seen) -> Run:
    """The run of a clip; it may have no frames."""
    arc, height = (column[: seen.unbroken] for column in seen.along_rail)
    reach = OFF_RAIL_RADII * seen.scene.ball.radius
    near = np.abs(height) <= reach
    t, s = seen.t[: seen.unbroken][near], arc[near]
    furthest = np.maximum.accumulate(s)
    rolled_back = (s < furthest - reach) & (furthest > reach)
    outbound = ~np.logical_or.accumulate(rolled_back)
    finish = _find_finish(t[outbound], s[outbound], seen.scene)
    over = (s >= finish) | rolled_back
    count = int(over.argmax()) if over.any() else len(s)
    last = (float(t[count]), float(s[count])) if 0 < count < len(s) and s[count] >= finish else None
    t, s = t[:count], s[:count]

    half = max(2, round(HALF_WINDOW * seen.fps))
    filtered = local_cubic(t, s, half)
    for _ in range(MOST_STRAYS if count > 4 * half else 0):
        error = np.abs(s - filtered[0])
        if error.max() < STRAY_LEAST or error.max() < STRAY_SIGMAS * 1.5 * np.median(error):
            break
        t, s = np.delete(t, error.argmax()), np.delete(s, error.argmax())
        filtered = local_cubic(t, s, half)
    smooth, speed, acceleration = filtered
    # The filter rounds off real changes of speed too, so it counts only as far as there is noise.
    smooth = s + (smooth - s) * seen.noise**2 / (seen.noise**2 + FILTER_BIAS**2)
    return Run(
        t,
        s,
        smooth,
        speed,
        acceleration,
        half,
        last,
        _origin(t, s, seen),
        finish,
        seen.scene.rail.stop_x is not None,
    )


def _find_finish(t: Array, s: Array, scene: Scene) -> float:
    """The arc length at which the ball counts as arrived: normally MARGIN before the rail's end.

    Generators halt the ball where it appears to touch the stop, whose side face projects toward
    it, and often draw it larger. A ball that halts that close arrives just before it halts.
    """
    end = centre_path(scene).end
    max_gap = MAX_STOP_GAP * scene.ball.radius
    if scene.rail.stop_x is None or not len(s) or s.max() < end - max_gap:
        return end - MARGIN
    creep_arc = float(s.max()) - CREEP_DISTANCE
    finish = min(float(s.max()) - REST_DISTANCE, end - MARGIN)
    creep_time, finish_time = (t[(s >= arc).argmax()] for arc in (creep_arc, finish))
    if finish_time - creep_time >= MIN_HALT_DURATION:  # A last, slow creep is no part of the run.
        return creep_arc
    return finish if t[-1] - finish_time >= MIN_HALT_DURATION else end - MARGIN


def _origin(t: Array, s: Array, seen: Seen) -> float:
    if not len(s):
        return 0.0
    if s[0] > MARGIN + 2 * seen.noise:
        return float(s[0])
    if is_accelerating_from_release(t, s):
        return 0.0
    return min(max(float(s[0]) * seen.first_frame_trust(), -MARGIN), MARGIN)
