"""A scene's parts as they are drawn: solid acrylic and felt, with bevels and screws."""

from typing import NamedTuple

import numpy as np

from samelaw.render import mesh
from samelaw.render.look import Light
from samelaw.render.mesh import Triangles
from samelaw.world.base import Array
from samelaw.world.parts import Part, Prism, parts
from samelaw.world.scene import Scene

# All is traced as white acrylic, then darkened: what stands behind the ball is frosted, and so
# greyer than the polished front.
FROSTED = {"far plate": 0.7, "back lip": 0.8}
FELT = 0.35
BEVEL = 0.0009
SCREW_RADIUS = 0.0028
SCREW_SPACING = 0.23


class Apparatus(NamedTuple):
    """`solid` is traced; `drawn` adds the finish to it."""

    solid: Triangles
    drawn: Triangles


def apparatus(scene: Scene, light: Light) -> Apparatus:
    solids, finish = [], []
    for part in parts(scene):
        for prism in part.prisms:
            gain = FELT if prism.material == "felt" else FROSTED.get(prism.name, 1.0)
            solids.append(mesh.solid(prism, gain))
            if part.kind != "tray":
                finish.append(mesh.rim(prism, light, BEVEL, 0.95 * gain, 0.42))
        finish += _screws(part, light)
    return Apparatus(mesh.joined(solids), mesh.joined(solids + finish))


def _screws(part: Part, light: Light) -> list[Triangles]:
    """The heads of the stand-offs that hold a rail's plates to the board."""
    return [
        mesh.screw(centre, prism.front, light, SCREW_RADIUS, 0.62)
        for prism in part.prisms
        if prism.name == "near plate"
        for centre in _fixings(prism)
    ]


def _fixings(plate: Prism) -> list[Array]:
    half = len(plate.outline) // 2
    lower, upper = plate.outline[:half], plate.outline[::-1][:half]
    left, right = lower[0, 0] + 0.025, lower[-1, 0] - 0.035
    places = np.linspace(left, right, max(2, round((right - left) / SCREW_SPACING) + 1))
    bottoms, tops = (np.interp(places, *edge.T) for edge in (lower, upper))
    return [
        np.array([x, bottom + 0.012])
        for x, bottom, top in zip(places, bottoms, tops, strict=True)
        if left < right and top - bottom > 0.02
    ]
