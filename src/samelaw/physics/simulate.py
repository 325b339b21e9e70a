"""The motion that a law gives on a scene."""

import math

import numpy as np

from samelaw._ext.integrator import run
from samelaw.errors import InputError
from samelaw.physics.motion import Event, Motion, State, checked_duration
from samelaw.physics.stage import law_row, rolling_spin, stage_of
from samelaw.world.base import Array
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.path import centre_path
from samelaw.world.scene import Scene

__all__ = ["Event", "Motion", "State", "followable", "rail_fault", "rolling_spin", "simulate"]

MAX_STATE = 1e6
SETTLING_TIME = 20.0  # Long enough for a ball to have been everywhere that it can reach.


def simulate(
    scene: Scene, law: Law = STATED_LAW, duration: float = 5.0, start: State | None = None
) -> Motion:
    """The ball's motion from rest at the release point, or from `start`.

    A start inside a part is moved out to the nearest surface, with its velocity kept.
    """
    row = rail_starts(np.zeros(1)) if start is None else _start_row(scene, start)
    return simulate_rows(scene, law_row(law)[None], row, duration)[0]


def rail_fault(scene: Scene, law: Law = STATED_LAW) -> str | None:
    """Why the ball cannot follow the scene's rail under the law, with the fix; or None."""
    motion = simulate(scene, law, SETTLING_TIME)
    if not motion.arc(np.array([1e-3]))[0] > 0:
        slope = -math.tan(np.interp(0.0, centre_path(scene).s, centre_path(scene).angle))
        return (
            f"rail.release_x: the ball never starts down the rail, because the downhill slope "
            f"there is {slope + 0.0:.3g} and must exceed the rolling resistance, "
            f"{law.rolling_resistance:g}; release it where the rail falls to the right"
        )
    leaves = motion.first("lift_off", "lip")
    if leaves and leaves.kind == "lift_off":
        return (
            f"rail.profile: the ball loses contact near x = {leaves.x:.3f}, at "
            f"{math.hypot(*leaves.incoming):.2f} m/s; make that crest gentler or the release lower"
        )
    return None


def followable(scene: Scene, law: Law, source: str) -> Scene:
    """The scene, or an InputError that names `source` if its ball cannot follow its rail."""
    if fault := rail_fault(scene, law):
        raise InputError(f"{source}: {fault}")
    return scene


def simulate_rows(scene: Scene, laws: Array, starts: Array, duration: float) -> tuple[Motion, ...]:
    """One motion for each row of `laws` and `starts`, in the kernel's layout."""
    stage = stage_of(scene)
    results = run(stage, laws, starts, checked_duration(duration))
    return tuple(
        Motion(duration, force, stage, law, start, segments, events)
        for law, start, (segments, events, force) in zip(laws, starts, results, strict=True)
    )


def rail_starts(arcs: Array, speed: float = 0.0) -> Array:
    """The kernel's rows for balls on the rail at these arc lengths."""
    rows = np.zeros((len(arcs), 6))
    rows[:, 0], rows[:, 1], rows[:, 2] = 1, arcs, speed
    return rows


def _start_row(scene: Scene, start: State) -> Array:
    if not all(abs(value) <= MAX_STATE for value in start):
        raise InputError(f"a starting state must be finite, in metres and seconds, not {start}")
    if not start.on_rail:
        return np.array([[0.0, *start[:5]]])
    path = centre_path(scene)
    arc, _ = path.project(np.array([start.x]), np.array([start.y]))
    angle = np.interp(arc[0], path.s, path.angle)
    speed = start.vx * math.cos(angle) + start.vy * math.sin(angle)
    if arc[0] < path.s[0] or (arc[0] > path.end and scene.rail.stop_x is None):
        return np.array([[0.0, *start[:4], rolling_spin(scene, speed)]])
    return rail_starts(np.minimum(arc, path.end), speed)
