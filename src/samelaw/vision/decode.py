"""Streams a video, an animated image or a folder of frames as 8-bit 4:2:0 planes."""

import math
import re
from collections.abc import Generator, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from samelaw.errors import InputError
from samelaw.vision.clock import read_clock
from samelaw.world.trajectory import MAX_FRAMES

Plane = NDArray[np.uint8]

MAX_SIDE = 8192
WORKING_PIXELS = 1440 * 810  # Larger frames are reduced by a whole factor.
BATCH, BATCH_PIXELS = 32, 13_000_000  # At most so many pictures and pixels are decoded at once.
FRAME_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}
IMAGE_FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"]
IMAGE_SIGNATURE = re.compile(rb"GIF8|\x89PNG|\xff\xd8\xff|RIFF....WEBP|BM|II\*\0|MM\0\*", re.DOTALL)
# The decoder gets an open file and no protocols, so nothing in a file can make it open another.
CONTAINER_OPTIONS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none"}
CONTAINER_OPTIONS |= {"skip_frame": "all", "probesize": "32"}  # Opening then decodes no picture.


class Frame(NamedTuple):
    """Luma of even size, and chroma planes of half that size. Rows may be padded."""

    luma: Plane
    u: Plane
    v: Plane

    def cropped(self, left: int, top: int, right: int, bottom: int) -> Frame:
        """A view of a rectangle, given in chroma samples."""
        luma = self.luma[2 * top : 2 * bottom, 2 * left : 2 * right]
        return Frame(luma, self.u[top:bottom, left:right], self.v[top:bottom, left:right])


class Probe(NamedTuple):
    """`fps` is None for frames that carry no times. `size` is width and height as displayed."""

    frames: int
    fps: float | None
    size: tuple[int, int]


class Video:
    """One pass over a clip. Its attributes are complete once `frames` is exhausted.

    `stamps` holds each stored frame's time in seconds, in multiples of `tick`, and is empty for a
    folder. An animated image `holds` its frames: one stored frame may stand for several equal
    ones, and a last stamp marks the end.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.size = (0, 0)
        self.stamps: list[float] = []
        self.tick = 0.0
        self.holds = False

    def frames(self) -> Generator[Frame]:
        """Each stored frame in turn, or an InputError that says what is wrong with the file."""
        count = 0
        try:
            for count, frame in enumerate(self._stored(), 1):
                self.check_length(count)
                yield frame
        except InputError:
            raise
        except (FileNotFoundError, PermissionError) as error:
            raise self._refusal(str(error.strerror)) from None
        except Image.DecompressionBombError:
            raise self._refusal(f"larger than the limit of {MAX_SIDE} pixels a side") from None
        except av.FFmpegError, OSError, ValueError, SyntaxError, EOFError, IndexError:
            raise self._refusal(
                f"truncated or damaged after {count} frames; save or copy it again"
                if count
                else "truncated, damaged, or not an MP4, MOV, WebM, MKV, AVI, WebP or GIF file"
            ) from None
        if count < 2:
            raise self._refusal("a still image, not a video" if count else "holds no frames")
        if np.any(np.diff(self.stamps) <= 0):
            self.stamps = []

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def check_length(self, count: int) -> None:
        """Refuses a clip with too many frames."""
        if count > MAX_FRAMES:
            raise self._refusal(f"longer than the limit of {MAX_FRAMES} frames; trim it")

    def _check_size(self, width: int, height: int) -> None:
        if not (min(width, height) >= 16 and max(width, height) <= MAX_SIDE):
            raise self._refusal(
                f"{width}×{height} is outside the limits of 16 to {MAX_SIDE} pixels a side"
            )

    def _set_size(self, width: int, height: int) -> None:
        self._check_size(width, height)
        if self.size not in ((0, 0), (width, height)):
            was = "×".join(map(str, self.size))
            raise self._refusal(f"the frame size changes from {was} to {width}×{height}")
        self.size = (width, height)

    def _stored(self) -> Iterator[Frame]:
        if self.path.is_dir():
            yield from self._folder()
            return
        if not self.path.stat().st_size or not self.path.is_file():
            raise self._refusal("empty, or not an ordinary file")
        with self.path.open("rb") as file:
            is_image = IMAGE_SIGNATURE.match(file.read(12))
            file.seek(0)
            yield from self._animation(file) if is_image else self._container(file)

    def _folder(self) -> Iterator[Frame]:
        files = [
            file
            for file in self.path.iterdir()
            if file.suffix.lower() in FRAME_SUFFIXES and file.is_file() and file.name[0] != "."
        ]
        self.check_length(len(files))
        numbered = sorted(([int(n) for n in re.findall(r"\d+", f.stem)], f) for f in files)
        for (before, earlier), (after, later) in pairwise(numbered):
            if len(before) != len(after) or sum(after) - sum(before) != 1:
                raise self._refusal(
                    f"{later.name} follows {earlier.name}; frames must be numbered without gaps"
                )
        for _, file in numbered:
            with Image.open(file, formats=IMAGE_FORMATS) as image:
                yield self._from_image(image)

    def _animation(self, file: BinaryIO) -> Iterator[Frame]:
        with Image.open(file, formats=IMAGE_FORMATS) as image:
            if not getattr(image, "is_animated", False):
                raise self._refusal("a still image, not a video")
            self.check_length(getattr(image, "n_frames", 0))
            self.tick = 0.01 if image.format == "GIF" else 0.001
            self.holds, self.stamps = True, [0.0]
            for picture in ImageSequence.Iterator(image):
                frame = self._from_image(picture)
                self.stamps.append(self.stamps[-1] + picture.info.get("duration", 0) / 1000)
                yield frame
            if image.format == "GIF":
                file.seek(-1, 2)
                if file.read(1) != b";":
                    raise EOFError

    def _from_image(self, image: Image.Image) -> Frame:
        self._set_size(*image.size)
        coded = cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2YCrCb)
        luma, v, u = cv2.split(coded[: image.height & ~1, : image.width & ~1])
        return _reduced(Frame(np.asarray(luma, np.uint8), _shrunk(u, 2), _shrunk(v, 2)))

    def _container(self, file: BinaryIO) -> Iterator[Frame]:
        with av.open(file, "r", options=CONTAINER_OPTIONS) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.cctx is None:
                raise self._refusal("holds no video that can be decoded")
            promised = (container.duration or 0) / av.time_base
            self.check_length(stream.frames or int(promised * float(stream.average_rate or 0)))
            self._check_size(stream.cctx.width, stream.cctx.height)
            stream.cctx.thread_count = 1
            pictures = self._pictures(container, stream, promised)
            yield from map(self._from_picture, _in_batches(pictures))

    def _pictures(
        self, container: InputContainer, stream: av.VideoStream, promised: float
    ) -> Iterator[av.VideoFrame]:
        """Raises EOFError at damage, or if the streams end before the `promised` seconds."""
        ticks = [float(any_stream.time_base or 0) for any_stream in container.streams]
        self.tick = ticks[stream.index]
        is_avi, packets, end = container.format.name == "avi", 0, 0.0
        for packet in container.demux():
            if packet.pts is not None:
                end = max(end, (packet.pts + (packet.duration or 0)) * ticks[packet.stream_index])
            if packet.stream_index != stream.index:
                continue
            packets += packet.size > 0
            for picture in stream.decode(packet):
                if picture.is_corrupt or packet.is_corrupt:
                    raise EOFError
                unstamped = is_avi and stream.cctx.has_b_frames
                count = len(self.stamps) if unstamped else picture.pts or 0
                self.stamps.append(count * self.tick)
                yield picture
        if (packets < stream.frames or not stream.frames) and promised > end + 0.15:
            raise EOFError

    def _from_picture(self, picture: av.VideoFrame) -> Frame:
        turns = round(picture.rotation / 90) % 4
        width, height = picture.width, picture.height
        self._set_size(*((height, width) if turns % 2 else (width, height)))
        if picture.format.name not in ("yuv420p", "yuvj420p"):
            picture = picture.reformat(format="yuv420p", interpolation="AREA")
        cells = (height // 2, width // 2)
        shapes = ((2 * cells[0], 2 * cells[1]), cells, cells)
        planes = [
            np.ndarray(shape, np.uint8, memoryview(plane), strides=(plane.line_size, 1))
            for shape, plane in zip(shapes, picture.planes, strict=True)
        ]
        frame = _reduced(Frame(*planes))
        return Frame(*(np.rot90(plane, turns).copy() for plane in frame)) if turns else frame


def _in_batches(pictures: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Decodes a few at once. Picture by picture, decoder and tracker evict each other's code."""
    for first in pictures:
        batch, most = [first], min(BATCH_PIXELS // (first.width * first.height), BATCH)
        try:
            batch.extend(islice(pictures, max(most - 1, 0)))
        finally:  # The pictures before any damage are counted.
            yield from batch


def _shrunk(plane: cv2.typing.MatLike, factor: int) -> Plane:
    size = (plane.shape[1] // factor, plane.shape[0] // factor)
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), np.uint8)


def reduction(width: int, height: int) -> int:
    """The whole factor by which frames of this size are made smaller."""
    return math.ceil(math.sqrt((width & ~1) * (height & ~1) / WORKING_PIXELS))


def _reduced(frame: Frame) -> Frame:
    factor = reduction(*frame.luma.shape)
    if factor == 1:
        return frame
    rows, columns = (side - side % factor for side in frame.u.shape)
    return Frame(*(_shrunk(plane, factor) for plane in frame.cropped(0, 0, columns, rows)))


def probe(path: Path | str) -> Probe:
    """Decodes a clip and gives its frame count, rate and size."""
    video = Video(path)
    stored = sum(1 for _ in video.frames())
    if not video.stamps:
        return Probe(stored, None, video.size)
    clock = read_clock(np.array(video.stamps), video.tick)
    shown = int(clock.counts.sum()) if video.holds and clock.counts is not None else stored
    return Probe(shown, clock.fps, video.size)
