"""Finds the four marker strips, knowing only that each has two white squares in a row."""

from itertools import combinations

import cv2
import numpy as np

from samelaw.photo.image import UnmeasurableError
from samelaw.render.film import Picture
from samelaw.world.base import Array

SEARCH_SIDE = 1600
THRESHOLDS = (50, 75, 100, 130, 160, 190, 220)
MOST_STRIPS = 16
CORNER_DIRECTIONS = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])  # From the lower left.
ADVICE = "keep the whole board in view, upright, in focus and free of glare, with its strips on"


def find_markers(grey: Picture) -> Array:
    """Pixels of the white squares' corners, shape (8, 4, 2), in the order of a Board's."""
    shrink = min(1.0, SEARCH_SIDE / max(grey.shape))
    small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    squares = _squares(np.asarray(cv2.GaussianBlur(small, (0, 0), 0.7), np.uint8))
    strips = _strips(squares)
    layouts = [_in_order(np.array(four)) for four in combinations(strips[:MOST_STRIPS], 4)]
    best = min(layouts, key=_misfit, default=None)
    if best is not None and _misfit(best) < 1:
        return np.asarray(best.reshape(8, 4, 2) / shrink)
    if len(_strips([square[:, ::-1] for square in squares])) >= 4:
        raise UnmeasurableError("the board lies on its side in the picture; turn it upright")
    if len(strips) >= 4:
        raise UnmeasurableError(f"the marker strips do not lie at a board's corners; {ADVICE}")
    raise UnmeasurableError(f"{len(strips)} of the 4 marker strips are found; {ADVICE}")


def _squares(grey: Picture) -> list[Array]:
    """Bright squares on a dark ground. Uneven light needs more than one threshold."""
    found: list[list[Array]] = []
    for threshold in THRESHOLDS:
        bright = (grey > threshold).astype(np.uint8)
        for contour in cv2.findContours(bright, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if not 60 < (area := cv2.contourArea(contour)) < (0.06 * max(grey.shape)) ** 2:
                continue
            box = cv2.minAreaRect(contour)
            if area < 0.85 * box[1][0] * box[1][1] or max(box[1]) > 1.3 * min(box[1]):
                continue
            corners = cv2.boxPoints(box).astype(float) + 0.5
            corners = corners[((corners - box[0]) @ CORNER_DIRECTIONS.T).argmax(axis=0)]
            if _stands_out(grey, corners):
                same = [each for each in found if np.abs(each[0] - corners).max() < min(box[1]) / 2]
                same[0].append(corners) if same else found.append([corners])
    return [np.median(each, axis=0) for each in found]


def _stands_out(grey: Picture, corners: Array) -> bool:
    middle = corners.mean(axis=0)
    spokes = np.vstack([corners, (corners + np.roll(corners, 1, axis=0)) / 2]) - middle
    x, y = (middle + np.array([0.5, 1.4])[:, None, None] * spokes).astype(int).transpose(2, 0, 1)
    inside, around = grey[y.clip(0, grey.shape[0] - 1), x.clip(0, grey.shape[1] - 1)]
    return bool(np.median(around) < 0.65 * inside.min())


def _side(squares: Array) -> Array:
    return np.asarray(np.linalg.norm(squares - np.roll(squares, 1, axis=-2), axis=-1).mean(axis=-1))


def _strips(squares: list[Array]) -> list[Array]:
    """Pairs of squares with room for a black one between them, left first; the largest first."""
    strips = []
    for left, right in combinations(sorted(squares, key=lambda each: each[:, 0].mean()), 2):
        (across, down), sides = (right - left).mean(axis=0), _side(np.array([left, right]))
        spaced = 1.6 < across / sides.mean() < 2.6 and abs(down) < 0.35 * across
        if spaced and sides.max() < 1.25 * sides.min():
            strips.append(np.array([left, right]))
    return sorted(strips, key=lambda strip: -_side(strip).mean())


def _in_order(strips: Array) -> Array:
    """Lower left, lower right, upper left, upper right."""
    rows = strips[np.argsort(-strips[..., 1].mean(axis=(1, 2)))].reshape(2, 2, 2, 4, 2)
    return np.concatenate([row[np.argsort(row[..., 0].mean(axis=(1, 2)))] for row in rows])


def _misfit(strips: Array) -> float:
    """Under 1 if the strips could be the corners of a board, and less the likelier they are."""
    lower_left, lower_right, upper_left, upper_right = strips.mean(axis=(1, 2)) @ np.array([1, 1j])
    bottom, top = lower_right - lower_left, upper_right - upper_left
    left, right = upper_left - lower_left, upper_right - lower_right
    sides = _side(strips).mean(axis=1)
    if min(map(abs, (bottom, top, left, right))) < 6 * sides.mean():
        return np.inf
    askew = abs(np.angle((bottom + top) / (left + right) / 1j))
    tapers = abs(np.log(bottom / top)), abs(np.log(left / right))
    return float(max(askew / 0.2, max(tapers) / 0.4, np.log(sides.max() / sides.min()) / 0.4))
