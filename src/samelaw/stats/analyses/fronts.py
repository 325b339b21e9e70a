"""Tracks that share a front: does the back's response follow its own drawing?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import CIRCULAR_MEAN, Estimator, Sample, ratio
from samelaw.stats.experiment import Experiment
from samelaw.stats.intervals import wrap
from samelaw.stats.measures import readings
from samelaw.stats.rows import Row
from samelaw.world.base import Array
from samelaw.world.path import centre_path

BACK = readings("back_drawn_phase_deg", "back_phase_deg", "back_gain")


def shared_fronts(experiment: Experiment) -> Iterator[Row]:
    """The back's phase slope, its locked and fixed parts, and the spread over the front."""
    cell = experiment.videos()
    slope = cell.row("back_phase_slope", BACK, PhaseSlope())
    if slope.value is not None:
        found = np.array([BACK(clip) for (clip,) in cell.units], dtype=float)
        found = found[np.isfinite(found).all(1)]
        slope = replace(slope, resultant=float(abs(_turned(found, np.array([slope.value])).mean())))
    yield slope
    yield cell.row("locked_gain", BACK, LockedGain())
    yield cell.row("locked_lead_deg", BACK, LockedLead())
    yield cell.row("fixed_gain", BACK, FixedGain())
    yield cell.row("lead_change_deg", _lead_change, CIRCULAR_MEAN)
    # Between independent samples the spread is the sampler's, and no fault.
    paired = experiment.design.paired_by_seed
    yield _neighbours(cell).row("front_spread", _front_spread, judged=paired)


def _turned(rows: Array, slopes: Array) -> np.typing.NDArray[np.complex128]:
    """exp(i(Φ - slope φ)) for each row and slope; φ is the drawn phase and Φ the response's."""
    drawn, lead = np.radians(rows[:, 0] % 360), np.radians(rows[:, 1])
    return np.asarray(np.exp(1j * (lead[:, None] + drawn[:, None] * (1 - slopes))))


class PhaseSlope(Estimator):
    """The circular-linear slope of Φ on φ: the one that leaves the longest resultant."""

    name = "slope"
    limits = (-0.5, 1.5)
    SLOPES = np.linspace(*limits, 201)

    def weighted(self, sample: Sample, weights: Array) -> Array:
        turned = _turned(sample.values, self.SLOPES)
        best = ((weights @ turned.real) ** 2 + (weights @ turned.imag) ** 2).argmax(1)
        drawn = np.where(weights > 0, sample.values[:, 0], np.nan)
        varies = np.nanmax(drawn, 1) > np.nanmin(drawn, 1)
        return np.asarray(np.where(varies, self.SLOPES[best], np.nan))


def _parts(sample: Sample, weights: Array) -> tuple[Array, Array]:
    """The complex G and C of the least-squares fit of |H| exp(iΦ) = G exp(iφ) + C."""
    drawn, lead, gain = sample.values.T
    turn, response = np.exp(1j * np.radians(drawn)), gain * np.exp(1j * np.radians(drawn + lead))
    sums = weights @ np.column_stack([turn, response, response * turn.conj()])
    mean_turn, mean_response, cross = sums.T / weights.sum(1)
    scale = ratio(np.ones(len(weights)), 1 - np.abs(mean_turn) ** 2, least=1e-9)
    locked = (cross - mean_response * mean_turn.conj()) * scale
    return locked, mean_response - locked * mean_turn


class LockedGain(Estimator):
    name = "fit"
    limits = (0.0, np.inf)

    def weighted(self, sample: Sample, weights: Array) -> Array:
        return np.abs(_parts(sample, weights)[0])


class FixedGain(LockedGain):
    def weighted(self, sample: Sample, weights: Array) -> Array:
        return np.abs(_parts(sample, weights)[1])


class LockedLead(Estimator):
    name = "fit"
    circular = True

    def weighted(self, sample: Sample, weights: Array) -> Array:
        return np.angle(_parts(sample, weights)[0], deg=True)


def _lead_change(clip: Clip) -> float | None:
    front, back = clip.get("front_phase_deg"), clip.get("back_phase_deg")
    return None if front is None or back is None else float(wrap(back - front))


def _neighbours(cell: Cell) -> Cell:
    """Each video with the video of the next track that has its seed."""
    by_seed = defaultdict(list)
    for (clip,) in cell.units:
        if clip.get("front_time") is not None:
            by_seed[clip.seed].append(clip)
    rings = [clips for clips in by_seed.values() if len(clips) > 1]
    pairs = [pair for ring in rings for pair in zip(ring, [*ring[1:], ring[0]], strict=True)]
    return replace(cell, units=pairs)


def _front_spread(one: Clip, other: Clip) -> float | None:
    """The standard deviation of the arc length between tracks, while both are on the front."""
    ends = [clip.get("front_time") for clip in (one, other)]
    if None in ends:
        return None
    (times, arc), (other_times, other_arc) = (_front_arc(clip, min(ends)) for clip in (one, other))
    if min(len(times), len(other_times)) < 2:
        return None
    return float(np.sqrt(np.mean((arc - np.interp(times, other_times, other_arc)) ** 2) / 2))


def _front_arc(clip: Clip, end: float) -> tuple[Array, Array]:
    path = clip.path
    kept = path.visible & (path.t <= end)
    return path.t[kept], centre_path(clip.scene).project(path.x[kept], path.y[kept])[0]
