"""Subject B against subject A, paired by scene: is B further from physics?"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from samelaw.stats.cell import Workings
from samelaw.stats.clips import Clip, Design
from samelaw.stats.estimators import Share
from samelaw.stats.experiment import Experiment, of_family
from samelaw.stats.headline import COLUMNS, evidence, table_one
from samelaw.stats.intervals import (
    ALPHA,
    MIN_UNITS,
    Interval,
    mean_interval,
    share_difference_interval,
    t_quantile,
)
from samelaw.stats.oracle import SHARE_TOLERANCE
from samelaw.stats.rows import Row
from samelaw.stats.summary import rows_of
from samelaw.stats.time_scale import RELATIVE_FLOORS, compute_ratio_distances
from samelaw.world.base import Array
from samelaw.world.law import STATED_LAW, Law

Subject = Mapping[Design, Sequence[Clip]]
Outcome = Literal["pass", "regression", "undecided"]
Role = Literal["required", "witness", "reported"]
MOST_SCENES = 2000
USABLE = ("readable", "reached")  # Properties of a clip.


@dataclass(frozen=True)
class Change:
    """One reading of B against A, on the scenes where both have it. Intervals are 95% ones.

    `difference` is B less A, and `worsening` B's distance from physics less A's, both as means
    over scenes. A `required` reading must pass for B to pass, a `witness` can only show a
    regression, and a `reported` one decides nothing. A reading passes when its worsening is shown
    to be under `margin`. `detectable` is the least worsening that would have been called a
    regression, and `more_scenes` how many more like these would settle an undecided reading.
    A `thinned` reading cannot pass: B gives it in far fewer videos, which may be its best ones.
    """

    experiment: str
    cell: str
    arm: str
    reading: str
    statistic: str
    role: Role
    a: float | None
    b: float | None
    margin: float
    scenes: int
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    worsening: float | None = None
    worsening_low: float | None = None
    worsening_high: float | None = None
    closer: Literal["a", "b", "unclear"] = "unclear"
    outcome: Outcome = "undecided"
    detectable: float | None = None
    more_scenes: int | None = None
    thinned: bool = False


@dataclass(frozen=True)
class Comparison:
    """`unmatched` names the scenes left out because one subject lacks them or drew them anew."""

    outcome: Outcome
    changes: tuple[Change, ...]
    unmatched: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Paired:
    """A reading before its test, with B less A in each of the scenes `bases`."""

    change: Change
    bases: tuple[str, ...]
    differences: Array
    worsenings: Array
    share: bool


def compare(a: Subject, b: Subject, law: Law = STATED_LAW) -> Comparison:
    """Compares two subjects, each given as its clips by experiment.

    B cannot pass if it has none of A's scenes in a cell and arm that Table 1 draws on.
    """
    shared_a, shared_b, unmatched = _common(a, b)
    outcome, changes = decide(pair_up(shared_a, shared_b, law))
    lacking = _table_cells(a, law) - _table_cells(shared_a, law)
    return Comparison("undecided" if lacking and outcome == "pass" else outcome, changes, unmatched)


def _table_cells(subject: Subject, law: Law) -> set[tuple[str, str, str]]:
    """The experiments, cells and arms of Table 1 in which the subject has videos."""
    needed = {(key.experiment, key.cell) for keys in COLUMNS.values() for key in keys}
    found = set()
    for design, clips in subject.items():
        cells = Experiment(design, clips, law).cells()
        cells |= {clip.scene.family: of_family(clip.scene.family) for clip in clips}
        found |= {
            (design.experiment, cell, clip.arm)
            for cell, where in cells.items()
            for clip in clips
            if (design.experiment, cell) in needed and where(clip.scene)
        }
    return found


def pair_up(a: Subject, b: Subject, law: Law = STATED_LAW) -> list[Paired]:
    """The readings of two subjects that have the same scenes."""
    return _usable(a, b) + _readings(a, b, law)


def decide(found: Sequence[Paired]) -> tuple[Outcome, tuple[Change, ...]]:
    """Tests each reading. The 5% risk of a false regression is shared among those that decide."""
    deciding = [each for each in found if each.change.role != "reported"]
    tests = sum(len(each.worsenings) >= MIN_UNITS for each in deciding)
    changes = tuple(_tested(each, ALPHA / max(tests, 1)) for each in found)
    if any(change.outcome == "regression" for change in changes if change.role != "reported"):
        return "regression", changes
    required = {change.outcome for change in changes if change.role == "required"}
    return "pass" if required == {"pass"} else "undecided", changes


def _common(a: Subject, b: Subject) -> tuple[Subject, Subject, tuple[str, ...]]:
    def place(design: Design, clip: Clip) -> tuple[object, ...]:
        return design.experiment, clip.base, clip.arm, clip.scene, clip.duration

    in_a, in_b = ({place(d, clip) for d in each for clip in each[d]} for each in (a, b))
    shared = in_a & in_b
    a, b = ({d: [c for c in each[d] if place(d, c) in shared] for d in each} for each in (a, b))
    return a, b, tuple(sorted({str(base) for _, base, *_ in in_a ^ in_b}))


def _scene_means(bases: Sequence[str], values: Array, circular: bool = False) -> dict[str, float]:
    names, scene = np.unique(bases, return_inverse=True)
    if circular:
        sines, cosines = (np.bincount(scene, part(np.radians(values))) for part in (np.sin, np.cos))
        means = np.degrees(np.arctan2(sines, cosines))
    else:
        means = np.bincount(scene, values) / np.bincount(scene)
    return dict(zip(names.tolist(), means, strict=True))


def _less(second: dict[str, float], first: dict[str, float]) -> Array:
    return np.array([second[base] - first[base] for base in first if base in second])


def _usable(a: Subject, b: Subject) -> list[Paired]:
    """The shares of videos that can be read, over the whole study and in each experiment."""
    found = []
    for experiment in ["all", *(design.experiment for design in a if a[design])]:
        sides = [
            [clip for d in each if experiment in ("all", d.experiment) for clip in each[d]]
            for each in (a, b)
        ]
        for name in USABLE if sides[0] else ():
            values = [np.array([getattr(c, name) for c in clips], dtype=float) for clips in sides]
            first, second = map(
                _scene_means, ([c.base for c in clips] for clips in sides), values, strict=True
            )
            gained = _less(second, first)
            role: Role = "required" if experiment == "all" else "witness"
            shares = (float(values[0].mean()), float(values[1].mean()))
            place = (experiment, "study", "", name, "share")
            change = Change(*place, role, *shares, SHARE_TOLERANCE, len(gained))
            found.append(Paired(change, tuple(first), gained, -gained, share=True))
    return found


def _summary(subject: Subject, law: Law) -> tuple[list[Row], dict[tuple[str, ...], Workings]]:
    rows: list[Row] = []
    workings: dict[tuple[str, ...], Workings] = {}
    for design, clips in subject.items():
        # The mechanism fit is slow, and has nothing to pair.
        analyses = tuple(name for name in design.analyses if name != "mechanisms")
        experiment = Experiment(replace(design, analyses=analyses), clips, law)
        rows += rows_of(experiment)
        workings |= experiment.workings
    return rows, workings


def _readings(a: Subject, b: Subject, law: Law) -> list[Paired]:
    """Every reading that a single video or pair has, and that physics has a value for."""
    (rows_a, workings_a), (rows_b, workings_b) = _summary(a, law), _summary(b, law)
    roles: dict[tuple[str, ...], Role] = {
        row.key: "witness" for rows in evidence(rows_a).values() for row in rows
    }
    columns = (row for row in table_one(rows_a).values() if row and row.reading != "intact")
    roles |= {row.key: "required" for row in columns}

    found = []
    by_key = {row.key: row for row in rows_b}
    for first in rows_a:
        second, role = by_key.get(first.key), roles.get(first.key, "reported")
        value = second.value if second else None
        if role == "required" and first.scenes < MIN_UNITS <= (second.scenes if second else 0):
            role = "witness"  # A has nothing for B to fall behind.
        change = Change(*first.key, role, first.value, value, first.floor or 0.0, 0)
        change = replace(change, thinned=_yield(second) < (1 - SHARE_TOLERANCE) * _yield(first))
        sides = workings_a.get(first.key), workings_b.get(first.key)
        paired = None
        if second and sides[0] and sides[1] and None not in (first.oracle, second.oracle):
            margin = max(first.floor or 0.0, second.floor or 0.0)
            paired = _paired(replace(change, margin=margin), (first, sides[0]), (second, sides[1]))
        if paired or role == "required":
            found.append(paired or Paired(change, (), np.empty(0), np.empty(0), share=False))
    return found


def _yield(row: Row | None) -> float:
    """The share of a cell's videos that give the row's reading."""
    return row.estimable / row.videos if row else 0.0


def _paired(change: Change, *sides: tuple[Row, Workings]) -> Paired | None:
    departures, distances = [], []
    for row, workings in sides:
        estimator = workings.estimator
        values = estimator.per_unit(workings.sample)
        physical = estimator.per_unit(workings.physical) if workings.physical else None
        if values is None:
            return None
        departure = estimator.minus(values, (row.oracle or 0.0) if physical is None else physical)
        departures.append(_scene_means(workings.bases, departure, estimator.circular))
        distance = np.abs(departure)
        if row.reading in RELATIVE_FLOORS and row.oracle and not row.is_difference:
            distance = compute_ratio_distances(departure, row.oracle)
        distances.append(_scene_means(workings.bases, distance))
    differences = estimator.minus(_less(*reversed(departures)), 0.0)
    worsenings = _less(*reversed(distances))
    bases = tuple(base for base in distances[0] if base in distances[1])
    share = isinstance(sides[0][1].estimator, Share)
    return Paired(replace(change, scenes=len(bases)), bases, differences, worsenings, share)


def _tested(paired: Paired, risk: float) -> Change:
    change, worsenings, count = paired.change, paired.worsenings, len(paired.worsenings)
    if count:
        means = float(paired.differences.mean()), float(worsenings.mean())
        change = replace(change, difference=means[0], worsening=means[1])
    if count < MIN_UNITS:
        return replace(change, more_scenes=None if change.thinned else MIN_UNITS - count)

    def interval(values: Array, alpha: float = ALPHA) -> Interval:
        if paired.share and np.abs(values).max() <= 1:
            return share_difference_interval(values, alpha)
        return mean_interval(values, alpha)

    def outcome(values: Array) -> Outcome:
        """Both tests are one-sided. A pass needs every reading, so its risk is not shared."""
        large = paired.share or values.mean() > change.margin
        if large and interval(values, 2 * risk)[0] > 0:
            return "regression"
        no_worse = interval(values, 2 * ALPHA)[1] <= change.margin
        return "pass" if no_worse and not change.thinned else "undecided"

    low, high = interval(paired.differences)
    least, most = interval(worsenings)
    change = replace(change, low=low, high=high, worsening_low=least, worsening_high=most)
    if abs(worsenings.mean()) > (0 if paired.share else change.margin) and least * most > 0:
        change = replace(change, closer="a" if least > 0 else "b")
    change = replace(change, outcome=outcome(worsenings), detectable=_detectable(paired, risk))
    if change.outcome == "undecided":
        sizes = range(count, MOST_SCENES)
        more = bisect_left(sizes, True, 1, key=lambda n: outcome(_like(paired, n)) != "undecided")
        change = replace(change, more_scenes=more if more < len(sizes) else None)
    return change


def _like(paired: Paired, size: int) -> Array:
    """`size` worsenings like the observed ones: of equal gains and losses, or mean and spread."""
    values = paired.worsenings
    signs = np.resize([1.0, -1.0], size)
    if not paired.share:
        signs -= signs.mean()
        return np.asarray(values.mean() + signs * values.std(ddof=1) / signs.std(ddof=1))
    lost, gained = size * values.clip(min=0).mean(), -size * values.clip(max=0).mean()
    places = np.arange(size)
    return np.asarray((lost - places).clip(0, 1) - (gained - places[::-1]).clip(0, 1))


def _detectable(paired: Paired, risk: float) -> float | None:
    values, count = paired.worsenings, len(paired.worsenings)
    if not paired.share:
        reach = t_quantile(count - 1, 2 * risk) * values.std(ddof=1) / math.sqrt(count)
        return max(float(reach), paired.change.margin)
    # Beside the scenes that changed either way, how many more would have to be lost?
    churn = min(values.clip(min=0).sum(), -values.clip(max=0).sum())
    places = np.arange(count)
    for lost in range(1, count + 1 - math.ceil(2 * churn)):
        trial = (lost + churn - places).clip(0, 1) - (churn - places[::-1]).clip(0, 1)
        if share_difference_interval(trial, 2 * risk)[0] > 0:
            return lost / count
    return None
