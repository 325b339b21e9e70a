"""Roughly built scenes and synthetic phone photographs of them.

Only the design's outlines come from the project. The moves, the camera, its distortion, the
materials, the light and the drawing are this file's own, and the measuring code sees none of them.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import av
import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation

from samelaw.world.parts import Prism, parts
from samelaw.world.path import release_point
from samelaw.world.profile import Wave, evaluate

FINE = 2
PAINT = {
    "orange": (0.85, 0.24, 0.02),
    "green": (0.08, 0.45, 0.07),
    "blue": (0.03, 0.17, 0.6),
    "magenta": (0.7, 0.05, 0.36),
}


def turned(points, angle, about=(0, 0)):
    z = (np.asarray(points) - about) @ [1, 1j] * np.exp(1j * angle)
    return np.stack([z.real, z.imag], axis=-1) + about


def rectangle(left, bottom, right, top):
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float)


@dataclass(frozen=True)
class Build:
    """The truth. `edge` runs along the rail; `plates` and `trays` are (x, y, degrees, length)."""

    design: object
    size: np.ndarray
    squares: np.ndarray
    prisms: list
    edge: np.ndarray
    amplitudes: list
    plates: list
    trays: list
    ball: np.ndarray
    radius: float

    @property
    def board_width_mm(self):
        """The board's width as read from a tape, to the nearest millimetre."""
        return round(1000 * self.size[0])


def build(design, seed, rough=1.0):
    """The design as a hobbyist builds it: each part cut true, then glued on up to 50 mm off."""
    random = np.random.default_rng([seed, 1])
    size = np.array([1.166, 0.723]) + random.uniform(-0.004, 0.004, 2)
    while True:
        built = _attempt(design, size, random, rough)
        if _apart(built):
            return replace(built, prisms=[prism for part in built.prisms for prism in part])


def _attempt(design, size, random, rough):
    squares = []
    for top in (0, 1):
        for right in (0, 1):
            side = random.uniform(0.0276, 0.0292) * np.array([1, random.uniform(0.99, 1.01)])
            margin = random.uniform(0.011, 0.022, 2)
            corner = np.where([right, top], size - margin - side * [3, 1], margin)
            strip = np.array([rectangle(k, 0, k + 1, 1) * side for k in (0, 2)])
            squares += list(turned(strip, np.radians(random.uniform(-1.5, 1.5))) + corner)

    gain = random.uniform(0.9, 1.17)
    profile = [
        term.model_copy(update={"amplitude": gain * term.amplitude})
        if isinstance(term, Wave)
        else term
        for term in design.rail.profile
    ]
    other = {"length": 0.149, "thickness": 0.017} if random.random() < 0.4 else {}
    cut = design.model_copy(
        update={
            "rail": design.rail.model_copy(update={"profile": tuple(profile)}),
            "deflectors": tuple(plate.model_copy(update=other) for plate in design.deflectors),
        }
    )
    common = rough * np.array([random.uniform(-0.03, 0), random.uniform(0, 0.035)])
    groups, moves = [], []
    for part in parts(cut):
        about = np.vstack([prism.outline for prism in part.prisms]).mean(axis=0)
        angle = rough * np.radians(random.uniform(-3, 3))
        shift, depth = common + rough * random.uniform(-0.02, 0.02, 2), random.normal(0, 0.0003)

        def move(points, angle=angle, about=about, shift=shift):
            return turned(points, angle, about) + shift

        moves.append((move, np.degrees(angle), depth))
        groups.append(
            [
                Prism(
                    p.name, move(p.outline), p.back and p.back + depth, p.front + depth, p.material
                )
                for p in part.prisms
            ]
        )

    rail, (move, _, depth) = cut.rail, moves[0]
    x = np.linspace(*rail.span, 400)
    radius = random.uniform(0.023, 0.025)
    chord = np.hypot(rail.gap, rail.step)
    lift = np.sqrt(radius**2 - chord**2 / 4) / chord
    start = np.array([rail.release_x + random.uniform(0.01, 0.025)])
    (height,), (slope,), _ = evaluate(profile, start)
    centre = [start[0], height] + lift * rail.gap * np.array([-slope, 1]) / np.hypot(slope, 1)
    far, near = groups[0][:2]
    plates = [
        (*move(np.array(plate.centre)), plate.angle_deg + angle, plate.length)
        for plate, (move, angle, _) in zip(cut.deflectors, moves[1:], strict=False)
    ]
    trays = [
        (*move(np.array([(t.left + t.right) / 2, t.floor])), angle, t.right - t.left)
        for t, (move, angle, _) in zip(cut.trays, moves[1 + len(plates) :], strict=True)
    ]
    return Build(
        design,
        size,
        np.array(squares),
        groups,
        move(np.column_stack([x, evaluate(profile, x)[0]])),
        [term.amplitude for term in profile if isinstance(term, Wave)],
        plates,
        trays,
        np.append(move(centre), (far.front + near.back) / 2 + lift * rail.step),
        radius,
    )


def _apart(built):
    """Whether the parts lie on the board, a ball's radius from each other and the markers."""
    groups = [np.vstack([_dense(p.outline, 0.01) for p in part]) for part in built.prisms]
    groups[0] = np.vstack([groups[0], built.ball[:2] + built.radius * rectangle(-1, -1, 1, 1)])
    if any((group < 0.02).any() or (group > built.size - 0.02).any() for group in groups):
        return False
    groups.append(built.squares.reshape(-1, 2))
    return all(
        np.linalg.norm(one[::3, None] - other, axis=2).min() > 0.03
        for index, one in enumerate(groups)
        for other in groups[index + 1 :]
    )


def _dense(outline, spacing):
    if len(outline) > 4:
        half = len(outline) // 2
        keep = np.unique(np.r_[0:half:3, half - 1])
        return np.vstack([outline[:half][keep], outline[half:][keep]])
    closed = np.vstack([outline, outline[:1]])
    return np.vstack(
        [
            np.linspace(a, b, 1 + int(np.linalg.norm(b - a) / spacing), endpoint=False)
            for a, b in pairwise(closed)
        ]
    )


@dataclass(frozen=True)
class Shot:
    """A phone on a tripod, and the room. `barrel` is the coefficient of the division model."""

    size: tuple
    focal: float  # Pixels.
    eye: np.ndarray
    rotation: np.ndarray
    centre: np.ndarray
    barrel: float
    lamp: np.ndarray
    ambient: float
    falloff: np.ndarray
    albedo: dict
    tint: np.ndarray
    blur: float
    contrast: float
    sharpen: float
    noise: float
    quality: int
    seed: int

    def project(self, points, z=None):
        points = np.asarray(points, float)
        if z is not None:
            points = np.concatenate([points, np.full((*points.shape[:-1], 1), z)], axis=-1)
        local = (points - self.eye) @ self.rotation
        ideal = local[..., :2] / -local[..., 2:] * [1, -1]
        bent = 4 * self.barrel * (ideal**2).sum(-1, keepdims=True)
        return self.centre + self.focal * ideal * 2 / (1 + np.sqrt(np.maximum(1 - bent, 0)))

    def rays(self, pixels):
        bent = (pixels - self.centre) / self.focal
        ideal = bent / (1 + self.barrel * (bent**2).sum(-1, keepdims=True))
        rays = (
            np.concatenate([ideal * [1, -1], -np.ones_like(ideal[..., :1])], -1) @ self.rotation.T
        )
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def shot(built, seed, size=(4032, 3024), span=None, tilt=4.0, **changes):
    """A main or a 2× lens, up to `tilt` degrees aside and 2° rolled, with `span` metres in view."""
    random = np.random.default_rng([seed, 2])
    focal = random.choice([24, 26, 28, 48, 52]) * random.uniform(0.985, 1.015) / 43.27
    focal *= np.hypot(size[0], 0.75 * size[0])
    span = span or random.uniform(1.45, 1.7)
    angles = random.uniform(-1, 1, 3) * [tilt, tilt, 2]
    rotation = Rotation.from_euler("yxz", angles, degrees=True).as_matrix()
    aim = np.append(built.size / 2 + random.uniform(-0.02, 0.02, 2), 0)
    lamp = np.array([random.uniform(-0.9, 0.9), random.uniform(0.2, 1.1), 1])
    albedo = {
        "board": random.uniform(0.012, 0.05),
        "wall": random.uniform(0.25, 0.7),
        "table": random.uniform(0.12, 0.4),
        "paper": random.uniform(0.7, 0.85),
        "acrylic": random.uniform(0.65, 0.9),
    }
    made = Shot(
        size,
        focal,
        aim + rotation[:, 2] * span * focal / size[0],
        rotation,
        np.array(size) * (0.5 + random.uniform(-0.004, 0.004, 2)),
        random.uniform(-0.02, 0.02) * (2 * focal / np.hypot(*size)) ** 2,
        lamp / np.linalg.norm(lamp),
        random.uniform(0.2, 0.55),
        random.uniform(-0.3, 0.3, 2),
        albedo,
        1 + random.uniform(-0.1, 0.1) * np.array([1, 0, -1.3]),
        random.uniform(0.6, 1.4),
        random.uniform(0, 0.35),
        random.uniform(0, 0.6),
        random.uniform(1.5, 5),
        int(random.integers(75, 95)),
        seed,
    )
    return replace(made, **changes)


def stage(built, shot):
    """The light of the scene without its ball, and the mask of what stands before the ball."""
    random, (width, height) = np.random.default_rng([shot.seed, 3]), built.size
    fine = np.zeros((FINE * shot.size[1], FINE * shot.size[0]), np.uint16)
    small = tuple(side // 8 for side in shot.size)
    ahead, shadow = np.zeros(shot.size[::-1], np.uint8), np.zeros(small[::-1], np.uint8)

    def paint(canvas, pixels, value):
        pixels = pixels * canvas.shape[1] / shot.size[0] - 0.5
        cv2.fillPoly(canvas, [np.round(16 * pixels).astype(np.int32)], value, shift=4)

    def flat(canvas, outline, z, value):
        paint(canvas, shot.project(_dense(outline, 0.02), z), value)

    def lit(albedo, normal=(0, 0, 1)):
        direct = max(shot.lamp @ normal, 0) / shot.lamp[2]
        return 3e4 * albedo * (shot.ambient * (0.6 + 0.4 * normal[2]) + (1 - shot.ambient) * direct)

    fine[:] = lit(shot.albedo["wall"])
    for y in np.arange(0.03, -0.35, -0.006):
        grain = lit(shot.albedo["table"] * random.uniform(0.85, 1.15))
        flat(fine, rectangle(-0.45, y - 0.007, 1.6, y), 0, grain)
    flat(fine, rectangle(-0.13, 0.1, -0.09, 0.9), 0, lit(0.05))  # A door frame.
    flat(fine, rectangle(0, 0, width, height), 0, lit(shot.albedo["board"]))
    for x in random.uniform(0.2, 1.0, 2):  # Clamps.
        flat(fine, rectangle(x, -0.02, x + 0.04, 0.012), 0.01, lit(0.1))
    for square in built.squares:
        flat(fine, square, 0, lit(shot.albedo["paper"]))

    for prism in built.prisms:
        for z in np.linspace(prism.back, prism.front, 8):
            flat(shadow, prism.outline - z * shot.lamp[:2] / shot.lamp[2], 0, 255)
    dark = cv2.GaussianBlur(shadow, (0, 0), random.uniform(0.5, 3)) / np.float32(255)
    dark = cv2.resize((255 * (1 - (1 - shot.ambient) * dark)).astype(np.uint8), fine.shape[::-1])
    fine = cv2.multiply(fine, dark, scale=1 / 255, dtype=cv2.CV_16U)

    # The far plate is as white as the near one in some builds, and shaded in others.
    tones = {"felt": 0.3, "far plate": random.choice([0.55, 0.8, 1.0])}
    depths = sorted({z for prism in built.prisms for z in (prism.back, prism.front)})
    for low, high in pairwise(depths):
        within = [prism for prism in built.prisms if prism.back <= low and high <= prism.front]
        for prism in within:
            outline, albedo = (
                _dense(prism.outline, 1),
                shot.albedo["acrylic"] * tones.get(prism.name, 1),
            )
            back, front = shot.project(outline, low), shot.project(outline, high)
            sides = np.roll(outline, -1, axis=0) - outline
            normals = sides[:, ::-1] * [1, -1] / np.linalg.norm(sides, axis=1, keepdims=True)
            for k in np.flatnonzero(((shot.eye[:2] - outline) * normals).sum(1) > 0):
                n = (k + 1) % len(outline)
                quad = np.array([back[k], back[n], front[n], front[k]])
                paint(fine, quad, lit(albedo, (*normals[k], 0)))
        for prism in within:
            if prism.front == high:
                flat(
                    fine,
                    prism.outline,
                    high,
                    lit(shot.albedo["acrylic"] * tones.get(prism.name, 1)),
                )
                if prism.back > built.ball[2]:
                    flat(ahead, prism.outline, high, 1)
    light = cv2.resize(fine, shot.size, interpolation=cv2.INTER_AREA).astype(np.float32) / 3e4
    return cv2.merge([light] * 3), ahead


def add_ball(light, ahead, built, shot, centre):
    """Casts a ray through each pixel near the ball."""
    middle = shot.project(centre)
    reach = 1.3 * built.radius * shot.focal / (shot.eye[2] - centre[2])
    left, top = np.maximum(middle - reach, 0).astype(int)
    right, bottom = np.minimum(middle + reach, shot.size).astype(int)
    if right <= left or bottom <= top:
        return
    rays = shot.rays(np.dstack(np.meshgrid(np.arange(left, right), np.arange(top, bottom))) + 0.5)
    toward = centre - shot.eye
    along = rays @ toward
    away = np.sqrt(np.maximum(toward @ toward - along**2, 0))
    hit = along - np.sqrt(np.maximum(built.radius**2 - away**2, 0))
    normals = (rays * hit[..., None] - toward) / np.maximum(away, built.radius)[..., None]
    shade = shot.ambient * (0.7 + 0.3 * normals[..., 2])
    shade += (1 - shot.ambient) * np.maximum(normals @ shot.lamp, 0)
    halfway = (shot.lamp + np.array([0, 0, 1])) / np.linalg.norm(shot.lamp + np.array([0, 0, 1]))
    ball = shade[..., None] * PAINT[built.design.ball.colour]
    ball += 0.4 * np.maximum(normals @ halfway, 0)[..., None] ** 80
    cover = np.clip((built.radius - away) * shot.focal / along + 0.5, 0, 1)
    window = light[top:bottom, left:right]
    window += (cover * (1 - ahead[top:bottom, left:right]))[..., None] * (ball - window)


def develop(light, shot, frame=0):
    """Uneven light, vignetting, blur, a phone's contrast curve and sharpening, and noise."""
    x, y = np.meshgrid(np.linspace(-1, 1, 64), np.linspace(-1, 1, 48))
    gain = np.exp(shot.falloff[0] * x + shot.falloff[1] * y) * (1 - 0.15 * (x * x + y * y))
    gain = cv2.resize((gain[..., None] * shot.tint).astype(np.float32), shot.size)
    light = cv2.GaussianBlur(cv2.multiply(light, gain), (0, 0), shot.blur)
    tone = np.minimum(np.arange(8192) / 4096, 1) ** (1 / 2.2)
    tone += shot.contrast * (tone * tone * (3 - 2 * tone) - tone)
    image = np.round(255 * tone).astype(np.uint8).take((light * 4096).astype(np.int16), mode="clip")
    soft = cv2.GaussianBlur(image, (0, 0), 1.5)
    image = cv2.addWeighted(image, 1 + shot.sharpen, soft, -shot.sharpen, 0)
    noise = np.empty(image.shape, np.int8)
    cv2.setRNGSeed(1000 * shot.seed + frame)
    cv2.randn(noise, (0, 0, 0), (shot.noise,) * 3)
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def picture(built, shot, exposure=1.0, glare=0.0, shade=0.0):
    """`glare` is a lamp's reflection in the board, and `shade` the depth of a shadow across it."""
    light, ahead = stage(built, shot)
    add_ball(light, ahead, built, shot, built.ball)
    if (exposure, glare, shade) != (1, 0, 0):
        (gx, gy), (at, lean) = np.random.default_rng([shot.seed, 5]).uniform(-0.5, 0.5, (2, 2))
        x, y = np.meshgrid(np.linspace(-1, 1, 256), np.linspace(-0.75, 0.75, 192))
        spot = glare * np.exp(-((x - gx) ** 2 + (y - 0.6 * gy) ** 2) / 0.05)
        gain = exposure * (1 - shade * (0.5 + 0.5 * np.tanh((x - at + lean * y) / 0.04)))
        spot, gain = (cv2.resize(np.float32(each), shot.size)[..., None] for each in (spot, gain))
        light = (light + spot) * gain
    return develop(light, shot)


def crop_image(pixels, built, shot, x_fraction, y_fraction):
    """A 4:3 crop of 90% of the width. The fractions span the offsets that keep the board."""
    corners = shot.project(rectangle(0, 0, *built.size), 0)
    low, high = corners.min(axis=0) - 40, corners.max(axis=0) + 40
    size = np.array([4, 3]) * int(0.225 * shot.size[0])
    first, last = np.maximum(high - size, 0), np.minimum(low, shot.size - size)
    left, top = (first + (last - first) * (x_fraction, y_fraction)).astype(int)
    return pixels[top : top + size[1], left : left + size[0]]


def resize_image(pixels, width):
    size = width, round(width * pixels.shape[0] / pixels.shape[1])
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def save(pixels, shot, path, orientation=1, focal=True):
    """Writes a JPEG or a HEIC as a phone does: with its place, and stored on its side if asked."""
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Orientation] = "Testphone", orientation
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 51.0, 30.0)
    if focal:
        equivalent = round(43.27 * shot.focal / np.hypot(*shot.size))
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = equivalent
    stored = Image.fromarray(np.rot90(pixels, {1: 0, 6: 1, 3: 2, 8: 3}[orientation]))
    fast = {"enc_params": {"preset": "ultrafast"}} if path.suffix.lower() == ".heic" else {}
    stored.save(path, quality=shot.quality, exif=exif.tobytes(), **fast)
    return path


def film(built, shot, motion, path, frames=66, fps=30):
    """Films `motion` with the same phone, which crops its videos to 16:9 and bends them too."""
    zoom = 1280 / shot.size[0]
    centre = np.array([640, 360]) + zoom * (shot.centre - np.array(shot.size) / 2)
    shot = replace(shot, size=(1280, 720), focal=zoom * shot.focal, centre=centre, blur=0.6)
    empty, ahead = stage(built, shot)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"crf": "20", "preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = shot.size
        for frame in range(frames):
            light, at = empty.copy(), motion(np.array([frame / fps]))
            add_ball(light, ahead, built, shot, np.array([at.x[0], at.y[0], built.ball[2]]))
            pixels = develop(light, replace(shot, noise=1.0), frame)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))
    return path


def assert_recovered(scene, built):
    lengths, angles, amplitudes = errors(scene, built)
    assert max(lengths.values()) < 1, lengths
    assert max(angles.values()) < 0.3, angles
    assert max(amplitudes.values(), default=0) < 3, amplitudes


def compute_error_ratios(measured, built):
    """The largest true error of each kind over the uncertainty that `measured` states for it."""
    lengths, angles, amplitudes = errors(measured.scene, built)
    exit_angle = angles.pop("rail's end")
    largest = (
        max(lengths.values()),
        max(angles.values()),
        exit_angle,
        max(amplitudes.values(), default=0),
    )
    pairs = zip(measured.uncertainty._asdict().items(), largest, strict=True)
    return {name: error / bound for (name, bound), error in pairs if bound is not None}


def errors(scene, built):
    """How far a measured scene is from the truth: millimetres, degrees and per cent, by name."""
    x, y = built.edge.T
    height, slope, _ = evaluate(scene.rail.profile, x)
    true_slope = np.gradient(y, x, edge_order=2)
    lengths = {
        "board": np.abs([scene.board.width, scene.board.height] - built.size).max(),
        "markers": np.linalg.norm(scene.board.white_squares - built.squares, axis=2).max(),
        "edge": (np.abs(height - y) / np.hypot(1, slope)).max(),
        "ends": np.abs(scene.rail.span - x[[0, -1]]).max(),
        "ball": np.linalg.norm(release_point(scene) - built.ball[:2]),
        "diameter": 2 * abs(scene.ball.radius - built.radius),
    }
    off = np.degrees(np.arctan(slope) - np.arctan(true_slope))
    angles = {"rail": abs(off.mean()), "rail's end": abs(off[-1])}
    measured = [(*d.centre, d.angle_deg, d.length) for d in scene.deflectors]
    measured += [
        ((t.left + t.right) / 2, t.floor, t.tilt_deg, t.right - t.left) for t in scene.trays
    ]
    for number, miss in enumerate(np.subtract(measured, built.plates + built.trays)):
        lengths[f"part {number}"] = max(np.hypot(*miss[:2]), abs(miss[3]))
        angles[f"part {number}"] = abs(miss[2])
    if scene.rail.stop:
        [stop] = [prism.outline for prism in built.prisms if prism.name == "stop"]
        lengths["stop"] = np.linalg.norm((scene.rail.stop - stop)[[0, 3]].mean(axis=0))
    waves = [term.amplitude for term in scene.rail.profile if isinstance(term, Wave)]
    shares = {
        f"wave {n}": abs(a / b - 1)
        for n, (a, b) in enumerate(zip(waves, built.amplitudes, strict=True))
    }
    return (
        {name: 1000 * float(value) for name, value in lengths.items()},
        {name: float(value) for name, value in angles.items()},
        {name: 100 * value for name, value in shares.items()},
    )
