"""Searches a whole frame for the board's markers, with no prior on their position."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw.vision.decode import Plane
from samelaw.world.base import Array

MAX_CANDIDATE_COUNT = 40
MAX_PANEL_STRETCH = 1.4
PANEL_TOLERANCE = 0.15  # Of the distance between the two closest markers.


class _Matches(NamedTuple):
    """One row per hypothesis: its x and y scale, and each marker's nearest square.

    `distances` are relative to that between the two closest markers.
    """

    scales: Array
    square_indices: NDArray[np.intp]
    distances: Array


def find_squares(luma: Plane) -> Array:
    """Centres of the compact bright patches that have about a marker's size."""
    coarse = np.ascontiguousarray(luma[::2, ::2])
    _, bright = cv2.threshold(coarse, 0, 1, cv2.THRESH_OTSU)
    _, _, boxes, centres = cv2.connectedComponentsWithStats(bright)
    width, height, area = np.asarray(boxes[:, 2:], float).T
    relative_size = np.sqrt(area) / coarse.shape[1]
    is_square = (area > 0.7 * width * height) & (width < 2.5 * height) & (height < 2.5 * width)
    chosen = np.flatnonzero(is_square & (relative_size > 0.005) & (relative_size < 0.08))
    largest = chosen[np.argsort(-area[chosen])[:MAX_CANDIDATE_COUNT]]
    return np.asarray(2 * centres[largest] + 0.5, np.float64)


def fit_marker_transforms(markers: Array, squares: Array, full_scale: Array) -> list[Array]:
    """Affine maps, best first, that put `markers` on `squares` under an upright stretch and crop.

    `full_scale` is the x and y scale at which the scene's first frame would fill the video's.
    """
    transforms = []
    is_inner = np.abs(markers[:, 0] - markers[:, 0].mean()) < np.ptp(markers[:, 0]) * 0.475
    # A crop to a narrower aspect ratio leaves only the inner markers in view.
    for anchors in (markers, markers[is_inner]):
        for diagonal in ([1, 1], [1, -1]) if len(anchors) else ():
            scales, indices, distances = _match_squares(markers, anchors, diagonal, squares)
            costs = np.minimum(distances, 1).sum(axis=1)
            costs[np.any((scales < 0.5 * full_scale.min()) | (scales > 2 * full_scale), 1)] = np.inf
            if np.isfinite(costs).any():
                is_matched = distances[costs.argmin()] < 0.5
                lifted = np.column_stack([markers, np.ones(len(markers))])[is_matched]
                matches: Array = squares[indices[int(costs.argmin()), is_matched]]
                affine = np.linalg.lstsq(lifted, matches)[0]
                transforms.append((costs.min(), np.vstack([affine.T, [0, 0, 1]])))
    return [affine for _, affine in sorted(transforms, key=lambda each: each[0])]


def count_boards(markers: Array, squares: Array) -> int:
    """The number of disjoint sets of `squares` that are laid out like `markers`.

    A caption may hide two markers of each board.
    """
    if len(squares) < 2 * (len(markers) - 2):
        return 1
    hypotheses = []
    for diagonal in ([1, 1], [1, -1]):
        matches = _match_squares(markers, markers, diagonal, squares)
        for scale, indices, distances in zip(*matches, strict=True):
            matched = set(indices[distances < PANEL_TOLERANCE].tolist())
            if len(matched) >= len(markers) - 2 and scale.max() < MAX_PANEL_STRETCH * scale.min():
                hypotheses.append(matched)
    board_count, used_indices = 0, set[int]()
    for matched in sorted(hypotheses, key=len, reverse=True):
        if used_indices.isdisjoint(matched):
            board_count += 1
            used_indices |= matched
    return board_count


def _match_squares(markers: Array, anchors: Array, diagonal: list[int], squares: Array) -> _Matches:
    """Puts the two `anchors` that are furthest apart along `diagonal` on each pair of squares."""
    first, last = anchors[np.argsort(anchors @ diagonal)[[0, -1]]]
    scales = (squares - squares[:, None]) / np.where(last == first, 1, last - first)
    is_upright = np.all(scales > 0, axis=2)
    scales = scales[is_upright][:, None]
    positions = squares[np.nonzero(is_upright)[0], None] + scales * (markers - first)
    distances = np.linalg.norm((positions[:, :, None] - squares) / scales[:, None], axis=3)
    gaps = np.linalg.norm(markers[:, None] - markers, axis=2)
    return _Matches(
        scales[:, 0], distances.argmin(axis=2), distances.min(axis=2) / gaps[gaps > 0].min()
    )
