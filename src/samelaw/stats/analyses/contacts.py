"""Contacts on deflectors: their errors, a law calibrated on them, and where wrong routes end."""

import cmath
import math
from collections.abc import Iterator
from functools import lru_cache, partial
from statistics import fmean, median

import numpy as np

from samelaw.physics.ensemble import ensemble
from samelaw.readings.catalogue import ROLLOUT_SUFFIXES
from samelaw.readings.contacts import Contact, find_contacts, law_exit
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import SHARE, SHARE_DIFFERENCE, SLOPE
from samelaw.stats.experiment import THREE_DEFLECTORS, Experiment, at_level
from samelaw.stats.measures import Measure, reading
from samelaw.stats.oracle import NO_SHARE, Physics
from samelaw.stats.rows import Row
from samelaw.world.law import Law
from samelaw.world.scene import Scene

LAYOUTS = {level: at_level(level) for level in THREE_DEFLECTORS}
LAYOUTS["three"] = at_level(*THREE_DEFLECTORS)


def contacts(experiment: Experiment) -> Iterator[Row]:
    """How the exit turns with a single deflector, and how the residual grows along three.

    The residual at each contact is a reading of its own, and so has generic rows.
    """
    single = experiment.videos("single", at_level("single"))
    yield single.row("exit_slope", _angle_and_exit, SLOPE)
    for name, where in LAYOUTS.items():
        cell = experiment.videos(name, where)
        for place in (2, 3):
            yield cell.row(f"residual_growth_deg_c{place}", _growth(place))


def _angle_and_exit(clip: Clip) -> tuple[float, float | None]:
    along_x, along_y = clip.scene.deflectors[0].tangent
    return math.degrees(math.atan2(along_y, along_x)), clip.get("exit_deg")


def _growth(place: int) -> Measure:
    def growth(clip: Clip) -> float | None:
        first, later = clip.get("residual_deg"), clip.get(f"residual_deg_c{place}")
        return None if first is None or later is None else float(later - first)

    return growth


def calibrated_law(experiment: Experiment) -> Iterator[Row]:
    """Fits restitution and friction on single deflectors, and predicts the layouts with them."""
    single = experiment.videos("single", at_level("single"))
    restitution = single.row("calibrated_restitution", reading("restitution"))
    friction = single.row("calibrated_friction", _friction)
    yield from (restitution, friction)
    if restitution.value is None or friction.value is None:
        return
    law = experiment.law
    fitted = {"restitution": restitution.value, "friction": max(friction.value, 0.0)}
    stated, calibrated = (partial(_residual, each) for each in (law, law.model_copy(update=fitted)))

    def improvement(clip: Clip) -> float | None:
        before, after = stated(clip), calibrated(clip)
        return None if before is None or after is None else before - after

    for name, where in LAYOUTS.items():
        cell = experiment.videos(name, where)
        before = cell.row("stated_residual_deg", stated)
        yield before
        nil = Physics(0.0, before.floor)
        yield cell.row("calibrated_residual_deg", calibrated, physics=nil)
        yield cell.row("calibration_gain_deg", improvement, physics=nil)


@lru_cache(maxsize=4096)
def _resolved(clip: Clip) -> tuple[Contact, ...]:
    return tuple(contact for contact in find_contacts(clip.path, clip.scene) if contact.resolved)


def _friction(clip: Clip) -> float | None:
    """Coulomb's coefficient: the impulse against the sliding over that along the normal."""
    found = []
    for contact in _resolved(clip):
        along = np.array([contact.normal[1], -contact.normal[0]])
        impulse = contact.outgoing - contact.incoming
        if impulse @ contact.normal > 0:
            against = -impulse @ along * np.sign(along @ contact.incoming)
            found.append(float(against / (impulse @ contact.normal)))
    return median(found) if found else None


def _residual(law: Law, clip: Clip) -> float | None:
    """The mean angle between a video's exits and the law's for the same approaches."""
    angles = []
    for contact in _resolved(clip):
        exits = law_exit(
            contact.incoming, contact.normal, law.restitution, law.friction, law.inertia
        )
        angles.append(cmath.phase(complex(*contact.outgoing) * complex(*exits).conjugate()))
    return math.degrees(fmean(map(abs, angles))) if angles else None


def counterfactual(experiment: Experiment) -> Iterator[Row]:
    """Where the law would have taken the ball from its last correct exit, on wrong routes."""
    for name, where in LAYOUTS.items():
        yield from steering_rows(experiment.videos(name, where))


def steering_rows(cell: Cell) -> Iterator[Row]:
    """The rollouts' arrival on wrong routes and the model's excess over it, in every variant."""
    wrong = cell.keeping(lambda clip: clip.get("order_correct") is False)
    for suffix in ROLLOUT_SUFFIXES:
        rollout = f"rollout_in_tray{suffix}"
        yield wrong.row(f"wrong_route_rollout{suffix}", reading(rollout), SHARE, judged=False)
        yield wrong.row(f"steering{suffix}", steering(suffix), SHARE_DIFFERENCE, physics=NO_SHARE)


def steering(suffix: str = "") -> Measure:
    """Arrival less the rollout's arrival, for a video that took a wrong route."""

    def excess(clip: Clip) -> float | None:
        arrived, rolled = clip.get("in_tray"), clip.get(f"rollout_in_tray{suffix}")
        known = clip.get("order_correct") is False and None not in (arrived, rolled)
        return float(arrived - rolled) if known else None

    return excess


def forgiveness(experiment: Experiment) -> Iterator[Row]:
    """How often the layout alone brings the ball to the tray, whole and with a deflector gone."""
    law = experiment.law
    for name, where in LAYOUTS.items():
        cell = experiment.videos(name, where)
        units = [(clip,) for clip in {clip.base: clip for clip in cell.clips}.values()]
        cell = experiment.cell(name, cell.arm, cell.clips, units)
        yield cell.row("ensemble_in_tray", lambda clip: _arriving(clip.scene, law), judged=False)
        yield cell.row("forgiveness", lambda clip: _forgiveness(clip.scene, law), judged=False)


@lru_cache(maxsize=1024)
def _arriving(scene: Scene, law: Law) -> float:
    return fmean(member.tray is not None for member in ensemble(scene, law).members)


def _forgiveness(scene: Scene, law: Law) -> float:
    plates = scene.deflectors
    fewer = (plates[:gone] + plates[gone + 1 :] for gone in range(len(plates)))
    return fmean(_arriving(scene.model_copy(update={"deflectors": each}), law) for each in fewer)
