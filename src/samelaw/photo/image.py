"""Reads a photograph as phones save it, and samples its light."""

import io
import math
import warnings
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from samelaw.errors import InputError
from samelaw.render.film import Floats, Picture
from samelaw.world.base import Array

FORMATS = ("JPEG", "HEIF", "PNG", "TIFF", "WEBP")
MAX_PIXELS = 80e6
# Pictures are resized to about this: edges are mapped by the pixel, and finer ones add nothing.
WORKING_SIDE = 4032
FILM_DIAGONAL = math.hypot(36, 24)
SENSORS = {4 / 3: 4 / 3, 3 / 2: 3 / 2, 16 / 9: 4 / 3}  # By the shape of their pictures.
GAMMA = 2.2
LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)


class UnmeasurableError(Exception):
    """Says what is wrong with a photograph, and what to change."""


@dataclass(frozen=True, eq=False)
class Photograph:
    """Upright sRGB pixels, `zoom` times the file's, and the focal length in picture widths."""

    pixels: Picture
    zoom: float
    focal: float | None

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


def load_photograph(path: Path) -> Photograph:
    pillow_heif.register_heif_opener()
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            return _decoded(Image.open(file, formats=FORMATS))
        except UnidentifiedImageError:
            raise InputError(
                f"{path}: not a JPEG, HEIC, PNG, TIFF or WebP picture; export it as a JPEG"
            ) from None
        except Image.DecompressionBombError:
            raise InputError(
                f"{path}: beyond the limit of {MAX_PIXELS / 1e6:g} megapixels; save it at 12 to 48"
            ) from None
        except (OSError, ValueError, EOFError, SyntaxError, ImageCms.PyCMSError) as error:
            raise InputError(f"{path}: the picture is damaged ({error}); copy it again") from None


def _decoded(image: Image.Image) -> Photograph:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    equivalent = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    profile = image.info.get("icc_profile") if image.mode.startswith("RGB") else None
    side = max(image.size)
    ImageOps.exif_transpose(image, in_place=True)
    pixels = np.asarray(image.convert("RGB"))
    zoom = 1.0 if 0.9 < side / WORKING_SIDE < 1.15 else WORKING_SIDE / side
    if zoom != 1:
        size = max(round(zoom * image.width), 1), max(round(zoom * image.height), 1)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)
    if profile:  # Phones save Display P3.
        image, source = Image.fromarray(pixels), ImageCms.ImageCmsProfile(io.BytesIO(profile))
        ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), inPlace=True)
        pixels = np.asarray(image)
    aspect = max(image.size) / min(image.size)
    sensors = [sensor for shape, sensor in SENSORS.items() if abs(aspect / shape - 1) < 0.012]
    if not (sensors and isinstance(equivalent, int) and equivalent > 0):
        return Photograph(pixels, zoom, None)
    in_long_sides = equivalent / FILM_DIAGONAL * math.hypot(1, 1 / sensors[0])
    return Photograph(pixels, zoom, in_long_sides * max(image.size) / image.width)


def linear(levels: Picture) -> Floats:
    """Light, from 0 to 1."""
    return np.asarray(cv2.LUT(levels, LINEAR), np.float32)


def levels_of(light: Floats | Array) -> Array:
    """Grey levels, from 0 to 255."""
    return np.asarray(255 * np.maximum(light, 0) ** (1 / GAMMA))


def sampled(image: Floats | Picture, pixels: Array, method: int = cv2.INTER_LINEAR) -> Array:
    """The image at continuous pixel coordinates, shape (rows, columns, 2)."""
    places = (pixels - 0.5).astype(np.float32)
    return np.asarray(cv2.remap(image, places, None, method, borderMode=cv2.BORDER_REPLICATE))
