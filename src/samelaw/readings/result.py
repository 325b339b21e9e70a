"""The readings of one clip, and how an estimator says that it has no value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ParamSpec

P = ParamSpec("P")
Value = float | int | bool | str | list[int] | list[str] | None


@dataclass(frozen=True)
class Readings:
    """`values` is flat and ready for JSON. `notes` gives the reason for each value that is None."""

    values: dict[str, Value]
    notes: dict[str, str]


class NoValue(Exception):
    """Why a reading cannot be taken. An estimator raises it, or returns it in a value's place."""


Found = dict[str, Value | NoValue]


def attempt[**P](
    names: Sequence[str],
    estimator: Callable[P, Mapping[str, Value | NoValue]],
    *args: P.args,
    **kwargs: P.kwargs,
) -> Found:
    """The estimator's readings, or its reason for having none under each of `names`."""
    try:
        return dict(estimator(*args, **kwargs))
    except NoValue as reason:
        return dict.fromkeys(names, NoValue(str(reason)))


def single(estimator: Callable[[], Value]) -> Value | NoValue:
    """One estimator's value, or its reason for having none."""
    try:
        return estimator()
    except NoValue as reason:
        return NoValue(str(reason))
