"""The solid shapes of a scene's parts: the one source for drawing, checking and cutting them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from samelaw.world.base import Array
from samelaw.world.path import centre_path
from samelaw.world.profile import Hump, Line, evaluate
from samelaw.world.scene import Deflector, Rail, Scene, Tray

EDGE_SPACING = 0.001
LIP = 0.005  # Height and thickness of the lips that keep the ball in its plane.
FELT = 0.001


@dataclass(frozen=True, eq=False)
class Prism:
    """A counter-clockwise outline, shape (n, 2), extruded from depth `back` to `front`."""

    name: str
    outline: Array
    back: float
    front: float
    material: Literal["acrylic", "felt"] = "acrylic"


@dataclass(frozen=True, eq=False)
class Part:
    """One rigid body, named as flags name it: `rail`, `launch ramp`, `deflector 2`, `tray 1`."""

    name: str
    kind: Literal["rail", "deflector", "tray"]
    prisms: tuple[Prism, ...]


def parts(scene: Scene) -> list[Part]:
    """The scene's rail, deflectors and trays, in that order."""
    back, front = scene.ball.z - scene.ball.lip_clearance, scene.ball.z + scene.ball.lip_clearance
    return [
        Part("launch ramp" if scene.rail.stop_x is None else "rail", "rail", _rail(scene)),
        *(
            Part(f"deflector {number}", "deflector", _deflector(deflector, back, front))
            for number, deflector in enumerate(scene.deflectors, 1)
        ),
        *(
            Part(f"tray {number}", "tray", _tray(tray, front))
            for number, tray in enumerate(scene.trays, 1)
        ),
    ]


def plate_edges(rail: Rail) -> tuple[Array, Array, Array]:
    """Board positions along the plates, the profile's height there, and the lower edge's."""
    x = np.linspace(*rail.span, math.ceil((rail.span[1] - rail.span[0]) / EDGE_SPACING) + 1)
    # Humps are left out so that the arms of an edit share their lower edge.
    plain = evaluate([term for term in rail.profile if not isinstance(term, Hump)], x)[0]
    slopes = [0.0, *(term.slope for term in rail.profile if isinstance(term, Line))]
    highest = max((slope * x + np.min(plain - slope * x) for slope in slopes), key=np.mean)
    return x, evaluate(rail.profile, x)[0], highest - rail.depth + evaluate(rail.lower, x)[0]


@lru_cache(maxsize=256)
def _plates(rail: Rail, middle: float) -> tuple[Prism, Prism]:
    """The far and the near plate, on either side of the depth `middle`. Outlines are read-only."""
    x, edge, lower = plate_edges(rail)
    far, near = middle - rail.gap / 2, middle + rail.gap / 2
    heights = np.linspace(edge[0] - lower[0], edge[-1] - lower[-1], len(x))
    shift = math.tan(math.radians(rail.lean_deg)) * heights

    def plate(rise: float) -> Array:
        under = np.column_stack([x + shift, lower + shift * np.gradient(lower, x)])
        outline = np.vstack([under, np.column_stack([x, edge + rise])[::-1]])
        outline.flags.writeable = False
        return outline

    return (
        Prism("far plate", plate(rail.step / 2), far - rail.thickness, far),
        Prism("near plate", plate(-rail.step / 2), near, near + rail.thickness),
    )


def _rail(scene: Scene) -> tuple[Prism, ...]:
    rail = scene.rail
    # The ball leans toward the lower, near plate.
    far, near = _plates(rail, scene.ball.z - scene.ride_height * rail.step / rail.gap)
    if rail.stop_x is None:
        return far, near
    path, radius = centre_path(scene), scene.ball.radius
    heading = np.array([math.cos(path.angle[-1]), math.sin(path.angle[-1])])
    block = box(radius, radius + 0.012, -scene.ride_height - 0.022, 0.6 * radius)
    outline = _placed(block, np.array([path.x[-1], path.y[-1]]), heading)
    if rail.stop:
        outline = np.array(rail.stop)
    return far, near, Prism("stop", outline, 0.0, near.front + 0.002)


def _deflector(deflector: Deflector, back: float, front: float) -> tuple[Prism, ...]:
    half, face = deflector.length / 2, deflector.thickness / 2
    centre = np.array(deflector.centre)
    plate = _placed(box(-half, half, -face, face), centre, deflector.tangent)
    lip = _placed(box(-half, half, face, face + LIP), centre, deflector.tangent)
    return (
        Prism("plate", plate, 0.0, front + LIP),
        Prism("back lip", lip, back - LIP, back),
        Prism("front lip", lip, front, front + LIP),
    )


def _tray(tray: Tray, front: float) -> tuple[Prism, ...]:
    left, right, floor, wall = tray.left, tray.right, tray.floor, tray.thickness
    under, top = floor - FELT - wall, floor + tray.wall_height
    level = (
        Prism("floor", box(left, right, under, floor - FELT), 0.0, front + LIP),
        Prism("felt", box(left, right, floor - FELT, floor), 0.0, front, "felt"),
        Prism("front lip", box(left, right, floor - FELT, floor + LIP), front, front + LIP),
        Prism("left wall", box(left - wall, left, under, top), 0.0, front + LIP),
        Prism("right wall", box(right, right + wall, under, top), 0.0, front + LIP),
    )
    if not tray.tilt_deg:
        return level
    middle, tilt = np.array([(left + right) / 2, floor]), math.radians(tray.tilt_deg)
    heading = np.array([math.cos(tilt), math.sin(tilt)])
    return tuple(
        replace(prism, outline=_placed(prism.outline - middle, middle, heading)) for prism in level
    )


def box(left: float, right: float, bottom: float, top: float) -> Array:
    """The outline of an upright rectangle."""
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def _placed(outline: Array, origin: Array, heading: Array) -> Array:
    return np.asarray(origin + outline @ np.array([heading, [-heading[1], heading[0]]]))
