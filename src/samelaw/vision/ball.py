"""Picks the ball among the coloured patches and notices a second one."""

import math
from typing import NamedTuple

import numpy as np

from samelaw.vision.board import Board, inverse
from samelaw.vision.decode import Frame
from samelaw.vision.disc import Centre, Locator, lens_at
from samelaw.vision.surroundings import COLOURED, Blob, Hue, Surroundings
from samelaw.world.base import Array
from samelaw.world.camera import transform
from samelaw.world.path import release_point
from samelaw.world.scene import Colour, Scene

# The middle of each of the paper's hue windows, as an angle in the (U, V) plane.
HUE_DEG: dict[Colour, float] = {"orange": 127, "green": 238, "blue": 335, "magenta": 68}
MOST_HUE_DRIFT = math.radians(45)
LEAST_CHROMA = 9.0


class Sighting(NamedTuple):
    """The ball in one frame. `centre` is None if the fit is not trusted.

    `circle` covers the ball and its streak, in pixels. `duplicate` describes a second ball.
    `patch` is the coloured patch's centroid in board metres, and its mean chroma.
    """

    centre: Centre | None
    circle: tuple[float, float, float]
    duplicate: str
    patch: tuple[float, float, float]


class Ball:
    """Follows the ball, and learns its hue, size and shading from the video itself."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._plane = scene.camera.homography(scene.ball.z)
        self._to_plane = inverse(self._plane)
        self._named_hue = self._hue = math.radians(HUE_DEG[scene.ball.colour])
        self._chroma = 0.0
        self.locator = Locator(scene)
        self._last: tuple[float, float] | None = None
        self._step = (0.0, 0.0)
        self.leaving = False
        self.area = 0.0

    def hue(self, grey: tuple[float, float]) -> Hue:
        """The ball's hue now, given the U and V of grey."""
        u, v = math.cos(self._hue), math.sin(self._hue)
        return u, v, u * grey[0] + v * grey[1]

    @property
    def least_chroma(self) -> float:
        """What a cell needs to count as coloured."""
        return max(LEAST_CHROMA, 0.35 * self._chroma)

    def start(self, warp: Array) -> tuple[float, float, float]:
        """Expects the ball at its release point, and gives the pixel circle that it fills there."""
        view = warp @ self._plane
        x, y = transform(view, np.array(release_point(self._scene))).tolist()
        self._last = (x / 2, y / 2)
        radius = lens_at(self._scene, inverse(view), x, y).radius
        self.area = math.pi * radius**2
        return x, y, 2 * radius

    def follow(
        self,
        frame: Frame,
        board: Board,
        around: Surroundings,
        hue: Hue,
        blobs: list[Blob],
    ) -> Sighting | None:
        """The ball in this frame, or None if no patch can be it."""
        patches = _joined(
            [blob for blob in blobs if blob.kind == COLOURED], 1.6 * math.sqrt(self.area / math.pi)
        )
        patches = [
            patch
            for patch in patches
            if patch.area > 0.2 * self.area and patch.chroma(hue) > 0.5 * self._chroma
        ]
        if not patches or self._last is None:
            return None
        last_x, last_y = self._last
        ahead = (last_x + self._step[0], last_y + self._step[1])
        blob = min(patches, key=lambda p: math.dist((p.x, p.y), ahead) * max(1, self.area / p.area))
        lens = lens_at(self._scene, self._to_plane.dot(board.unwarp), 2 * blob.x, 2 * blob.y)
        self._step = (blob.x - last_x, blob.y - last_y) if self._chroma else (0.0, 0.0)
        self._last = (blob.x, blob.y)
        self.leaving = not all(
            1.5 * lens.radius < at + frames * step < side - 1.5 * lens.radius
            for at, step, side in zip(self._last, self._step, frame.u.shape[::-1], strict=True)
            for frames in (0, 2)
        )

        centre = self.locator.locate(frame, board, around, hue, blob, lens, self._step)
        if centre:
            self._learn(blob, hue)
        long, short, _ = blob.axes(lens.to_radii)
        circle = (2 * blob.x, 2 * blob.y, 2 * lens.radius * max(long, 1))
        others = max((patch.area for patch in patches if patch is not blob), default=0) / self.area
        duplicate = ""
        if others >= 0.25:
            duplicate = f"a second patch of the ball's colour has {others:.2f} times its area"
        elif (
            blob.area >= 1.6 * self.area
            and long >= 1.4 * short
            and (math.hypot(*self._step) < 0.25 * lens.radius or centre is None)
        ):
            duplicate = (
                f"the ball's patch has {blob.area / self.area:.1f} times its area, as two balls do"
            )
        return Sighting(centre, circle, duplicate, (lens.x, lens.y, blob.chroma(hue)))

    def _learn(self, blob: Blob, hue: Hue) -> None:
        chroma = blob.chroma(hue)
        self._chroma += 0.2 * (chroma - self._chroma) if self._chroma else chroma
        turn = math.remainder(math.atan2(blob.v, blob.u) - self._named_hue, math.tau)
        self._hue = self._named_hue + max(-MOST_HUE_DRIFT, min(turn, MOST_HUE_DRIFT))


def _joined(blobs: list[Blob], within: float) -> list[Blob]:
    """Joins patches that are too close to be two balls, as when a thin part cuts across one."""
    joined: list[Blob] = []
    for blob in sorted(blobs, key=lambda blob: -blob.area):
        for index, other in enumerate(joined):
            dx, dy = blob.x - other.x, blob.y - other.y
            if math.hypot(dx, dy) < within:
                area = blob.area + other.area
                share = blob.area / area
                mean = Blob(
                    *(old + share * (new - old) for old, new in zip(other, blob, strict=True))
                )
                apart = share * (1 - share)
                joined[index] = mean._replace(
                    area=area,
                    xx=mean.xx + apart * dx * dx,
                    xy=mean.xy + apart * dx * dy,
                    yy=mean.yy + apart * dy * dy,
                )
                break
        else:
            joined.append(blob)
    return joined
