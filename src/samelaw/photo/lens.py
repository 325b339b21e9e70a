"""The camera that took a photograph: a pinhole with radial distortion."""

import math

import numpy as np

from samelaw.photo.image import Photograph
from samelaw.photo.unknowns import Covariance, Unknown
from samelaw.render.mesh import at_depth, unit
from samelaw.world.base import Array
from samelaw.world.camera import Camera

CENTRED = 0.003  # How far a lens's axis is shifted from the middle, in picture widths.
CROP_SHIFT_SIGMA = 0.05  # The prior of that shift, since any image may have been cropped.
USUAL_FOCAL = 1.0  # In picture widths, between a phone's main lens and its longer one.
LOG_FOCAL_SIGMA = 0.4
EXIF_LOG_FOCAL_SIGMA = 0.02


class Lens:
    """The axis meets the board at (`x`, `y`), where the picture spans `width` metres.

    These and `log_focal` are nearly independent. Only the parts' depth separates the focal length
    from the distance, and the principal point's `shift` from the camera's position.
    """

    def __init__(self, photograph: Photograph) -> None:
        self.size, focal = photograph.size, photograph.focal
        self.x, self.y, self.width = Unknown(0.6), Unknown(0.34), Unknown(1.4)
        self.turns = [Unknown(0.0) for _ in "xyz"]
        self.log_focal = Unknown(math.log(focal or USUAL_FOCAL), LOG_FOCAL_SIGMA)
        self._recorded = focal is not None
        self.shift = [Unknown(0.0, CROP_SHIFT_SIGMA) for _ in "xy"]
        self.distortion = [Unknown(0.0, 0.05), Unknown(0.0, 0.02)]
        self.pose = [self.x, self.y, self.width, *self.turns]
        self.unknowns = [*self.pose, self.log_focal, *self.shift, *self.distortion]

    def constrain_to_file(self, covariance: Covariance) -> None:
        """Assumes a central principal point and the EXIF focal length, where the fit agrees.

        A crop changes both, and can keep the aspect ratio and the metadata.
        """
        if covariance.constrain(self.shift, CENTRED) and self._recorded:
            covariance.constrain([self.log_focal], EXIF_LOG_FOCAL_SIGMA)

    @property
    def _middle(self) -> Array:
        shift = np.array([each.value for each in self.shift])
        return np.asarray(np.array(self.size) / 2 + self.size[0] * shift)

    @property
    def camera(self) -> Camera:
        """The same camera without distortion."""
        x, y, z = (math.degrees(turn.value) for turn in self.turns)
        turned = Camera.model_construct(rotation_deg=(x, y, z))
        focal = math.exp(self.log_focal.value)
        away = turned.rotation[:, 2] * self.width.value * focal
        position = self.x.value + away[0], self.y.value + away[1], away[2]
        return turned.model_copy(update={"position": position, "focal": focal})

    @property
    def tilt_deg(self) -> float:
        """Between the axis and the board's normal."""
        return math.degrees(math.acos(self.camera.rotation[2, 2]))

    @property
    def pixel(self) -> float:
        """A pixel's width on the board, in metres."""
        return self.width.value / self.size[0]

    def project(self, points: Array) -> Array:
        """The pixels of points in space, shape (..., 3)."""
        camera = self.camera
        seen = (points - camera.position) @ camera.rotation
        ideal = camera.focal * self.size[0] * seen[..., :2] / seen[..., 2:] * [-1, 1]
        return np.asarray(self._middle + ideal * self._stretch(ideal))

    def rays(self, pixels: Array) -> Array:
        """Unit vectors from the camera through pixels, shape (..., 2)."""
        ideal = recorded = pixels - self._middle
        for _ in range(8):
            ideal = recorded / self._stretch(ideal)
        camera = self.camera
        return unit(at_depth(ideal * [1, -1], -camera.focal * self.size[0]) @ camera.rotation.T)

    def on_plane(self, pixels: Array, z: float = 0.0) -> Array:
        """The board coordinates of what the pixels show in the plane at depth `z`."""
        rays, eye = self.rays(pixels), np.array(self.camera.position)
        return np.asarray(eye[:2] + rays[..., :2] * (z - eye[2]) / rays[..., 2:])

    def _stretch(self, ideal: Array) -> Array:
        squared = (ideal[..., :1] ** 2 + ideal[..., 1:] ** 2) / (math.hypot(*self.size) / 2) ** 2
        first, second = (term.value for term in self.distortion)
        return np.asarray(1 + squared * (first + second * squared))
