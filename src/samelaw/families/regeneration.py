"""The regeneration probe's sources: motions that keep the drawn structure and break the law."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from samelaw.families.tracks import Tracks, draw_tracks
from samelaw.families.variation import validate_design
from samelaw.physics.controls import Control, control_motion
from samelaw.physics.drive import MotionFn
from samelaw.physics.simulate import SETTLING_TIME, simulate
from samelaw.world.base import Array, Frozen, validated
from samelaw.world.law import Law
from samelaw.world.path import centre_path
from samelaw.world.profile import Wave
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

# Stored regenerations are read against sources computed anew. Raise this when one moves otherwise.
EDITION = 1
# The default `law.end_brush` of format 1, which the keys of stored regenerations omit.
FORMAT_1_END_BRUSH = 0.006
NODES = 2048
# A ball that misses the tray stops where it lands, so that it stays in view.
STICKY_TABLE = {"table_restitution": 0.25, "table_friction": 2.0, "table_resistance": 2.0}

Version = Literal["exact", "constant_speed", "phase", "slowed", "restitution", "transparent"]
Level = Annotated[float, Field(gt=0, le=1)]


class Source(Frozen):
    """A version of a scene's motion, and the flow-matching `level` to which it is noised."""

    version: Version
    level: Level

    @property
    def arm(self) -> str:
        return f"{self.version}_{self.level!r}"

    @classmethod
    def of_arm(cls, arm: str) -> Self:
        version, _, level = arm.rpartition("_")
        return validated(cls, {"version": version, "level": level}, f"regeneration arm {arm!r}")

    def suits(self, scene: Scene) -> bool:
        """Whether the scene has what this version changes."""
        return VERSIONS[self.version].suits(scene)

    def motion(self, scene: Scene, law: Law) -> MotionFn:
        return source_motion(self.version, scene, law)

    def identity(self, law: Law) -> tuple[Any, ...]:
        """What determines the source, beside the scene's first frame."""
        settings = law.model_dump(exclude_defaults=True, exclude={"ensemble"})
        if law.end_brush == FORMAT_1_END_BRUSH:
            del settings["end_brush"]
        return self.arm, settings, EDITION


class Probe(Frozen):
    """Each of `versions` at each of `levels`."""

    versions: tuple[Version, ...] = Field(min_length=1)
    levels: tuple[Level, ...]

    @property
    def sources(self) -> dict[str, Source]:
        """By the name of its arm."""
        pairs = product(self.versions, self.levels)
        sources = (Source(version=version, level=level) for version, level in pairs)
        return {source.arm: source for source in sources}


def source_track(key: str, law: Law, **parameters: object) -> list[Scene]:
    """Tracks as the `track` family draws them, under names of their own."""
    design = validate_design(Tracks, parameters, key, "source_track")
    return [
        scene.model_copy(update={"name": f"source_{scene.name}"})
        for scene in draw_tracks(design, f"{key}/sources", law)
    ]


@lru_cache(maxsize=128)
def source_motion(version: Version, scene: Scene, law: Law) -> MotionFn:
    return VERSIONS[version].build(scene, law)


def _planted(**fault: Any) -> Callable[[Scene, Law], MotionFn]:
    return lambda scene, law: control_motion(Control(**fault), scene, law)


def _off_course(**fault: Any) -> Callable[[Scene, Law], MotionFn]:
    return lambda scene, law: _planted(**fault)(scene, law.model_copy(update=STICKY_TABLE))


class _Run(NamedTuple):
    """The law's motion, and its times, arcs and squared speeds until it first stops or turns."""

    motion: MotionFn
    t: Array
    s: Array
    squares: Array

    @classmethod
    def of(cls, scene: Scene, law: Law) -> Self:
        motion = simulate(scene, law, SETTLING_TIME)
        end = motion.events[0].time if motion.events else SETTLING_TIME
        t = np.linspace(0, end * (1 - 1e-9), NODES)
        return cls(motion.at, t, motion.arc(t), np.square(motion.velocity(t)).sum(axis=1))

    def reaching_at(self, arrivals: Array) -> MotionFn:
        """The same path, with each arc reached at another time, and the law's motion after it."""

        def at(times: Array) -> Trajectory:
            lawful = np.interp(times, arrivals, self.t) + np.maximum(times - arrivals[-1], 0)
            moved = self.motion(lawful)
            return Trajectory(times, moved.x, moved.y)

        return at


def _constant_speed(scene: Scene, law: Law) -> MotionFn:
    run = _Run.of(scene, law)
    return run.reaching_at(run.s / run.s[-1] * run.t[-1])


def _phase_advanced(scene: Scene, law: Law) -> MotionFn:
    """Splits v² into a line and the drawn waves, and advances each wave by a quarter period."""
    run, path = _Run.of(scene, law), centre_path(scene)
    angles = math.tau * np.outer(np.interp(run.s, path.s, path.edge_x), _frequencies(scene))
    waves, advanced = (np.hstack([np.sin(a), np.cos(a)]) for a in (angles, angles + math.pi / 2))
    design = np.column_stack([waves, run.s, np.ones(NODES)])
    sizes = np.linalg.lstsq(design, run.squares)[0][:-2]
    squares = run.squares + (advanced - waves) @ sizes
    # The ball starts from rest, no faster than it would fall, and never comes to a halt.
    speeds = np.sqrt(np.clip(squares, 0.01 * run.squares, 2 * law.gravity * run.s))
    steps = 2 * np.diff(run.s) / (speeds[1:] + speeds[:-1])
    return run.reaching_at(np.append(0, np.cumsum(steps)))


def _frequencies(scene: Scene) -> list[float]:
    waves = (term for term in scene.rail.profile if isinstance(term, Wave))
    return sorted({wave.frequency for wave in waves if wave.amplitude})


def _is_track(scene: Scene) -> bool:
    return scene.family == "track"


class _Recipe(NamedTuple):
    suits: Callable[[Scene], bool]
    build: Callable[[Scene, Law], MotionFn]


VERSIONS: dict[Version, _Recipe] = {
    "exact": _Recipe(lambda scene: True, _planted()),
    "constant_speed": _Recipe(_is_track, _constant_speed),
    "phase": _Recipe(lambda scene: _is_track(scene) and bool(_frequencies(scene)), _phase_advanced),
    "slowed": _Recipe(lambda scene: True, _planted(tempo=2)),
    "restitution": _Recipe(lambda scene: bool(scene.deflectors), _off_course(restitution=0.3)),
    "transparent": _Recipe(lambda scene: len(scene.deflectors) > 1, _off_course(transparent=(2,))),
}
