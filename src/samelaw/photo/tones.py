"""How light the board and a white surface are, across an unevenly lit photograph."""

import numpy as np
from numpy.polynomial.polynomial import polyvander2d

from samelaw.photo.image import sampled
from samelaw.render.film import Picture
from samelaw.world.base import Array

GRID = 48


class Tones:
    """Smooth surfaces of grey level: through the bare board, and through the white squares."""

    def __init__(self, grey: Picture, markers: Array) -> None:
        self._size = np.array(grey.shape[::-1])
        centres = markers.mean(axis=1)
        shares = np.linspace(0, 1, GRID)[:, None]
        bottom, top = (centres[a] + shares * (centres[b] - centres[a]) for a, b in ((0, 3), (4, 7)))
        grid = bottom + shares[:, None] * (top - bottom)
        levels, terms = sampled(grey, grid).ravel(), self._terms(grid.reshape(-1, 2), 3)
        bare = levels <= np.quantile(levels, 0.7)
        for _ in range(6):
            self._board = np.linalg.lstsq(terms[bare], levels[bare].astype(float))[0]
            misses = np.abs(levels - terms @ self._board)
            bare = misses < 4 * np.median(misses) + 1
        whites = np.median(sampled(grey, (markers + centres[:, None]) / 2), axis=1)
        self._white = np.linalg.lstsq(self._terms(centres, 1), whites.astype(float))[0]

    def level(self, pixels: Array, whiteness: float) -> Array:
        """The grey level at pixels, shape (..., 2), from the board's at 0 to white's at 1."""
        board, white = self._terms(pixels, 3) @ self._board, self._terms(pixels, 1) @ self._white
        return np.asarray(board + whiteness * (white - board))

    def _terms(self, pixels: Array, degree: int) -> Array:
        x, y = np.moveaxis(2 * pixels / self._size - 1, -1, 0)
        return np.asarray(polyvander2d(x, y, [degree, degree]))
