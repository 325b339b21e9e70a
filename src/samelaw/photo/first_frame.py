"""The photograph as a first frame: what a 16:9 pinhole camera in the same place would see."""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from samelaw.photo.image import UnmeasurableError, sampled
from samelaw.photo.lens import Lens
from samelaw.render.film import Picture, resized, tone_tables
from samelaw.render.mesh import at_depth, unit
from samelaw.render.raster import rays
from samelaw.render.still import Still
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE, Camera
from samelaw.world.parts import box
from samelaw.world.path import release_point
from samelaw.world.scene import Scene

MARGINS = (1.1, 1.07, 1.04, 1.02, 1.0, 0.98)  # The frame over the board; the paper's is 1.1.
MOST_MISSING = 0.08


def framing(lens: Lens, width: float, height: float) -> tuple[Camera, float]:
    """The first frame's camera, and the share of its picture that the photograph lacks.

    It is turned to hold the board level and central, as far as the photograph reaches.
    """
    own = lens.camera
    back = unit(np.array(own.position) - [width / 2, height / 2, 0])
    right = unit(np.cross([0.0, 1.0, 0.0], back))
    level = Rotation.from_matrix(np.column_stack([right, np.cross(back, right), back]))
    choices = []
    for share in (0.0, 0.5, 1.0):
        angles = (1 - share) * level.as_euler("xyz", degrees=True) + share * np.array(
            own.rotation_deg
        )
        turned = Camera(position=own.position, rotation_deg=tuple(angles), focal=1.0)
        filled = np.abs(2 * turned.project(box(0, width, 0, height)) / FRAME_SIZE - 1).max()
        for margin in MARGINS:
            camera = turned.model_copy(update={"focal": float(1 / (margin * filled))})
            pixels = _sources(camera, lens, step=16)
            choices.append(
                (camera, float(((pixels < 0) | (pixels > lens.size)).any(axis=2).mean()))
            )
    camera, missing = min(choices, key=lambda choice: choice[1])
    if missing > MOST_MISSING:
        raise UnmeasurableError(
            "a 16:9 picture of the whole board does not fit in the photograph; step back, and "
            "leave a tenth of the board's width free on either side"
        )
    return camera, missing


def first_frame(picture: Picture, lens: Lens, camera: Camera) -> Picture:
    """1280×720, free of the lens's distortion. Where the photograph ends, its rim is continued."""
    ratio = lens.size[0] * lens.camera.focal / (FRAME_SIZE[0] * camera.focal)
    fine = min(math.ceil(ratio - 0.05), 3)
    step = 8
    coarse = _sources(camera, lens, step, margin=1).astype(np.float32)
    x, y = (np.arange(0.5, fine * side) / (fine * step) + 1 for side in FRAME_SIZE)
    seen = sampled(picture, sampled(coarse, np.dstack(np.meshgrid(x, y))), cv2.INTER_CUBIC)
    # Averaged as light, which leaves edges where they are.
    levels, radiances = tone_tables()
    light = resized(np.asarray(cv2.LUT(seen, radiances), np.float32), FRAME_SIZE)
    return np.asarray(np.searchsorted((radiances[1:] + radiances[:-1]) / 2, light), levels.dtype)


def _sources(camera: Camera, lens: Lens, step: int, margin: int = 0) -> Array:
    """The photograph's pixel for the middle of each block of `step` first-frame pixels."""
    x, y = (np.arange(0.5 - margin, side / step + margin) * step for side in FRAME_SIZE)
    directions = at_depth(np.dstack(np.meshgrid(x, y)), 1.0) @ rays(camera).T
    return lens.project(np.array(lens.camera.position) + directions)


def photographed_still(frame: Picture, scene: Scene, twin: Still) -> Still:
    """A still with the photograph's pixels and its twin's depths, for exact videos in its look.

    What the ball hides is taken from the twin, in the tones that the photograph has around it.
    """
    centre, z = release_point(scene), scene.ball.z
    middle, rim = scene.camera.project(centre + np.array([[0, 0], [0, scene.ball.radius]]), z)
    x, y = (np.arange(0.5, side) for side in FRAME_SIZE)
    away = np.hypot(x - middle[0], y[:, None] - middle[1]) / math.dist(middle, rim)
    ring, empty = (away > 1.25) & (away < 2.2), frame.copy()
    for channel in range(3):
        theirs, ours = (np.sort(image[ring, channel]) for image in (frame, twin.first_frame))
        empty[away < 1.2, channel] = np.interp(twin.empty[away < 1.2, channel], ours, theirs)
    return Still(twin.look, frame, empty, twin.surfaces)
