"""Exact videos: the ball drawn into a still along any motion."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from samelaw._ext import compositor
from samelaw.errors import InputError
from samelaw.physics.drive import MotionFn
from samelaw.render.ball import BallPainter
from samelaw.render.canvas import Canvas, Window, union
from samelaw.render.film import Picture
from samelaw.render.still import Still
from samelaw.world.base import Array, keyed_generator
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.scene import Scene
from samelaw.world.trajectory import MAX_FRAMES, MAX_RATE

SHUTTER = 1 / 240
CRF = 16
# One quantiser for all frames and blocks: x264 otherwise starves the one thing that moves.
X264 = "qcomp=1:aq-mode=0:bframes=0:weightp=0:scenecut=0:chromaloc=1"
BLUR_STEP = 1.5  # First-frame pixels that the ball may move between two instants of an exposure.
MAX_INSTANTS = 63
FAR_AWAY = 100.0  # Metres; a ball any further off is as much out of view, and would overflow.
BT709, SRGB = 1, 13  # Codes of H.273.


def video_frames(
    scene: Scene,
    still: Still,
    motion: MotionFn,
    *,
    fps: float,
    frames: int,
    size: tuple[int, int] = FRAME_SIZE,
    shutter: float = SHUTTER,
) -> Iterator[Picture]:
    """The RGB frames at times 0, 1/fps, …, before encoding. A NaN position shows no ball.

    The shutter is centred on each frame's time. Frame 0 is taken before the ball is let go, so
    it is sharp, and equals the letterboxed first frame if the motion starts at the release.
    """
    shots = _shots(scene, still, _paths(scene, motion, fps, frames, shutter), size)
    return (image.copy() for image, _ in shots)


def render_video(
    scene: Scene,
    still: Still,
    motion: MotionFn,
    out: Path | str,
    *,
    fps: float,
    frames: int,
    size: tuple[int, int] = FRAME_SIZE,
    shutter: float = SHUTTER,
    crf: int = CRF,
    noise: float = 0.0,
    seed: int = 0,
) -> None:
    """Writes `video_frames` as H.264, on one thread. The same arguments give the same bytes.

    `noise` is the standard deviation, in grey levels, of noise that `seed` draws anew each frame.
    """
    if size[0] % 2 or size[1] % 2:
        raise InputError(f"size {size[0]}x{size[1]}: H.264 needs an even width and height")
    if not (0 <= crf <= 51 and 0 <= noise <= 32):
        raise InputError("crf must lie between 0 and 51, and noise between 0 and 32")
    planes = _planes(_shots(scene, still, _paths(scene, motion, fps, frames, shutter), size), size)
    encode(_noisy(planes, noise, seed) if noise else planes, out, fps, size, crf)


def write_frames(frames: Picture, out: Path, fps: float) -> None:
    """Encodes 8-bit RGB of shape (frames, height, width, 3) as exact videos are encoded."""
    height, width = frames.shape[1:3]
    shots = ((np.ascontiguousarray(frame), [(0, 0, width, height)]) for frame in frames)
    encode(_planes(shots, (width, height)), out, fps, (width, height))


def encode(
    planes: Iterator[Picture], out: Path | str, fps: float, size: tuple[int, int], crf: int = CRF
) -> None:
    """Writes limited-range BT.709 frames, each a 4:2:0 array of shape (height × 3/2, width)."""
    options = {"crf": str(crf), "preset": "superfast", "x264-params": X264}
    try:
        with av.open(str(out), "w") as container:
            rate = Fraction(fps).limit_denominator(1001)
            stream = container.add_stream("libx264", rate, options)
            codec = stream.codec_context
            codec.width, codec.height = size
            codec.pix_fmt, codec.thread_count, codec.color_range = "yuv420p", 1, ColorRange.MPEG
            codec.colorspace, codec.color_primaries, codec.color_trc = BT709, BT709, SRGB
            for index, yuv in enumerate(planes):
                frame = av.VideoFrame.from_numpy_buffer(yuv, "yuv420p")
                frame.pts = index
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    except (OSError, ValueError) as error:
        raise InputError(f"{out}: cannot write an H.264 video here ({error})") from None


def _paths(scene: Scene, motion: MotionFn, fps: float, frames: int, shutter: float) -> list[Array]:
    """For each frame, the ball's centre at evenly spread instants of its exposure."""
    if not (0 < fps <= MAX_RATE and 1 <= frames <= MAX_FRAMES):
        raise InputError(
            f"fps must lie between 0 and {MAX_RATE:g}, and frames from 1 to {MAX_FRAMES}"
        )
    if not 0 <= shutter <= 1:
        raise InputError(f"shutter {shutter:g} must lie between 0 and 1; it is in seconds")

    def centres(times: Array) -> Array:
        trajectory = motion(times)
        points = np.clip(np.column_stack([trajectory.x, trajectory.y]), -FAR_AWAY, FAR_AWAY)
        return np.asarray(np.where(trajectory.visible[:, None], points, np.nan))

    times = np.arange(frames) / fps
    probes = centres((times[:, None] + np.array([-0.5, 0, 0.5]) * shutter).ravel())
    probes = probes.reshape(frames, 3, 2)
    pixels = scene.camera.project(probes, scene.ball.z)
    travel = np.nan_to_num(np.linalg.norm(np.diff(pixels, axis=1), axis=2).sum(axis=1))
    counts = np.clip(np.ceil(travel / BLUR_STEP), 1, MAX_INSTANTS).astype(int)
    counts[0] = 1
    frame = np.repeat(np.arange(frames), counts)
    starts = np.cumsum(counts) - counts
    phase = (np.arange(len(frame)) - starts[frame] + 0.5) / counts[frame] - 0.5
    points = centres(times[frame] + phase * shutter)
    # Whether there is a ball is decided at the frame's own time.
    points = np.where(np.isnan(points + probes[frame, 1]), probes[frame, 1], points)
    return np.split(points, starts[1:])


def _shots(
    scene: Scene, still: Still, paths: list[Array], size: tuple[int, int]
) -> Iterator[tuple[Picture, list[Window]]]:
    """One image, redrawn for each frame, with the windows in which it changed."""
    painter = BallPainter(scene, still.look, still.empty, still.surfaces)
    canvas = Canvas(painter.picture, size)
    return (
        (canvas.image, [canvas.update(window) for window in _merged(painter.show(exposure))])
        for exposure in painter.exposures(paths)
    )


def _merged(windows: list[Window]) -> list[Window]:
    """Two windows as one, where that is less to redraw."""
    if len(windows) == 2:
        both = union(*windows)
        areas = [(right - left) * (bottom - top) for left, top, right, bottom in (both, *windows)]
        if areas[0] < areas[1] + areas[2]:
            return [both]
    return windows


def _planes(
    shots: Iterator[tuple[Picture, list[Window]]], size: tuple[int, int]
) -> Iterator[Picture]:
    width, height = size
    yuv = np.empty((height * 3 // 2, width), np.uint8)
    blue, red = yuv[height:].reshape(2, height // 2, width // 2)
    for index, (image, windows) in enumerate(shots):
        for left, top, right, bottom in windows if index else [(0, 0, width, height)]:
            even = left - left % 2, top - top % 2, right + right % 2, bottom + bottom % 2
            compositor.to_yuv(image, yuv[:height], blue, red, even)
        yield yuv


def _noisy(planes: Iterator[Picture], spread: float, seed: int) -> Iterator[Picture]:
    """Adds to each frame's luma another stretch of one long run of noise."""
    random = keyed_generator("video noise", seed)
    run = None
    for yuv in planes:
        luma = yuv[: len(yuv) * 2 // 3]
        if run is None:
            run = np.rint(spread * random.standard_normal(2 * luma.size, np.float32))
            run, noisy = np.clip(run, -127, 127).astype(np.int8), yuv.copy()
        start = random.integers(luma.size)
        grain = run[start : start + luma.size].reshape(luma.shape)
        cv2.add(luma, grain, noisy[: len(luma)], dtype=cv2.CV_8U)
        noisy[len(luma) :] = yuv[len(luma) :]
        yield noisy
