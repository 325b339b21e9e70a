"""What each pixel sees, free of noise. Outlines come from here, and light from the tracer."""

from typing import NamedTuple

import numpy as np

from samelaw._ext import raster
from samelaw.render.film import Floats
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE, Camera

NOTHING = -3.0  # The depth of a pixel that sees no triangle.


class View(NamedTuple):
    """`means` averages the triangles' values over each pixel, with 0 where none is seen.

    `layers` holds the nearest depth, the next one behind it, and the nearest one's share.
    """

    means: Floats
    layers: Floats


def grid(step: int) -> tuple[int, int]:
    """Columns and rows of the first frame at about `step` pixels to one, with square pixels."""
    blocks = max(1, round(FRAME_SIZE[0] / 16 / step))
    return 16 * blocks, 9 * blocks


def rays(camera: Camera, step: int = 1) -> Array:
    """Maps a pixel (x, y, 1) to a direction that advances 1 m along the lens's axis."""
    width, height = grid(step)
    focal = camera.focal * width
    lens = np.array([[1, 0, -width / 2], [0, -1, height / 2], [0, 0, -focal]]) / focal
    return np.asarray(camera.rotation @ lens)


def view(
    corners: Array, values: Array, camera: Camera, step: int = 1, behind: Floats | None = None
) -> View:
    """Draws triangles, shape (n, 3, 3), with `values`, shape (n, k), before the layers `behind`."""
    width, height = grid(step)
    # Homogeneous pixels need no clipping where a triangle passes behind the camera.
    projected = (corners - camera.position) @ np.linalg.inv(rays(camera, step)).T
    ahead = projected[..., 2] > 1e-9
    kept = ahead.any(axis=1) & (np.abs(np.linalg.det(projected)) > 1e-12)
    projected, ahead = projected[kept], ahead[kept].all(axis=1, keepdims=True)
    edges = np.linalg.inv(projected.transpose(0, 2, 1))
    planes = np.concatenate([edges, corners[kept][:, None, :, 2] @ edges], axis=1)
    y = projected[..., 1] / np.maximum(projected[..., 2], 1e-9)
    rows = np.where(ahead, np.column_stack([y.min(axis=1), y.max(axis=1)]), [0, height])

    means = np.zeros((height, width, values.shape[1]), np.float32)
    if behind is None:
        behind = np.broadcast_to(np.array([NOTHING, NOTHING, 1], np.float32), (height, width, 3))
    layers = behind.copy()
    raster.rasterise(
        planes,
        np.floor(np.clip(rows, -1, height)).astype(np.intc),
        np.ascontiguousarray(values[kept], np.float32),
        means,
        layers,
    )
    return View(means, layers)
