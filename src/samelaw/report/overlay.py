"""A video with the report's overlay drawn into it, and the speed plot under it."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from samelaw.readings.read import read_clip
from samelaw.render.film import Picture
from samelaw.report import marks
from samelaw.report.footage import pictures, write_pictures
from samelaw.vision.observation import Observation
from samelaw.world.base import Array
from samelaw.world.camera import transform
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.parts import box
from samelaw.world.path import release_point
from samelaw.world.scene import Scene

WIDTH = 960
PLOT_HEIGHT = 150
PLOT_BOX = 70, 28, WIDTH - 20, PLOT_HEIGHT - 22  # Left, top, right and bottom.
SHIFT = 4  # OpenCV's bits of sub-pixel precision.
CRF = 20
COLOURS = {name: ImageColor.getrgb(code) for name, code in marks.COLOURS.items()}
LEGEND = {
    "tracked": "tracked ball",
    "physics": "physics",
    "band": "tolerance band",
    "release": "release height",
}


def write_overlay(
    video: Path, observation: Observation, scene: Scene, out: Path, law: Law = STATED_LAW
) -> None:
    """Writes an H.264 video with one frame for each row of the trajectory."""
    painter = _Painter(observation, scene, law)
    shown = pictures(video, len(painter.times))
    write_pictures(painter.frames(shown), out, observation.fps, CRF)


class _Painter:
    def __init__(self, observation: Observation, scene: Scene, law: Law) -> None:
        self.observation, self.scene, path = observation, scene, observation.trajectory
        self.times = path.t - path.t[0]
        self.path = np.column_stack([path.x, path.y])
        self.expected = marks.expected(scene, law, self.times[-1])
        self.contacts = {
            "physics": marks.physical_contacts(scene, law),
            "tracked": marks.tracked_contacts(path, read_clip(observation, scene, law)),
        }
        self.outlines = marks.outlines(scene)
        self.size = WIDTH, 2 * round(WIDTH * observation.size[1] / observation.size[0] / 2)
        self.speed = marks.speed_of(path)
        self.top_speed = marks.top_speed(self.speed, self.expected)

    def frames(self, shown: Iterator[Picture]) -> Iterator[Picture]:
        backdrop = self._plot()
        for frame, (time, picture) in enumerate(zip(self.times, shown, strict=False)):
            image = np.asarray(cv2.resize(picture, self.size), np.uint8)
            self._stage(image, frame)
            plot = backdrop.copy()
            _line(plot, self._plotted([time, time], [0, self.top_speed]), "part")
            _text(plot, f"frame {frame}", WIDTH - 100, 17, "part")
            yield np.vstack([image, plot])

    def _stage(self, image: Picture, frame: int) -> None:
        scene, law_says, time = self.scene, self.expected, self.times[frame]
        scaling = np.diag([*np.divide(self.size, self.observation.size), 1])
        view = scaling @ self.observation.homography(scene, frame)

        def at(x: Array | list[float], y: Array | list[float]) -> Array:
            return transform(view, np.column_stack([x, y]))

        def now(values: Array) -> float:
            return float(np.interp(time, law_says.path.t, values))

        radius = float(np.ptp(at([0.6, 0.6 + scene.ball.radius], [0.3, 0.3])[:, 0]))
        (low, high), tinted = law_says.band, image.copy()
        corners = _fixed(at(*box(now(low.x), now(high.x), now(low.y), now(high.y)).T))
        cv2.fillPoly(tinted, [corners], COLOURS["band"], cv2.LINE_AA, SHIFT)
        cv2.polylines(
            tinted, [corners], True, COLOURS["band"], round(2 * radius), cv2.LINE_AA, SHIFT
        )
        cv2.addWeighted(tinted, 0.3, image, 0.7, 0, image)
        level = float(release_point(scene)[1])
        _dashes(image, at([0, scene.board.width], [level, level]), "release")
        _dashes(image, at(law_says.path.x, law_says.path.y), "physics")
        path = at(*self.path[: frame + 1].T)
        _line(image, path, "tracked", 2)
        for colour, contacts in self.contacts.items():
            for point in at(*contacts[:, 1:].T):
                _cross(image, point, colour)
        _ring(image, at([now(law_says.path.x)], [now(law_says.path.y)])[0], radius, "physics")
        _ring(image, path[-1], radius + 1, "tracked")
        raised = [flag for flag in self.observation.flags if flag.frame <= frame]
        for number, flag in enumerate(raised):
            whole = [box(0, scene.board.width, 0, scene.board.height)]
            if flag.part == "ball":
                for point in path[np.isfinite(path[:, 0])][-1:]:
                    _ring(image, point, 1.6 * radius, "flag", 2)
            else:
                for shape in self.outlines.get(flag.part, whole):
                    _line(image, at(*np.vstack([shape, shape[:1]]).T), "flag", 2)
            words = f"{flag.kind}: {flag.part}, from frame {flag.frame}"
            bottom = self.size[1] - 20 * number
            cv2.rectangle(
                image, (0, bottom - 20), (12 + 8 * len(words), bottom), COLOURS["board"], -1
            )
            _text(image, words, 6, bottom - 6, "flag")

    def _plotted(self, times: Array | list[float], speeds: Array | list[float]) -> Array:
        left, top, right, bottom = PLOT_BOX
        x = np.interp(times, [0, self.times[-1]], [left, right])
        return np.column_stack([x, np.interp(speeds, [0, self.top_speed], [bottom, top])])

    def _plot(self) -> Picture:
        plot = np.full((PLOT_HEIGHT, WIDTH, 3), COLOURS["board"], np.uint8)
        law_says, length = self.expected, self.times[-1]
        t, (slowest, fastest) = law_says.path.t, law_says.speed_band
        band = np.vstack([self._plotted(t, slowest), self._plotted(t, fastest)[::-1]])
        shade = (0.3 * np.array(COLOURS["band"]) + 0.7 * np.array(COLOURS["board"])).tolist()
        cv2.fillPoly(plot, [_fixed(band)], shade, cv2.LINE_AA, SHIFT)
        _dashes(plot, self._plotted(t, law_says.speed), "physics")
        _line(plot, self._plotted(self.times, self.speed), "tracked", 2)
        for colour, contacts in self.contacts.items():
            for point in self._plotted(contacts[:, 0], 0 * contacts[:, 0]):
                _cross(plot, point, colour)
        for flag in self.observation.flags:
            _line(plot, self._plotted([self.times[flag.frame]] * 2, [0, self.top_speed]), "flag")
        for speed in (0, self.top_speed / 2, self.top_speed):
            _text(plot, f"{speed:.1f} m/s", 4, self._plotted([0], [speed])[0, 1] + 4, "part")
        for second in range(0, int(length) + 1, 1 + int(length) // 12):
            _text(
                plot, f"{second} s", self._plotted([second], [0])[0, 0] - 8, PLOT_HEIGHT - 5, "part"
            )
        for number, (colour, words) in enumerate(LEGEND.items()):
            _text(plot, words, PLOT_BOX[0] + 140 * number, 17, colour)
        return plot


def _fixed(points: Array) -> np.typing.NDArray[np.int32]:
    """OpenCV's fixed point, in which a pixel's centre is whole."""
    return np.asarray(np.rint((points.clip(-1e4, 1e4) - 0.5) * 2**SHIFT), np.int32)


def _line(image: Picture, points: Array, colour: str, width: int = 1) -> None:
    pairs = np.stack([points[:-1], points[1:]], axis=1)
    steps = _fixed(pairs[np.isfinite(pairs).all(axis=(1, 2))])
    cv2.polylines(image, list(steps), False, COLOURS[colour], width, cv2.LINE_AA, SHIFT)


def _dashes(image: Picture, points: Array, colour: str) -> None:
    points = points.clip(-WIDTH, 2 * WIDTH)
    along = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=1)])
    ends = np.column_stack([np.interp(np.arange(0, along[-1], 3), along, v) for v in points.T])
    ends[3::4] = np.nan
    _line(image, ends, colour)


def _ring(image: Picture, centre: Array, radius: float, colour: str, width: int = 1) -> None:
    angles = np.linspace(0, 2 * np.pi, 33)
    _line(image, centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]), colour, width)


def _cross(image: Picture, centre: Array, colour: str) -> None:
    for arm in ([5, 5], [5, -5]):
        _line(image, centre + np.outer([-1, 1], arm), colour, 2)


def _text(image: Picture, words: str, x: float, y: float, colour: str) -> None:
    place = round(x), round(y)
    cv2.putText(
        image, words, place, cv2.FONT_HERSHEY_SIMPLEX, 0.45, COLOURS[colour], 1, cv2.LINE_AA
    )
