"""The ball's centre to a fraction of a pixel, from a model of its picture.

Chroma shows the whole outline whatever the light, but at half the resolution and badly after
compression. Luma is sharp but loses the shaded side. Chroma is fitted first, and luma refines it.
"""

import math
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samelaw._ext.tracking_ball import gather_chroma, gather_luma
from samelaw._ext.tracking_disc import fit_disc
from samelaw.vision.board import Board
from samelaw.vision.decode import Frame
from samelaw.vision.surroundings import Blob, Hue, Matrix, Surroundings
from samelaw.world.base import Array
from samelaw.world.scene import Scene

Pair = tuple[float, float]

# The disc's unknowns, as in the kernel.
CENTRE, SHRINK, DEFORMATION, STREAK, SOFTNESS, SHADING = np.s_[:2], 2, np.s_[3:5], np.s_[5:7], 7, 8
# How far each may be from what is expected: in radii, and for shading in the ball's mean value.
# Shading is held tightly, since a free one takes up errors of size and position.
FIRST_SPREAD = np.array([9, 9, 0.004, 0.003, 0.003, 0.1, 0.1, 0.1, 1, 0.3, 0.3, 0.1, 0.1, 0.1])
USUAL_SPREAD = np.array([9, 9, 0.004, 0.003, 0.003, 0.05, 0.05, 0.01, 0.5, *[0.004] * 5])
CHANGED_SPREAD = np.array([9, 9, 0.02, 0.012, 0.012, 0.1, 0.1, 0.01])
SETTLED_STREAK_SPREAD, STREAK_SLACK = 0.02, 0.1
LEARNING_RATE = 0.2
SHADING_PER_RADIAN = 0.12  # Shading changes as the ball is seen, and lit, from another side.
# The ball has changed if its usual look fits so many times worse than before, and than a free one.
SURPRISE, CONVINCING, SMALL_MISFIT = 1.25, 1.35, 0.05
CHROMA_BLEED = 0.05  # By so much the ball may seem to grow or shrink in chroma alone.
MOST_REFINEMENT = 4  # Luma moves the centre by at most so many of chroma's standard errors.
# Errors outgrow the fit's own estimate beyond this sharpness of the markers, this half-width in
# cells of the ball's edge, or this deformation.
SOFT_PICTURE, SOFT_CHROMA, STRONG_DEFORMATION = 0.56, 2.0, 0.2
# The ball's radius in cells at 480p. Limits hold in metres above it, and in pixels below it.
REFERENCE_RADIUS = 6.35

# Luma counts where the board is dark and the ball's rim stands out, both from black to white.
BRIGHTEST_BOARD, LEAST_CONTRAST = 0.12, 0.13
WHITE_PART = 0.25

MOST_MISFIT, MOST_ERROR = 0.2, 0.035
MAX_INFLATED_ERROR = 0.05  # Radii. A frame above it has no position, and spares the clip's RMS.
LEAST_SHADING = 0.4  # Of the patch's chroma. A fainter disc has been fitted to the patch's fringe.
MOST_SAMPLES = 16384


class Lens(NamedTuple):
    """The ball's plane around one cell, which lies at board position (x, y)."""

    x: float
    y: float
    to_radii: Matrix  # From cells.
    to_metres: Matrix  # From radii.
    radius: float  # The ball's, in cells.


def lens_at(scene: Scene, to_board: Array, column: float, row: float) -> Lens:
    """Linearises a map from pixels, less the stretch with which a sphere meets its plane."""
    (a, b, c), (d, e, f), (g, h, i) = to_board.tolist()
    w = g * column + h * row + i
    x, y = (a * column + b * row + c) / w, (d * column + e * row + f) / w
    r, (eye_x, eye_y, eye_z) = scene.ball.radius, scene.camera.position
    tx, ty = (x - eye_x) / (eye_z - scene.ball.z), (y - eye_y) / (eye_z - scene.ball.z)
    secant = math.sqrt(1 + tx * tx + ty * ty)

    def stretch(size: float, by: float) -> Matrix:
        return size + by * tx * tx, by * tx * ty, by * tx * ty, size + by * ty * ty

    undo = stretch(2 / r, -2 / (r * secant * (1 + secant)))  # A cell is two pixels.
    xu, yu = _times(undo, (a - g * x) / w, (d - g * y) / w)
    xv, yv = _times(undo, (b - h * x) / w, (e - h * y) / w)
    return Lens(
        x, y, (xu, xv, yu, yv), stretch(r, r / (1 + secant)), abs(xu * yv - xv * yu) ** -0.5
    )


class Centre(NamedTuple):
    """Board metres. `doubt` is the fit's standard error, which the true error usually exceeds."""

    x: float
    y: float
    doubt: float


class _Fit(NamedTuple):
    disc: Array
    misfit: float  # RMS residual over the ball's mean value.
    error: float  # The centre's standard error, in radii.

    @property
    def plausible(self) -> bool:
        x, y, shrink, squash, shear = self.disc[:5].tolist()
        deformed = max(abs(shrink), math.hypot(squash, shear))
        return self.error < MOST_ERROR and math.hypot(x, y) < 1 and deformed < 0.5


def _fit(samples: NDArray[np.float32], expected: Array, spread: Array, level: float) -> _Fit:
    disc = expected.copy()
    residual, error = fit_disc(samples, expected, spread, disc)
    return _Fit(disc, residual / level, error)


class _Appearance:
    """The disc's size, edge and shading in one channel, as recent frames showed them.

    Its usual offset from the patch's centroid serves only as the place where a fit begins.
    `turn` is the angle through which the camera has seen the ball move since the last frame.
    """

    def __init__(self) -> None:
        self._usual: Array | None = None
        self.misfit = self.turn = 0.0
        self.samples = np.empty((MOST_SAMPLES, 4), np.float32)

    def prior(self, level: float, softness: float) -> tuple[Array, Array]:
        """The expected unknowns and their spreads, for a ball whose mean value is `level`."""
        if self._usual is None:
            expected, spread = np.zeros(len(FIRST_SPREAD)), FIRST_SPREAD.copy()
            expected[SOFTNESS], expected[SHADING] = softness, 1
        else:
            expected, spread = self._usual.copy(), USUAL_SPREAD.copy()
            spread[SHADING + 1 : SHADING + 3] += SHADING_PER_RADIAN * self.turn
        expected[SHADING:] *= level
        spread[SHADING:] *= level
        return expected, spread

    def learn(self, fit: _Fit, level: float) -> None:
        seen = fit.disc.copy()
        seen[DEFORMATION] = 0
        seen[SHADING:] /= level
        usual = seen if self._usual is None else self._usual
        self._usual = usual + LEARNING_RATE * (seen - usual)
        self.misfit = min(1.02 * self.misfit or 1.0, fit.misfit)


class Locator:
    """Fits each frame afresh. Earlier frames lend the ball's look, never its position."""

    def __init__(self, scene: Scene) -> None:
        self._radius, self._distance = scene.ball.radius, scene.camera.position[2]
        self._chroma, self._luma = _Appearance(), _Appearance()
        self._shutter = 0.2  # The streak's share of the step between frames.
        self._shutters = array("f")

    @property
    def shutter(self) -> float:
        """The exposure's share of the time between frames, as all streaks so far show it."""
        return float(np.median(self._shutters)) if self._shutters else 0.0

    def locate(
        self,
        frame: Frame,
        board: Board,
        around: Surroundings,
        hue: Hue,
        blob: Blob,
        lens: Lens,
        step: Pair,
    ) -> Centre | None:
        """None if the patch does not look like the ball. `step` is its last move, in cells."""
        chroma, span = blob.chroma(hue), board.white - board.black
        axes, step = blob.axes(lens.to_radii), _times(lens.to_radii, *step)
        streak, travel = self._likely_streak(*axes, step), math.hypot(*step)
        self._chroma.turn = self._luma.turn = travel * self._radius / self._distance
        own_luma = max(blob.luma - board.black, 0) / chroma
        white = (own_luma, board.black + WHITE_PART * span, 0.8 * chroma)
        extent = axes[0] - math.hypot(*streak) / 2
        reach = min(max(1.1, extent), 2) + 2.5 / lens.radius
        for masked in (True, False):  # A ball in front of a part shows no edge against the board.
            count = gather_chroma(
                *frame, around.backdrop, around.zones, hue, white, around.gain,
                (blob.x, blob.y), lens.to_radii, streak, reach, masked, self._chroma.samples,
            )  # fmt: skip
            cells = self._chroma.samples[:count]
            fit = self._fit_chroma(cells, chroma, streak, lens)
            solid = fit.disc[SHADING] > LEAST_SHADING * chroma
            if fit.misfit < MOST_MISFIT and fit.plausible and solid:
                break
        else:
            return None
        self._chroma.learn(fit, chroma)
        if travel > 0.5:
            shutter = min(max(math.hypot(*fit.disc[STREAK]) / travel, 0.05), 1)
            self._shutter += LEARNING_RATE * (shutter - self._shutter)
            self._shutters.append(shutter)

        count = gather_luma(
            frame.luma, cells, (blob.x, blob.y), lens.to_radii, fit.disc,
            board.black + BRIGHTEST_BOARD * span, LEAST_CONTRAST * span, self._luma.samples,
        )  # fmt: skip
        centre = self._refined(fit, self._luma.samples[:count], max(blob.luma, 1), lens)
        x, y = _times(lens.to_metres, *centre.tolist())
        deformed = math.hypot(*fit.disc[DEFORMATION]) / STRONG_DEFORMATION
        resolution = min(lens.radius / REFERENCE_RADIUS, 1)
        soft = max(
            SOFT_PICTURE * resolution / max(board.sharpness, 0.01),
            fit.disc[SOFTNESS] * min(lens.radius, REFERENCE_RADIUS) / SOFT_CHROMA,
        )
        doubt = fit.error * resolution * max(1, soft**2, deformed)
        if doubt > MAX_INFLATED_ERROR:
            return None
        return Centre(lens.x + x, lens.y + y, float(doubt * self._radius))

    def _fit_chroma(
        self, cells: NDArray[np.float32], level: float, streak: Pair, lens: Lens
    ) -> _Fit:
        expected, spread = self._chroma.prior(level, 1 / lens.radius)
        expected[STREAK] = streak
        usual = _fit(cells, expected, spread, level)
        if usual.misfit < max(SURPRISE * (self._chroma.misfit or MOST_MISFIT), SMALL_MISFIT):
            return usual
        spread[:SHADING] = CHANGED_SPREAD
        changed = _fit(cells, expected, spread, level)
        return changed if CONVINCING * changed.misfit < usual.misfit else usual

    def _refined(self, fit: _Fit, pixels: NDArray[np.float32], level: float, lens: Lens) -> Array:
        expected, spread = self._luma.prior(level, 0.6 / lens.radius)
        own, seen = expected[SHRINK], fit.disc[SHRINK]
        expected[:SOFTNESS] = fit.disc[:SOFTNESS]
        expected[SHRINK] = min(max(own, seen - CHROMA_BLEED), seen + CHROMA_BLEED)
        # A short arc, or one that a streak has smeared, is too one-sided to overrule chroma.
        coverage = min(len(pixels) / (6.5 * lens.radius**2), 2)
        spread[CENTRE] = 1e-6 + fit.error * coverage / (1 + 3 * math.hypot(*expected[STREAK]) ** 2)
        spread[STREAK], spread[SHRINK] = SETTLED_STREAK_SPREAD, USUAL_SPREAD[SHRINK]
        refined = _fit(pixels, expected, spread, level)
        if not refined.plausible:
            return fit.disc[CENTRE]
        self._luma.learn(refined, level)
        move = refined.disc[CENTRE] - fit.disc[CENTRE]
        excess = math.hypot(*move) / (MOST_REFINEMENT * fit.error)
        return np.asarray(fit.disc[CENTRE] + move / max(excess, 1))

    def _likely_streak(self, long: float, short: float, angle: float, step: Pair) -> Pair:
        """From the patch's axes and the ball's last step, all in radii."""
        length, travel = math.sqrt(3 * (long**2 - short**2)), math.hypot(*step)
        if length > 1.7 and travel > 1:
            return length * math.cos(angle), length * math.sin(angle)
        # A ball that jumps leaves no streak, so the patch's shape bounds it.
        share = min(self._shutter, (length + STREAK_SLACK) / (travel + 1e-9))
        return share * step[0], share * step[1]


def _times(matrix: Matrix, x: float, y: float) -> Pair:
    return matrix[0] * x + matrix[1] * y, matrix[2] * x + matrix[3] * y
