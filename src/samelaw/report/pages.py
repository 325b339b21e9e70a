"""The report's HTML pages. Jinja escapes everything that they are given."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from samelaw.report import tables, verdicts, wording
from samelaw.report.regeneration import grid
from samelaw.report.subjects import Subject, cautions
from samelaw.report.tables import Table

HERE = Path(__file__).parent


class Section(NamedTuple):
    """An experiment's tables: the rows that answer its question, and all of them."""

    name: str
    stem: str
    title: str
    asks: str
    main: Table
    whole: Table

    @property
    def differing(self) -> list[Subject]:
        """The subjects that differ from physics in a main row."""
        lines = [line for block in self.main.blocks for line in block.lines]
        columns = zip(self.main.header, *lines, strict=True)
        found = (
            head.subject
            for head, *entries in columns
            if head.subject and any(each.verdict == "differs" for each in entries)
        )
        return list(dict.fromkeys(found))


class Plate(NamedTuple):
    """A figure that was written as `figures/<name>.png` and `.pdf`, of `size` in CSS pixels."""

    name: str
    title: str
    caption: str
    link: str
    size: tuple[int, int]


@dataclass
class Prompt:
    """A prompt's text on either side of the ball's colour, and who was given it where."""

    pieces: tuple[str, ...]
    colours: dict[str, None] = field(default_factory=dict)
    uses: dict[tuple[str, str], None] = field(default_factory=dict)
    subjects: dict[str, None] = field(default_factory=dict)


def sections(subjects: Sequence[Subject]) -> list[Section]:
    """One for each experiment that ran, the built-in ones first."""
    known = tables.described("experiments")
    ran = {video.experiment: None for each in subjects for video in each.result.videos}
    found = []
    for name in [*(name for name in known if name in ran), *(n for n in ran if n not in known)]:
        own = [each for each in subjects if each.videos(name)]
        rows = tables.experiment_rows(own, name)
        main, whole = (tables.readings_table(own, r) for r in (tables.main_rows(rows), rows))
        main = grid(own, name) or main
        asks = known.get(name, {}).get("asks", "")
        found.append(
            Section(name, wording.file_name(name), tables.title_of(name), asks, main, whole)
        )
    return found


def prompts(subjects: Sequence[Subject]) -> list[Prompt]:
    """The distinct prompts. Those that differ only in the ball's colour count as one."""
    found: dict[tuple[str, ...], Prompt] = {}
    for subject in subjects:
        for video in subject.result.videos:
            colour = video.scene.ball.colour
            pieces = tuple(re.split(rf"\b{colour}\b", video.prompt))
            prompt = found.setdefault(pieces, Prompt(pieces))
            prompt.colours[colour] = prompt.uses[video.experiment, video.arm] = None
            prompt.subjects[subject.label] = None
    return list(found.values())


def write_pages(
    subjects: Sequence[Subject], experiments: Sequence[Section], folder: Path, **parts: Any
) -> None:
    """`parts` holds the front page's tables and figures, and the counts of playable videos."""
    jinja = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals |= {
        "subjects": subjects,
        "prompts": prompts(subjects),
        "cautions": cautions(subjects),
        "version": version("samelaw"),
        "published": tables.described("published"),
        "words": verdicts.WORDS,
        "counted": wording.counted,
        "title_of": tables.title_of,
        "row_link": tables.row_link,
        "videos_link": tables.videos_link,
    }

    def write(name: str, template: str, **values: Any) -> None:
        (folder / name).write_text(jinja.get_template(template).render(values), encoding="utf-8")

    answers = {each: verdicts.answers(each) for each in subjects}
    write(
        "index.html",
        "index.html",
        answers=answers,
        decided=any(a.verdict != "undecided" for own in answers.values() for a in own.values()),
        questions=verdicts.QUESTIONS,
        columns=verdicts.COLUMNS,
        experiments=experiments,
        videos=sum(len(each.distinct) for each in subjects),
        **parts,
    )
    write("videos.html", "videos.html")
    for each in experiments:
        write(f"experiment-{each.stem}.html", "experiment.html", experiment=each)
    (folder / "assets").mkdir(exist_ok=True)
    for asset in (HERE / "assets").iterdir():
        shutil.copyfile(asset, folder / "assets" / asset.name)
