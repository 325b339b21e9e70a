"""The terms whose sum is a rail's edge.

A term works on a jet: an array of shape (3, n) holding height, slope and second derivative.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from samelaw.world.base import Array, Frozen
from samelaw.world.units import Length, Offset, Point, Position, Size, Span

MAX_TERMS = 64
MAX_POINTS = 5000


class Line(Frozen):
    """A straight line through (x, y)."""

    kind: Literal["line"] = "line"
    x: Position
    y: Position
    slope: float

    def jet(self, x: Array) -> Array:
        return np.stack([self.y + self.slope * (x - self.x), np.full_like(x, self.slope), 0 * x])


class Wave(Frozen):
    """A sine wave; `frequency` is in cycles per metre and `phase` in radians."""

    kind: Literal["wave"] = "wave"
    x: Position
    amplitude: Offset
    frequency: float = Field(gt=0, le=50)
    phase: float = 0.0

    def angle(self, x: Array) -> Array:
        return 2 * math.pi * self.frequency * (x - self.x) + self.phase

    def jet(self, x: Array) -> Array:
        rate, angle = 2 * math.pi * self.frequency, self.angle(x)
        sine = np.sin(angle)
        return np.asarray(
            self.amplitude * np.stack([sine, rate * np.cos(angle), -rate * rate * sine])
        )


class Bend(Frozen):
    """A rounded change of slope at x."""

    kind: Literal["bend"] = "bend"
    x: Position
    slope: float
    width: Size

    def jet(self, x: Array) -> Array:
        u = (x - self.x) / self.width
        step = 0.5 + 0.5 * np.tanh(u / 2)
        ramp = self.width * np.logaddexp(0, u)
        return self.slope * np.stack([ramp, step, step * (1 - step) / self.width])


class Hump(Frozen):
    """A smooth bump or dip centred on x. Height 0 marks a base arm's edit site."""

    kind: Literal["hump"] = "hump"
    x: Position
    width: Length
    height: Offset

    def jet(self, x: Array) -> Array:
        half = self.width / 2
        u = np.clip((x - self.x) / half, -1, 1)
        w = 1 - u * u
        return self.height * np.stack(
            [w * w * w, -6 * u * w * w / half, 6 * w * (5 * u * u - 1) / half**2]
        )


class Arc(Frozen):
    """A circular arc that ends at (x, y) heading `angle_deg`, continued along its tangents.

    Positive `curvature`, per metre, turns upward.
    """

    kind: Literal["arc"] = "arc"
    x: Position
    y: Position
    angle_deg: float
    curvature: float
    length: Length

    @model_validator(mode="after")
    def _never_vertical(self) -> Self:
        end = math.radians(self.angle_deg)
        if max(abs(end), abs(end - self.curvature * self.length)) > math.radians(85):
            raise ValueError("the arc is steeper than 85 degrees")
        return self

    def jet(self, x: Array) -> Array:
        end = math.radians(self.angle_deg)
        turn = self.curvature * self.length
        run = self.length * np.sinc(turn / (2 * math.pi)) * math.cos(end - turn / 2)
        along = np.clip(x - self.x, -run, 0)
        angle = np.arcsin(math.sin(end) + self.curvature * along)
        height = self.y + along * np.tan((angle + end) / 2) + (x - self.x - along) * np.tan(angle)
        second = np.where(along == x - self.x, self.curvature / np.cos(angle) ** 3, 0)
        return np.stack([height, np.tan(angle), second])


class Points(Frozen):
    """A cubic spline through a table of points, continued along its end tangents."""

    kind: Literal["points"] = "points"
    points: tuple[Point, ...] = Field(min_length=2, max_length=MAX_POINTS)

    @model_validator(mode="after")
    def _left_to_right(self) -> Self:
        backward = np.flatnonzero(np.diff([x for x, _ in self.points]) <= 0)
        if backward.size:
            raise ValueError(f"x must increase, but does not at points[{backward[0] + 1}]")
        return self

    def jet(self, x: Array) -> Array:
        from scipy.interpolate import CubicSpline  # Slow to import and seldom needed.

        xs, ys = np.array(self.points).T
        spline = CubicSpline(xs, ys)
        inside = np.clip(x, xs[0], xs[-1])
        slope = spline(inside, 1)
        second = np.where(inside == x, spline(inside, 2), 0)
        return np.stack([spline(inside) + slope * (x - inside), slope, second])


class Blend(Frozen):
    """Fades the sum so far into the sum of `into` across `span`."""

    kind: Literal["blend"] = "blend"
    span: Span
    into: tuple[Term, ...] = Field(min_length=1, max_length=MAX_TERMS)

    def fade(self, x: Array, before: Array) -> Array:
        width = self.span[1] - self.span[0]
        u = np.clip((x - self.span[0]) / width, 0, 1)
        v = u * (1 - u)
        weight = (u * u) ** 2 * (35 + u * (-84 + u * (70 - 20 * u)))
        first, second = 140 * v * v * v / width, 420 * v * v * (1 - 2 * u) / width**2
        gap = evaluate(self.into, x) - before
        faded: Array = before + weight * gap
        faded[1] += first * gap[0]
        faded[2] += 2 * first * gap[1] + second * gap[0]
        return faded


Term = Annotated[Line | Wave | Bend | Hump | Arc | Points | Blend, Field(discriminator="kind")]


def evaluate(terms: Sequence[Term], x: Array) -> Array:
    """Height, slope and second derivative of the sum of `terms` at board positions `x`."""
    total = np.zeros((3, len(x)))
    for term in terms:
        total = term.fade(x, total) if isinstance(term, Blend) else total + term.jet(x)
    return total
