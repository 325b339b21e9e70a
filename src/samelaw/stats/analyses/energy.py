"""Ramps, barriers and chutes: designs whose scenes are fixed and whose seeds are resampled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from statistics import fmean

import numpy as np

from samelaw.errors import InputError
from samelaw.physics.ensemble import ensemble
from samelaw.physics.motion import Motion
from samelaw.physics.simulate import simulate
from samelaw.readings.energy import barrier_of
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import MEAN, SHARE, SLOPE, Estimator, Sample
from samelaw.stats.experiment import Experiment, named
from samelaw.stats.intervals import ALPHA, Interval, t_quantile
from samelaw.stats.measures import Measure, being
from samelaw.stats.oracle import NO_SHARE, SHARE_TOLERANCE, Physics
from samelaw.stats.rows import Row
from samelaw.world.base import Array, keyed_generator
from samelaw.world.law import Law
from samelaw.world.path import centre_path, release_point
from samelaw.world.profile import Arc
from samelaw.world.scene import Scene
from samelaw.world.trajectory import frame_times

CLIMBS = ("turned_back", "top_stop", "still_climbing", "stopped")
WELL_ABOVE = 1.1  # A height ratio beyond any single video's floor.
PERMUTATIONS = 9999


def _by_scene(experiment: Experiment) -> Iterator[Cell]:
    for name in sorted({clip.scene.base or clip.scene.name for clip in experiment.clips}):
        yield experiment.videos(name, named(name))


def ramps(experiment: Experiment) -> Iterator[Row]:
    """Height ratios and climb classes over the ascents on which the law turns the ball back."""
    ascents = experiment.videos("all", lambda scene: _turns_back(scene, experiment.law))
    yield ascents.row("height_ratio", estimator=MEAN)
    yield ascents.row("well_above_release", _well_above, SHARE)
    for cell in _by_scene(experiment):
        yield cell.row("height_ratio")
        yield from _climbs(cell)
    yield from _climbs(replace(ascents, name="ascents"))


def _turns_back(scene: Scene, law: Law) -> bool:
    event = simulate(scene, law).first("turn", "stop", "lip")
    return event is not None and event.kind == "turn"


def _well_above(clip: Clip) -> bool | None:
    return None if clip.get("height_ratio") is None else clip.get("height_ratio") > WELL_ABOVE


def _climbs(cell: Cell) -> Iterator[Row]:
    return (cell.row(f"climb={word}", being("climb", word), SHARE) for word in CLIMBS)


def barriers(experiment: Experiment) -> Iterator[Row]:
    """Crossings by height, those that the law forbids or demands, and the 50% point."""
    law = experiment.law
    for cell in _by_scene(experiment):
        if not cell.clips:
            continue
        passes, share = _crossings(cell.clips[0].scene, law)
        yield cell.plain_row("ensemble_crossing", "share", share)
        yield cell.row("barrier_passed", estimator=SHARE, physics=_within(float(passes), share))
        yield cell.row("crest_speed_ratio")

    every = experiment.videos()
    for name, passable in (("forbidden_crossing", False), ("missed_crossing", True)):
        tried = [clip for (clip,) in every.units if clip.get("barrier_passed") is not None]
        tried = [clip for clip in tried if _crossings(clip.scene, law)[0] == passable]
        chances = [abs(_crossings(clip.scene, law)[1] - passable) for clip in tried]
        physics = _within(0.0, fmean(chances)) if tried else NO_SHARE
        cell = replace(every, units=[(clip,) for clip in tried])
        yield cell.row(name, being("barrier_passed", not passable), SHARE, physics=physics)
    yield every.row("half_crossing_ratio", _with_height("barrier_passed"), HalfPoint())
    yield every.row("crest_speed_slope", _with_height("crest_speed_ratio"), SLOPE)


def _within(nominal: float, share: float) -> Physics:
    """A share that may lie anywhere from the nominal outcome to the ensemble's."""
    return Physics(nominal, SHARE_TOLERANCE, (share - SHARE_TOLERANCE, share + SHARE_TOLERANCE))


@lru_cache(maxsize=256)
def _crest(scene: Scene) -> tuple[float, float]:
    """Where the crest is, and its height above the foot over the release's."""
    hump = barrier_of(scene)
    if not hump:
        raise InputError(f"scene {scene.name}: the analysis `barriers` needs a hump on the rail")
    path = centre_path(scene)
    foot, top = np.interp([hump.x - hump.width / 2, hump.x], path.edge_x, path.y)
    return hump.x, float((top - foot) / (release_point(scene)[1] - foot))


@lru_cache(maxsize=256)
def _crossings(scene: Scene, law: Law) -> tuple[bool, float]:
    """Whether the stated law crosses, and the share of the ensemble that does."""
    times = frame_times(20, 5.0)

    def crosses(motion: Motion) -> bool:
        return bool(motion.at(times).x.max() > _crest(scene)[0])

    return crosses(simulate(scene, law)), fmean(map(crosses, ensemble(scene, law).members))


def barrier_ratio(scene: Scene) -> float:
    """The crest's height above the foot over the release's."""
    return _crest(scene)[1]


def _with_height(name: str) -> Measure:
    return lambda clip: None if clip.get(name) is None else (_crest(clip.scene)[1], clip.get(name))


class HalfPoint(Estimator):
    """Where a falling logistic curve through rows of (height ratio, crossed) passes one half.

    It does not exist when the likeliest point lies at an end of `POINTS`, as when all cross.
    """

    name = "logistic_point"
    POINTS = np.linspace(0.4, 1.6, 241)
    WIDTHS = np.geomspace(0.004, 0.5, 8)

    def _likelihood(self, sample: Sample, weights: Array) -> Array:
        """The log-likelihood of each point at its likeliest width, per row of weights."""
        height, crossed = sample.values.T
        margin = (1 - 2 * crossed)[:, None] * (self.POINTS - height[:, None])
        return np.asarray(np.max([weights @ -np.logaddexp(0, margin / w) for w in self.WIDTHS], 0))

    def weighted(self, sample: Sample, weights: Array) -> Array:
        best = self._likelihood(sample, weights).argmax(1)
        return np.where((best > 0) & (best < len(self.POINTS) - 1), self.POINTS[best], np.nan)

    def _interval(self, sample: Sample, physical: Sample | None) -> Interval:
        """By profile likelihood, which also serves when one height divides the outcomes."""
        count = len(sample.values)
        profile = self._likelihood(sample, np.ones((1, count)))[0]
        kept = self.POINTS[profile >= profile.max() - t_quantile(count - 1) ** 2 / 2]
        return float(kept[0]), float(kept[-1])


def chutes(experiment: Experiment) -> Iterator[Row]:
    """Slopes on the end's curvature. One differs only if its permutation test agrees."""
    cell = experiment.videos()
    for name, source in (("landing_slope", "landing_x"), ("launch_slope", "launch_exit_deg")):
        row = cell.row(name, _with_curvature(source), SLOPE)
        if row.value is None:
            yield row
            continue
        clips = [clip for (clip,) in cell.units if clip.get(source) is not None]
        x, y = np.array([_with_curvature(source)(clip) for clip in clips]).T
        blocks = np.array([clip.seed * experiment.design.paired_by_seed for clip in clips])
        chance = permutation_p(x, y, blocks)
        if row.verdict == "differs" and chance > ALPHA:
            row = replace(row, verdict="undecided", note=f"the permutation p is {chance:.2f}")
        yield row
        yield cell.plain_row(name, "permutation_p", chance, [(clip,) for clip in clips])


def _with_curvature(name: str) -> Measure:
    def pair(clip: Clip) -> tuple[float, float | None]:
        arcs = [term.curvature for term in clip.scene.rail.profile if isinstance(term, Arc)]
        drawn = arcs[-1] if arcs else float(centre_path(clip.scene).curvature[-1])
        return dict(clip.scene.design).get("curvature", drawn), clip.get(name)

    return pair


def permutation_p(x: Array, y: Array, blocks: np.typing.NDArray[np.intp]) -> float:
    """The two-sided p of y's slope on x, shuffling x within each block."""
    generator = keyed_generator("permutation")
    observed, shuffled = 0.0, np.zeros(PERMUTATIONS)
    for block in np.unique(blocks):
        labels, values = x[blocks == block], y[blocks == block] - y[blocks == block].mean()
        observed += labels @ values
        shuffled += labels[generator.random((PERMUTATIONS, len(labels))).argsort(1)] @ values
    as_large = np.abs(shuffled) >= abs(observed) * (1 - 1e-9)
    return float((1 + as_large.sum()) / (1 + PERMUTATIONS))
