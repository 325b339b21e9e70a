"""Whether a reading changes when a photograph replaces the rendered first frame (F.7)."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import CIRCULAR_MEAN, MEAN, Estimator, Sample
from samelaw.stats.experiment import Experiment, of_family
from samelaw.stats.intervals import Interval, hull
from samelaw.stats.labels import describe
from samelaw.stats.measures import Measure, reading
from samelaw.stats.rows import Row
from samelaw.world.base import Array

PHOTO, TWIN, DESIGN = "photo", "twin", "design"
CHANGE, FLAG = "mean_change", "visual_change"
LEAST_WITNESSES = 2
UNATTRIBUTED = (
    "all three conditions hold, but the control's geometry differs too; run the twins "
    f"(experiment=photographs), or this experiment with {LEAST_WITNESSES} seeded models beside it"
)


def _across(pattern: str, combine: Measure) -> Measure:
    """One value from those of a video's frequencies or contacts."""

    def measure(clip: Clip) -> float | None:
        values = clip.readings.values if clip.readings and clip.trackable else {}
        found = [v for name, v in values.items() if re.fullmatch(pattern, name) and v is not None]
        return combine(np.array(found, float)) if found else None  # type: ignore[return-value]

    return measure


def _centre(estimator: Estimator, values: Array) -> float:
    return estimator.value(Sample(values, np.arange(len(values))))


def _if_trackable(name: str) -> Measure:
    return lambda clip: reading(name)(clip) if clip.trackable else None


MEASURES: dict[str, dict[str, Measure]] = {
    "track": {
        "estimable": lambda clip: clip.trackable and clip.get("tempo") is not None,
        "tempo": _if_trackable("tempo"),
        "gain": _across(r"gain_f[\d.]+", np.mean),
        "phase_deg": _across(r"phase_deg_f[\d.]+", lambda each: _centre(CIRCULAR_MEAN, each)),
    },
    "deflector": {
        "trackable": lambda clip: clip.trackable,
        "order_correct": _if_trackable("order_correct"),
        "in_tray": _if_trackable("in_tray"),
        "largest_residual_deg": _across(r"residual_deg(_c\d+)?", np.max),
    },
}


class _Contrast:
    """One reading of two arms, paired by scene. Seeds count as samples, reproducible or not."""

    def __init__(self, clips: Sequence[Clip], name: str, measure: Measure, arms: tuple[str, str]):
        self.estimator = CIRCULAR_MEAN if describe(name).kind == "angle" else MEAN
        found: dict[tuple[str, str], dict[Clip, float]] = defaultdict(dict)
        for clip in clips:
            if isinstance(value := measure(clip), int | float):
                found[clip.base, clip.arm][clip] = float(value)
        values = {key: np.array(list(each.values())) for key, each in found.items()}
        centres = {key: _centre(self.estimator, each) for key, each in values.items()}
        bases = [base for base, arm in found if arm == arms[0] and (base, arms[1]) in found]
        self.units = [(clip,) for base in bases for clip in found[base, arms[0]]]
        first, second = (np.array([centres[base, arm] for base in bases]) for arm in arms)
        self.differences = self.estimator.minus(first, second)
        self._weights = np.array([1 / sum(1 / len(found[b, arm]) for arm in arms) for b in bases])
        squares = sum(np.sum(self.estimator.minus(values[k], centres[k]) ** 2) for k in values)
        freedom = sum(len(each) - 1 for each in values.values())
        self._deviation = math.sqrt(squares / freedom) if freedom else None

    @property
    def sample(self) -> Sample:
        return Sample(self.differences, np.arange(len(self.differences)))

    @property
    def pooled(self) -> float:
        """The difference with every video counting alike."""
        return float(self.estimator.weighted(self.sample, self._weights[None])[0])

    @property
    def seed_spread(self) -> float | None:
        """2s√(1/n₁ + 1/n₂), or None if no scene has two videos."""
        deviation = self._deviation
        return None if deviation is None else 2 * deviation / math.sqrt(self._weights.sum())

    def row(self, cell: Cell, name: str, floor: float | None = None) -> Row:
        sample, estimator = self.sample, self.estimator
        value = estimator.value(sample)
        low, high = estimator.interval(sample) or (None, None)
        bootstrap = estimator.bootstrap(sample) or (None, None)
        fields = {"low": low, "high": high, "floor": floor}
        fields |= {"bootstrap_low": bootstrap[0], "bootstrap_high": bootstrap[1]}
        return cell.plain_row(name, CHANGE, value, self.units, **fields)


def photographs(experiment: Experiment) -> Iterator[Row]:
    """Each reading's change against the control, its seed spread, and the three-part decision.

    The control is the twin, or the design for a subject without twins. One that has both also
    gives the change from design to twin, by which others' weaker controls are judged.
    """
    for family, measures in MEASURES.items():
        where = of_family(family)
        clips = [clip for clip in experiment.clips if where(clip.scene)]
        control = TWIN if any(clip.arm == TWIN for clip in clips) else DESIGN
        cell = experiment.videos(f"{family}_against_{control}", where, PHOTO)
        for name, measure in measures.items():
            geometry = _Contrast(clips, name, measure, (TWIN, DESIGN))
            if geometry.units:
                yield geometry.row(experiment.videos(f"{family}_against_design", where, TWIN), name)
            contrast = _Contrast(clips, name, measure, (PHOTO, control))
            if not contrast.units:
                note = "no scene has the reading both on the photograph and on its control"
                yield cell.plain_row(f"{FLAG}={name}", "flag", None, note=note)
                continue
            is_share = describe(name).kind == "share"
            estimator = contrast.estimator
            floor = 0.0 if is_share else cell.row(name, measure, estimator).floor or 0.0
            change = contrast.row(cell, name, floor)
            flag, note = _decision(contrast, change)
            if flag and control == DESIGN:
                flag, note = None, UNATTRIBUTED
            yield change
            yield cell.plain_row(name, "seed_spread", contrast.seed_spread, contrast.units)
            yield cell.plain_row(f"{FLAG}={name}", "flag", flag, contrast.units, note=note)


def _decision(contrast: _Contrast, change: Row) -> tuple[bool | None, str]:
    """True if all three conditions hold, False if one fails, None if one cannot be tested."""
    low, high, spread = change.bootstrap_low, change.bootstrap_high, contrast.seed_spread
    beyond_floor = np.abs(contrast.differences) > (change.floor or 0.0)
    failed = {
        "the interval includes 0": low is not None and high is not None and low <= 0 <= high,
        "within the seed spread": spread is not None and abs(contrast.pooled) <= spread,
        "most pairs are within the floor": beyond_floor.mean() <= 0.5,
    }
    if any(failed.values()):
        return False, "; ".join(reason for reason, holds in failed.items() if holds)
    if low is None:
        return None, "an interval needs two scenes with this reading"
    if spread is None:
        return None, "the seed spread needs two videos a scene; add seeds=[0,1,2]"
    return True, "beyond its interval, the seed spread and the floor"


def attributed(rows: Sequence[Row], witnesses: Sequence[Row]) -> list[Row]:
    """`rows`, with each change against a design judged by what the twins of `witnesses` show.

    It is put down to the photograph only if it leaves the range of their changes from design to
    twin, which is widened to hold 0.
    """
    seen: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for row in witnesses:
        if (row.arm, row.statistic) == (TWIN, CHANGE) and row.value is not None:
            seen[row.experiment, row.cell, row.reading].append(row.value)
    changes = {row.key: row.value for row in rows}

    def judged(row: Row) -> Row:
        name = row.reading.partition("=")[2]
        others = seen[row.experiment, row.cell, name]
        if len(others) < LEAST_WITNESSES:
            return row
        span: Interval = hull(0.0, *others)
        change = changes[row.experiment, row.cell, row.arm, name, CHANGE] or 0.0
        outside = not span[0] <= change <= span[1]
        note = (
            f"all three conditions hold, {'beyond' if outside else 'but within'} what the change "
            f"of control alone does to other models ({span[0]:+.2f} to {span[1]:+.2f})"
        )
        return replace(row, value=float(outside), note=note)

    return [judged(row) if row.note == UNATTRIBUTED else row for row in rows]
