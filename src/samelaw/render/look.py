"""How a scene is lit, what it is made of, and how much work its picture gets."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from samelaw.world.base import Array, Frozen
from samelaw.world.scene import Board

Share = Annotated[float, Field(ge=0, le=1)]
Tint = tuple[Share, Share, Share]


class Light(Frozen):
    """A square lamp aimed at the board's centre, and even light from the room.

    Seen from the camera, a negative azimuth is to the left. `distance` and `size` are in metres,
    and `share` is the lamp's part of the light at the board's centre. Colours are linear RGB.
    """

    azimuth_deg: float = Field(default=-30, ge=-75, le=75)
    elevation_deg: float = Field(default=32, ge=5, le=75)
    distance: float = Field(default=2.6, ge=1, le=10)
    size: float = Field(default=0.9, ge=0.05, le=2)
    share: Share = 0.64
    colour: Tint = (1.0, 0.965, 0.91)
    room_colour: Tint = (0.88, 0.94, 1.0)

    @property
    def direction(self) -> Array:
        """The unit vector from the board's centre to the lamp."""
        azimuth, elevation = math.radians(self.azimuth_deg), math.radians(self.elevation_deg)
        level = math.cos(elevation)
        return np.array([level * math.sin(azimuth), math.sin(elevation), level * math.cos(azimuth)])

    def position(self, board: Board) -> Array:
        return np.asarray([board.width / 2, board.height / 2, 0] + self.distance * self.direction)

    @property
    def key(self) -> Array:
        """The radiance of a white surface that faces the lamp from 1 m."""
        return np.asarray(self.share * self.distance**2 / self.direction[2] * np.array(self.colour))

    @property
    def fill(self) -> Array:
        """The room's radiance."""
        return np.asarray((1 - self.share) * np.array(self.room_colour))


class Materials(Frozen):
    """Linear reflectances. `wear` scales the marks on board, wall and table; 0 leaves none."""

    board: Tint = (0.0155, 0.016, 0.0175)
    wall: Tint = (0.45, 0.445, 0.43)
    table: Tint = (0.4, 0.235, 0.115)
    acrylic: Tint = (0.81, 0.82, 0.825)
    ball_gloss: Share = 0.5
    wear: float = Field(default=1.0, ge=0, le=3)


class Lens(Frozen):
    """`softness` is a Gaussian's sigma in pixels.

    `glare` is the share of light spread into a halo, and `vignette` the share lost in the corners.
    """

    exposure: float = Field(default=1.08, gt=0, le=8)
    softness: float = Field(default=0.45, ge=0, le=2)
    glare: float = Field(default=0.012, ge=0, le=0.2)
    vignette: float = Field(default=0.16, ge=0, le=0.8)


class Sampling(Frozen):
    """Light paths a traced pixel. The room's and the shadows' pixels are `*_step` times as wide."""

    parts: int = Field(default=9, ge=1, le=4096)
    shadows: int = Field(default=12, ge=1, le=4096)
    shadow_step: int = Field(default=4, ge=1, le=16)
    room: int = Field(default=36, ge=1, le=4096)
    room_step: int = Field(default=2, ge=1, le=16)


class Look(Frozen):
    """Everything about a picture that is not geometry."""

    light: Light = Light()
    materials: Materials = Materials()
    lens: Lens = Lens()
    sampling: Sampling = Sampling()
