"""Whether speed, direction and energy carry over from event to event."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from samelaw.report.figures import style
from samelaw.report.subjects import Subject
from samelaw.stats.analyses.energy import barrier_ratio

CONTACTS = (1, 2, 3)
EDITS = {"bump": ("^", -0.17), "dip": ("v", 0.17)}  # Marker, and offset from the subject's line.
MOST_BALLS = 4


def contact_order(subjects: Sequence[Subject]) -> Figure | None:
    rows = style.rows_of(subjects, lambda each: each.headlines["order"])
    if not rows:
        return None
    labels = "Contacts in the\nphysical order (%)", "Exit residual by contact (°)"
    figure, (order, residual) = style.ladder(rows, *labels)
    style.physics(order, rows.values(), "x", 100)
    order.set_xlim(-6, 106)
    residual.axvline(0, **style.PHYSICS)
    for line, (subject, row) in enumerate(rows.items()):
        style.mark(order, subject, 100 * (row.value or 0), line, xerr=style.reach(row, 100))
        for number in CONTACTS:
            if found := subject.row("deflectors", "three", f"residual_deg_c{number}"):
                place = found.value or 0, line + 0.27 * (number - 2)
                style.mark(residual, subject, *place, markersize=6)
                residual.annotate(
                    str(number), place, (5, -2.2), textcoords="offset points", size=6.5
                )
    residual.margins(x=0.12)
    style.at_least(residual, "x", [-1, 12])
    return figure


def locality(subjects: Sequence[Subject]) -> Figure | None:
    shown = [s for s in subjects if any(s.row("local_edits", "all", "dv", arm) for arm in EDITS)]
    if not shown:
        return None
    labels = (
        "Change of speed\nat the edit (%)",
        "Path change before the edit,\nbeyond a null edit's (mm)",
    )
    figure, (speed, path) = style.ladder(shown, *labels)
    speed.axvline(0, color=style.BAND, zorder=0)
    path.axvline(0, **style.PHYSICS)
    for line, subject in enumerate(shown):
        for arm, (marker, offset) in EDITS.items():
            for axes, reading, factor in ((speed, "dv", 100), (path, "pre_path_excess", 1000)):
                if row := subject.row("local_edits", "all", reading, arm):
                    value, error = factor * (row.value or 0), style.reach(row, factor)
                    style.mark(axes, subject, value, line + offset, xerr=error, marker=marker)
                    if axes is speed and row.oracle is not None:
                        axes.plot(
                            factor * row.oracle, line + offset, "|", c=style.INK, ms=9, zorder=5
                        )
    style.at_least(path, "x", [-5, 5])
    keys = {arm: marker for arm, (marker, _) in EDITS.items()} | {"physics": "|"}
    style.key_above(
        figure, {k: Line2D([], [], marker=m, ls="", c=style.INK) for k, m in keys.items()}
    )
    return figure


def heights(subjects: Sequence[Subject]) -> Figure | None:
    rows = style.rows_of(subjects, lambda each: each.headlines["height"])
    return style.strips(rows, "height_ratio", "Height reached over release height")


def barriers(subjects: Sequence[Subject]) -> Figure | None:
    crossed: dict[Subject, dict[float, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for subject in subjects:
        for clip in subject.clips("barriers"):
            if (passed := clip.get("barrier_passed")) is not None:
                crossed[subject][round(100 * barrier_ratio(clip.scene), 1)].append(passed)
    if not crossed:
        return None
    ratios = sorted({ratio for own in crossed.values() for ratio in own})
    figure, [axes] = style.ladder(crossed, "Barrier height (% of the release height)")
    axes.set_xticks(range(len(ratios)), [f"{ratio:g}" for ratio in ratios])
    axes.axvspan(sum(ratio <= 100 for ratio in ratios) - 0.5, len(ratios), color="#fdebdf", lw=0)
    axes.set_xlim(-0.5, len(ratios) - 0.5)
    for line, (subject, own) in enumerate(crossed.items()):
        for ratio, passes in own.items():
            place = ratios.index(ratio)
            if len(passes) > MOST_BALLS:
                count = f"{sum(passes)}/{len(passes)}"
                axes.text(place, line, count, ha="center", va="center", color=subject.colour)
                continue
            x = place + 0.22 * (np.arange(len(passes)) - (len(passes) - 1) / 2)
            fills = [subject.colour if each else "white" for each in sorted(passes, reverse=True)]
            axes.scatter(x, [line] * len(x), 34, fills, edgecolors=subject.colour, linewidths=1.2)
    fills_of = {"crosses": style.INK, "stops": "white"}
    keys = {k: Line2D([], [], marker="o", ls="", c=style.INK, mfc=f) for k, f in fills_of.items()}
    style.key_above(figure, keys)
    return figure
