"""What lies behind each chroma cell, so that the table is no ball and a part is no stray white."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw._ext.tracking_blobs import find_blobs
from samelaw.vision.board import Board, inverse, translation
from samelaw.vision.decode import Frame, Plane
from samelaw.vision.outline import BEHIND, IN_FRONT, MAX_OUTLINE_OFFSET, fill
from samelaw.world.base import Array
from samelaw.world.camera import transform
from samelaw.world.scene import Scene

Hue = tuple[float, float, float]  # A unit vector in (U, V), and grey's chroma along it per luma.
Matrix = tuple[float, float, float, float]  # 2 × 2, by rows.

OPEN_BOARD, NEAR_WHITE, FRONT_PART, BACK_PART, OFF_BOARD = range(5)
COLOURED, WHITE = 1, 2
TO_CELLS = np.diag([0.5, 0.5, 1.0])
MARGIN = 0.007  # White this near to a part, a marker or the board's edge belongs to it.
STALE_PIXELS = 1.5
MOST_BLOBS = 32


class Blob(NamedTuple):
    """A connected patch. Lengths are in chroma cells, and the moments are central."""

    kind: float
    area: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float
    u: float
    v: float
    luma: float

    def chroma(self, hue: Hue) -> float:
        """The patch's mean chroma along a hue."""
        return max(self.u * hue[0] + self.v * hue[1] - self.luma * hue[2], 1.0)

    def axes(self, scaled: Matrix) -> tuple[float, float, float]:
        """The semi-axes of the patch's ellipse under a linear map, and the long one's direction."""
        a, b, c, d = scaled
        xx = a * a * self.xx + 2 * a * b * self.xy + b * b * self.yy
        yy = c * c * self.xx + 2 * c * d * self.xy + d * d * self.yy
        xy = a * c * self.xx + (a * d + b * c) * self.xy + b * d * self.yy
        mean, half = (xx + yy) / 2, (xx - yy) / 2
        gap = math.hypot(half, xy)
        long, short = 2 * math.sqrt(mean + gap), 2 * math.sqrt(max(mean - gap, 0))
        return long, short, math.atan2(xy, half) / 2


class Surroundings:
    """Maps with an entry per chroma cell, made on the first frame and carried with the board.

    `backdrop` is the chroma, along the ball's hue, of whatever surrounds the board.
    """

    def __init__(self, scene: Scene, silhouette: Plane, frame: Frame, board: Board, hue: Hue):
        view = TO_CELLS @ board.view
        width, height = scene.board.width, scene.board.height
        face = np.array([[0, 0], [width, 0], [width, height], [0, height]])
        inset = MARGIN * np.sign(face.mean(axis=0) - face)
        zones = np.full(frame.u.shape, OFF_BOARD, np.uint8)
        fill(zones, transform(view, face + inset), OPEN_BOARD)
        outside = zones == OFF_BOARD

        covered = _warped(silhouette, TO_CELLS @ board.warp, zones.shape)
        for square in scene.board.white_squares:
            fill(covered, transform(view, square), BEHIND)
        cells = MARGIN * float(np.linalg.norm(np.diff(transform(view, face[:2]), axis=0))) / width
        white = (frame.luma[::2, ::2] > _get_white_threshold(board)) & ~outside
        drawn = _learn_silhouette(covered, white, round(cells * MAX_OUTLINE_OFFSET / MARGIN))
        zones[(_grown(drawn, max(2, round(cells))) > 0) & ~outside] = NEAR_WHITE
        zones[covered == BEHIND] = BACK_PART
        zones[covered == IN_FRONT] = FRONT_PART

        u, v, luma = (
            plane.astype(np.float32) for plane in (frame.u, frame.v, frame.luma[::2, ::2])
        )
        chroma = ((u - 128) * hue[0] + (v - 128) * hue[1] - luma * hue[2]) * outside
        backdrop = np.clip(chroma.round(), -127, 127).astype(np.int8)
        floor = _grown(np.maximum(backdrop, 0).view(np.uint8), 2)

        self._first = (zones, backdrop.view(np.uint8), floor)
        self._first_view, self._first_white = view, board.white
        self._marker_pixels = board.marker_pixels
        self.zones, self.backdrop, self._floor = zones, backdrop, floor
        self.gain = 1.0
        self._occupied, self._labels = np.empty(len(zones), np.uint8), np.empty_like(zones)
        self._queue = np.empty((zones.size, 2), np.intc)
        self._blobs = np.empty((MOST_BLOBS, len(Blob._fields)))

    def follow(self, board: Board) -> None:
        """Carries the maps along when the board has moved."""
        self.gain = board.white / self._first_white
        if board.distance_from(self._marker_pixels) > STALE_PIXELS:
            self._marker_pixels = board.marker_pixels
            motion = TO_CELLS @ board.view @ inverse(self._first_view)
            zones, backdrop, floor = (_warped(old, motion, old.shape) for old in self._first)
            self.zones, self.backdrop, self._floor = zones, backdrop.view(np.int8), floor

    def blobs(self, frame: Frame, board: Board, hue: Hue, least_chroma: float) -> list[Blob]:
        """Patches of the ball's colour, and white ones on the open board."""
        count = find_blobs(
            *frame,
            self._floor,
            self.zones,
            hue,
            round(least_chroma),
            round(64 * min(1.4 * self.gain, 3.9)),
            _get_white_threshold(board),
            self._occupied,
            self._labels,
            self._queue,
            self._blobs,
        )
        return [Blob(*row) for row in self._blobs[:count].tolist()]


def _get_white_threshold(board: Board) -> int:
    return round(0.55 * board.black + 0.45 * board.white)


def _learn_silhouette(expected: Plane, white: NDArray[np.bool_], max_distance: int) -> Plane:
    """The `expected` mask, plus the `white` cells joined to it within `max_distance` cells."""
    candidates = (expected > 0) | (white & (_grown(expected, max_distance) > 0))
    label_count, components = cv2.connectedComponents(candidates.view(np.uint8))
    labels = np.asarray(components, np.int32)
    is_joined = np.zeros(label_count, np.uint8)
    is_joined[labels[expected > 0]] = 1
    return np.asarray(is_joined[labels], np.uint8)


def _grown(image: Plane, cells: int) -> Plane:
    return np.asarray(cv2.dilate(image, np.ones((2 * cells + 1,) * 2, np.uint8)), np.uint8)


def _warped(image: Plane, motion: Array, shape: tuple[int, ...]) -> Plane:
    between_indices = translation(-0.5, -0.5) @ motion @ translation(0.5, 0.5)
    warped = cv2.warpPerspective(
        image,
        between_indices,
        shape[::-1],
        flags=cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(warped, np.uint8)
