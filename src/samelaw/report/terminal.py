"""Table 1 and the four verdicts, for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from samelaw.report import regeneration
from samelaw.report.results import SubjectResult
from samelaw.report.subjects import Subject, cautions, fullest, subjects_of
from samelaw.report.verdicts import QUESTIONS
from samelaw.report.wording import counted, printable, row_scale
from samelaw.stats.analyses.regeneration import WRONG
from samelaw.stats.headline import questions
from samelaw.stats.rows import Row

type Layout = Mapping[str, tuple[str, int]]  # Each column's heading and width.

WIDTH = 100
NAME = 28
READING_COLUMNS = {
    "gain": ("gain", 6),
    "phase": ("phase", 6),
    "trend": ("trend", 7),
    "restitution": ("bounce", 7),
    "order": ("order", 6),
    "height": ("height", 7),
    "tray_named": ("named", 6),
    "tray_neutral": ("neutr.", 7),
    "gamma": ("gamma", 7),
    "tempo": ("tempo", 6),
    "launch_tempo": ("launch", 7),
}
INTACT_COLUMNS = {"intact_track": ("track", 6), "intact_deflector": ("defl.", 6)}
GROUPS = " ------- response ------  -- state --  -- tray % -  ------ time -------"
MARKS = {"differs": "*", "undecided": "?"}
KEY = "* differs from physics   ? undecided   - no value; the report has intervals and denominators"


def print_table_one(results: Sequence[SubjectResult]) -> None:
    """Prints at most 100 columns. A name too long for its column gets a line of its own."""
    subjects = subjects_of(results)
    physics = {
        column: _physical([each.headlines[column] for each in subjects])
        for column in READING_COLUMNS
    }
    lines = [_named("", GROUPS), _named("", _format_headings(READING_COLUMNS))]
    lines.append(_named("physics", _format_cells(physics, READING_COLUMNS)))
    lines += [_named(each.label, _format_values(each, READING_COLUMNS)) for each in subjects]
    headings = _format_verdicts(QUESTIONS)
    lines += [KEY, "", _named("", f"{'':{len(headings)}}  intact %")]
    lines.append(_named("", f"{headings}{_format_headings(INTACT_COLUMNS)} read"))
    lines += map(_verdicts, subjects)
    lines += [line for subject in subjects for line in _regenerations(subject)]
    for caution in cautions(subjects):
        lines += ["", wrapped(f"Caution: {caution}")]
    print("\n".join(line.rstrip() for line in lines))


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> str:
    later = indent if hanging is None else hanging
    return textwrap.fill(printable(text), WIDTH, initial_indent=indent, subsequent_indent=later)


def _named(name: str, rest: str) -> str:
    name = printable(name)
    return f"{name:{NAME}}{rest}" if len(name) <= NAME else f"{wrapped(name)}\n{'':{NAME}}{rest}"


def _format_cells(cells: Mapping[str, str], layout: Layout) -> str:
    return "".join(f"{cells[column]:>{width}}" for column, (_, width) in layout.items())


def _format_headings(layout: Layout) -> str:
    return _format_cells({column: f"{heading} " for column, (heading, _) in layout.items()}, layout)


def _format_values(subject: Subject, layout: Layout) -> str:
    return _format_cells({column: _cell(subject.headlines[column]) for column in layout}, layout)


def _format_verdicts(words: Iterable[str]) -> str:
    return "".join(f" {word:9}" for word in words)


def _number(row: Row, value: float | None) -> str:
    return "-" if value is None else row_scale(row).coarse.number(value).replace("−", "-")


def _cell(row: Row | None) -> str:
    return _number(row, row.value) + MARKS.get(row.verdict, " ") if row else "- "


def _physical(rows: Sequence[Row | None]) -> str:
    row = fullest(rows)
    return f"{_number(row, row.oracle)} " if row else "- "


def _regenerations(subject: Subject) -> Iterator[str]:
    """A line for each noise level: the wrong sources together, and the exact one's deviation."""
    pooled = ("lambda", "lambda_split", "kappa_split", "copy_ratio", "nearest=own")
    columns = [(WRONG, name) for name in pooled]
    columns.append(("exact", "deviation_share"))
    for experiment, levels in regeneration.probes(subject).items():
        yield from ["", wrapped(f"{subject.label}, {experiment}")]
        yield "  level" + "".join(f"{name.removesuffix('_share'):>14} " for _, name in columns)
        for level in levels:
            rows = (regeneration.row_at(subject, experiment, level, *each) for each in columns)
            yield f"{level:7g}" + "".join(f"{_cell(row):>15}" for row in rows)
    for row in subject.result.rows:
        if row.reading.startswith("noise_level="):
            yield f"  {row.reading.partition('=')[2]} level: {row.note or row.value}"


def _verdicts(subject: Subject) -> str:
    verdicts = _format_verdicts(questions(subject.result.rows).values())
    intact = _format_values(subject, INTACT_COLUMNS)
    made = counted(len(subject.distinct), "video")
    return _named(subject.label, f"{verdicts}{intact} {subject.read} of {made}")
