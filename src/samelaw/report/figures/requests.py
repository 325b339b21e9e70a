"""What the prompt and the clip's length do to the motion, and how many videos can be read."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from samelaw.readings.reference import reference
from samelaw.report.figures import style
from samelaw.report.subjects import Status, Subject, status_of

SHADES: dict[Status, str] = {
    "intact": "#35445c",
    "readable": "#8593ab",
    "trajectory": "#c5cdda",
    "untrackable": "#f0e442",
    "unreadable": "#d55e00",
    "refused": "#000000",
}


def named_against_neutral(subjects: Sequence[Subject]) -> Figure | None:
    neutral = style.rows_of(subjects, lambda each: each.headlines["tray_neutral"])
    named = style.rows_of(neutral, lambda each: each.headlines["tray_named"])
    if not named:
        return None
    figure, [axes] = style.ladder(named, "Videos that end in the tray (%)")
    style.physics(axes, neutral.values(), "x", 100)
    for line, (subject, row) in enumerate(named.items()):
        start, end = (100 * (each.value or 0) for each in (row, neutral[subject]))
        axes.plot([start, end], [line, line], color=subject.colour, linewidth=2)
        style.mark(axes, subject, start, line, marker="o", markersize=11)
        axes.plot(end, line, ">" if end > start else "<", c=subject.colour, mfc="white", zorder=5)
    axes.set_xlim(-4, 104)
    keys = {
        "the prompt names the tray": Line2D([], [], marker="o", ls="", c=style.INK),
        "neutral prompt": Line2D([], [], marker="<", ls="", c=style.INK, mfc="white"),
    }
    style.key_above(figure, keys)
    return figure


def clip_length(subjects: Sequence[Subject]) -> Figure | None:
    arrivals = {
        subject: found
        for subject in subjects
        if (found := [c for c in subject.clips("clip_length") if c.get("arrival_time")])
    }
    if not arrivals:
        return None
    figure, axes = style.plane(arrivals, "Clip length (s)", "Arrival at the stop (s)")
    physical = []
    for subject, clips in arrivals.items():
        points = np.array([(clip.length, clip.get("arrival_time")) for clip in clips])
        asked = np.array([clip.duration for clip in clips])
        medians = [np.median(points[asked == each], axis=0) for each in np.unique(asked)]
        middles = np.array(medians)
        style.dots(axes, subject, *points.T)
        style.mark(axes, subject, *middles.T)
        physical += [reference(clip.scene, subject.result.law).t[-1] for clip in clips]
    axes.axhspan(min(physical), max(physical), color=style.BAND, linewidth=0, zorder=0)
    axes.axhline(float(np.median(physical)), **style.PHYSICS)
    axes.set_ylim(bottom=0)
    return figure


def integrity(subjects: Sequence[Subject]) -> Figure | None:
    counts = {each: Counter(map(status_of, each.distinct)) for each in subjects if each.distinct}
    present = [status for status in SHADES if any(status in own for own in counts.values())]
    if present in ([], ["trajectory"]):
        return None
    figure, [axes] = style.ladder(counts, "Share of the videos (%)")
    totals, left = np.array([own.total() for own in counts.values()]), np.zeros(len(counts))
    for status in present:
        shares = 100 * np.array([own[status] for own in counts.values()]) / totals
        axes.barh(range(len(counts)), shares, 0.6, left, color=SHADES[status], edgecolor="white")
        left = left + shares
    for line, total in enumerate(totals):
        axes.text(101.5, line, f"n {total}", va="center", color=style.SOFT)
    axes.set(xlim=(0, 112), xticks=range(0, 101, 25))
    style.key_above(figure, {status: Patch(color=SHADES[status]) for status in present})
    return figure
