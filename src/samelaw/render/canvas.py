"""Letterboxing a picture on a canvas, whole or a window at a time."""

import math

import numpy as np
from numpy.typing import NDArray

from samelaw._ext import compositor
from samelaw.errors import InputError
from samelaw.render.film import Floats, Picture
from samelaw.world.camera import letterbox

Window = tuple[int, int, int, int]  # Left, top, right and bottom; the last two are left out.
NOWHERE: Window = (0, 0, 0, 0)
SMALLEST, LARGEST = 16, 8192


class Canvas:
    """`image` is a letterboxed copy of `picture`, which `update` keeps in step with it."""

    def __init__(self, picture: Picture, size: tuple[int, int]) -> None:
        if not all(SMALLEST <= side <= LARGEST for side in size):
            raise InputError(
                f"size {size[0]}x{size[1]}: each side must have {SMALLEST} to {LARGEST} pixels"
            )
        if picture.ndim != 3 or picture.shape[2] != 3 or picture.dtype != np.uint8:
            raise InputError(f"expected an 8-bit RGB image, not {picture.dtype} {picture.shape}")
        self.image = np.zeros((size[1], size[0], 3), np.uint8)
        self._picture = np.ascontiguousarray(picture)
        self._box = letterbox(size)
        self._across = _filter(picture.shape[1], self._box.width, self._box.left)
        self._down = _filter(picture.shape[0], self._box.height, self._box.top)
        self.update((0, 0, picture.shape[1], picture.shape[0]))

    def update(self, changed: Window) -> Window:
        """Follows a change in the picture, and returns the window of `image` that it touched."""
        box, (height, width) = self._box, self._picture.shape[:2]
        left, right = _touched(changed[0], changed[2], width, box.width, box.left)
        top, bottom = _touched(changed[1], changed[3], height, box.height, box.top)
        window = left, top, right, bottom
        compositor.resample(self._picture, *self._across, *self._down, self.image, window)
        return window


def letterboxed(image: Picture, size: tuple[int, int]) -> Picture:
    """A 16:9 RGB image, centred between black bars on a canvas of `size` (width, height)."""
    return Canvas(image, size).image


def union(first: Window, second: Window) -> Window:
    if NOWHERE in (first, second):
        return second if first == NOWHERE else first
    return (
        min(first[0], second[0]),
        min(first[1], second[1]),
        max(first[2], second[2]),
        max(first[3], second[3]),
    )


def _filter(source: int, target: int, offset: int) -> tuple[NDArray[np.intc], Floats]:
    """Each canvas pixel's first source pixel and weights: its area, or linear when enlarging."""
    scale = source / target
    width = max(scale, 1)
    taps = min(1 if source == target else math.ceil(width) + 1, source)
    start = (np.arange(target)[:, None] + 0.5) * scale - width / 2
    first = np.clip(np.floor(start), 0, source - taps)
    pixel = first + np.arange(taps)
    weights = np.maximum(np.minimum(pixel + 1, start + width) - np.maximum(pixel, start), 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return (
        np.pad(first[:, 0], (offset, 0)).astype(np.intc),
        np.pad(weights, ((offset, 0), (0, 0))).astype(np.float32),
    )


def _touched(start: int, stop: int, source: int, target: int, offset: int) -> tuple[int, int]:
    first, last = (start - 1) * target // source, -(-(stop + 1) * target // source)
    return offset + max(first, 0), offset + min(last, target)
