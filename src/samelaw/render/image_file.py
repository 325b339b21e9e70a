"""Reads a first frame that was made by another renderer."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
lazy from PIL import Image, ImageOps

from samelaw.errors import InputError
from samelaw.world.camera import FRAME_SIZE


def load_frame_image(path: Path) -> NDArray[np.uint8]:
    """The RGB pixels of an opaque 16:9 image, at its own resolution and without metadata."""
    try:
        with Image.open(path) as file:
            # A PNG's pixels are upright already. Its orientation tag is a leftover of its source.
            image = file if file.format == "PNG" else ImageOps.exif_transpose(file)
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, Image.DecompressionBombError) as error:
        cause = "missing" if isinstance(error, FileNotFoundError) else "not a readable image"
        raise InputError(f"{path}: {cause}; expected the scene's first frame") from None
    height, width = pixels.shape[:2]
    if abs(height - width * FRAME_SIZE[1] / FRAME_SIZE[0]) >= 1:
        raise InputError(f"{path}: a first frame must be 16:9, not {width}×{height}")
    if pixels[..., 3].min() < 255:
        raise InputError(f"{path}: a first frame must be opaque; render it with a background")
    return np.ascontiguousarray(pixels[..., :3])
