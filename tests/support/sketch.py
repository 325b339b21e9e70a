"""A second way to draw a scene, which shares nothing with the renderer: flat polygons and a ball.

`Style` holds everything that a generator might do to the picture without changing the motion.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from samelaw.world.camera import letterbox, transform
from samelaw.world.parts import parts

FINE = 3
GAMMA = 2.2
PAINT = {
    "orange": (235, 120, 35),
    "green": (45, 175, 70),
    "blue": (40, 95, 225),
    "magenta": (215, 45, 165),
}


@dataclass(frozen=True)
class Style:
    """Drifts (`hue_deg`, `exposure`, `pan`, `zoom`, `roll_deg`) are reached at the last frame.

    `squash` is the ball's greatest aspect ratio, `lumps` the depth of three dents in radii,
    `swell` its last radius over its first, and `cover` a white rectangle in front of it, as
    left, bottom, right and top in board metres. `shake` is in pixels, drawn anew for each frame.
    `falloff` is the share of the light that is lost from the picture's left edge to its right.
    """

    light: tuple = (0.5, 0.6, 0.62)
    ambient: float = 0.15
    gloss: float = 0.5
    board: int = 30
    white: int = 225
    tint: tuple = (1.0, 1.0, 1.0)
    shutter: float = 1 / 240
    blur_gamma: float = GAMMA
    softness: float = 0.4
    squash: float = 1.0
    lumps: float = 0.0
    swell: float = 1.0
    cover: tuple | None = None
    hidden_markers: tuple = ()
    hue_deg: float = 0.0
    exposure: float = 1.0
    flicker: float = 0.0
    pan: tuple = (0.0, 0.0)
    zoom: float = 1.0
    roll_deg: float = 0.0
    shake: float = 0.0
    noise: float = 0.0
    falloff: float = 0.0


PLAIN = Style()


def frames(scene, motion, style=PLAIN, *, fps=24, count=48, size=(832, 480), seed=0):
    """RGB frames of `motion`, letterboxed to `size`."""
    random = np.random.default_rng(seed)
    empty, front = _stage(scene, size, style.board, style.white, style.cover)
    for index in range(count):
        time, progress = index / fps, index / (count - 1)
        image = empty.copy()
        for marker in style.hidden_markers if index else ():
            square = scene.board.white_squares[marker]
            patch = square.mean(axis=0) + 1.3 * (square - square.mean(axis=0))
            corners = transform(_view(scene, size, 0), patch).astype(np.int32)
            cv2.fillPoly(image, [corners], (style.board,) * 3)
        path = motion(time + (np.arange(24) - 11.5) / 24 * style.shutter * (index > 0))
        aspect = style.squash ** (np.sin(7 * time) / 2)
        axes = style.swell**progress * np.array([aspect, 1 / aspect])
        add_ball(image, scene, np.column_stack([path.x, path.y]), style, axes, 3 * time, front)
        yield through_camera(image, style, progress, random)


def add_ball(image, scene, centres, style=PLAIN, axes=(1.0, 1.0), turn=0.0, front=None):
    """Draws the ball, and its shadow, as exposed at each of `centres`."""
    centres = centres[np.isfinite(centres).all(axis=1)]
    if not len(centres):
        return
    view, radius = _view(scene, image.shape[1::-1], scene.ball.z), scene.ball.radius
    if np.ptp(centres, axis=0).max() < 0.005:
        centres = centres[1::3] if len(centres) > 3 else centres
    corners = transform(view, centres[:, None] + 2 * radius * np.array([[1, 1], [-1, -1]]))
    left, top = np.maximum(corners.min(axis=(0, 1)), 0).astype(int)
    right, bottom = np.minimum(corners.max(axis=(0, 1)), image.shape[1::-1]).astype(int)
    if right <= left or bottom <= top:
        return
    pixels = np.dstack(np.meshgrid(np.arange(left, right) + 0.5, np.arange(top, bottom) + 0.5))
    points = transform(np.linalg.inv(view), pixels).astype(np.float32)
    pixel = float(np.linalg.norm(np.diff(points[0, :2], axis=0))) / radius or 0.1
    eye = np.array(scene.camera.position) - [*centres.mean(axis=0), scene.ball.z]
    eye /= np.linalg.norm(eye)
    foreshortening = np.eye(2) - np.outer(eye[:2], eye[:2]) / (1 + eye[2])
    turned = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    shape = foreshortening @ turned @ np.diag(np.reciprocal(axes)) @ turned.T / radius
    light = (np.array(style.light) / np.linalg.norm(style.light)).astype(np.float32)
    mirror = light + np.float32([0, 0, 1])
    mirror /= np.linalg.norm(mirror)

    q = (points - centres[:, None, None].astype(np.float32)) @ shape.astype(np.float32)
    if style.lumps:
        q *= 1 + style.lumps * np.cos(3 * (np.arctan2(q[..., 1:], q[..., :1]) - np.float32(turn)))
    rho = np.hypot(q[..., 0], q[..., 1])
    flat = q / np.maximum(rho, 1)[..., None]
    normal = np.concatenate([flat, np.sqrt(np.maximum(1 - rho**2, 0))[..., None]], axis=-1)
    lit = style.ambient + (1 - style.ambient) * np.maximum(normal @ light, 0)
    glint = style.gloss * np.maximum(normal @ mirror, 0.5) ** 60
    paint = (np.float32(PAINT[scene.ball.colour]) / 255) ** GAMMA
    ball = np.minimum(lit[..., None] * paint + glint[..., None], 1) ** (1 / GAMMA)
    cover = np.clip((1 - rho) / pixel + 0.5, 0, 1)
    if front is not None:
        cover = cover * (1 - front[top:bottom, left:right])
    away = np.hypot(q[..., 0] + 0.6 * light[0], q[..., 1] + 0.6 * light[1])
    shadow = 0.7 + 0.3 * np.clip((away - 0.7) / 0.6, 0, 1)
    behind = image[top:bottom, left:right] / np.float32(255) * shadow[..., None]
    exposures = behind + cover[..., None] * (ball - behind)
    mean = np.mean(exposures**style.blur_gamma, axis=0) ** (1 / style.blur_gamma)
    image[top:bottom, left:right] = np.round(255 * mean)


def _view(scene, size, z):
    return letterbox(size).homography @ scene.camera.homography(z)


@lru_cache(maxsize=8)
def _stage(scene, size, board, white, cover):
    """The picture without the ball, and how much of each pixel lies in front of the ball."""
    fine = (size[0] * FINE, size[1] * FINE)
    image = np.full((*fine[::-1], 3), (150, 146, 140), np.uint8)
    front = np.zeros(fine[::-1], np.uint8)

    def paint(canvas, outline, z, colour):
        pixels = transform(_view(scene, size, z), np.asarray(outline, float)) * FINE - 0.5
        cv2.fillPoly(canvas, [np.round(pixels * 16).astype(np.int32)], colour, shift=4)

    def box(left, bottom, right, top):
        return [(left, bottom), (right, bottom), (right, top), (left, top)]

    for number, y in enumerate(np.arange(0.04, -0.2, -0.004)):
        grain = 1 + 0.12 * np.sin(number * 2.4)
        paint(image, box(-0.4, -0.3, 1.6, y), 0, tuple(grain * np.array([140, 95, 55])))
    paint(image, box(0, 0, scene.board.width, scene.board.height), 0, (board,) * 3)
    for square in scene.board.white_squares:
        paint(image, square, 0, (white,) * 3)
    prisms = sorted((p for part in parts(scene) for p in part.prisms), key=lambda p: p.front)
    for prism in prisms:
        for z in np.linspace(prism.back, prism.front, 12):
            paint(image, prism.outline, z, (0.55 * white,) * 3)
    for prism in prisms:
        level = white if prism.front > scene.ball.z else 0.85 * white
        paint(image, prism.outline, prism.front, (level,) * 3)
        if prism.back > scene.ball.z:
            paint(front, prism.outline, prism.front, 255)
    if cover:
        paint(image, box(*cover), 0.05, (white,) * 3)
        paint(front, box(*cover), 0.05, 255)
    image, front = (cv2.resize(a, size, interpolation=cv2.INTER_AREA) for a in (image, front))
    return image, front / np.float32(255)


def through_camera(image, style, progress, random):
    """Any picture under the style's drift, focus, colour and noise."""
    size = image.shape[1::-1]
    zoom = 1 + (style.zoom - 1) * progress
    motion = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), style.roll_deg * progress, zoom)
    motion[:, 2] += np.multiply(style.pan, progress) + style.shake * random.uniform(-1, 1, 2)
    if not np.array_equal(motion, np.eye(2, 3)):
        image = cv2.warpAffine(image, motion, size, borderMode=cv2.BORDER_REPLICATE)
    image = cv2.GaussianBlur(image, (0, 0), style.softness)
    gain = style.exposure**progress * (1 + style.flicker * random.uniform(-1, 1))
    hue = cv2.Rodrigues(np.full(3, np.radians(style.hue_deg) * progress / 3**0.5))[0]
    image = cv2.transform(image, gain * np.diag(style.tint) @ hue)
    if style.falloff:
        light = np.linspace(1, 1 - style.falloff, size[0], dtype=np.float32) ** (1 / GAMMA)
        image = (image * light[:, None]).astype(np.uint8)
    if style.noise:
        noise = style.noise * random.standard_normal(image.shape, np.float32)
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    left, top, width, height = letterbox(size)
    image[:top] = image[top + height :] = image[:, :left] = image[:, left + width :] = 0
    return image
