"""How the motion answers the drawn shape."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from samelaw.physics.mechanisms import MECHANISMS
from samelaw.readings.reference import reference
from samelaw.readings.run import first_run
from samelaw.readings.seen import seen_frames
from samelaw.report.figures import style
from samelaw.report.subjects import Subject
from samelaw.stats.clips import Clip
from samelaw.world.base import Array

EDGES = np.linspace(0.02, 0.94, 8)  # Shares of the ramp; the stop disturbs the last frames.
ALONG = (EDGES[1:] + EDGES[:-1]) / 2


def gain_against_phase(subjects: Sequence[Subject]) -> Figure | None:
    return _gain_against(subjects, "phase", "Phase: the speed's lead (°)", [-15, 15])


def gain_against_trend(subjects: Sequence[Subject]) -> Figure | None:
    return _gain_against(subjects, "trend", "Trend ratio, on straight tracks", [0, 1.1])


def _gain_against(
    subjects: Sequence[Subject], column: str, label: str, span: list[float]
) -> Figure | None:
    gains = style.rows_of(subjects, lambda each: each.headlines["gain"])
    others = style.rows_of(gains, lambda each: each.headlines[column])
    if not others:
        return None
    figure, axes = style.plane(others, label, "Gain, at 3 cycles per metre")
    style.physics(axes, others.values(), "x")
    style.physics(axes, gains.values(), "y")
    points = np.array([(row.value, gains[subject].value) for subject, row in others.items()])
    near = (np.abs(points[:, None] - points) < [np.ptp(span) / 50, 0.03]).all(axis=2)
    for (subject, row), point, above in zip(others.items(), points, np.triu(near, 1), strict=True):
        gain = gains[subject]
        if row.cell == gain.cell:
            style.dots(axes, subject, *style.values_of(subject, row, row.reading, gain.reading))
        errors = {"xerr": style.reach(row), "yerr": style.reach(gain)}
        style.mark(axes, subject, *point, markersize=8 + 5 * min(above.sum(), 3), **errors)
    style.at_least(axes, "x", span)
    style.at_least(axes, "y", [0, 1.3])
    return figure


def ramp_speed(subjects: Sequence[Subject]) -> Figure | None:
    runs = {
        subject: found
        for subject in subjects
        if (found := [c for c in subject.clips("tracks") if _runs_down_straight(c)])
    }
    if not runs:
        return None
    figure, axes = style.plane(runs, "Way along a straight ramp (%)", "Speed over its mean")
    for subject, clips in runs.items():
        middle = np.median([_profile(clip) for clip in clips], axis=0)
        turns = subjects.index(subject) % 3, 3  # So that equal curves show both markers.
        axes.plot(100 * ALONG, middle, color=subject.colour, marker=subject.marker, markevery=turns)
    subject, clips = next(iter(runs.items()))
    physical = reference(clips[0].scene, subject.result.law)
    axes.plot(100 * ALONG, _speeds(physical.t, physical.s), zorder=5, **style.PHYSICS)
    axes.set(xlim=(0, 100), ylim=(0, None))
    return figure


def _runs_down_straight(clip: Clip) -> bool:
    return clip.scene.level == "straight" and clip.get("trend_ratio") is not None


def _profile(clip: Clip) -> Array:
    run = first_run(seen_frames(clip.path, clip.scene))
    return _speeds(run.t, np.maximum.accumulate(run.smooth))


def _speeds(t: Array, arc: Array) -> Array:
    """Over equal stretches of the way that the ball gets, relative to their mean."""
    speed = 1 / np.diff(np.interp(EDGES * arc[-1], arc, t)).clip(min=1e-6)
    return np.asarray(speed / speed.mean())


def restitution(subjects: Sequence[Subject]) -> Figure | None:
    rows = style.rows_of(subjects, lambda each: each.headlines["restitution"])
    return style.strips(rows, "restitution", "Restitution at the first contact")


def mechanisms(subjects: Sequence[Subject]) -> Figure | None:
    fits = {each: each.fit for each in subjects if each.fit}
    if not fits:
        return None
    figure, [axes] = style.ladder(fits, "")
    figure.set_figheight(figure.get_figheight() + 0.5)
    order = list(MECHANISMS)
    scores = [sorted(f.scores, key=lambda s: order.index(s.mechanism.name)) for f in fits.values()]
    misfit = np.array([[each.chi2 / each.components for each in own] for own in scores])
    names = [each.mechanism.name.replace("_", " ") for each in scores[0]]
    edges = (np.arange(count + 1) - 0.5 for count in misfit.shape[::-1])
    shade = np.log10(misfit.clip(1, 100))
    axes.pcolormesh(*edges, shade, cmap="Greys_r", vmin=-0.5, vmax=2.3, edgecolors="white", lw=2)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    for line, (own, (subject, fit)) in enumerate(zip(scores, fits.items(), strict=True)):
        for place, score in enumerate(own):
            value = misfit[line, place]
            text = f"{value:.{int(value < 10)}f}" if value < 999 else ">999"
            ink = "white" if value < 8 else style.INK
            axes.text(place, line, text, ha="center", va="center", c=ink, size=7.5)
            if score is fit.scores[0]:
                axes.bar(place, 0.94, 0.94, line - 0.47, fill=False, ec=subject.colour, lw=2.5)
    axes.spines["bottom"].set_visible(False)
    return figure
