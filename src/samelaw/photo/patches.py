"""A first, coarse look at the board: its white and coloured patches, and whose they are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from samelaw.photo.bodies import Body, Rig
from samelaw.photo.image import UnmeasurableError, sampled
from samelaw.photo.lens import Lens
from samelaw.photo.probes import face_map
from samelaw.photo.tones import Tones
from samelaw.render.film import Picture
from samelaw.render.mesh import at_depth
from samelaw.world.base import Array

CELL = 0.001
RIM = 0.004  # The board's rim is left out.
WHITENESS = 0.3
LEAST_CHROMA = 0.3  # Of a ball: its channels' spread over the brightest, once white is balanced.
LEAST_AREA = 0.0003
FURTHEST = 0.16  # From a part's place in the design.


class Patches:
    """Masks of the board's `white` and `coloured` cells, markers aside, and each cell's pixel."""

    def __init__(self, picture: Picture, lens: Lens, size: Array, markers: Array, tones: Tones):
        x, y = np.meshgrid(*(np.arange(RIM, side - RIM, 8 * CELL) for side in size))
        coarse = lens.project(at_depth(np.dstack([x, y]), 0.0))
        # Smooth maps are worked out on a coarse grid, whose nodes then lie in the outermost cells.
        rows, columns = np.array(x.shape) - 1
        nodes = np.dstack(np.meshgrid(np.arange(8 * columns) / 8, np.arange(8 * rows) / 8)) + 0.5
        self.pixels = sampled(coarse.astype(np.float32), nodes)
        threshold = sampled(tones.level(coarse, WHITENESS).astype(np.float32), nodes)
        inner = (markers + markers.mean(axis=1, keepdims=True)) / 2
        paper = np.median(sampled(picture, inner), axis=(0, 1))
        colours = cv2.blur(sampled(picture, self.pixels), (3, 3)) * (paper.mean() / (paper + 1e-6))
        self.colours = colours.astype(np.float32)
        red, green, blue = self.colours.transpose(2, 0, 1)
        high = np.maximum(np.maximum(red, green), blue)
        low = np.minimum(np.minimum(red, green), blue)
        self.coloured = (high - low > LEAST_CHROMA * high) & (high - low > 25)
        white = ((low > threshold) & ~self.coloured).astype(np.uint8)
        for square in (lens.on_plane(markers) - RIM) / CELL:
            grown = square.mean(axis=0) + 1.25 * (square - square.mean(axis=0))
            cv2.fillPoly(white, [grown.round().astype(np.int32)], (0,))
        self.white = cv2.morphologyEx(white, cv2.MORPH_CLOSE, np.ones((3, 3))) > 0

    def regions(self, mask: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
        """The cells of each sizeable connected region, as index arrays, the largest first."""
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        areas = stats[:, cv2.CC_STAT_AREA] * CELL**2
        large = sorted(
            (n for n in range(1, count) if areas[n] > LEAST_AREA), key=lambda n: -areas[n]
        )
        return [np.flatnonzero(labels == label) for label in large[:40]]

    def pixels_of(self, region: NDArray[np.intp]) -> Array:
        return np.asarray(self.pixels.reshape(-1, 2)[region], np.float64)


class _Shape(NamedTuple):
    """A region's middle, the direction of its long axis, and its extents along and across it."""

    middle: Array
    angle: float
    extents: Array


def _shape(points: Array) -> _Shape:
    (xx, xy), (_, yy) = np.cov(points.T)
    angle = math.atan2(2 * xy, xx - yy) / 2
    axes = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    low, high = np.quantile(points @ axes, [0.001, 0.999], axis=0)
    return _Shape(axes @ (low + high) / 2, angle, high - low)


def _expected(bodies: Sequence[Body], lens: Lens) -> _Shape:
    """The shape of the bodies' silhouette, as it falls on the board."""
    faces = face_map([prism for body in bodies for prism in body.prisms()], lens)
    step = max(1, round(CELL / lens.pixel))
    pixels = step * np.argwhere(faces[::step, ::step])[:, ::-1].astype(np.float64) + 0.5
    if len(pixels) < 10:
        raise UnmeasurableError(f"{bodies[0].name} would lie outside the picture; check the scene")
    return _shape(lens.on_plane(pixels))


def _with_stops(body: Body, rig: Rig) -> list[Body]:
    return [body, *rig.stops] if body is rig.rail else [body]


def match(rig: Rig, patches: Patches, lens: Lens) -> list[Array]:
    """The pixels of each main body's white region."""
    regions = [patches.pixels_of(region)[::3] for region in patches.regions(patches.white)]
    seen = [_shape(lens.on_plane(pixels)) for pixels in regions]
    costs = np.full((len(rig.main), len(seen) + len(rig.main)), 2.0)
    for row, body in enumerate(rig.main):
        expected = _expected(_with_stops(body, rig), lens)
        for column, shape in enumerate(seen):
            costs[row, column] = (
                (math.dist(shape.middle, expected.middle) / FURTHEST) ** 2
                + (math.remainder(shape.angle - expected.angle, math.pi) / 0.5) ** 2
                + (math.log(shape.extents[0] / expected.extents[0]) / 0.5) ** 2
            )
    chosen = linear_sum_assignment(costs)[1].tolist()
    for body, column in zip(rig.main, chosen, strict=True):
        if column >= len(seen):
            raise UnmeasurableError(
                f"the {body.name} is not found near its place in the design; check that this is "
                "the scene that was built, and that the part is white and touches no other"
            )
    return [regions[column] for column in chosen]


def place(rig: Rig, regions: Sequence[Array], lens: Lens) -> None:
    """Moves each main body onto its region, to within a few millimetres."""
    for body, pixels in zip(rig.main, regions, strict=True):
        seen = _shape(lens.on_plane(pixels))
        for final in (False, False, True):
            expected = _expected(_with_stops(body, rig), lens)
            body.x.value += seen.middle[0] - expected.middle[0]
            body.y.value += seen.middle[1] - expected.middle[1]
            if not final:
                body.turn.value += math.remainder(seen.angle - expected.angle, math.pi)
                for size, more in zip(body.sizes, seen.extents - expected.extents, strict=False):
                    size.value = max(size.value + more, 0.7 * size.expected)
