"""A simulated motion: its state at any time, and what happened along the way."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from typing import Literal, NamedTuple, get_args

import numpy as np

from samelaw._ext.integrator import run
from samelaw._ext.stage import Stage
from samelaw.errors import InputError
from samelaw.world.base import Array
from samelaw.world.trajectory import Trajectory

MAX_DURATION = 3600.0

# In the kernel's order. The first five are contacts with bodies.
Kind = Literal[
    "deflector",
    "tray_floor",
    "tray_wall",
    "table",
    "rail_body",
    "turn",
    "stop",
    "lip",
    "left_end",
    "lift_off",
    "landing",
    "rest",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


class State(NamedTuple):
    """The ball's centre and velocity. `spin` is in radians a second, counter-clockwise.

    With `on_rail`, the ball rolls from the rail's nearest point, with the part of its velocity
    that lies along the rail.
    """

    x: float
    y: float
    vx: float
    vy: float
    spin: float = 0.0
    on_rail: bool = False


class Event(NamedTuple):
    """`index` numbers a deflector or a tray from 1, and is 0 otherwise.

    (x, y) is the ball's centre; `incoming` and `outgoing` are its velocities. `rail_body` is a
    bounce off the rail's underside or its stop, and `landing` ends a flight on the rail's edge.
    """

    kind: Kind
    index: int  # type: ignore[assignment]  # Hides tuple.index, which no event needs.
    time: float
    x: float
    y: float
    incoming: tuple[float, float]
    outgoing: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Motion:
    """Events and outcomes cover `duration`. States are exact at any time, also beyond it.

    Times before 0 give the start. `min_normal_force` is the least on the rail, in units of mg:
    0 if the ball lifts off, and infinite if it is never on the rail.
    """

    duration: float
    min_normal_force: float
    _stage: Stage
    _law: Array
    _start: Array
    _segments: Array
    _events: Array

    def at(self, times: Array) -> Trajectory:
        """The ball's centre."""
        x, y = self._sample(times)[:2]
        return Trajectory(np.atleast_1d(np.asarray(times, dtype=float)), x, y)

    def velocity(self, times: Array) -> Array:
        """Shape (n, 2). At an event, the velocity after it."""
        return self._sample(times)[2:4].T

    def arc(self, times: Array) -> Array:
        """The arc length from the scene's release point; NaN off the rail."""
        return np.asarray(self._sample(times)[5])

    def state(self, time: float) -> State:
        """The whole state, from which a simulation continues this motion."""
        x, y, vx, vy, spin, arc = self._sample(np.array([time]))[:, 0].tolist()
        return State(x, y, vx, vy, spin, on_rail=bool(np.isfinite(arc)))

    @cached_property
    def events(self) -> tuple[Event, ...]:
        return tuple(
            Event(KINDS[int(kind)], int(index), time, x, y, (ux, uy), (vx, vy))
            for kind, index, time, x, y, ux, uy, vx, vy in self._events.tolist()
        )

    def first(self, *kinds: Kind) -> Event | None:
        """The first event of any of these kinds."""
        return next((event for event in self.events if event.kind in kinds), None)

    @property
    def contact_order(self) -> tuple[int, ...]:
        """The deflectors struck before the first tray floor, with adjacent repeats merged."""
        before = takewhile(lambda event: event[0] != "tray_floor", self._course)
        struck = (index for kind, index in before if kind == "deflector")
        return tuple(number for number, _ in groupby(struck))

    @property
    def tray(self) -> int | None:
        """The tray, from 1, on whose floor the ball has come to rest."""
        supports = ("tray_floor", "table", "deflector", "landing")
        kind, index = next((e for e in reversed(self._course) if e[0] in supports), (None, None))
        return index if kind == "tray_floor" and ("rest", 0) in self._course else None

    @cached_property
    def _course(self) -> list[tuple[Kind, int]]:
        """Each event's kind and index, which are all that the outcomes of an ensemble need."""
        return [(KINDS[kind], index) for kind, index in self._events[:, :2].astype(int).tolist()]

    def _sample(self, times: Array) -> Array:
        times = np.ascontiguousarray(times, dtype=float)
        if times.ndim != 1:
            raise InputError(f"times must be a list of seconds, not of shape {times.shape}")
        segments = self._segments
        if (times > self.duration).any():
            longer = checked_duration(float(np.nanmax(times)))
            segments = run(self._stage, self._law[None], self._start[None], longer)[0][0]
        return self._stage.sample(segments, times)


def checked_duration(duration: float) -> float:
    if not 0 <= duration <= MAX_DURATION:
        raise InputError(f"a motion lasts from 0 to {MAX_DURATION:g} s, not {duration:g}")
    return duration
