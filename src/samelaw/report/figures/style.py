"""What all figures share: their look, and the marks for a subject's videos and statistics."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from samelaw.report.subjects import Subject, fullest
from samelaw.report.wording import printable
from samelaw.stats.rows import Row

WIDTH, HEIGHT = 5.8, 3.3
INK, SOFT, BAND = "#1c2330", "#586274", "#e3e6eb"
PHYSICS: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 1}
SETTINGS: dict[Any, Any] = {
    "font.size": 8.5,
    "text.parse_math": False,  # A dollar sign in a name is a dollar sign.
    "text.usetex": False,
    "text.color": INK,
    "axes.edgecolor": SOFT,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # Many venues refuse the default, Type 3.
}
NAME_WIDTH = 28

Rows = Mapping[Subject, Row]


def name_of(subject: Subject, width: int = NAME_WIDTH) -> str:
    return textwrap.fill(printable(subject.label), width)


def rows_of(subjects: Iterable[Subject], pick: Callable[[Subject], Row | None]) -> Rows:
    """The picked row of each subject for which it has a value."""
    return {each: row for each in subjects if (row := pick(each)) and row.value is not None}


def values_of(subject: Subject, row: Row, *readings: str) -> np.typing.NDArray[np.float64]:
    """For each of the readings, its values in those of the row's videos that have them all."""
    clips = (clip for clip in subject.clips(row.experiment) if clip.arm == row.arm)
    own = (c for c in clips if row.cell in ("all", c.scene.level, c.scene.family))
    values = np.array([[clip.get(name) for name in readings] for clip in own], dtype=float)
    values = values.reshape(-1, len(readings))
    return np.asarray(values[np.isfinite(values).all(axis=1)].T)


def reach(row: Row, factor: float = 1) -> list[list[float]] | None:
    """The interval as an error bar."""
    if row.value is None or row.low is None or row.high is None:
        return None
    return [[factor * max(row.value - row.low, 0)], [factor * max(row.high - row.value, 0)]]


def mark(axes: Axes, subject: Subject, x: Any, y: Any, **options: Any) -> None:
    """A subject's statistic."""
    style = {"marker": subject.marker, "markersize": 7, "markeredgecolor": "white", "zorder": 4}
    style |= {"markeredgewidth": 0.7, "linewidth": 1.2, "color": subject.colour} | options
    axes.errorbar(x, y, **style)  # type: ignore[arg-type]


def dots(axes: Axes, subject: Subject, x: Any, y: Any) -> None:
    """A subject's single videos."""
    axes.plot(x, y, subject.marker, color=subject.colour, markersize=4, alpha=0.4, mew=0)


def physics(axes: Axes, rows: Iterable[Row], along: str, factor: float = 1) -> None:
    """Physics' band and value on the axis `along`, from the row with the most videos."""
    if row := fullest(rows):
        span, line = (axes.axvspan, axes.axvline) if along == "x" else (axes.axhspan, axes.axhline)
        if row.band_low is not None and row.band_high is not None:
            span(factor * row.band_low, factor * row.band_high, color=BAND, linewidth=0, zorder=0)
        line(factor * (row.oracle or 0), zorder=1, **PHYSICS)


def plane(subjects: Iterable[Subject], x: str, y: str) -> tuple[Figure, Axes]:
    """One pair of axes, with the subjects' legend beside it."""
    subjects = list(subjects)
    figure = Figure((WIDTH, max(HEIGHT, 0.25 * len(subjects))), layout="constrained")
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.locator_params(nbins=5)
    keys = [Line2D([], [], color=s.colour, marker=s.marker, linestyle="") for s in subjects]
    names = [name_of(each, 20) for each in subjects]
    keys.insert(0, Line2D([], [], **PHYSICS))
    figure.legend(keys, ["physics", *names], loc="outside right upper", handlelength=1.6)
    return figure, axes


def ladder(subjects: Iterable[Subject], *labels: str) -> tuple[Figure, list[Axes]]:
    """Panels side by side, in which subject n has the line y = n, counted from the top."""
    names = [name_of(each) for each in subjects]
    lines = max(name.count("\n") for name in names) + 1
    height = max(2.2, 1.0 + len(names) * (0.17 + 0.13 * lines))
    figure = Figure((WIDTH, height), layout="constrained")
    panels = list(figure.subplots(1, len(labels), squeeze=False, sharey=True)[0])
    panels[0].set_yticks(range(len(names)), names)
    for axes, label in zip(panels, labels, strict=True):
        axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
        axes.locator_params("x", nbins=6 // len(labels) + 1)
        axes.tick_params("y", length=0)
        axes.spines["left"].set_visible(False)
    return figure, panels


def key_above(figure: Figure, entries: Mapping[str, Artist]) -> None:
    options = {"ncols": min(len(entries), 4), "handlelength": 1.2, "columnspacing": 1.2}
    figure.legend([*entries.values()], [*entries], loc="outside upper right", **options)


def strips(rows: Rows, reading: str, label: str) -> Figure | None:
    """Each video's reading, and the subject's statistic with its interval."""
    if not rows:
        return None
    figure, [axes] = ladder(rows, label)
    physics(axes, rows.values(), "x")
    for line, (subject, row) in enumerate(rows.items()):
        [values] = values_of(subject, row, reading)
        dots(axes, subject, values, line + 0.5 * (np.arange(len(values)) * 0.618 % 1 - 0.5))
        mark(axes, subject, row.value, line, xerr=reach(row))
    at_least(axes, "x", [0, 1.05])
    return figure


def at_least(axes: Axes, along: str, span: Sequence[float]) -> None:
    """Widens an axis, so that noise around physics does not fill the figure."""
    limits = [*getattr(axes, f"get_{along}lim")(), *span]
    axes.set(**{f"{along}lim": (min(limits), max(limits))})
