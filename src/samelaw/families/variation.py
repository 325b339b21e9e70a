"""Random changes to a family's design, so that no two keys share a scene's geometry."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import PositiveFloat

from samelaw.errors import InputError
from samelaw.families.drawing import Rejected, first_accepted, stored
from samelaw.world.base import ORDERED, Frozen, keyed_generator, validated
from samelaw.world.units import Offset

MAX_VARIANTS = 20

OffsetRange = Annotated[tuple[Offset, Offset], ORDERED]
type FactorRanges = dict[
    str, Annotated[tuple[PositiveFloat, PositiveFloat], ORDERED] | FactorRanges
]


class Variation(Frozen):
    """Uniform ranges from which every key except `nominal_key` draws a variant of the design.

    `offset_x` and `offset_y` translate the rail. `factors` multiply the design's parameters, and
    are nested as those are.
    """

    nominal_key: str | None = None
    offset_x: OffsetRange = (0.0, 0.0)
    offset_y: OffsetRange = (0.0, 0.0)
    factors: FactorRanges = {}  # noqa: RUF012  Pydantic copies defaults.


class FamilyDesign(Frozen):
    """A family's parameters. Without `variation`, every key uses the nominal design."""

    variation: Variation | None = None


def validate_design[D: FamilyDesign](
    kind: type[D], parameters: dict[str, object], key: str, family: str
) -> D:
    """The design for `key`, which has no `variation` if `key` is its `nominal_key`."""
    source = f"{family} family"
    design = validated(kind, parameters, source)
    if design.variation is None:
        return design
    _scale(design.model_dump(), design.variation.factors, key, f"{source}: variation.factors")
    if key == design.variation.nominal_key:
        return design.model_copy(update={"variation": None})
    return design


def draw_variant[D: FamilyDesign, T](
    design: D, key: str, name: str, draw: Callable[[D, complex], T]
) -> T:
    """Calls `draw(variant, rail_offset)` with random variants of `design` until one is accepted.

    All scenes of one call share the variant, which depends only on `key` and `name`.
    """
    variation = design.variation
    if variation is None:
        return draw(design, 0j)

    def draw_candidate(generator: np.random.Generator, attempt_key: str) -> T:
        x, y = (generator.uniform(*bounds) for bounds in (variation.offset_x, variation.offset_y))
        parameters = _scale(design.model_dump(), variation.factors, attempt_key, "factors")
        try:
            return draw(validated(type(design), parameters, name), complex(stored(x), stored(y)))
        except InputError as error:
            raise Rejected(str(error)) from None

    return first_accepted(key, f"{name} variation", draw_candidate, MAX_VARIANTS)


def _scale(value: Any, ranges: FactorRanges | tuple[float, float], key: str, path: str) -> Any:
    """`value` multiplied by random factors. Each `path` has its own random stream.

    The items of a tuple share their factor.
    """
    match value, ranges:
        case tuple(), _:
            return tuple(_scale(item, ranges, key, path) for item in value)
        case dict(), dict():
            return value | {
                name: _scale(value.get(name), nested, key, f"{path}.{name}")
                for name, nested in ranges.items()
            }
        case float(), tuple():
            return stored(value * keyed_generator(key, path).uniform(*ranges))
    raise InputError(f"{path}: the family has no real-valued parameter with this name")
