"""From radiance to 8-bit sRGB: the lens's faults and the tone curve."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw.render.look import Lens
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE

Floats = NDArray[np.float32]
Picture = NDArray[np.uint8]

TONE_STEPS = 8192  # Entries of the tone table per unit of radiance.
BRIGHTEST = 2.0
SHOULDER = 0.6  # Above this radiance, highlights roll off and do not clip.


@cache
def tone_tables() -> tuple[Picture, Floats]:
    """The level of each step of radiance, and a radiance for each level that maps back to it."""
    radiance = (np.arange(int(BRIGHTEST * TONE_STEPS)) + 0.5) / TONE_STEPS
    rolled = SHOULDER + (1 - SHOULDER) * np.tanh((radiance - SHOULDER) / (1 - SHOULDER))
    linear = np.where(radiance > SHOULDER, rolled, radiance)
    encoded = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    levels = np.rint(255 * encoded).astype(np.uint8)
    return levels, (np.bincount(levels, radiance) / np.bincount(levels)).astype(np.float32)


def lens_gain(lens: Lens, x: Array, y: Array) -> Array:
    """Exposure, less vignetting, at first-frame pixels."""
    across, down = FRAME_SIZE[0] / 2, FRAME_SIZE[1] / 2
    out = np.minimum(((x - across) ** 2 + (y - down) ** 2) / (across**2 + down**2), 1)
    return np.asarray(lens.exposure * (1 - lens.vignette * out))


def divided(image: Floats, by: Floats) -> Floats:
    """`image` over `by`, which may be 0."""
    return np.asarray(image / np.maximum(by, np.float32(1e-9)), np.float32)


def blurred(image: Floats, sigma: float) -> Floats:
    if not sigma:
        return image
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32).reshape(image.shape)


def resized(image: Floats, size: tuple[int, int]) -> Floats:
    """Averages areas when shrinking, and interpolates linearly when enlarging."""
    method = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.float32)


def developed(radiance: Floats, lens: Lens) -> Picture:
    """A first frame's radiance as the camera records it."""
    x, y = (np.arange(0.5, count, dtype=np.float64) for count in FRAME_SIZE)
    gain = (TONE_STEPS * lens_gain(lens, x, y[:, None])).astype(np.float32)
    halo = resized(blurred(resized(radiance, (320, 180)), 1.6), FRAME_SIZE)
    sharp = blurred(radiance, lens.softness)
    steps = (sharp + lens.glare * (halo - sharp)) * gain[..., None]
    return tone_tables()[0].take(steps.astype(np.int32), mode="clip")
