"""What each reading's name means."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import yaml

Kind = Literal["number", "angle", "share", "category"]


@dataclass(frozen=True)
class Reading:
    """`kind` says how values are summarised.

    A `number` has a median, an `angle` lies on a circle, a `share` is true or false in each video,
    and a `category` is a word, a list or a part's number.
    """

    label: str
    unit: str
    kind: Kind
    meaning: str


ROLLOUT_VARIANTS = {
    "later": "two frames later",
    "gravity": "gravity-scaled",
    "tempo": "tempo-scaled",
}
# What ends the name of a rollout's reading: the plain one first.
ROLLOUT_SUFFIXES = ("", *(f"_{variant}" for variant in ROLLOUT_VARIANTS))
_SUFFIXES = (
    (r"(low|high)", "{} end of its 95% interval"),
    (r"f([\d.]+)", "f = {}"),
    (r"c(\d+)", "contact {}"),
)


@cache
def catalogue() -> dict[str, Reading]:
    """The built-in readings, without the suffixes that `describe` understands."""
    return load_catalogue(Path(__file__).with_suffix(".yaml"))


def load_catalogue(path: Path) -> dict[str, Reading]:
    rows = yaml.safe_load(path.read_text(encoding="utf-8"))
    return {name: Reading(*row) for name, row in rows.items()}


def is_interval_end(name: str, names: Container[str]) -> bool:
    """Whether `name` is the `_low` or `_high` of another of the `names`."""
    stem, _, suffix = name.rpartition("_")
    return suffix in ("low", "high") and stem in names


def describe(name: str) -> Reading:
    """The reading called `name`.

    A name may end in a drawn frequency (`gain_f3`), a contact's place in the order
    (`residual_deg_c2`), a rollout variant or an interval's end (`gain_f3_low`). A study's own
    reading is taken for a plain number.
    """
    if name in catalogue():
        return catalogue()[name]
    stem, _, suffix = name.rpartition("_")
    detail = ROLLOUT_VARIANTS.get(suffix) if stem.startswith("rollout") else None
    for pattern, wording in _SUFFIXES:
        if match := re.fullmatch(pattern, suffix):
            detail = wording.format(match[1])
    if stem and detail:
        reading = describe(stem)
        return replace(reading, label=f"{reading.label}, {detail}")
    unit = "°" if suffix == "deg" else ""
    return Reading(name.replace("_", " ").capitalize(), unit, "number", "")
