"""Where the scene says that white edges lie: probes across them, and the parts' silhouette."""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw.vision.decode import Plane
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE, Camera, transform
from samelaw.world.parts import Part, Prism, parts
from samelaw.world.scene import Scene

# Columns of a probe table and of the edges found with it, as in the kernel.
POINT, NORMAL, CONTRAST, BEYOND, LENGTH = np.s_[0:2], np.s_[2:4], 4, np.s_[5:7], 7
OFFSET, STRENGTH, INSIDE, OUTSIDE = range(4)

BEHIND, IN_FRONT = 1, 2

MAX_OUTLINE_OFFSET = 0.03  # Metres by which a drawn outline may differ from the scene's solids.
SPACING = 0.007
SHORTEST_SIDE = 0.009
# The luma beyond an edge, where the board beside the markers is 0 and their white is 1.
AGAINST_BOARD, AGAINST_PLATE = (-9.0, 0.3), (0.3, 9.0)
MARCH = np.arange(0.002, 0.026, 0.001)
SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Outline:
    """Probes across the visible edges of one rigid body's front face, at depth `z`.

    Other white faces show for `slack` metres beyond each edge. `inner` edges lie against another
    plate instead of the board.
    """

    part: str
    label: str
    z: float
    probes: Array
    slack: Array
    inner: NDArray[np.bool_]


def side_probes(polygon: Array, spacing: float = SPACING) -> Array:
    """A probe table around a counter-clockwise polygon, at least three to a side."""
    sides = np.roll(polygon, -1, axis=0) - polygon
    lengths = np.hypot(*sides.T)
    headings = sides / np.maximum(lengths, 1e-12)[:, None]
    corners = np.flatnonzero(np.sum(headings * np.roll(headings, 1, axis=0), axis=1) < 0.95)
    arc = np.concatenate([[0], np.cumsum(lengths)])
    places, shares = [], []
    for start, end in pairwise(arc[[*corners, -1]].tolist()):
        if end - start >= SHORTEST_SIDE:
            count = max(3, round((end - start) / spacing))
            places += [start + n * ((end - start) / (count + 1)) for n in range(1, count + 1)]
            shares += [(end - start) / count] * count
    place = np.array(places)
    side = np.searchsorted(arc, place) - 1
    probes = np.empty((len(place), 8))
    probes[:, POINT] = polygon[side] + (place - arc[side])[:, None] * headings[side]
    probes[:, NORMAL] = headings[side, ::-1] * [1, -1]
    probes[:, CONTRAST], probes[:, BEYOND] = 0.5, AGAINST_BOARD
    probes[:, LENGTH] = shares
    return probes


def fill(canvas: Plane, pixels: Array, value: int) -> None:
    """Paints a polygon given in continuous pixel coordinates."""
    fixed = ((pixels - 0.5) * 2**SUBPIXEL_BITS).clip(-(2**24), 2**24).round().astype(np.int32)
    cv2.fillPoly(canvas, [fixed], (value,), shift=SUBPIXEL_BITS)


def outlines(scene: Scene) -> tuple[list[Outline], Plane]:
    """Each rail plate, deflector and tray, and a first-frame mask of all that they cover.

    The mask is IN_FRONT where a part can hide the ball, and BEHIND where the ball hides it.
    """
    all_parts = parts(scene)
    prisms = [prism for part in all_parts for prism in part.prisms]
    depths = sorted({prism.front for prism in prisms})
    # 1 on side faces, and from 2 upward the rank in depth of the nearest front face.
    nearest = np.zeros(FRAME_SIZE[::-1], np.uint8)
    planes = {z: scene.camera.homography(z) for z in {*depths, *(prism.back for prism in prisms)}}
    faces = [
        (prism, transform(planes[prism.back], face), transform(planes[prism.front], face))
        for prism in prisms
        for face in [_thinned(prism.outline)]
    ]
    cover = np.zeros(nearest.shape, np.uint8)
    for prism, back, front in faces:
        for share in np.linspace(0, 1, min(math.ceil(np.abs(front - back).max() / 4), 40) + 1):
            fill(nearest, back + share * (front - back), 1)
            if prism.back + share * (prism.front - prism.back) > scene.ball.z:
                fill(cover, back + share * (front - back), 1)
    for prism, _, front in sorted(faces, key=lambda each: each[0].front):
        fill(nearest, front, 2 + depths.index(prism.front))
    return [
        _visible(part, label, body, scene.camera, nearest, 2 + depths.index(body[0].front))
        for part in all_parts
        for label, body in _bodies(part)
    ], cover + (nearest > 0)


def _thinned(outline: Array) -> Array:
    """A rail plate has a vertex every millimetre, which a picture does not need."""
    if len(outline) < 64:
        return outline
    lower, upper = np.split(outline, 2)
    return np.vstack([lower[:-1:4], lower[-1:], upper[:-1:4], upper[-1:]])


def _bodies(part: Part) -> list[tuple[str, list[Prism]]]:
    if part.kind == "rail":
        plates = [prism for prism in part.prisms if prism.name.endswith("plate")]
        return [(f"the {part.name}'s {plate.name}", [plate]) for plate in plates]
    front = max(prism.front for prism in part.prisms)
    return [(part.name, [prism for prism in part.prisms if prism.front == front])]


def _visible(
    part: Part, label: str, body: list[Prism], camera: Camera, nearest: Plane, rank: int
) -> Outline:
    z = body[0].front
    probes = np.vstack([side_probes(prism.outline) for prism in body])
    upward = probes[:, NORMAL][:, 1] > 0.05
    if body[0].name == "far plate":  # Its other edges lie behind the near plate's.
        probes, upward = probes[upward], upward[upward]
    march = np.concatenate([[-0.0015], MARCH])[:, None]
    pixels = camera.project(probes[:, None, POINT] + march * probes[:, None, NORMAL], z).astype(int)
    under = nearest[
        pixels[..., 1].clip(0, FRAME_SIZE[1] - 1), pixels[..., 0].clip(0, FRAME_SIZE[0] - 1)
    ]
    clear = under[:, 1:] == 0
    slack = np.maximum(MARCH[clear.argmax(axis=1)] - 0.001, 0)
    inner = upward & (body[0].name == "near plate")
    shown = (under[:, 0] <= rank) & (under[:, 1] < rank) & clear.any(axis=1)
    return Outline(part.name, label, z, probes[shown], slack[shown], inner[shown])
