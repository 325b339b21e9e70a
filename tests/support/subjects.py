"""Clips of the synthetic controls, as trajectories with a tracker's noise and without video."""

from functools import cache

from support import scenes
from support.controls import CONTROLS

from samelaw.physics.controls import control_motion
from samelaw.readings.read import read_clip
from samelaw.stats.clips import Clip, Design
from samelaw.stats.summary import summarise
from samelaw.stats.twins import seen, with_noise
from samelaw.world.law import STATED_LAW
from samelaw.world.trajectory import frame_times

NOISE = 0.0003
EDITS = ("base", "bump", "dip", "null_edit", "rerun")
DESIGNS = {
    design.experiment: design
    for design in (
        Design("tracks"),
        Design(
            "deflectors", analyses=("contacts", "calibrated_law", "counterfactual", "forgiveness")
        ),
        Design("local_edits", EDITS, "base", ("local_edits",)),
        Design("shared_fronts", analyses=("shared_fronts",)),
        Design("ramps", analyses=("ramps",)),
        Design("barriers", analyses=("barriers",)),
        Design("chutes", analyses=("chutes",)),
        Design("shifted_trays", ("in", "beyond"), "in", ("capture",)),
        Design("two_trays", analyses=("two_trays",)),
        Design("no_tray", analyses=("no_tray",)),
        Design("near_misses", analyses=("near_misses",)),
        Design("permuted"),
        Design("prompt_pairs", ("named", "neutral"), "named", ("prompt_pairs",)),
        Design("clip_length", ("5s", "3s", "8s"), "5s", ("clip_length",)),
    )
}
FAMILIES = {
    "tracks": "track",
    "deflectors": "deflector",
    "local_edits": "local_edit",
    "shared_fronts": "shared_front",
    "ramps": "ramp",
    "barriers": "barrier",
    "chutes": "chute",
    "near_misses": "near_miss",
    "permuted": "permuted",
}
INTERVENTIONS = {"in": "tray_in", "beyond": "tray_beyond"} | {arm: arm for arm in EDITS[1:4]}


def law(**changes):
    """The stated law with other values."""
    return STATED_LAW.model_copy(update=changes)


def bases(experiment):
    """The paper's scenes of an experiment."""
    if experiment in FAMILIES:
        return scenes.family(FAMILIES[experiment])
    layouts = scenes.family("deflector")
    if experiment == "clip_length":
        return (*scenes.family("track")[::10], *(layouts[index] for index in (2, 6, 8, 16)))
    return {
        "shifted_trays": layouts[:8:2],
        "two_trays": layouts[4:8],
        "no_tray": (layouts[2], layouts[16]),
        "prompt_pairs": layouts[8:],
    }[experiment]


def clip(
    subject,
    scene,
    *,
    base=None,
    arm="",
    seed=0,
    duration=5.0,
    named=False,
    fps=24,
    edit=None,
    law=STATED_LAW,
):
    """One clip. `edit` may change its trajectory before it is read."""
    subject = CONTROLS[subject] if isinstance(subject, str) else subject
    motion = control_motion(subject, scene, law, seed=seed, duration=duration, names_outcome=named)
    path = seen(motion(frame_times(fps, duration)), scene)
    path = with_noise(
        edit(path) if edit else path, NOISE, "tracker", scene.name, seed, duration, named
    )
    readings = read_clip(path, scene, intervals=False)
    return Clip(base or scene.name, arm, seed, scene, duration, path, readings, (832, 480))


@cache
def apply_arm(experiment, base, arm):
    intervention = experiment if experiment in ("two_trays", "no_tray") else INTERVENTIONS.get(arm)
    return scenes.arm(base, intervention) if intervention else base


def clips(subject, experiment, pick=slice(None), seeds=(0,), arms=None, **options):
    """An experiment's clips on the scenes that `pick` selects."""
    return [
        clip(
            subject,
            apply_arm(experiment, base, arm),
            base=base.name,
            arm=arm,
            seed=seed,
            duration=float(arm[0]) if experiment == "clip_length" else 5.0,
            named=experiment in ("tracks", "deflectors", "clip_length") or arm == "named",
            **options,
        )
        for base in bases(experiment)[pick]
        for arm in arms or DESIGNS[experiment].arms
        for seed in seeds
    ]


def rows(subject, experiment, *selection, **options):
    """The summary of `clips`."""
    return summarise(DESIGNS[experiment], clips(subject, experiment, *selection, **options))


def row(found, reading, cell="all", arm=None, statistic=None):
    """The one row that matches."""
    [match] = [
        each
        for each in found
        if (each.reading, each.cell) == (reading, cell)
        and arm in (None, each.arm)
        and statistic in (None, each.statistic)
    ]
    return match
