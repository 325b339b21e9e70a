"""Lengths in metres, bounded so that millimetres typed as metres are caught."""

from typing import Annotated

from pydantic import AfterValidator, Field


def _metres(limit: float) -> AfterValidator:
    def check(value: float) -> float:
        if abs(value) > limit:
            raise ValueError(
                f"{value:g} m is beyond the limit of {limit:g} m; lengths are in metres "
                f"({value:g} mm is {value / 1000:g}, and {value:g} cm is {value / 100:g})"
            )
        return value

    return AfterValidator(check)


Position = Annotated[float, _metres(3.0)]
Length = Annotated[float, Field(gt=0), _metres(3.0)]
Offset = Annotated[float, _metres(0.5)]
Size = Annotated[float, Field(gt=0), _metres(0.5)]
Point = tuple[Position, Position]


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError(f"must run from left to right, not from {span[0]:g} to {span[1]:g}")
    return span


Span = Annotated[tuple[Position, Position], AfterValidator(_ascending)]
