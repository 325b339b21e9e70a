"""What a flying ball can strike, as rectangles in the board's plane."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from samelaw.world.base import Array
from samelaw.world.scene import Scene

TABLE_SIZE = 10.0


@dataclass(frozen=True)
class Obstacle:
    """`number` counts deflectors and trays from 1. Points and directions are x + iy."""

    kind: Literal["deflector", "floor", "wall", "table"]
    number: int
    centre: complex
    tangent: complex
    half_length: float
    half_thickness: float

    def distance(self, point: complex) -> float:
        """From the surface; 0 inside."""
        return abs(self._overhang(point))

    def normal(self, point: complex, incoming: complex) -> complex:
        """Of the face that meets `incoming`, or from the end toward a point beyond it."""
        overhang = self._overhang(point)
        if overhang.real:
            return overhang / abs(overhang) * self.tangent
        side = overhang.imag or -(incoming / self.tangent).imag
        return math.copysign(1, side) * 1j * self.tangent

    def _overhang(self, point: complex) -> complex:
        local = (point - self.centre) / self.tangent
        along = min(max(local.real, -self.half_length), self.half_length)
        return local - complex(
            along, min(max(local.imag, -self.half_thickness), self.half_thickness)
        )


@dataclass(frozen=True, eq=False)
class Obstacles:
    each: tuple[Obstacle, ...]
    _centres: np.typing.NDArray[np.complex128]
    _tangents: np.typing.NDArray[np.complex128]
    _halves: Array

    def distances(self, x: Array, y: Array) -> Array:
        """Shape (obstacles, points)."""
        local = (x + 1j * y - self._centres) * self._tangents.conj()
        along = np.maximum(np.abs(local.real) - self._halves[:, :1], 0)
        across = np.maximum(np.abs(local.imag) - self._halves[:, 1:], 0)
        return np.asarray(np.hypot(along, across))


@lru_cache(maxsize=256)
def obstacles(scene: Scene) -> Obstacles:
    """The deflectors come first, in order."""
    each = [
        Obstacle(
            "deflector", n, complex(*d.centre), complex(*d.tangent), d.length / 2, d.thickness / 2
        )
        for n, d in enumerate(scene.deflectors, 1)
    ]
    for n, tray in enumerate(scene.trays, 1):
        half, rise = tray.thickness / 2, tray.wall_height / 2
        middle = complex((tray.left + tray.right) / 2, tray.floor - half)
        each.append(Obstacle("floor", n, middle, 1, (tray.right - tray.left) / 2, half))
        for x in (tray.left - half, tray.right + half):
            each.append(Obstacle("wall", n, complex(x, tray.floor + rise), 1j, rise, half))
    each.append(Obstacle("table", 0, -1j * TABLE_SIZE, 1, TABLE_SIZE, TABLE_SIZE))
    return Obstacles(
        tuple(each),
        np.array([[obstacle.centre] for obstacle in each], complex),
        np.array([[obstacle.tangent] for obstacle in each], complex),
        np.array([[obstacle.half_length, obstacle.half_thickness] for obstacle in each]),
    )
