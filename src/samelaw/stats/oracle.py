"""What physics gives for a statistic: its value, floor and band, from the clips' twins."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from samelaw.stats.clips import Clip
from samelaw.stats.estimators import Estimator, Sample, Share
from samelaw.stats.intervals import ALPHA, Interval, hull
from samelaw.stats.measures import Measure, measured
from samelaw.stats.twins import NOISE_SEEDS, Twins
from samelaw.world.base import Array

# The law itself may miss its outcome in a fifth of the runs on an accepted scene, and one video in
# twenty lies beyond any floor.
SHARE_TOLERANCE = 0.2 + ALPHA
NIL = 1e-6


@dataclass(frozen=True)
class Physics:
    """The law's value of a statistic, its floor, and further values that the ensemble allows.

    `sample` holds the law's value beside each observed one, where it has one for all of them.
    """

    value: float
    floor: float | None = None
    allowed: tuple[float, ...] = ()
    sample: Sample | None = None

    @property
    def band(self) -> Interval | None:
        if self.floor is None:
            return None
        return hull(self.value - self.floor, self.value + self.floor, *self.allowed)


NO_SHARE = Physics(0.0, SHARE_TOLERANCE)


def physics_of(
    measure: Measure, estimator: Estimator, observed: Sample, twins: Sequence[Sequence[Twins]]
) -> Physics | None:
    """The statistic of the twins of each observed unit, or None if the law gives it no value."""

    def through(pick: Callable[[Twins], Clip]) -> dict[int, object]:
        return measured(measure, (map(pick, unit) for unit in twins))

    def samples(*found: dict[int, object]) -> list[Sample]:
        """The units that have a value in each of `found`."""
        shared = [index for index in found[0] if index in found[-1]]
        values = (np.array([each[index] for index in shared], dtype=float) for each in found)
        scenes = observed.scenes[shared]
        return [replace(observed, values=each, scenes=scenes) for each in values] if shared else []

    exact = through(lambda twin: twin.exact)
    physical = samples(exact)[0] if exact else None
    if physical is None or math.isnan(oracle := estimator.value(physical)):
        return None

    # What the law makes nil is nil at any tempo, so a short clip's truncation counts as error.
    nil = {index: v for index, v in exact.items() if isinstance(v, float) and abs(v) < NIL}

    def errors(slowed: bool) -> Array:
        clean = through(lambda twin: twin.clean) | nil if slowed else exact
        noisy = (through(_noisy(seed, slowed)) for seed in range(NOISE_SEEDS))
        found = [estimator.errors(*pair) for each in noisy if (pair := samples(each, clean))]
        sizes: Array = np.abs(np.concatenate([[], *found]))
        return sizes[np.isfinite(sizes)]

    # A slowed ball may not get to the reading within the clip.
    sizes = errors(slowed=True)
    sizes = sizes if sizes.size else errors(slowed=False)
    complete = physical if len(exact) == len(twins) else None
    if isinstance(estimator, Share):
        wrong = float(sizes.mean()) if sizes.size else 0.0
        return Physics(oracle, max(SHARE_TOLERANCE, wrong + ALPHA), (), complete)

    allowed = []
    for end in (0, 1):
        if pair := samples(through(_extreme(end)), exact):
            extreme, nominal = (np.asarray(estimator.value(each)) for each in pair)
            allowed.append(oracle + float(estimator.minus(extreme, nominal)))
    floor = floor_of(sizes) if sizes.size else None
    return Physics(oracle, floor, tuple(filter(math.isfinite, allowed)), complete)


def floor_of(errors: Array) -> float:
    """The 95th percentile of the errors' sizes."""
    ordered = np.sort(np.abs(errors))
    return float(np.interp((1 - ALPHA) * (len(ordered) - 1), np.arange(len(ordered)), ordered))


def _noisy(seed: int, slowed: bool) -> Callable[[Twins], Clip]:
    return lambda twin: (twin if slowed else twin.unslowed).noisy[seed]


def _extreme(end: int) -> Callable[[Twins], Clip]:
    return lambda twin: twin.extremes[end]
