"""The report's tables as text, ready for HTML and LaTeX alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import yaml

from samelaw.report import wording
from samelaw.report.subjects import FLAGS, STATUSES, Subject, status_of
from samelaw.report.verdicts import COLUMNS
from samelaw.report.wording import DASH, counted, describe, interval_text, row_scale
from samelaw.stats import headline
from samelaw.stats.labels import derived
from samelaw.stats.rows import Row, Verdict

MECHANISMS = {
    "law": "The law itself, at any tempo.",
    "spatial": "The law on a blurred slope.",
    "temporal": "The law's motion, blurred in time.",
    "lag": "The ball feels the slope late.",
    "cruise": "Gravity acts, but the speed returns to a preferred one.",
    "first_order": "The slope sets the speed at once.",
    "curvature": "The ball slows where the track bends.",
    "smoothed_cruise": "A preferred speed, blurred in time.",
    "slope_target": "The speed tends to one that the slope sets.",
    "saturating": "The law's speed, up to a limit.",
}


@dataclass(frozen=True)
class Entry:
    """One cell. `details` are lines of small print, and `tip` the whole story in a sentence."""

    text: str
    interval: str = ""
    details: tuple[str, ...] = ()
    verdict: Verdict = ""
    link: str = ""
    tip: str = ""
    subject: Subject | None = None


@dataclass(frozen=True)
class Block:
    """Lines under one heading. A line's first entry names it."""

    heading: str
    lines: list[list[Entry]]


@dataclass(frozen=True)
class Table:
    """`groups` spans the header's columns with (title, width)."""

    header: list[Entry]
    blocks: list[Block]
    groups: list[tuple[str, int]] = field(default_factory=list)


@cache
def described(name: str) -> dict[str, Any]:
    """The package's YAML file of this name."""
    text = Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))


def videos_link(**filters: str) -> str:
    return "videos.html#" + urlencode({name: value for name, value in filters.items() if value})


def row_link(subject: Subject, row: Row) -> str:
    """The videos behind a row. One that sets arms against each other shows them all."""
    stem = row.reading.partition("=")[0]
    paired = row.is_difference or stem in derived() or _is_paired(stem)
    return videos_link(
        model=subject.name,
        experiment=row.experiment,
        cell=row.cell,
        arm="" if paired else row.arm,
        reading=stem,
    )


def _is_paired(reading: str) -> bool:
    return reading in wording.RELATIVE or reading == "pre_path_rms"


def named(subject: Subject) -> Entry:
    return Entry(subject.label, subject=subject)


def entry(subject: Subject, row: Row | None) -> Entry:
    if row is None:
        return Entry(DASH, tip="Not run")
    scale, basis = row_scale(row), f"n {row.estimable}/{row.videos}"
    if row.reading == "intact" and row.intact is None and not row.refused:
        basis = "no footage"
    floor = () if row.floor is None else (f"floor {scale.fine(row.floor)}",)
    return Entry(
        scale.text(row.value),
        interval_text(row),
        (*floor, basis),
        row.verdict,
        row_link(subject, row),
        _story(row),
    )


def _story(row: Row) -> str:
    scale, parts = row_scale(row), []
    if row.band_low is not None:
        parts.append(f"Physics allows {scale.number(row.band_low)} to {scale.text(row.band_high)}")
    parts.append(
        f"Of {counted(row.videos, 'video')}: {row.refused} refused, {row.readable} readable, "
        f"{row.trackable} trackable, {row.estimable} with a value, "
        f"in {counted(row.scenes, 'scene')}"
    )
    return ". ".join([*parts, *filter(None, [row.note[:1].upper() + row.note[1:]])]) + "."


def physical(rows: Iterable[Row | None]) -> Entry:
    """The physical value, or its range where the subjects' scenes or frame rates differ."""
    known = sorted(
        (row.oracle, n, row) for n, row in enumerate(rows) if row and row.oracle is not None
    )
    if not known:
        return Entry(DASH)
    scale, low, high = row_scale(known[0][2]), known[0][0], known[-1][0]
    same = scale.number(low) == scale.number(high)
    return Entry(scale.text(low) if same else f"{scale.number(low)} to {scale.text(high)}")


def table_one(subjects: Sequence[Subject]) -> Table:
    physics = [physical(each.headlines[column] for each in subjects) for column in COLUMNS]
    lines = [[Entry("Physics"), *physics]]
    lines += [[named(s), *(entry(s, s.headlines[column]) for column in COLUMNS)] for s in subjects]
    paper = described("published")
    keys = [headline.COLUMNS[column][0] for column in COLUMNS]
    scales = [wording.scale_of(key.reading, key.statistic).coarse for key in keys]
    published = [
        [Entry(name), *(Entry(s.text(value)) for s, value in zip(scales, values, strict=True))]
        for name, values in paper["models"].items()
    ]
    return Table(
        [Entry("Model"), *(Entry(each.heading, tip=each.meaning) for each in COLUMNS.values())],
        [Block("", lines), Block("Published figures, not measured here", published)],
        [("", 1), *Counter(column.group for column in COLUMNS.values()).items()],
    )


def experiment_rows(subjects: Sequence[Subject], experiment: str) -> list[Row]:
    """One row for each key that any subject has a value for, grouped by cell and arm."""
    groups: dict[tuple[str, str], dict[tuple[str, ...], Row]] = {}
    for subject in subjects:
        for row in subject.result.rows:
            if row.experiment == experiment and row.cell != "mechanisms" and row.value is not None:
                groups.setdefault((row.cell, row.arm), {}).setdefault(row.key, row)
    order = {cell: place for place, cell in enumerate(wording.CELLS)}
    places = sorted(groups, key=lambda place: order.get(place[0], len(order)))
    return [row for place in places for row in groups[place].values()]


def main_rows(rows: Sequence[Row]) -> list[Row]:
    """What answers the experiment's question. A study's own experiment shows its first cell."""
    if not rows:
        return []
    listed = described("experiments").get(rows[0].experiment, {}).get("main", {})
    chosen = [
        row
        for cells, readings in listed.items()
        for row in rows
        if _matches(row.cell, cells)
        and _matches(row.reading + ":difference" * _is_contrast(row), readings)
    ]
    own = [row for row in rows if row.cell == rows[0].cell]
    if not chosen:
        return own
    # A study's own readings are among the main ones, since someone added them for a reason.
    chosen += [row for row in own if not describe(row.reading).meaning]
    keys = {row.key for row in chosen}
    return [row for row in rows if row.key in keys]


def _is_contrast(row: Row) -> bool:
    return row.is_difference and row.reading not in derived()


def _matches(name: str, patterns: str) -> bool:
    return any(
        fnmatchcase(name, each) and (":" in each) == (":" in name) for each in patterns.split()
    )


def _reading(row: Row) -> Entry:
    meaning = describe(row.reading)
    statistic = row.statistic.replace("_", " ")
    if _is_contrast(row):
        statistic = statistic.removesuffix(" difference") + ", less the reference arm"
    return Entry(meaning.label, details=(statistic,), tip=meaning.meaning)


def readings_table(subjects: Sequence[Subject], rows: Sequence[Row]) -> Table:
    """A line for each of `rows`, and a column for each subject."""
    blocks: dict[tuple[str, str], Block] = {}
    for row in rows:
        found = [subject.rows.get(row.key) for subject in subjects]
        place = row.cell, row.arm
        block = blocks.setdefault(place, Block(wording.place_text(*place), []))
        block.lines.append(
            [_reading(row), physical(found), *map(entry, subjects, found, strict=True)]
        )
    return Table([Entry("Reading"), Entry("Physics"), *map(named, subjects)], [*blocks.values()])


def integrity_table(subjects: Sequence[Subject]) -> Table:
    """Each distinct video once, by what became of it and by its flags."""
    statuses = [Counter(map(status_of, each.distinct)) for each in subjects]
    flags = [
        Counter(kind for video in each.distinct for kind in {flag.kind for flag in video.flags})
        for each in subjects
    ]

    def line(name: str, meaning: str, counts: Sequence[Counter[Any]]) -> list[Entry]:
        cells = (
            Entry(
                str(count[name]), link=videos_link(model=each.name, flag=name) * bool(count[name])
            )
            for each, count in zip(subjects, counts, strict=True)
        )
        return [Entry(name.replace("_", " ").capitalize(), details=(meaning,)), *cells]

    totals = (Entry(str(len(s.distinct)), link=videos_link(model=s.name)) for s in subjects)
    fates = [
        line(n, meaning, statuses) for n, meaning in STATUSES.items() if any(c[n] for c in statuses)
    ]
    raised = [line(n, meaning, flags) for n, meaning in FLAGS.items() if any(c[n] for c in flags)]
    blocks = [Block("", [[Entry("All"), *totals], *fates]), Block("Flags raised", raised)]
    return Table([Entry("Videos"), *map(named, subjects)], [b for b in blocks if b.lines])


def mechanisms_table(subjects: Sequence[Subject]) -> Table | None:
    """χ²/n of every candidate for each subject whose tracks could be fitted."""
    fits = {each: each.fit for each in subjects if each.fit}
    if not fits:
        return None
    lines = []
    for name, meaning in MECHANISMS.items():
        line = [Entry(name, details=(meaning,))]
        for subject, fit in fits.items():
            [score] = [each for each in fit.scores if each.mechanism.name == name]
            best = " (best)" if score.suffices else " (best, but poor)"
            parameters = (f"{key.replace('_', ' ')} {v:g}" for key, v in score.parameters.items())
            text = f"{score.chi2 / score.components:.1f}" + best * (score is fit.scores[0])
            details = (
                f"AIC {score.aic:.0f}, largest z {score.largest_z:.1f}",
                ", ".join(parameters),
            )
            link = videos_link(model=subject.name, experiment="tracks")
            line.append(Entry(text, details=tuple(filter(None, details)), link=link))
        lines.append(line)
    return Table([Entry("Mechanism"), *map(named, fits)], [Block("", lines)])


def predictions_table(subjects: Sequence[Subject]) -> Table | None:
    """Each observed row, with what the subject's leading mechanisms predict for it."""
    predicting = [each for each in subjects if any(each.result.predictions.values())]
    predicted = [
        {name: {row.key: row for row in rows} for name, rows in each.result.predictions.items()}
        for each in predicting
    ]
    keys = {key: row for own in predicted for rows in own.values() for key, row in rows.items()}
    blocks: dict[str, Block] = {}
    for key, row in keys.items():
        if row.reading.startswith("climb="):
            continue
        observed = [each.rows.get(key) for each in predicting]
        place = (wording.place_text(row.cell, row.arm),)
        line = [Entry(describe(row.reading).label, details=place), physical(observed)]
        for subject, found, own in zip(predicting, observed, predicted, strict=True):
            cell = entry(subject, found)
            guesses = tuple(
                f"{name}: {row_scale(row).text(rows[key].value)}"
                for name, rows in own.items()
                if key in rows
            )
            line.append(Entry(cell.text, cell.interval, guesses, link=cell.link, tip=cell.tip))
        blocks.setdefault(row.experiment, Block(title_of(row.experiment), [])).lines.append(line)
    header = [Entry("Reading"), Entry("Physics"), *map(named, predicting)]
    return Table(header, [*blocks.values()]) if blocks else None


def title_of(experiment: str) -> str:
    return str(described("experiments").get(experiment, {}).get("title", experiment))
