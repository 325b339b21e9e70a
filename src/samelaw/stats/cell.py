"""A cell of videos or pairs, and how one of its statistics becomes a row."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from samelaw.stats.clips import Clip
from samelaw.stats.cut_off import CUT_OFF, CUTS
from samelaw.stats.estimators import CIRCULAR_MEAN, MEAN, MEDIAN, Estimator, Sample
from samelaw.stats.intervals import MIN_UNITS
from samelaw.stats.measures import Measure, measured, reading
from samelaw.stats.oracle import Physics, physics_of
from samelaw.stats.rows import Row, verdict
from samelaw.stats.twins import Twins

Unit = tuple[Clip, ...]
DESIGNED_FAMILIES = ("ramp", "barrier", "chute")


@dataclass(frozen=True, eq=False)
class Workings:
    """What lies behind a row: each unit's scene and value, and the physical value beside it."""

    estimator: Estimator
    bases: list[str]
    sample: Sample
    physical: Sample | None


@dataclass(frozen=True)
class Cell:
    """`clips` give the denominators. `units` are the videos, pairs or groups that can be read.

    A unit's first clip names its scene. In a `crossed` cell the arms are independent samples, and
    each video is paired with every video of the other arm in its scene. `workings` collects what
    lies behind each row, by the row's key.
    """

    experiment: str
    name: str
    arm: str
    clips: Sequence[Clip]
    units: Sequence[Unit]
    twins: Callable[[Clip], Twins]
    workings: dict[tuple[str, ...], Workings]
    crossed: bool = False

    def row(
        self,
        name: str,
        measure: Measure | None = None,
        estimator: Estimator = MEDIAN,
        *,
        physics: Physics | None = None,
        judged: bool = True,
        difference: bool = False,
        relative_floor: float = 0.0,
    ) -> Row:
        """A statistic of `measure`, by default the reading called `name`, with its verdict.

        The physical value, floor and band come from the same measure of the physical twins,
        unless `physics` states them or the row is not to be `judged`. `difference` marks the
        statistic as one of an arm less the reference. The floor is at least `relative_floor` times
        the physical value.
        """
        measure = measure or reading(name)
        estimator = MEAN if self.crossed and estimator is MEDIAN else estimator
        statistic = estimator.name + "_difference" * difference
        found = measured(measure, self.units)
        if not found:
            return self.plain_row(name, statistic, None, note=self._why_none(name))
        units = [self.units[place] for place in found]
        bases = [unit[0].base for unit in units]
        numbers = {base: number for number, base in enumerate(sorted(set(bases)))}
        scenes = np.array([numbers[base] for base in bases])
        sample = Sample(np.array(list(found.values()), dtype=float), scenes, self._fixed)
        value = estimator.value(sample)
        if math.isnan(value):
            note = f"these videos do not determine the {estimator.name.replace('_', ' ')}"
            return self.plain_row(name, statistic, None, units, note=note)

        stated = physics
        if judged and physics is None:
            twins = [[self.twins(clip) for clip in unit] for unit in units]
            physics = physics_of(measure, estimator, sample, twins)
        if physics and physics.floor is not None:
            physics = replace(physics, floor=max(physics.floor, relative_floor * physics.value))
        if physics and estimator.circular:
            value += 360.0 * round((physics.value - value) / 360)
        fields = _uncertainty(estimator, sample, value, physics)
        row = self.plain_row(name, statistic, value, units, **fields)
        self.workings[row.key] = Workings(
            estimator, bases, sample, physics.sample if physics else None
        )
        if len(ended := self._ended(row, units)) < len(units):
            rest = replace(self, units=ended, workings={})
            if rest.row(name, measure, estimator, physics=stated).verdict != "differs":
                note = f"{len(units) - len(ended)} of {len(units)} {CUT_OFF}"
                return replace(row, verdict="undecided", note=note)
        return row

    def plain_row(
        self,
        name: str,
        statistic: str,
        value: float | None,
        units: Sequence[Unit] = (),
        **fields: Any,
    ) -> Row:
        """A row with the cell's denominators, and `units` as the videos behind its value."""
        return Row(
            self.experiment,
            self.name,
            self.arm,
            name,
            statistic,
            None if value is None or not math.isfinite(value) else float(value),
            estimable=len({unit[0] for unit in units}),
            scenes=len({unit[0].base for unit in units}),
            **(self._denominators | fields),
        )

    def keeping(self, test: Callable[..., Any]) -> Cell:
        """The cell with only the units that pass `test`, and the same denominators."""
        return replace(self, units=[unit for unit in self.units if test(*unit)])

    def _ended(self, row: Row, units: list[Unit]) -> list[Unit]:
        """The units without those whose early end could be why the row differs."""
        cut = CUTS.get(row.reading) if row.verdict == "differs" else None
        if cut is None or cut.lowers != ((row.value or 0.0) < (row.oracle or 0.0)):
            return units
        law = self.twins(units[0][0]).law
        return [unit for unit in units if not any(cut.applies(clip, law) for clip in unit)]

    @cached_property
    def _denominators(self) -> dict[str, Any]:
        verdicts = [clip.get("intact") for clip in self.clips if clip.get("intact") is not None]
        return {
            "videos": len(self.clips),
            "refused": sum(clip.readings is None for clip in self.clips),
            "intact": sum(verdicts) if verdicts else None,
            "readable": sum(clip.readable for clip in self.clips),
            "trackable": sum(clip.trackable for clip in self.clips),
            "reached": sum(clip.reached for clip in self.clips),
        }

    @cached_property
    def _fixed(self) -> bool:
        designed = all(clip.scene.family in DESIGNED_FAMILIES for clip in self.clips)
        return designed and not self.crossed

    def _why_none(self, name: str) -> str:
        notes = (clip.readings.notes.get(name) for clip in self.clips if clip.readings)
        commonest = Counter(note for note in notes if note).most_common(1)
        return "no estimable video" + "".join(f": {note}" for note, _ in commonest)


def _uncertainty(
    estimator: Estimator, sample: Sample, value: float, physics: Physics | None
) -> dict[str, Any]:
    """A row's intervals about `value`, and its verdict if `physics` has a band."""
    fields: dict[str, Any] = {}
    interval = estimator.interval(sample, physics.sample if physics else None, value)
    if interval:
        fields |= {"low": interval[0], "high": interval[1]}
        fields["note"] = "the scenes are a fixed design: each video is a unit" * sample.fixed
    else:
        count, kind = sample.units.max() + 1, "videos" if sample.fixed else "scenes"
        needed = f"{count} of {MIN_UNITS}" if count < MIN_UNITS else "they vary too little"
        fields["note"] = f"too few {kind} for an interval ({needed})"
    if bootstrap := estimator.bootstrap(sample, value):
        fields |= {"bootstrap_low": bootstrap[0], "bootstrap_high": bootstrap[1]}
    if estimator is CIRCULAR_MEAN:
        fields["resultant"] = CIRCULAR_MEAN.resultant(sample)
    if physics:
        fields |= {"oracle": physics.value, "floor": physics.floor}
    if physics and (band := physics.band):
        low, high = max(band[0], estimator.limits[0]), min(band[1], estimator.limits[1])
        fields |= {"band_low": low, "band_high": high, "verdict": verdict(interval, (low, high))}
    return fields
