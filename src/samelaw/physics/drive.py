"""A rule of motion along a rail, and the whole motion that it gives on a scene."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samelaw._ext.driven import integrate
from samelaw.physics.motion import State, checked_duration
from samelaw.physics.simulate import simulate
from samelaw.physics.stage import followable_path, rolling_spin
from samelaw.world.base import Array
from samelaw.world.law import Law
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

MotionFn = Callable[[Array], Trajectory]

STEP = 1 / 480
GAUSSIAN_REACH = 3.0  # Standard deviations.


@dataclass(frozen=True, eq=False)
class Drive:
    """ds/dt = pace v, and dv/dt = pace (push - sign(v) drag - rate v), in the law's own time.

    Arrays hold a value for each node of the centre path. The push is felt `lag` late, and s(t) is
    smoothed by a Gaussian of width `smoothing`. The ball starts with v = `speed`, and once it has
    reached `least_speed` it never falls below that.
    """

    push: Array | float = 0.0
    drag: Array | float = 0.0
    pace: Array | float = 1.0
    rate: float = 0.0
    lag: float = 0.0
    smoothing: float = 0.0
    speed: float = 0.0
    least_speed: float = 0.0


@dataclass(frozen=True, eq=False)
class DrivenMotion:
    """Keeps to the rail under a drive, and follows the law once it has left an open end."""

    drive: Drive
    scene: Scene
    law: Law
    duration: float
    times: Array
    arcs: Array

    def __call__(self, times: Array) -> Trajectory:
        times = np.atleast_1d(np.asarray(times, dtype=float))
        if (times > self.duration).any():
            return driven(self.drive, self.scene, self.law, float(np.nanmax(times)))(times)
        x, y = followable_path(self.scene).position(np.interp(times, self.times, self.arcs)).T
        if departure := self.departure():
            left_at, state = departure
            free = times > left_at
            flight = simulate(self.scene, self.law, self.duration - left_at, state)
            flown = flight.at(times[free] - left_at)
            x[free], y[free] = flown.x, flown.y
        return Trajectory(times, x.copy(), y.copy())

    def time_at(self, arc: float) -> float | None:
        """When the ball first passes `arc`, which must not be 0; None if it does not."""
        past = self.arcs >= arc if arc > 0 else self.arcs <= arc
        after = int(past.argmax())
        if not past[after]:
            return None
        share = (self.arcs[after] - arc) / (self.arcs[after] - self.arcs[after - 1])
        return float(self.times[after] - share * STEP)

    def departure(self) -> tuple[float, State] | None:
        """When and how the ball leaves the rail, at its lip or its left end."""
        path = followable_path(self.scene)
        ends = [(0, path.s[0] - 1e-6), *([(-1, path.end)] * (self.scene.rail.stop_x is None))]
        passed = [(self.time_at(arc), node) for node, arc in ends]
        reached = [(time, node) for time, node in passed if time and time <= self.duration]
        if not reached:
            return None
        time, node = min(reached)
        before, after = np.interp([time - STEP / 2, time + STEP / 2], self.times, self.arcs)
        speed, angle = float(after - before) / STEP, path.angle[node]
        velocity = speed * math.cos(angle), speed * math.sin(angle)
        return time, State(path.x[node], path.y[node], *velocity, rolling_spin(self.scene, speed))


def driven(drive: Drive, scene: Scene, law: Law, duration: float) -> DrivenMotion:
    """The motion under `drive`. Smoothing delays it by its reach, so that it starts at rest."""
    path = followable_path(scene)
    table = np.empty((4, len(path.s)))
    table[0], table[1], table[2], table[3] = path.s, drive.push, drive.drag, drive.pace
    count = math.ceil(checked_duration(duration) / STEP) + 1
    has_stop = scene.rail.stop_x is not None
    arcs = integrate(
        table, drive.rate, drive.lag, drive.speed, drive.least_speed, has_stop, STEP, count
    )
    if drive.smoothing:
        if has_stop:  # Held there, or the blur of its rolling back would keep it from arriving.
            arcs[np.maximum.accumulate(arcs) >= path.end] = path.end
        arcs = np.convolve(arcs, gaussian(drive.smoothing / STEP))[: len(arcs)]
    times = np.linspace(0, count * STEP, count + 1)
    return DrivenMotion(drive, scene, law, duration, times, arcs)


def gaussian(sigma: float) -> Array:
    """Weights that sum to 1, for a width of `sigma` samples."""
    reach = math.ceil(GAUSSIAN_REACH * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(weights / weights.sum())


def retimed(motion: MotionFn, tempo: float, delay: float = 0.0) -> MotionFn:
    """`motion`, taking `tempo` times as long and starting `delay` seconds late."""

    def at(times: Array) -> Trajectory:
        times = np.atleast_1d(np.asarray(times, dtype=float))
        moved = motion((times - delay) / tempo)
        return Trajectory(times, moved.x, moved.y)

    return at
