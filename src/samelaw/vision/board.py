"""Finds the board by its markers and follows it from frame to frame."""

import math
from functools import lru_cache

import cv2
import numpy as np

from samelaw._ext.tracking_edges import find_edges, fit_motion
from samelaw.vision.decode import Frame, Plane
from samelaw.vision.markers import count_boards, find_squares, fit_marker_transforms
from samelaw.vision.outline import INSIDE, NORMAL, OUTSIDE, POINT, STRENGTH, side_probes
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE, letterbox, transform
from samelaw.world.scene import Board as BoardShape
from samelaw.world.scene import Scene

NOTHING_HIDDEN = (0.0, 0.0, 0.0)
REACH = 0.009
TOLERANCE = 0.0008  # A marker's edge further than this from the fit loses weight.
STILL = 0.00008  # A smaller motion of the markers is noise.
LEAST_FOUND = 0.6  # Of the markers' edges in view: a whole corner may be hidden.
MIN_FOUND_FRACTION = 0.4  # Of all their edges: a crop may remove the outer markers.
LEAST_CONTRAST = 30
# Three corners do not show perspective, so it is held while one is hidden.
FREE, FIXED_PERSPECTIVE = np.full(8, 1e-3), np.array([1e-3] * 6 + [1e3] * 2)
NO_MOTION = np.zeros(8)


class Board:
    """The board's place in the current frame.

    `view` maps board metres to pixels, and `warp` the pixels of the scene's first frame;
    `unwarp` is its inverse.
    `black` and `white` are the luma beside and on the markers, and `sharpness` is the share
    of that step which their edges make within 3 mm.
    """

    def __init__(self, scene: Scene) -> None:
        self._centres = scene.board.white_squares.mean(axis=1)
        self._first_frame = scene.camera.homography()
        self._scene_markers = transform(self._first_frame, self._centres)
        self._probes = _marker_probes(scene.board)
        self._edges = np.empty((len(self._probes), 4))
        self._motion = np.zeros(9)
        middle = self._centres.mean(axis=0)
        self._centred, self._uncentred = translation(*-middle), translation(*middle)
        point, normal = self._probes[:, POINT] - middle, self._probes[:, NORMAL]
        lifted = np.column_stack([point, np.ones(len(point))])
        outward = np.sum(point * normal, axis=1, keepdims=True)
        self._design = np.hstack([normal[:, :1] * lifted, normal[:, 1:] * lifted, -outward * point])
        self._from_first_frame = inverse(self._first_frame)
        self.black = self.white = self.sharpness = 0.0
        self.place(self._first_frame)

    def place(self, view: Array) -> None:
        """Sets `view` and all that follows from it."""
        self.view, self.warp = view, view @ self._from_first_frame
        self.unwarp = inverse(self.warp)
        self.marker_pixels = transform(view, self._centres)
        self._marker_cells: list[list[int]] = (self.marker_pixels / 2).astype(int).tolist()

    def distance_from(self, marker_pixels: Array) -> float:
        """How far the markers lie from where they once were, at most, in pixels."""
        if marker_pixels is self.marker_pixels:
            return 0.0
        return max(map(math.dist, marker_pixels.tolist(), self.marker_pixels.tolist(), strict=True))

    def find(self, luma: Plane) -> bool:
        """Looks for the board where a letterboxed picture has it, and then anywhere."""
        self.place(letterbox((luma.shape[1], luma.shape[0])).homography @ self._first_frame)
        self._estimate_levels(luma)
        return self.follow(luma)

    def follow(self, luma: Plane) -> bool:
        """Moves `view` onto this frame's markers. If they are not found, it stays."""
        if self._refine(luma, self.view):
            return True
        levels = self.black, self.white
        if any(self._refine(luma, view) for view in self._search(luma)):
            return True
        self._estimate_levels(luma)  # A pale or flashed frame has another black level.
        if self._refine(luma, self.view):
            return True
        self.black, self.white = levels
        return False

    def _estimate_levels(self, luma: Plane) -> None:
        self.black = float(np.median(luma[::16, ::16]))
        self.white = self.black + 100

    def grey(self, frame: Frame) -> tuple[float, float]:
        """The U and V that a white surface has in this light, per unit of luma."""
        rows, columns = frame.u.shape
        cells = [(y, x) for x, y in self._marker_cells if 0 <= x < columns and 0 <= y < rows]
        u, v = (sorted(map(plane.item, cells))[len(cells) // 2] for plane in (frame.u, frame.v))
        return (u - 128) / self.white, (v - 128) / self.white

    def _refine(self, luma: Plane, view: Array) -> bool:
        probes, edges, step = self._probes, self._edges, self._motion
        for _ in range(5):
            found = find_edges(
                luma, view, probes, edges, REACH, self.black, self.white, NOTHING_HIDDEN
            )
            in_view_count = len(probes) if found == len(probes) else self._count_in_view()
            stiffness = FREE if found > 0.8 * in_view_count else FIXED_PERSPECTIVE
            moved, agreeing = fit_motion(self._design, edges, stiffness, NO_MOTION, TOLERANCE, step)
            if moved > STILL:
                view = view + view @ self._uncentred @ step.reshape(3, 3) @ self._centred
            if moved < TOLERANCE:
                break
        if agreeing < max(LEAST_FOUND * in_view_count, MIN_FOUND_FRACTION * len(probes)):
            return False
        columns = edges.T.copy()
        columns.sort()
        medians = columns[:, found // 2].tolist()
        white, black = medians[INSIDE], medians[OUTSIDE]
        if white - black < LEAST_CONTRAST:
            return False
        self.sharpness = medians[STRENGTH] * (self.white - self.black) / (white - black)
        self.black, self.white = black, white
        if view is not self.view:
            self.place(view)
        return True

    def _count_in_view(self) -> int:
        return int(np.count_nonzero(~np.isnan(self._edges[:, STRENGTH])))

    def _search(self, luma: Plane) -> list[Array]:
        """Views that put the markers on bright squares, under any upright stretch and crop."""
        squares = find_squares(luma)
        if len(squares) < len(self._centres) / 2:
            return []
        full_scale = np.array(luma.shape[::-1]) / FRAME_SIZE
        transforms = fit_marker_transforms(self._scene_markers, squares, full_scale)
        return [affine @ self._first_frame for affine in transforms]

    def count_panels(self, luma: Plane) -> int:
        """The number of boards in a frame, which exceeds 1 in a side-by-side comparison."""
        return count_boards(self._scene_markers, find_squares(luma))


@lru_cache(maxsize=1)  # A study's scenes share their board.
def _marker_probes(board: BoardShape) -> Array:
    return np.vstack([side_probes(square, spacing=1.0) for square in board.white_squares])


def inverse(homography: Array) -> Array:
    """Zero if there is none."""
    return np.asarray(cv2.invert(homography)[1], np.float64)


def translation(x: float, y: float) -> Array:
    """The homography of a shift."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], dtype=np.float64)
