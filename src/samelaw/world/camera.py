"""The pinhole camera, and where its 16:9 picture lies on a canvas of another shape.

Board space has x to the right, y up and z toward the camera, with the board's face at z = 0.
Pixel coordinates are continuous: (0, 0) is the top left corner of the top left pixel.
"""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from samelaw.world.base import Array, Frozen

FRAME_SIZE = (1280, 720)


class Camera(Frozen):
    """`focal` is in picture widths. The rotation is applied about x, then y, then z."""

    position: tuple[float, float, float] = (0.6, 0.3375, 1.85)
    rotation_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)
    focal: float = Field(default=50 / 36, gt=0)

    @property
    def rotation(self) -> Array:
        """Columns: the picture's right, its up, and the direction back out of the lens."""
        angles = np.radians(self.rotation_deg)
        (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
        about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
        about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
        about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
        return np.asarray(about_z @ about_y @ about_x)

    def homography(self, z: float = 0.0) -> Array:
        """Maps (x, y, 1) in the plane at depth `z` to pixels of the first frame."""
        width, height = FRAME_SIZE
        focal = self.focal * width
        lens = np.array([[focal, 0, -width / 2], [0, -focal, -height / 2], [0, 0, -1]])
        cx, cy, cz = self.position
        plane = np.array([[1, 0, -cx], [0, 1, -cy], [0, 0, z - cz]])
        return np.asarray(lens @ self.rotation.T @ plane)

    def project(self, points: Array, z: float = 0.0) -> Array:
        """First-frame pixels of `points`, shape (..., 2), in the plane at depth `z`."""
        return transform(self.homography(z), points)


def transform(homography: Array, points: Array) -> Array:
    """`points`, shape (..., 2), through a homography."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


class Letterbox(NamedTuple):
    """The picture's rectangle on a canvas, in whole pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def homography(self) -> Array:
        """Maps first-frame pixels to canvas pixels."""
        across, down = self.width / FRAME_SIZE[0], self.height / FRAME_SIZE[1]
        return np.array([[across, 0, self.left], [0, down, self.top], [0, 0, 1]])


def letterbox(canvas: tuple[int, int]) -> Letterbox:
    """The largest centred copy of the first frame that fits on `canvas`, uncropped."""
    scale = min(canvas[0] / FRAME_SIZE[0], canvas[1] / FRAME_SIZE[1])
    width, height = round(FRAME_SIZE[0] * scale), round(FRAME_SIZE[1] * scale)
    return Letterbox((canvas[0] - width) // 2, (canvas[1] - height) // 2, width, height)
