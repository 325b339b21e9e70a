"""A scene: the drawn geometry and the ball's starting point. Sizes default to the paper's."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from samelaw.world.base import Array, Frozen
from samelaw.world.camera import Camera
from samelaw.world.profile import MAX_TERMS, Term
from samelaw.world.units import Length, Offset, Point, Position, Size, Span

MAX_DEFLECTORS = 16
MAX_TRAYS = 4
LIP_CLEARANCE = 0.85  # From the ball's plane to a lip, in ball radii.

Colour = Literal["orange", "green", "blue", "magenta"]
Quad = tuple[Point, Point, Point, Point]


class Ball(Frozen):
    """`z` is the distance of the ball's centre in front of the board.

    `clearance` runs from there to the lips of deflectors and trays. It follows the radius unless
    it is given, as for parts that were cut for another ball.
    """

    colour: Colour = "orange"
    radius: Annotated[Size, Field(ge=0.005, le=0.1)] = 0.02
    z: Size = 0.0279
    clearance: Size | None = None

    @property
    def lip_clearance(self) -> float:
        return self.clearance or LIP_CLEARANCE * self.radius


class Rail(Frozen):
    """Twin plates whose inner top edges carry the ball. Without `stop_x` it ends in a lip.

    `release_x` and `stop_x` are contact points on the edge. The plates stand `gap` apart, the far
    one `step` higher. Their lower edge is a straight line `depth` under the profile, humps aside,
    plus the terms of `lower`. A built rail's ends may lean, counter-clockwise about their top, and
    `stop` has the corners of its block, counter-clockwise.
    """

    span: Span
    release_x: Position
    stop_x: Position | None = None
    profile: tuple[Term, ...] = Field(min_length=1, max_length=MAX_TERMS)
    lower: tuple[Term, ...] = Field(default=(), max_length=MAX_TERMS)
    depth: Size = 0.03
    gap: Size = 0.024
    step: Offset = 0.008
    thickness: Size = 0.005
    lean_deg: float = Field(default=0.0, ge=-15, le=15)
    stop: Quad | None = None

    @property
    def end_x(self) -> float:
        """The last contact point: against the stop, or at the lip."""
        return self.span[1] if self.stop_x is None else self.stop_x

    @model_validator(mode="after")
    def _points_in_order(self) -> Self:
        if not self.span[0] <= self.release_x < self.span[1]:
            raise ValueError(f"release_x {self.release_x:g} lies outside span {list(self.span)}")
        if not self.release_x < self.end_x <= self.span[1]:
            raise ValueError(
                f"stop_x {self.end_x:g} must lie between release_x and the end of the span"
            )
        return self


class Deflector(Frozen):
    """A flat plate; `centre` is its middle and `angle_deg` counts counter-clockwise."""

    centre: Point
    angle_deg: float = Field(ge=-360, le=360)
    length: Length = 0.12
    thickness: Size = 0.01

    @property
    def tangent(self) -> Array:
        """The unit vector along the plate that points to the right."""
        angle = math.radians((self.angle_deg + 90) % 180 - 90)
        return np.array([math.cos(angle), math.sin(angle)])

    @property
    def normal(self) -> Array:
        """The unit normal of the upper face."""
        along_x, along_y = self.tangent
        return np.array([-along_y, along_x])


class Tray(Frozen):
    """`left` and `right` are the walls' inner faces, and `floor` the floor's top.

    A built tray may be turned counter-clockwise by `tilt_deg`, about the middle of its floor.
    """

    left: Position
    right: Position
    floor: Position = 0.1
    wall_height: Size = 0.04
    thickness: Size = 0.005
    tilt_deg: float = Field(default=0.0, ge=-15, le=15)

    @model_validator(mode="after")
    def _walls_in_order(self) -> Self:
        if self.left >= self.right:
            raise ValueError(f"left {self.left:g} must be less than right {self.right:g}")
        return self


class Board(Frozen):
    """The board. `markers` lists the white squares of a built one, where they were measured."""

    width: Length = 1.2
    height: Length = 0.675
    markers: tuple[Quad, ...] | None = Field(default=None, min_length=4, max_length=32)

    @property
    def white_squares(self) -> Array:
        """Corners of the markers' white squares, shape (n, 4, 2), counter-clockwise."""
        if self.markers is not None:
            return np.array(self.markers)
        side, margin = 0.03, 0.015
        lefts = [margin, margin + 2 * side]
        lefts += [self.width - left - side for left in reversed(lefts)]
        origins = [(x, y) for y in (margin, self.height - margin - side) for x in lefts]
        square = side * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        return np.asarray(np.array(origins)[:, None] + square)


class Scene(Frozen):
    """`family` selects the readings, and `level` the cell in which they are summarised.

    Scenes with one `ensemble_key` share their ensemble's members. An arm of an intervention names
    its `base` scene. `design` holds the values that a family varied, such as a chute's curvature.
    `first_frame` is an image that replaces the rendered one. Its path is never serialized, so that
    no key or result depends on it.
    """

    format: int = Field(default=1, ge=1, le=1)
    name: str
    family: str
    level: str = ""
    base: str = ""
    arm: str = ""
    ensemble_key: str = ""
    design: tuple[tuple[str, float], ...] = ()
    ball: Ball = Ball()
    rail: Rail
    deflectors: tuple[Deflector, ...] = Field(default=(), max_length=MAX_DEFLECTORS)
    trays: tuple[Tray, ...] = Field(default=(), max_length=MAX_TRAYS)
    board: Board = Board()
    camera: Camera = Camera()
    first_frame: Path | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def _ball_rides_the_plates(self) -> Self:
        if math.hypot(self.rail.gap, self.rail.step) >= 1.9 * self.ball.radius:
            raise ValueError("ball.radius is too small for rail.gap: the ball would drop through")
        return self

    @property
    def members_key(self) -> str:
        """What its ensemble is drawn from: its own key, or else its base, or else its name."""
        return self.ensemble_key or self.base or self.name

    @property
    def rolling_radius(self) -> float:
        """The distance from the ball's centre to the chord between its two contact points."""
        return math.sqrt(self.ball.radius**2 - (self.rail.gap**2 + self.rail.step**2) / 4)

    @property
    def ride_height(self) -> float:
        """The distance from the rail's edge to the ball's centre, in the board's plane."""
        return self.rolling_radius * self.rail.gap / math.hypot(self.rail.gap, self.rail.step)
