"""Locates edges along short lines of a photograph, to a fraction of a pixel."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from samelaw.photo.image import levels_of, sampled
from samelaw.render.film import Floats
from samelaw.world.base import Array

STEP = 0.5  # Pixels between samples.
LEAST_STEP = 9.0  # Grey levels across an edge.
LEAST_BLUR = 0.7


@dataclass(frozen=True, eq=False)
class EdgeFinder:
    """Works on linear `light`, where blur leaves an edge in its place. `blur` is a sigma in pixels.

    Lines pass through `pixels` along unit `normals`. An edge comes as its offset along the normal,
    or NaN, and is looked for from `inward` pixels behind the point to `outward` before it.
    """

    light: Floats
    blur: float = 1.5

    @property
    def resolution(self) -> float:
        """Edges closer than so many pixels shift each other."""
        return 4 * max(self.blur, LEAST_BLUR)

    def outermost(
        self, pixels: Array, normals: Array, inward: Array, outward: Array, floor: Array | float
    ) -> Array:
        """Coming from outside, the first rise that ends above the grey level `floor`."""
        offsets, slope, before, after, allowed = self._scan(pixels, normals, inward, outward)
        rises = (after - before > LEAST_STEP) & (after > np.reshape(floor, (-1, 1)))
        candidates = allowed & rises
        return _refined(offsets, slope, candidates, candidates.argmax(axis=1))

    def strongest(self, pixels: Array, normals: Array, inward: Array, outward: Array) -> Array:
        """The steepest step, up or down."""
        offsets, slope, before, after, allowed = self._scan(pixels, normals, inward, outward)
        slope, candidates = np.abs(slope), allowed & (np.abs(after - before) > LEAST_STEP)
        return _refined(offsets, slope, candidates, (slope * candidates).argmax(axis=1))

    def measured_blur(self, pixels: Array, normals: Array, reach: float) -> float:
        """The blur of lone edges that pass through `pixels`."""
        lines = self._lines(pixels, normals, np.arange(reach, -reach, -STEP))
        rise = np.median(lines[:, -4:], axis=1) - np.median(lines[:, :4], axis=1)
        steepest = gaussian_filter1d(lines, 1 / STEP, order=1).max(axis=1) / STEP
        widened = np.median(rise / np.maximum(steepest, 1e-9)) / math.sqrt(math.tau)
        return math.sqrt(max(widened**2 - 1, LEAST_BLUR**2))

    def _lines(self, pixels: Array, normals: Array, offsets: Array) -> Array:
        places = pixels[:, None] + offsets[:, None] * normals[:, None]
        sideways = (normals[:, ::-1] * [1, -1])[:, None] * self.blur
        return np.asarray(
            np.mean([sampled(self.light, places + k * sideways) for k in (-1, 0, 1)], axis=0)
        )

    def _scan(
        self, pixels: Array, normals: Array, inward: Array, outward: Array
    ) -> tuple[Array, Array, Array, Array, NDArray[np.bool_]]:
        """Offsets; the light's slope there, and the levels on either side; and where edges are."""
        offsets = np.arange(outward.max() + self.resolution, -inward.max() - self.resolution, -STEP)
        lines = self._lines(pixels, normals, offsets)
        width = max(0.6 * self.blur, 0.5) / STEP
        levels, span = levels_of(gaussian_filter1d(lines, width)), round(2 * self.blur / STEP)
        padded = np.pad(levels, ((0, 0), (span, span)), mode="edge")
        allowed = (offsets <= outward[:, None]) & (offsets >= -inward[:, None])
        places = pixels[:, None] + offsets[:, None] * normals[:, None]
        allowed &= ((places > 1) & (places < np.array(self.light.shape[::-1]) - 1)).all(axis=2)
        slope = gaussian_filter1d(lines, width, order=1)
        before, after = padded[:, : -2 * span], padded[:, 2 * span :]
        # Compression leaves ripples beside an edge, which are too flat to make the step themselves.
        steep = 2 * span * np.abs(np.gradient(levels, axis=1)) > 0.8 * np.abs(after - before)
        allowed &= steep & _peaks(np.abs(slope)) & (slope * (after - before) > 0)
        return offsets, slope, before, after, allowed


def _peaks(slope: Array) -> NDArray[np.bool_]:
    middle = slope[:, 1:-1]
    peaks = (middle > slope[:, :-2]) & (middle >= slope[:, 2:])
    return np.pad(peaks, ((0, 0), (1, 1)))


def _refined(
    offsets: Array, slope: Array, candidates: NDArray[np.bool_], chosen: NDArray[np.intp]
) -> Array:
    """The top of the parabola through each chosen peak."""
    rows = np.arange(len(slope))
    first, peak, last = (slope[rows, chosen + side] for side in (-1, 0, 1))
    shift = (last - first) / np.maximum(2 * (2 * peak - first - last), 1e-12)
    return np.where(candidates.any(axis=1), offsets[chosen] - STEP * shift, np.nan)
