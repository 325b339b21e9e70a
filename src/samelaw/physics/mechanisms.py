"""The ten candidate mechanisms, their parameter grids, and their motions at a model's tempo."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from samelaw.errors import InputError
from samelaw.physics import rules
from samelaw.physics.drive import DrivenMotion, MotionFn, driven, retimed
from samelaw.physics.rules import Mechanism
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.path import MARGIN, centre_path
from samelaw.world.scene import Scene

__all__ = ["MECHANISMS", "Candidate", "Mechanism", "matched_tempo", "mechanism_motion"]

TEMPO_RANGE = (0.05, 20.0)  # The integrator's step resolves every allowed rate within it.
TRANSIT_LIMIT = 6.0  # Seconds of the law's own time.


class Candidate(NamedTuple):
    """`parameters` names the fields that vary over `grid`, which are those that a fit pays for."""

    parameters: tuple[str, ...]
    grid: tuple[Mechanism, ...]


def _candidate(rule: Callable[..., Mechanism], **axes: tuple[float, ...]) -> Candidate:
    points = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    return Candidate(tuple(axes), tuple(rule(**point) for point in points))


_CANDIDATES = (
    _candidate(rules.StatedLaw),
    _candidate(rules.Spatial, width=(0.01, 0.02, 0.04, 0.06, 0.08)),
    _candidate(rules.Temporal, smoothing=(0.05, 0.1, 0.2, 0.3, 0.4)),
    _candidate(rules.Lag, lag=(0.025, 0.05, 0.1, 0.2)),
    _candidate(rules.Cruise, rate=(0.5, 1, 2, 3.5, 5, 8, 12)),
    _candidate(rules.FirstOrder, slope_gain=(0, 0.3, 0.6, 1, 1.5)),
    _candidate(rules.Curvature, length=(0.015, 0.03, 0.06, 0.12)),
    _candidate(rules.SmoothedCruise, rate=(0.5, 1, 2, 3.5, 5, 8), smoothing=(0.05, 0.1, 0.2, 0.3)),
    _candidate(
        rules.SlopeTarget, time_constant=(0.05, 0.1, 0.2, 0.4, 0.8), slope_gain=(0.3, 0.6, 1, 1.5)
    ),
    _candidate(rules.Saturating, time_constant=(0.05, 0.1, 0.2, 0.4), limit=(0.4, 0.6, 0.8, 1.2)),
)
MECHANISMS: dict[str, Candidate] = {candidate.grid[0].name: candidate for candidate in _CANDIDATES}


def mechanism_motion(
    mechanism: Mechanism,
    scene: Scene,
    law: Law = STATED_LAW,
    *,
    tempo: float = 1.0,
    first_motion: float | None = None,
    duration: float = 5.0,
) -> MotionFn:
    """The mechanism's motion with gravity over tempo², and speeds over `tempo`.

    The ball has moved 5 mm at `first_motion`; by default it is released at time 0. The motion
    holds at any time, and costs least up to `duration`. See `matched_tempo` for the `tempo` at
    which a mechanism keeps a measured one.
    """
    motion = _run(mechanism, scene, law, tempo, duration / _checked(tempo) + 1)
    moves = motion.time_at(MARGIN)
    delay = 0.0 if first_motion is None or moves is None else first_motion - tempo * moves
    return retimed(motion, tempo, delay)


def matched_tempo(
    mechanism: Mechanism, scene: Scene, law: Law = STATED_LAW, *, measured: float
) -> float:
    """The `tempo` at which the mechanism's transit takes `measured` times as long as the law's.

    A mechanism with a speed of its own does not keep the law's time. Use one value, matched on a
    base scene, for all arms of that scene. Where either ball never arrives this is `measured`.
    """
    tempo = _checked(measured)
    lawful = _lawful_transit(scene, law)
    for _ in range(6):
        transit = _transit(mechanism, scene, law, tempo)
        if lawful is None or transit is None:
            break
        previous = tempo
        tempo = min(max(measured * lawful / transit, TEMPO_RANGE[0]), TEMPO_RANGE[1])
        if abs(tempo / previous - 1) < 0.005:
            break
    return tempo


@lru_cache(maxsize=256)
def _lawful_transit(scene: Scene, law: Law) -> float | None:
    return _transit(rules.StatedLaw(), scene, law, 1.0)


def _transit(mechanism: Mechanism, scene: Scene, law: Law, tempo: float) -> float | None:
    motion = _run(mechanism, scene, law, tempo, TRANSIT_LIMIT)
    moves, arrives = motion.time_at(MARGIN), motion.time_at(centre_path(scene).end - MARGIN)
    return arrives - moves if moves and arrives and arrives > moves else None


def _run(
    mechanism: Mechanism, scene: Scene, law: Law, tempo: float, duration: float
) -> DrivenMotion:
    return driven(mechanism.drive(scene, law, tempo), scene, law, duration)


def _checked(tempo: float) -> float:
    if not TEMPO_RANGE[0] <= tempo <= TEMPO_RANGE[1]:
        raise InputError(f"tempo must lie from {TEMPO_RANGE[0]:g} to {TEMPO_RANGE[1]:g}: {tempo:g}")
    return tempo
