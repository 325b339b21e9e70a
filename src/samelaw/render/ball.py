"""The ball, shaded under the look's light and drawn into a still with its blur and shadow."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samelaw._ext import compositor
from samelaw.render.canvas import NOWHERE, Window, union
from samelaw.render.film import TONE_STEPS, Floats, Picture, lens_gain, tone_tables
from samelaw.render.look import Look
from samelaw.render.raster import rays
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.scene import Scene

DEPTH_UNIT = 1e-4
# Linear reflectances, whose hues lie well inside the paper's windows from highlight to shadow.
ALBEDO = {
    "orange": (0.72, 0.14, 0.018),
    "green": (0.028, 0.4, 0.065),
    "blue": (0.024, 0.14, 0.64),
    "magenta": (0.64, 0.028, 0.27),
}


class Exposure(NamedTuple):
    """The ball's centres while one frame's shutter is open, and the pixels that it changes."""

    centres: Floats
    gain: float
    window: Window
    outline: Window


class BallPainter:
    """Keeps `picture`, a first-frame-sized image, showing the latest exposure."""

    def __init__(
        self, scene: Scene, look: Look, empty: Picture, surfaces: NDArray[np.int16]
    ) -> None:
        self.picture = empty.copy()
        self._scene, self._look, self._empty = scene, look, empty
        self._shown = Exposure(np.empty((0, 3), np.float32), 0.0, NOWHERE, NOWHERE)
        light, ball = look.light, scene.ball
        slant = ball.z / light.direction[2]
        # Somewhat short of the shadow on the board, to take in the shade close round the ball.
        self._shadow = -0.8 * slant * light.direction * [1, 1, 0]
        spread = (ball.radius + slant * light.size / light.distance / 2) / light.direction[2]
        self._reach = 1.12 * spread + 0.25 * math.hypot(*self._shadow)
        across, down, corner = rays(scene.camera).T
        vectors = {
            "eye": scene.camera.position,
            "ray": corner,
            "across": across,
            "down": down,
            "lamp": light.position(scene.board),
            "shadow": self._shadow,
            "key": light.key,
            "fill": light.fill,
            "albedo": ALBEDO[ball.colour],
        }
        stage: dict[str, float | dict[str, float]] = {
            "lamp_radius": light.size / math.sqrt(math.pi),
            "gloss": look.materials.ball_gloss,
            "radius": ball.radius,
            # A smoothstep with the spread of a pixel's box and the lens's blur together.
            "edge": math.sqrt(20 * (1 / 12 + look.lens.softness**2)) * math.hypot(*across),
            "reach": self._reach,
            "depth_unit": DEPTH_UNIT,
            "tone_steps": TONE_STEPS,
        }
        stage |= {name: dict(zip("xyz", xyz, strict=True)) for name, xyz in vectors.items()}
        levels, radiances = tone_tables()
        self._painter = compositor.Painter(stage, empty, surfaces, radiances, levels)

    def exposures(self, paths: Sequence[Array]) -> Iterator[Exposure]:
        """One exposure for each run of centres, shape (n, 2). A run with a NaN shows no ball."""
        ball, camera = self._scene.ball, self._scene.camera
        starts = np.cumsum([0, *map(len, paths)])
        # Rounded to a micrometre, so that a ball at rest is drawn once.
        points = np.round(np.concatenate(paths), 6)
        centres = np.column_stack([points, np.full(len(points), ball.z)])
        low, high = (end.reduceat(centres, starts[:-1]) for end in (np.minimum, np.maximum))
        middle = centres[(starts[:-1] + starts[1:]) // 2]
        outlines = self._windows(
            low - ball.radius, high + ball.radius, 1 + 2.3 * self._look.lens.softness
        )
        reach = np.array([self._reach, self._reach, ball.z])
        shadows = self._windows(middle + self._shadow - reach, middle + self._shadow + reach, 0)
        with np.errstate(all="ignore"):
            gains = lens_gain(self._look.lens, *camera.project(middle[:, :2], ball.z).T)
            runs = np.split(centres.astype(np.float32), starts[1:-1])
        for run, gain, shadow, outline in zip(runs, gains, shadows, outlines, strict=True):
            yield Exposure(run, gain, union(shadow, outline), outline)

    def show(self, exposure: Exposure) -> list[Window]:
        """Moves the ball, and returns the windows of `picture` that changed."""
        before, self._shown = self._shown, exposure
        if before.centres.tobytes() == exposure.centres.tobytes():
            return []
        left, top, right, bottom = before.window
        self.picture[top:bottom, left:right] = self._empty[top:bottom, left:right]
        self._painter.paint(self.picture, *exposure)
        return [window for window in (before.window, exposure.window) if window != NOWHERE]

    def _windows(self, low: Array, high: Array, margin: float) -> list[Window]:
        """The pixels around each box in space; nowhere if it is NaN or not before the camera."""
        camera = self._scene.camera
        choices = np.array(list(itertools.product([False, True], repeat=3)))
        corners = np.where(choices, low[:, None], high[:, None]) - camera.position
        with np.errstate(all="ignore"):
            projected = corners @ np.linalg.inv(rays(camera)).T
            pixels = projected[..., :2] / projected[..., 2:]
        ends = np.hstack([pixels.min(axis=1) - margin, pixels.max(axis=1) + margin + 1])
        ends = np.clip(np.nan_to_num(ends), 0, 2 * FRAME_SIZE).astype(int)
        shown = (projected[..., 2] > 0).all(axis=1) & (ends[:, :2] < ends[:, 2:]).all(axis=1)
        return [tuple(window) for window in (ends * shown[:, None]).tolist()]
