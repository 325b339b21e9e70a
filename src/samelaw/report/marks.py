"""What is drawn over a video, on the page and in `samelaw track --overlay` alike."""

from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from samelaw.physics.ensemble import Band, ensemble
from samelaw.readings.reference import DURATION, reference
from samelaw.readings.result import Readings
from samelaw.world.base import Array
from samelaw.world.law import Law
from samelaw.world.parts import parts
from samelaw.world.path import MARGIN
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

RATE = 60  # Samples of the physical motion a second.
LONGEST = 30.0
OUTLINE_STEP = 5  # A rail's outline has a point every millimetre.
COLOURS = {
    "board": "#1b1e23",
    "part": "#c9ced6",
    "tracked": "#ffd23f",
    "physics": "#ffffff",
    "band": "#63d7b0",
    "release": "#56b4e9",
    "flag": "#ff5c5c",
}


@dataclass(frozen=True, eq=False)
class Expected:
    """The physical motion, and the ensemble's range of places and of speeds around it.

    Members that miss a deflector or the tray are left out: with them the band covers the board.
    `first_motion` is when the ball is as far along as a reading's first motion.
    """

    path: Trajectory
    speed: Array
    band: Band
    speed_band: Array
    first_motion: float


def expected(scene: Scene, law: Law, length: float) -> Expected:
    length = min(length, LONGEST)
    times = np.arange(int(length * RATE) + 2) / RATE
    physical = reference(scene, law)
    members = list(ensemble(scene, law, DURATION if scene.trays else times[-1]).members)
    route = physical.motion.contact_order, physical.motion.tray
    members = [physical.motion, *(m for m in members if (m.contact_order, m.tray) == route)]
    states = np.array([np.vstack([*_places(m.at(times)), m.velocity(times).T]) for m in members])
    speeds = np.hypot(states[:, 2], states[:, 3])
    return Expected(
        physical.motion.at(times),
        np.hypot(*physical.motion.velocity(times).T),
        Band(Trajectory(times, *states[:, :2].min(0)), Trajectory(times, *states[:, :2].max(0))),
        np.array([speeds.min(0), speeds.max(0)]),
        physical.time_at(MARGIN),
    )


def _places(path: Trajectory) -> tuple[Array, Array]:
    return path.x, path.y


def physical_contacts(scene: Scene, law: Law) -> Array:
    """Rows of t, x and y."""
    events = [each for each in reference(scene, law).motion.events if each.kind == "deflector"]
    return np.array([(each.time, each.x, each.y) for each in events]).reshape(-1, 3)


def tracked_contacts(path: Trajectory, readings: Readings) -> Array:
    """Rows of t, x and y."""
    found = (readings.values.get(f"contact_time_c{place}") for place in count(1))
    times = np.array(list(takewhile(lambda time: time is not None, found)), dtype=float)
    seen = path.visible
    places = (np.interp(times, path.t[seen], each[seen]) for each in _places(path))
    return np.column_stack([times, *places]) if times.size else np.empty((0, 3))


def speed_of(path: Trajectory) -> Array:
    """By central differences; NaN beside a frame without a ball."""
    return np.asarray(np.hypot(np.gradient(path.x, path.t), np.gradient(path.y, path.t)))


def top_speed(speed: Array, law_says: Expected) -> float:
    """The top of the speed plot. A ball that jumps does not flatten the rest of it."""
    physical = max(float(law_says.speed_band.max()), 0.05)
    return 1.08 * max(physical, min(float(np.nan_to_num(speed).max()), 3 * physical))


def outlines(scene: Scene) -> dict[str, list[Array]]:
    """Each part's polygons, by the name that flags give it."""
    return {
        part.name: [_thinned(each.outline) for each in part.prisms if "lip" not in each.name]
        for part in parts(scene)
    }


def _thinned(outline: Array) -> Array:
    if len(outline) < 8 * OUTLINE_STEP:
        return outline
    edges = np.array_split(outline, 2)
    return np.vstack([np.vstack([edge[:-1:OUTLINE_STEP], edge[-1]]) for edge in edges])
