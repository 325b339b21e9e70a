"""Videos as a browser can play them."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from samelaw.render.film import Picture
from samelaw.render.video import encode
from samelaw.vision.decode import CONTAINER_OPTIONS, Frame, Video

PLAYABLE = {(".mp4", "h264"), (".m4v", "h264"), (".webm", "vp8"), (".webm", "vp9")}
# Pixel formats of 8-bit 4:2:0, and the profiles that imply it where no picture has been decoded.
PLAIN_420 = {"yuv420p", "yuvj420p", "Baseline", "Constrained Baseline", "Main", "High", "Profile 0"}
PLAIN_TAGS = {
    *("major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id"),
    *("encoder", "language", "duration", "creation_time"),
}
CRF = 24
LUMA_WEIGHTS = {601: (0.299, 0.114), 709: (0.2126, 0.0722)}  # Of red and of blue.


class Probe(NamedTuple):
    """`stamps` has each frame's time if browsers play the file as it is.

    A file that `is_tagged` may hold a whole workflow with its keys, and is not one to send on.
    """

    stamps: list[float]
    is_tagged: bool = False


def probe(path: Path) -> Probe:
    if path.is_dir() or path.suffix.lower() not in {suffix for suffix, _ in PLAYABLE}:
        return Probe([])
    try:
        with path.open("rb") as file, av.open(file, "r", options=CONTAINER_OPTIONS) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.cctx is None:
                return Probe([])
            kind = path.suffix.lower(), stream.cctx.name
            if (
                kind not in PLAYABLE
                or (stream.cctx.pix_fmt or stream.cctx.profile) not in PLAIN_420
            ):
                return Probe([])
            packets = (each for each in container.demux(stream) if not each.is_discard)
            stamps = sorted(each.pts for each in packets if each.pts is not None)
            tags = {name.lower() for name in (*container.metadata, *stream.metadata)}
            tick = float(stream.time_base or 0)
            return Probe([round(stamp * tick, 4) for stamp in stamps], bool(tags - PLAIN_TAGS))
    except av.FFmpegError, OSError, ValueError:
        return Probe([])


def pictures(path: Path, frames: int) -> Iterator[Picture]:
    """An RGB picture for each of the `frames` rows of the video's trajectory."""
    video = Video(path)
    repeats: Iterable[int] = repeat(1)
    with closing(video.frames()) as stored:
        next(stored)
        # One stored picture of an animation may stand for several frames.
        if video.holds and 1 + sum(1 for _ in stored) < frames and video.stamps:
            ends = np.rint(np.array(video.stamps) * frames / video.stamps[-1])
            repeats = np.diff(ends).astype(int).tolist()
    coding = _Coding(601, False) if video.holds or path.is_dir() else _Coding(709, True)
    for frame, times in zip(Video(path).frames(), repeats, strict=False):
        yield from repeat(coding.rgb(frame), times)


def write_pictures(shown: Iterator[Picture], out: Path, fps: float, crf: int = CRF) -> None:
    """Encodes RGB pictures of an even size as H.264."""
    first = next(shown)
    planes = map(_Coding(709, True).planes, chain([first], shown))
    encode(planes, out, fps, (first.shape[1], first.shape[0]), crf)


class _Coding(NamedTuple):
    standard: int
    limited: bool

    @property
    def matrix(self) -> np.typing.NDArray[np.float64]:
        """From (R, G, B, 1) to (Y, U, V, 1)."""
        red, blue = LUMA_WEIGHTS[self.standard]
        luma = np.array([red, 1 - red - blue, blue])
        chroma = (np.eye(3)[[2, 0]] - luma) / (2 - 2 * np.array([[blue], [red]]))
        black, white, swing = (16, 219, 224) if self.limited else (0, 255, 255)
        weights = np.vstack([luma * white, chroma * swing, np.zeros(3)]) / 255
        return np.column_stack([weights, [black, 128, 128, 1]])

    def rgb(self, frame: Frame) -> Picture:
        chroma = (cv2.resize(plane, frame.luma.shape[::-1]) for plane in (frame.u, frame.v))
        coded = cv2.merge([frame.luma, *chroma])
        return np.asarray(cv2.transform(coded, np.linalg.inv(self.matrix)[:3]), np.uint8)

    def planes(self, picture: Picture) -> Picture:
        luma, *chroma = cv2.split(cv2.transform(picture, self.matrix[:3]))
        halves = (cv2.resize(c, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for c in chroma)
        flat = np.concatenate([luma.ravel(), *(half.ravel() for half in halves)])
        return np.asarray(flat.reshape(-1, picture.shape[1]), np.uint8)
