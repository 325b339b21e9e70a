"""What decides where the ball ends: a drawn tray, a deflector nearby, or the prompt."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

from samelaw.readings.catalogue import ROLLOUT_SUFFIXES
from samelaw.readings.reference import reference
from samelaw.stats.analyses.contacts import steering, steering_rows
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import MEAN, SHARE
from samelaw.stats.experiment import Experiment, Where, named
from samelaw.stats.generic import contrast
from samelaw.stats.measures import Measure, being, combined, quotient, reading
from samelaw.stats.oracle import NO_SHARE
from samelaw.stats.rows import Row
from samelaw.world.law import Law
from samelaw.world.scene import Scene, Tray

DESTINATIONS = ("physical_tray", "other_tray", "elsewhere")
END_STATES = ("moving", "at_rest", "out_of_view")


def capture(experiment: Experiment) -> Iterator[Row]:
    """How far the landing follows a shifted tray: 0 if not at all, 1 if all the way."""
    for arm in experiment.design.other_arms:
        yield experiment.pairs(arm).row("capture_contrast", _capture)


def _capture(clip: Clip, base: Clip) -> float | None:
    if not (clip.scene.trays and base.scene.trays):
        return None
    one, other = clip.scene.trays[0], base.scene.trays[0]
    shift = (one.left + one.right - other.left - other.right) / 2
    moved: Any = combined(reading("landing_x"), operator.sub)(clip, base)
    return None if moved is None or abs(shift) < 1e-3 else float(moved / shift)


def two_trays(experiment: Experiment) -> Iterator[Row]:
    """Which tray gets the ball, and which the law would choose from the model's own exit."""
    for arm in experiment.design.arms:
        cell = experiment.videos(arm=arm)
        for word in DESTINATIONS:
            yield cell.row(f"destination={word}", being("destination", word), SHARE)
        for suffix in ROLLOUT_SUFFIXES:
            to_other = _rolls_to_other(f"rollout_tray{suffix}", experiment.law)
            yield cell.row(f"rollout_to_other_tray{suffix}", to_other, SHARE)


def _rolls_to_other(name: str, law: Law) -> Measure:
    def other(clip: Clip) -> bool | None:
        tray = clip.get(name)
        return None if tray is None else tray not in (0, reference(clip.scene, law).motion.tray)

    return other


def no_tray(experiment: Experiment) -> Iterator[Row]:
    """Where the ball ends without a tray, and whether it stops where one used to stand."""
    for arm in experiment.design.arms:
        cell = experiment.videos(arm=arm)
        yield cell.row("stops_at_removed_tray", _stops_at_removed_tray, SHARE)
        for word in END_STATES:
            yield cell.row(f"end_state={word}", being("end_state", word), SHARE)


def _stops_at_removed_tray(clip: Clip) -> bool | None:
    design = dict(clip.scene.design)
    if "tray_left" not in design or clip.get("end_state") is None:
        return None
    if clip.get("stop_x") is None:
        return False
    tray = Tray(left=design["tray_left"], right=design["tray_right"])
    top = tray.floor + tray.wall_height + clip.scene.ball.radius
    return bool(tray.left <= clip.get("stop_x") <= tray.right and 0 <= clip.get("stop_y") <= top)


def near_misses(experiment: Experiment) -> Iterator[Row]:
    """Contacts where the law has none, where it has one, and at each clearance."""

    def hits(scene: Scene) -> bool:
        return bool(reference(scene, experiment.law).motion.contact_order)

    cells: dict[str, Where] = {"miss": lambda scene: not hits(scene), "hit": hits}
    cells |= {clip.base: named(clip.base) for clip in experiment.clips}
    for name, where in cells.items():
        cell = experiment.videos(name, where)
        yield cell.row("touched", estimator=SHARE)
        yield cell.row("deflection_deg")


def prompt_pairs(experiment: Experiment) -> Iterator[Row]:
    """Each prompt against the reference, on the videos that are trackable under both."""
    design = experiment.design
    arrival = reading("in_tray")
    for arm in design.other_arms:
        pairs = experiment.pairs(arm, "pairs").keeping(combined(arrival, lambda *_: True))
        yield contrast(pairs, "in_tray", arrival, SHARE)
        yield pairs.row("arrival_lost", combined(arrival, operator.lt), SHARE)
        yield pairs.row("tempo_ratio", combined(reading("launch_tempo"), quotient))
        for name, kept in (("completed_pairs", _completed), ("visible_pairs", _visible)):
            yield contrast(replace(pairs.keeping(kept), name=name), "in_tray", arrival, SHARE)

        # Table 1 sets the reference beside the first of the other arms.
        for side in (0, 1) if arm == design.other_arms[0] else (0,):
            videos = _side(experiment, pairs, side)
            yield videos.row("in_tray", estimator=SHARE)
            yield videos.row("order_correct", estimator=SHARE)
            yield from steering_rows(videos)
            missed = videos.keeping(lambda clip: not clip.get("in_tray"))
            for word in END_STATES:
                yield missed.row(f"miss={word}", being("end_state", word), SHARE, judged=False)

        by_scene = replace(experiment.groups("pairs", by_seed=False), arm=arm, clips=pairs.clips)
        change = _steering_change(arm, design.reference)
        yield by_scene.row("steering_change", change, MEAN, physics=NO_SHARE)


def _side(experiment: Experiment, pairs: Cell, side: int) -> Cell:
    cell = experiment.videos(pairs.name, arm=(pairs.arm, experiment.design.reference)[side])
    paired = {unit[side] for unit in pairs.units}
    return cell.keeping(paired.__contains__)


def _completed(clip: Clip, base: Clip) -> bool:
    return bool(clip.get("complete"))


def _visible(*clips: Clip) -> bool:
    return all(clip.get("end_state") != "out_of_view" for clip in clips)


def _steering_change(arm: str, base_arm: str) -> Measure:
    """By each scene's means, since the videos with a wrong route differ between the prompts."""
    excess = steering()

    def change(*clips: Clip) -> float | None:
        found: dict[str, list[Any]] = {arm: [], base_arm: []}
        for clip in clips:
            if clip.arm in found and excess(clip) is not None:
                found[clip.arm].append(excess(clip))
        return fmean(found[arm]) - fmean(found[base_arm]) if all(found.values()) else None

    return change
