"""How numbers and names are written, wherever they are shown."""

import hashlib
import re
from functools import cache
from typing import NamedTuple

from samelaw.readings.catalogue import is_interval_end
from samelaw.readings.result import Readings, Value
from samelaw.stats import labels
from samelaw.stats.rows import Row

DASH = "–"
RELATIVE = ("dv", "dv_raw", "dt", "pre_time_change", "pre_time_excess")
COUNTS = ("frames", "contact_count")
# Statistics that are not in their reading's unit.
PLAIN = ("permutation_p", "floors_across_lengths", "flag", "suffices")
CELLS = {
    "all": "All scenes",
    "straight": "Straight",
    "f3": "3 cycles per metre",
    "f4": "4 cycles per metre",
    "broadband": "Broadband",
    "single": "One deflector",
    "regular": "Three deflectors, regular",
    "irregular": "Three deflectors, irregular",
    "three": "Three deflectors",
    "pairs": "Pairs trackable under both prompts",
    "completed_pairs": "Pairs whose motion is complete",
    "visible_pairs": "Pairs whose ball stays in view",
    "miss": "Physics misses the deflector",
    "hit": "Physics hits the deflector",
    "track": "Tracks",
    "deflector": "Deflectors",
    "ascents": "Ascents",
    "track_against_twin": "Tracks, against their twins",
    "track_against_design": "Tracks, against their designs",
    "deflector_against_twin": "Deflectors, against their twins",
    "deflector_against_design": "Deflectors, against their designs",
}

describe = cache(labels.describe)


class Scale(NamedTuple):
    """A stored value times `factor` is in `unit`."""

    factor: float
    unit: str
    decimals: int

    def number(self, value: float | None) -> str:
        if value is None:
            return DASH
        shown = value * self.factor
        return f"{shown:z.{0 if abs(shown) >= 100 else self.decimals}f}".replace("-", "−")

    def text(self, value: float | None) -> str:
        """The number with its unit."""
        unit = "/s" if self.unit == "1/s" else self.unit
        gap = " " * (unit not in ("", "%", "°", "/s"))
        return DASH if value is None else f"{self.number(value)}{gap}{unit}"

    @property
    def coarse(self) -> Scale:
        """With angles in whole degrees."""
        return self._replace(decimals=0) if self.unit == "°" else self

    def fine(self, value: float) -> str:
        """A small positive number, with a digit more where it would round to nothing."""
        small = 0 < value * self.factor < 2 * 10**-self.decimals
        return self._replace(decimals=self.decimals + small).number(value)


@cache
def scale_of(reading: str, statistic: str = "") -> Scale:
    """Shares and relative changes are shown in per cent, and lengths in millimetres."""
    meaning = describe(reading)
    if statistic in PLAIN:
        return Scale(1, "", {"flag": 0, "suffices": 0, "permutation_p": 4}.get(statistic, 1))
    if meaning.kind == "share" or statistic.startswith("share"):
        return Scale(100, "%", 0)
    if reading in RELATIVE:
        return Scale(100, "%", 1)
    if meaning.unit == "m":
        return Scale(1000, "mm", 1)
    return Scale(1, meaning.unit, 0 if reading in COUNTS else 1 if meaning.unit == "°" else 2)


def row_scale(row: Row) -> Scale:
    return scale_of(row.reading, row.statistic)


def interval_text(row: Row) -> str:
    scale = row_scale(row)
    return "" if row.low is None else f"[{scale.number(row.low)}, {scale.number(row.high)}]"


def place_text(cell: str, arm: str) -> str:
    return CELLS.get(cell, cell) + f" · arm {arm}" * bool(arm)


def value_text(reading: str, value: Value) -> str:
    """One video's value of a reading."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, str):
        return value.replace("_", " ")
    return str(value) if isinstance(value, int) else scale_of(reading).text(value)


def value_texts(readings: Readings) -> list[tuple[str, str, str]]:
    """Each reading that has a value: its name, the value, and its interval if it has one."""
    values, texts = readings.values, []
    for name, value in values.items():
        if value is not None and not is_interval_end(name, values):
            ends = [values.get(f"{name}_{end}") for end in ("low", "high")]
            numbers = [scale_of(name).number(end) for end in ends if isinstance(end, float)]
            interval = f"[{', '.join(numbers)}]" if len(numbers) == 2 else ""
            texts.append((name, value_text(name, value), interval))
    return texts


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """The text on one line, without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def file_name(name: str) -> str:
    """A name that is safe as a file's and in a link. Different names stay different."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,60}[a-z0-9]", name):
        return name
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower())[:48].strip("-") or "x"
    return f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
