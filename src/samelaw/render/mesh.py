"""Triangles: the solids that light is traced among, and the finish painted over them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from samelaw.render.look import Light
from samelaw.world.base import Array
from samelaw.world.parts import Prism

COAT = 2e-5  # Metres by which a layer of finish stands off what it covers.


@dataclass(frozen=True, eq=False)
class Triangles:
    """`corners`, shape (n, 3, 3), run counter-clockwise from outside.

    `gain`, shape (n,), multiplies the light traced at each. Finish is too fine to trace.
    """

    corners: Array
    gain: Array

    @property
    def normals(self) -> Array:
        first, second, third = self.corners.transpose(1, 0, 2)
        return unit(np.cross(second - first, third - first))


def joined(pieces: Iterable[Triangles]) -> Triangles:
    pieces = list(pieces)
    return Triangles(
        np.concatenate([piece.corners for piece in pieces]),
        np.concatenate([piece.gain for piece in pieces]),
    )


def quads(corners: Array, gain: Array | float = 1.0) -> Triangles:
    """Quadrilaterals, shape (n, 4, 3), each with its gain."""
    halves = corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)
    return Triangles(halves, np.repeat(np.broadcast_to(gain, len(corners)), 2).astype(float))


def at_depth(points: Array, z: float) -> Array:
    return np.concatenate([points, np.full((*points.shape[:-1], 1), z)], axis=-1)


def solid(prism: Prism, gain: float = 1.0) -> Triangles:
    """A prism whose outline runs out along one side and back along the other, point for point."""
    front, back = at_depth(prism.outline, prism.front), at_depth(prism.outline, prism.back)
    half = len(front) // 2
    faces = [
        _strip(front[:half], front[::-1][:half]),
        _strip(back[::-1][:half], back[:half]),
        _strip(_closed(back), _closed(front)),
    ]
    return quads(np.concatenate(faces), gain)


def rim(prism: Prism, light: Light, width: float, base: float, glint: float) -> Triangles:
    """A bevel round the front face, brighter than `base` by up to `glint` toward the lamp."""
    outline = _closed(prism.outline)
    along = unit(np.diff(outline, axis=0))
    inward = along[:, ::-1] * [-1, 1]
    start, end = outline[:-1], outline[1:]
    band = np.stack([start, end, end + width * inward, start + width * inward], axis=1)
    gain = base - glint * inward @ unit(light.direction[:2])
    return quads(at_depth(band, prism.front + COAT), gain)


def screw(centre: Array, z: float, light: Light, radius: float, gain: float) -> Triangles:
    """A domed socket head, lit from the lamp's side, with its shadow."""
    angles = np.linspace(0, 2 * np.pi, 13)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    toward = unit(light.direction[:2])
    facing = unit(circle[1:] + circle[:-1]) @ toward

    def disc(middle: Array, size: float, layer: int, gains: Array | float) -> Triangles:
        edge = at_depth(middle + size * radius * circle, z + layer * COAT)
        hub = at_depth(np.tile(middle, (len(edge) - 1, 1)), z + layer * COAT)
        return Triangles(np.stack([hub, edge[:-1], edge[1:]], axis=1), gains * np.ones(len(hub)))

    return joined(
        [
            disc(centre - 0.3 * radius * toward, 1.05, 2, 0.62),
            disc(centre, 1.0, 3, gain * (1 + 0.5 * facing + 0.7 * np.maximum(facing, 0) ** 4)),
            disc(centre, 0.4, 4, gain * (0.55 - 0.25 * facing)),
        ]
    )


def _strip(lower: Array, upper: Array) -> Array:
    return np.stack([lower[:-1], lower[1:], upper[1:], upper[:-1]], axis=1)


def _closed(points: Array) -> Array:
    return np.concatenate([points, points[:1]])


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))
