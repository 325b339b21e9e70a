"""Two subjects' results set against each other, with what else differs between their runs."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from samelaw.physics.simulate import simulate
from samelaw.report.results import SubjectResult, VideoResult
from samelaw.report.wording import counted
from samelaw.stats.compare import Change, Outcome, Subject, compare

LISTED = 5
UNIMPORTANT = ("model.name", "model.description")


@dataclass(frozen=True)
class Finding:
    """`differences` holds sentences by topic. `caution` says why the outcome may mislead."""

    outcome: Outcome
    caution: str
    differences: dict[str, list[str]]
    changes: tuple[Change, ...]


def compare_results(a: SubjectResult, b: SubjectResult) -> Finding:
    """B against A. Readings taken against different laws decide nothing."""
    differences = {
        "prompts": _prompts(a, b),
        "scenes": _scenes(a, b),
        "settings": _settings(a, b),
        "measurement": [f"{a.measurement} → {b.measurement}"] * (a.measurement != b.measurement),
    }
    if not _have_same_reference(a, b):
        caution = "A and B were read against different laws. Run them again with one law."
        return Finding("undecided", caution, differences, ())
    caution = (
        "A and B were measured by different versions of samelaw, which alone can move a reading. "
        "Run the older one again; its videos are kept."
    ) * (a.measurement != b.measurement)
    found = compare(_clips(a), _clips(b), a.law)
    return Finding(found.outcome, caution, differences, found.changes)


def _have_same_reference(a: SubjectResult, b: SubjectResult) -> bool:
    """Whether the laws are equal, but for an `end_brush` that changes no shared scene's motion."""
    if a.law == b.law:
        return True
    if a.law.model_copy(update={"end_brush": b.law.end_brush}) != b.law:
        return False
    scenes = {video.scene for video in a.videos} & {video.scene for video in b.videos}
    return all(simulate(scene, a.law).events == simulate(scene, b.law).events for scene in scenes)


def _clips(result: SubjectResult) -> Subject:
    return {
        design: [video.clip for video in result.videos if video.experiment == design.experiment]
        for design in result.designs
    }


def _places(result: SubjectResult) -> dict[tuple[str, str, str], VideoResult]:
    return {(video.experiment, video.base, video.arm): video for video in result.videos}


def _shared(a: SubjectResult, b: SubjectResult) -> list[tuple[VideoResult, VideoResult]]:
    second = _places(b)
    return [(video, second[place]) for place, video in _places(a).items() if place in second]


def _listed(names: Iterable[str]) -> str:
    names = sorted(set(names))
    return ", ".join(names[:LISTED]) + f" and {len(names) - LISTED} more" * (len(names) > LISTED)


def _prompts(a: SubjectResult, b: SubjectResult) -> list[str]:
    changed: dict[str, list[str]] = {}
    for first, second in _shared(a, b):
        if first.prompt != second.prompt:
            place = first.experiment + f" ({first.arm})" * bool(first.arm)
            changed.setdefault(place, []).append(_edit(first.prompt, second.prompt))
    return [f"{place}: {edits[0]}" for place, edits in changed.items()]


def _edit(before: str, after: str) -> str:
    """Both texts from just before their first difference."""
    alike = [one == other for one, other in zip_longest(before, after)].index(False)
    start = before.rfind(" ", 0, max(alike - 10, 0)) + 1
    parts = (textwrap.shorten(text[start:], 70, placeholder="…") for text in (before, after))
    return " → ".join(f"“{'…' * bool(start)}{part}”" for part in parts)


def _scenes(a: SubjectResult, b: SubjectResult) -> list[str]:
    found = []
    for name, own, other in (("A", a, b), ("B", b, a)):
        others, lacking = _places(other), dict[str, list[str]]()
        for place, video in _places(own).items():
            if place not in others:
                lacking.setdefault(video.experiment, []).append(video.base)
        found += [f"only {name} has, in {e}: {_listed(bases)}" for e, bases in lacking.items()]
    shared = _shared(a, b)
    for field, words in (("scene", "drawn differently"), ("duration", "of different lengths")):
        if bases := {x.base for x, y in shared if getattr(x, field) != getattr(y, field)}:
            found.append(f"{counted(len(bases), 'scene')} {words}, and left out: {_listed(bases)}")
    seeds = [sorted({video.seed for video in each.videos}) for each in (a, b)]
    found += [f"seeds: {seeds[0]} → {seeds[1]}"] * (seeds[0] != seeds[1])
    return found + [f"{name}: {note}" for name, each in (("A", a), ("B", b)) for note in each.notes]


def _settings(a: SubjectResult, b: SubjectResult) -> list[str]:
    first, second = (dict(_flat(each.settings | _as_measured(each))) for each in (a, b))
    return [
        f"{name}: {first.get(name, 'not set')} → {second.get(name, 'not set')}"
        for name in first | second
        if first.get(name) != second.get(name) and name not in UNIMPORTANT
    ]


def _as_measured(result: SubjectResult) -> dict[str, Sequence[Any]]:
    """A folder of clips declares neither its sizes nor its rates."""
    return {"video sizes": result.sizes, "frame rates": result.rates}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", json.dumps(value, ensure_ascii=False)
