"""The frames of a clip that show the ball, cleared of what no reading should trust."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samelaw._ext.fits import local_cubic
from samelaw.errors import InputError
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.path import centre_path
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

JUMP_RADII, JUMP_SPEED_RATIO = 2.0, 3.0
JUMP_REACH = 4  # Generators skip and repeat frames, so the nearest steps alone would mislead.
LEAST_NOISE = 1e-4
# A tracker's steady error. Light from above moves a centroid mostly upward.
ALONG_BIAS, UPWARD_BIAS = 0.0005, 0.0015
MEDIAN_DEVIATION = 0.6745  # Of a standard normal variable.
CUBIC_RESIDUAL = (18 / 35) ** 0.5  # The share of white noise that a five-frame cubic leaves.


@dataclass(frozen=True, eq=False)
class Seen:
    """Finite positions at increasing times. `start` and `end` are the whole clip's times.

    `unbroken` counts the frames before the ball first jumps from one place to another.
    """

    scene: Scene
    t: Array
    x: Array
    y: Array
    fps: float
    start: float
    end: float
    unbroken: int

    @property
    def frames(self) -> int:
        """The clip's frames, with those whose rows are absent."""
        return round((self.end - self.start) * self.fps) + 1

    @cached_property
    def noise(self) -> float:
        """The standard deviation of one coordinate, from the scatter about a local cubic.

        It is taken across the path, where a generator's uneven timing does not show.
        """
        if len(self.t) < 8:
            return LEAST_NOISE
        (x, vx, _), (y, vy, _) = local_cubic(self.t, self.x, 2), local_cubic(self.t, self.y, 2)
        scatter = np.abs((self.x - x) * vy - (self.y - y) * vx) / (np.hypot(vx, vy) + 1e-12)
        middle = np.sort(scatter)[len(scatter) // 2]
        return max(float(middle) / MEDIAN_DEVIATION / CUBIC_RESIDUAL, LEAST_NOISE)

    def first_frame_trust(self, bias: float = ALONG_BIAS) -> float:
        """The weight of the first frame's position against the drawn release point.

        Measuring from the first frame cancels a tracker's steady bias but adds that frame's noise.
        """
        return bias**2 / (bias**2 + self.noise**2)

    @cached_property
    def along_rail(self) -> tuple[Array, Array]:
        """Arc length along the rail's centre path, and height above it."""
        return centre_path(self.scene).project(self.x, self.y)

    @cached_property
    def left_view(self) -> bool:
        """Whether the ball is last seen, before the clip ends, about to cross the board's edge."""
        if len(self.t) < 2 or self.t[-1] >= self.end:
            return False
        last = np.array([self.x[-2:], self.y[-2:]])
        ahead = last[:, 1] + 2 * (last[:, 1] - last[:, 0])
        margin, board = self.scene.ball.radius, self.scene.board
        return bool(
            (ahead < margin).any() or ahead[0] > board.width - margin or ahead[1] > board.height
        )

    @property
    def trackable(self) -> bool:
        """Seen in half of the frames. Leaving the view is an outcome, so later frames are free."""
        due = (self.t[-1] - self.start) * self.fps + 1 if self.left_view else self.frames
        return bool(len(self.t) >= due / 2)

    def between(self, earliest: float, latest: float) -> slice:
        """The frames strictly between two times."""
        return slice(self.t.searchsorted(earliest, "right"), self.t.searchsorted(latest))

    def window(self, frames: slice) -> tuple[Array, Array, Array]:
        return self.t[frames], self.x[frames], self.y[frames]


def seen_frames(trajectory: Trajectory, scene: Scene, fps: float | None = None) -> Seen:
    """Drops frames with no ball, with one that no camera could see, or with a lone stray one."""
    t, x, y = (np.asarray(column, float) for column in (trajectory.t, trajectory.x, trajectory.y))
    if not (t.ndim == 1 and t.shape == x.shape == y.shape and len(t) >= 2):
        raise InputError("a trajectory needs t, x and y of one length, with at least 2 frames")
    if not (np.isfinite(t).all() and (t[1:] > t[:-1]).all()):
        raise InputError("a trajectory's times must be finite and increase")
    fps, start, end = fps or trajectory.fps, float(t[0]), float(t[-1])
    keep = _in_view(x, y, scene)
    t, x, y = t[keep], x[keep], y[keep]
    jumps = _jumps(t, x, y, scene.ball.radius)
    if jumps.any():
        keep = ~(np.append(jumps, True) & np.append(True, jumps))
        t, x, y = t[keep], x[keep], y[keep]
        jumps = _jumps(t, x, y, scene.ball.radius)
    unbroken = int(jumps.argmax()) + 1 if jumps.any() else len(t)
    return Seen(scene, t, x, y, fps, start, end, unbroken)


def _in_view(x: Array, y: Array, scene: Scene) -> NDArray[np.bool_]:
    shown = (x >= 0) & (x <= scene.board.width) & (y >= 0) & (y <= scene.board.height)
    beside = ~shown & (np.hypot(x, y) < 1e3)
    if beside.any():
        pixels = scene.camera.project(np.column_stack([x[beside], y[beside]]), scene.ball.z)
        shown[beside] = ((pixels >= 0) & (pixels <= FRAME_SIZE)).all(axis=1)
    return shown


def _jumps(t: Array, x: Array, y: Array, radius: float) -> NDArray[np.bool_]:
    """Steps that are long, and far faster than all but one of the eight steps around them.

    A stray frame makes two such steps in a row, so each must be free to ignore the other.
    """
    steps = np.hypot(x[1:] - x[:-1], y[1:] - y[:-1])
    long = steps > JUMP_RADII * radius
    if not long.any() or len(steps) <= JUMP_REACH:
        return np.zeros(len(steps), bool)
    speed = steps / (t[1:] - t[:-1])
    padded = np.concatenate([speed[JUMP_REACH:0:-1], speed, speed[-2 : -2 - JUMP_REACH : -1]])
    shifts = [shift for shift in range(2 * JUMP_REACH + 1) if shift != JUMP_REACH]
    around = np.sort([padded[shift : shift + len(speed)] for shift in shifts], axis=0)[-2]
    return np.asarray(long & (speed > JUMP_SPEED_RATIO * around))
