"""Local edits: the change at the edit, the change before it, and the null edit's flag."""

from collections.abc import Iterator
from functools import lru_cache

from samelaw.readings.read import paired_readings
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.experiment import Experiment
from samelaw.stats.measures import Measure, quotient
from samelaw.stats.rows import Row, Verdict, verdict

NULL, RERUN = "null_edit", "rerun"
PAIRED = ("dv", "dv_raw", "dt", "pre_time_change", "pre_path_rms")
NULL_FLOORS = {"dv": 0.010, "dt": 0.004}  # Of a median over the paper's 36 pairs.
LEAST_SHIFT = 0.002  # A physical dt below this is no yardstick.


@lru_cache(maxsize=4096)
def _changes(clip: Clip, base: Clip) -> dict[str, float]:
    if clip.readings is None or base.readings is None:
        return {}
    found = paired_readings(clip.readings, clip.path, base.readings, base.path).values
    return {name: value for name, value in found.items() if isinstance(value, float)}


def change(name: str) -> Measure:
    """A paired reading of an arm's video against the base's."""
    return lambda clip, base: _changes(clip, base).get(name)


def local_edits(experiment: Experiment) -> Iterator[Row]:
    """Every arm against the base, and each real edit's early effect against the null edit's."""
    design = experiment.design
    rows = {}
    for arm in design.other_arms:
        pairs = experiment.pairs(arm)
        for name in PAIRED:
            # Independent samples never share a path, so only its excess over the null is judged.
            judged = design.paired_by_seed or name != "pre_path_rms"
            rows[arm, name] = pairs.row(name, change(name), judged=judged)
        if arm in (NULL, RERUN):
            continue
        yield _arrival_shift(experiment, pairs)
        if NULL in design.arms:
            triples = experiment.pairs(arm, beside=[NULL])
            yield triples.row("pre_path_excess", _excess("pre_path_rms"))
            yield triples.row("pre_time_excess", _excess("pre_time_change"))
            yield triples.row("pre_path_ratio", _path_ratio, judged=False)
    yield from rows.values()
    if NULL in design.other_arms:
        yield _null_flag(experiment.pairs(NULL), rows)


def _arrival_shift(experiment: Experiment, pairs: Cell) -> Row:
    def share(*pair: Clip) -> float | None:
        own = _changes(*pair).get("dt")
        physical = _changes(*map(experiment.physical, pair)).get("dt", 0.0)
        return own / physical if own is not None and abs(physical) > LEAST_SHIFT else None

    return pairs.row("arrival_shift_ratio", share)


def _against_null(name: str, clip: Clip, base: Clip, null: Clip) -> tuple[float, float] | None:
    edited, unedited = _changes(clip, base).get(name), _changes(null, base).get(name)
    return None if edited is None or unedited is None else (edited, unedited)


def _excess(name: str) -> Measure:
    def excess(*triple: Clip) -> float | None:
        both = _against_null(name, *triple)
        return both and both[0] - both[1]

    return excess


def _path_ratio(*triple: Clip) -> float | None:
    both = _against_null("pre_path_rms", *triple)
    return both and quotient(*both)


def _null_flag(pairs: Cell, rows: dict[tuple[str, str], Row]) -> Row:
    """1 if the null edit moves dv or dt beyond the rerun's and the measurement's floors.

    The other arms' readings are then not specific to their edit.
    """
    verdicts: dict[str, Verdict] = {}
    for name, floor in NULL_FLOORS.items():
        null, rerun = rows[NULL, name], rows.get((RERUN, name))
        limit = max(floor, abs(rerun.value or 0.0) if rerun else 0.0)
        if null.low is not None and null.high is not None:
            verdicts[name] = verdict((null.low, null.high), (-limit, limit))
    units = pairs.keeping(lambda *pair: "dv" in _changes(*pair)).units
    if not verdicts:
        note = "too few scenes for an interval"
        return pairs.plain_row("null_edit_flag", "flag", None, units, note=note)
    moved = [name for name, found in verdicts.items() if found == "differs"]
    clear = list(verdicts.values()) == ["agrees"] * len(NULL_FLOORS)
    return pairs.plain_row(
        "null_edit_flag",
        "flag",
        float(bool(moved)),
        units,
        oracle=0.0,
        verdict="differs" if moved else "agrees" if clear else "undecided",
        note=f"the null edit changes {' and '.join(moved)}" if moved else "",
    )
