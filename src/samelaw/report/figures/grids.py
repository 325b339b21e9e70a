"""Stroboscopic case grids: the ball at equal time steps, on a drawing of its scene."""

import textwrap
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from samelaw.readings.reference import reference
from samelaw.report import marks
from samelaw.report.cases import Column
from samelaw.report.figures import style
from samelaw.report.results import VideoResult
from samelaw.report.subjects import Subject
from samelaw.report.wording import printable
from samelaw.world.base import Array
from samelaw.world.law import Law
from samelaw.world.parts import box
from samelaw.world.path import release_point
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

RAIL_STEP, FLIGHT_STEP = 1 / 8, 1 / 16  # Seconds between copies of the ball.
USUAL_LENGTH = 5.0
STILL = 0.005
PADDING, GAP = 0.045, 0.02  # Metres within and between cells.
WIDEST, LARGEST = 11.5, 3.0  # Inches, and inches to a metre.
SIDE, TOP = 1.25, 0.38  # Inches for the names.
BOARD, PART = "#f1f3f6", "#b4bcc9"


def case_grid(
    choose: Callable[[Sequence[Subject]], list[Column]], subjects: Sequence[Subject]
) -> Figure | None:
    """Wide scenes stand side by side, with the subjects under each other; tall ones the reverse."""
    cases = choose(subjects)
    shown = [None, *(each for each in subjects if any(each in case.videos for case in cases))]
    if not cases:
        return None
    bounds = np.array([_bounds(case) for case in cases])
    size = (bounds[:, 1] - bounds[:, 0]).max(axis=0)
    names = [style.name_of(each, 17) if each else "physics" for each in shown]
    titles = [textwrap.fill(printable(case.title), 18) for case in cases]
    is_tall = size[0] < 2 * size[1]
    across, down = (names, titles) if is_tall else (titles, names)
    pitch = size + GAP
    width, height = pitch * [len(across), len(down)]
    scale = min((WIDEST - SIDE) / width, LARGEST if not is_tall else 0.8 * LARGEST)
    figure = Figure((SIDE + scale * width, TOP + scale * height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-SIDE / scale, width), ylim=(-height, TOP / scale))
    axes.set_axis_off()
    for place, text in enumerate(across):
        axes.text(pitch[0] * (place + 0.5), 0.04 / scale, text, ha="center", va="bottom")
    for place, text in enumerate(down):
        axes.text(-0.08 / scale, -pitch[1] * (place + 0.5), text, ha="right", va="center")
    for (row, subject), (column, case) in product(enumerate(shown), enumerate(cases)):
        corner = pitch * ([row, -column] if is_tall else [column, -row])
        cell = _Cell(axes, corner, bounds[column].mean(axis=0) + np.outer([-0.5, 0.5], size))
        if subject is None:
            first, example = next(iter(case.videos.items()))
            cell.physics(example, first.result.law)
        elif video := case.videos.get(subject):
            cell.video(video, subject)
        else:
            cell.tag("scene not run", style.SOFT)
    return figure


def _bounds(case: Column) -> Array:
    """The lower left and the upper right corner of what the case shows, within its board."""
    scene = next(iter(case.videos.values())).scene
    drawn = [shape for shapes in marks.outlines(scene).values() for shape in shapes]
    paths = [video.clip.path for video in case.videos.values()]
    points = np.vstack([*drawn, *(np.column_stack([p.x, p.y])[p.visible] for p in paths)])
    points = points.clip(0, [scene.board.width, scene.board.height])
    return np.array([points.min(axis=0) - PADDING, points.max(axis=0) + PADDING])


class _Cell:
    """Shows the board's `window`, with its top left corner at `corner`."""

    def __init__(self, axes: Axes, corner: Array, window: Array) -> None:
        self.axes, self.window = axes, window
        self.shift = corner - [window[0, 0], window[1, 1]]

    def physics(self, example: VideoResult, law: Law) -> None:
        self._stage(example, law)
        path = reference(example.scene, law).motion.at(_instants(example))
        self._balls(path, example.scene, style.SOFT)

    def video(self, video: VideoResult, subject: Subject) -> None:
        clip = video.clip
        self._stage(video, subject.result.law)
        times = clip.path.t[0] + _instants(video)
        self._balls(clip.path.at(times[times <= clip.path.t[-1]]), video.scene, subject.colour)
        if not clip.trackable:
            self.tag("ball not tracked" if clip.readable else "altered scene", "#a83a00")

    def tag(self, text: str, colour: str) -> None:
        x, y = self.window[1] + self.shift - 0.015
        self.axes.text(x, y, text, ha="right", va="top", color=colour, size=7.5)

    def _inside(self, points: Array) -> Array:
        within = ((points >= self.window[0]) & (points <= self.window[1])).all(axis=1)
        return np.asarray(np.where(within[:, None], points + self.shift, np.nan))

    def _stage(self, video: VideoResult, law: Law) -> None:
        scene = video.scene
        shapes = [shape for shapes in marks.outlines(scene).values() for shape in shapes]
        polygons = [shape + self.shift for shape in [box(*self.window.T.ravel()), *shapes]]
        colours = [BOARD] + [PART] * len(shapes)
        self.axes.add_collection(PolyCollection(polygons, facecolors=colours, zorder=0), False)
        physical = reference(scene, law).motion.at(np.linspace(0, USUAL_LENGTH, 400))
        line = self._inside(_outward(physical, scene))
        self.axes.plot(*line.T, color=style.INK, linestyle=(0, (3, 2)), linewidth=0.6, zorder=1)
        contacts = self._inside(marks.physical_contacts(scene, law)[:, 1:])
        self.axes.plot(*contacts.T, "+", color=style.INK, markersize=5, mew=0.7, zorder=3)
        if scene.family in ("ramp", "barrier"):
            level = release_point(scene)[1] + self.shift[1]
            ends = self.window[:, 0] + self.shift[0]
            self.axes.plot(ends, [level, level], color=style.SOFT, linestyle=":", linewidth=0.9)

    def _balls(self, path: Trajectory, scene: Scene, colour: str) -> None:
        points = self._inside(_outward(path, scene))
        points = points[np.isfinite(points[:, 0])]
        strength = np.linspace(1, 0.3, len(points))[::-1, None]
        size = [2 * scene.ball.radius] * len(points)
        balls = EllipseCollection(
            size,
            size,
            [0] * len(points),
            units="x",
            offsets=points,
            offset_transform=self.axes.transData,
            facecolors=1 - strength * (1 - np.array(to_rgb(colour))),
            edgecolors="white",
            linewidths=0.4,
            zorder=2,
        )
        self.axes.add_collection(balls, False)


def _outward(path: Trajectory, scene: Scene) -> Array:
    """The points up to the furthest one on a rail with a stop, and otherwise up to the rest."""
    points = np.column_stack([path.x, path.y])[path.visible]
    if not len(points):
        return points
    if scene.rail.stop_x is None:
        moving = np.flatnonzero(np.linalg.norm(points - points[-1], axis=1) > STILL)
        return points[: moving.max(initial=0) + 2]
    return points[: np.argmax(points[:, 0] > points[:, 0].max() - STILL) + 1]


def _instants(video: VideoResult) -> Array:
    """Equal steps, which are equal fractions of the clip where its length is what varies."""
    step = FLIGHT_STEP if video.scene.rail.stop_x is None else RAIL_STEP
    stretch = video.duration / USUAL_LENGTH if video.experiment == "clip_length" else 1
    return np.arange(0, video.duration, step * stretch)
