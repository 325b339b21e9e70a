"""What all families share: draws that are the same on every machine, and the search for a scene."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import Field

from samelaw.errors import InputError
from samelaw.world.base import ORDERED, keyed_generator
from samelaw.world.scene import Ball, Colour, Scene

COLOURS: tuple[Colour, ...] = get_args(Colour)
MAX_ATTEMPTS = 1000

Bounds = Annotated[tuple[float, float], ORDERED]
Count = Annotated[int, Field(ge=0, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]


class Rejected(Exception):
    """A candidate scene breaks the rule that the message names."""


def require(condition: object, otherwise: str) -> None:
    """Rejects the candidate unless `condition` holds."""
    if not condition:
        raise Rejected(otherwise)


def first_accepted[T](
    key: str,
    name: str,
    candidate: Callable[[np.random.Generator, str], T],
    attempts: int = MAX_ATTEMPTS,
) -> T:
    """Calls `candidate(generator, ensemble_key)` until it is not rejected.

    The result depends on `key` and `name` alone, never on what else is drawn.
    """
    generator = keyed_generator(key, name)
    reasons: Counter[str] = Counter()
    for attempt in range(attempts):
        try:
            return candidate(generator, f"{key}/{name}/{attempt}")
        except Rejected as rejection:
            reasons[str(rejection)] += 1
    common = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common(4))
    raise InputError(f"{name}: none of {attempts} candidates meets the family's rules: {common}")


def stored(value: float) -> float:
    """`value` as a scene holds it: rounded, so that the last bits of arithmetic never show."""
    return round(float(value), 6) + 0.0


def cycled_ball(index: int) -> Ball:
    """The ball of a family's scene number `index`."""
    return Ball(colour=COLOURS[index % len(COLOURS)])


def changed(scene: Scene, **fields: Any) -> Scene:
    """The scene with other values in some fields."""
    return scene.model_copy(update=fields)
