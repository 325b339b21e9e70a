"""The stated law, and the ranges that its ensemble draws from (the paper's Table B.1)."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from samelaw.world.base import ORDERED, Frozen
from samelaw.world.scene import Scene

Inertia = Annotated[float, Field(gt=0, le=1)]
Restitution = Annotated[float, Field(ge=0, le=1)]
Range = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], ORDERED]
RestitutionRange = Annotated[tuple[Restitution, Restitution], ORDERED]


class Ensemble(Frozen):
    """What a first frame cannot show. Ranges are uniform; the release point's spread is normal."""

    members: int = Field(default=64, ge=1, le=4096)
    inertia: tuple[Inertia, ...] = Field(default=(2 / 5, 2 / 3), min_length=1)
    rolling_resistance: Range = (0.0, 0.02)
    release_sigma: NonNegativeFloat = 0.003
    restitution: RestitutionRange = (0.8, 0.9)
    friction: Range = (0.0, 0.3)
    table_restitution: RestitutionRange = (0.5, 0.7)
    table_friction: Range = (0.2, 0.4)
    table_resistance: Range = (0.005, 0.02)


class Law(Frozen):
    """`inertia` is k in I = k m r². `restitution` and `friction` are the deflectors'.

    Deflector ends are solid by default. With a positive `end_brush`, a ball that comes from beneath
    passes an end that it overlaps by less than that many metres.
    """

    gravity: float = Field(default=9.81, gt=0)
    inertia: Inertia = 2 / 5
    rolling_resistance: NonNegativeFloat = 0.005
    restitution: Restitution = 0.85
    friction: NonNegativeFloat = 0.0
    end_brush: float = Field(default=0.0, ge=0, le=0.01)
    tray_restitution: Restitution = 0.25
    tray_friction: NonNegativeFloat = 0.5
    tray_resistance: NonNegativeFloat = 0.05
    wall_restitution: Restitution = 0.85
    wall_friction: NonNegativeFloat = 0.5
    table_restitution: Restitution = 0.6
    table_friction: NonNegativeFloat = 0.3
    table_resistance: NonNegativeFloat = 0.01
    ensemble: Ensemble = Ensemble()

    def rail_gravity(self, scene: Scene) -> float:
        """g / (1 + χ): the gravity that a ball rolling on the scene's rail responds to."""
        return self.gravity / (1 + self.inertia * (scene.ball.radius / scene.rolling_radius) ** 2)


STATED_LAW = Law()
