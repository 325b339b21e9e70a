"""A comparison, for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from samelaw.report import wording
from samelaw.report.comparison import Finding
from samelaw.report.terminal import wrapped
from samelaw.report.wording import DASH, counted, describe, printable
from samelaw.stats.compare import Change

HEADER = ("", "A", "B", "B − A", "95% interval", "scenes", "closer", "detects", "outcome")
KEY = (
    "closer: which is clearly nearer to physics. detects: the least worsening that would have been "
    "a regression. +N: about N more scenes would settle it. *: needed for a pass."
)


def comparison_text(finding: Finding, every: bool) -> str:
    """Without `every`, the table has only the readings that decide."""
    lines = ["What differs between the runs"]
    for topic, sentences in finding.differences.items():
        for number, sentence in enumerate(sentences or ["the same"]):
            lines.append(wrapped(sentence, f"  {topic * (not number):13}", " " * 17))
    shown = [each for each in finding.changes if every or _decides(each)]
    if shown:
        lines += ["", *_table(shown), "", wrapped(KEY)]
    if hidden := len(finding.changes) - len(shown):
        lines.append(f"--all lists {counted(hidden, 'more reading')}.")
    if finding.caution:
        lines += ["", wrapped(f"Caution: {finding.caution}")]
    return "\n".join([*lines, "", wrapped(_conclusion(finding))])


def _decides(change: Change) -> bool:
    is_quiet_share = change.cell == "study" and change.outcome != "regression"
    return change.role == "required" or (change.role == "witness" and not is_quiet_share)


def _place(change: Change) -> str:
    if change.cell == "study":
        return "All videos" if change.experiment == "all" else change.experiment
    cell = "" if change.cell == "all" else f", {change.cell}"
    return change.experiment + cell + f", arm {change.arm}" * bool(change.arm)


def _table(changes: Sequence[Change]) -> Iterator[str]:
    places = list(dict.fromkeys(map(_place, changes)))
    changes = sorted(changes, key=lambda change: places.index(_place(change)))
    widths = [max(map(len, cells)) for cells in zip(HEADER, *map(_cells, changes), strict=True)]

    def line(cells: Sequence[str]) -> str:
        middle = (cell.rjust(width) for cell, width in zip(cells[1:-1], widths[1:], strict=False))
        return "  ".join(["", cells[0].ljust(widths[0]), *middle, cells[-1]]).rstrip()

    yield line(HEADER)
    for place, own in groupby(changes, _place):
        yield printable(place)
        yield from (line(_cells(change)) for change in own)


def _cells(change: Change) -> tuple[str, ...]:
    scale = wording.scale_of(change.reading, change.statistic)
    name = describe(change.reading).label + ", change" * change.statistic.endswith("_difference")
    if scale.unit == "m/s²":  # It would widen the table beyond 100 columns.
        scale = scale._replace(unit="")
    outcome = change.outcome.upper() if change.outcome == "regression" else change.outcome
    if change.outcome == "undecided" and change.more_scenes:
        outcome += f" +{change.more_scenes}"
    return (
        printable(name) + " *" * (change.role == "required"),
        scale.text(change.a),
        scale.text(change.b),
        scale.number(change.difference),
        DASH
        if change.low is None
        else f"[{scale.number(change.low)}, {scale.number(change.high)}]",
        str(change.scenes),
        DASH if change.closer == "unclear" else change.closer.upper(),
        DASH if change.detectable is None else scale.fine(change.detectable),
        "" if change.role == "reported" else outcome,
    )


def _conclusion(finding: Finding) -> str:
    deciding = [each for each in finding.changes if each.role != "reported"]
    if finding.outcome == "pass":
        return "PASS: on every reading that a pass needs, B is shown to be no worse than A."
    if finding.outcome == "regression":
        worse = _names([each for each in deciding if each.outcome == "regression"])
        return f"REGRESSION: B is worse than A in {worse}."
    still_open = [each for each in deciding if each.role == "required" and each.outcome != "pass"]
    if not any(each.scenes for each in deciding):
        return "UNDECIDED: A and B have no reading of the same scene to compare."
    if thinned := [each for each in still_open if each.thinned]:
        return f"UNDECIDED: far fewer of B's videos than of A's give {_names(thinned)}."
    if not still_open:
        return "UNDECIDED: no regression is shown, but B lacks scenes of A's that a pass needs."
    return (
        f"UNDECIDED: no regression is shown, but a pass needs more scenes for {_names(still_open)}."
    )


def _names(changes: Sequence[Change]) -> str:
    return "; ".join(dict.fromkeys(describe(change.reading).label for change in changes))
