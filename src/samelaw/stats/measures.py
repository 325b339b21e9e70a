"""A measure takes the clips of a unit: a video, a pair or a group. Statistics are of its values."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from samelaw.stats.clips import Clip

# A value, a row of values for a slope or a fit, or None if the unit has none.
Measure = Callable[..., float | Sequence[float | None] | None]


def measured(measure: Measure, units: Iterable[Iterable[Clip]]) -> dict[int, object]:
    """The values of the units that have one, by the unit's place."""
    values = (measure(*unit) for unit in units)
    return {place: value for place, value in enumerate(values) if _complete(value)}


def _complete(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_complete, value))
    return value is not None and math.isfinite(value)


def reading(name: str) -> Measure:
    """A video's own reading."""
    return lambda clip: clip.get(name)


def readings(*names: str) -> Measure:
    """A row of a video's readings."""
    return lambda clip: [clip.get(name) for name in names]


def being(name: str, word: object) -> Measure:
    """Whether a video's reading is `word`."""
    return lambda clip: None if clip.get(name) is None else clip.get(name) == word


def combined(measure: Measure, operation: Callable[[float, float], float | None]) -> Measure:
    """`operation` of the values of a pair's two videos."""

    def of_pair(first: Clip, second: Clip) -> float | None:
        one: Any = measure(first)
        other: Any = measure(second)
        return None if one is None or other is None else operation(float(one), float(other))

    return of_pair


def quotient(top: float, bottom: float) -> float | None:
    """The ratio, if `bottom` is positive."""
    return top / bottom if bottom > 0 else None
