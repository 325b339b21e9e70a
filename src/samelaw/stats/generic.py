"""The rows that every experiment gets: each reading in each cell, and its contrast between arms."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace

from samelaw.readings.catalogue import describe, is_interval_end
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import CIRCULAR_MEAN, MEDIAN, SHARE, SHARE_DIFFERENCE, Estimator
from samelaw.stats.experiment import Experiment
from samelaw.stats.intervals import wrap
from samelaw.stats.measures import Measure, being, combined, reading
from samelaw.stats.rows import Row
from samelaw.stats.time_scale import RELATIVE_FLOORS

BOOKKEEPING = ("intact", "readable", "trackable", "flags", "frames", "fps")
ESTIMATORS = {"number": MEDIAN, "angle": CIRCULAR_MEAN, "share": SHARE}


def generic_rows(experiment: Experiment) -> Iterator[Row]:
    """Integrity shares, summaries and contrasts with the reference, for every cell and arm."""
    design = experiment.design
    for name, where in experiment.cells().items():
        found = summarised([clip for clip in experiment.clips if where(clip.scene)])
        for arm in design.arms:
            cell = experiment.videos(name, where, arm)
            if not cell.clips:
                continue
            yield from _integrity(cell)
            for label, how in found.items():
                yield cell.row(label, *how, relative_floor=RELATIVE_FLOORS.get(label, 0.0))
            if arm != design.reference:
                pairs = experiment.pairs(arm, name, where)
                yield from (contrast(pairs, label, *how) for label, how in found.items())


def summarised(clips: Sequence[Clip]) -> dict[str, tuple[Measure, Estimator]]:
    """How to summarise each of the clips' readings. A word becomes shares: `climb=top_stop`."""
    found: dict[str, tuple[Measure, Estimator]] = {}
    names = {name: None for clip in clips if clip.readings for name in clip.readings.values}
    for name in names:
        if name in BOOKKEEPING or is_interval_end(name, names):
            continue
        values = [value for clip in clips if (value := clip.get(name)) is not None]
        kind = describe(name).kind
        if values and all(isinstance(value, str) for value in values):
            found |= {f"{name}={word}": (being(name, word), SHARE) for word in sorted(set(values))}
        elif values and all(isinstance(value, bool) for value in values):
            found[name] = (reading(name), SHARE)
        elif kind != "category" and all(isinstance(value, int | float) for value in values):
            found[name] = (reading(name), ESTIMATORS[kind])
    return found


def contrast(pairs: Cell, name: str, measure: Measure, estimator: Estimator = MEDIAN) -> Row:
    """The arm's value of a per-video measure less the reference's."""
    if estimator is SHARE:
        return pairs.row(name, combined(measure, operator.sub), SHARE_DIFFERENCE)
    minus = (lambda one, other: float(wrap(one - other))) if estimator.circular else operator.sub
    return pairs.row(name, combined(measure, minus), estimator, difference=True)


def _integrity(cell: Cell) -> Iterator[Row]:
    every = replace(cell, units=[(clip,) for clip in cell.clips])
    intact = every.row("intact", estimator=SHARE, judged=False)
    if intact.value is None:
        intact = replace(intact, note="no integrity verdict: no video was tracked")
    yield intact
    yield every.row("readable", lambda clip: clip.readable, SHARE, judged=False)
    yield every.row("trackable", lambda clip: clip.trackable, SHARE, judged=False)
    for flag in sorted({flag for clip in cell.clips for flag in clip.get("flags") or ()}):
        yield every.row(f"flags={flag}", _flagged(flag), SHARE, judged=False)


def _flagged(flag: str) -> Measure:
    return lambda clip: None if clip.get("intact") is None else flag in clip.get("flags")
