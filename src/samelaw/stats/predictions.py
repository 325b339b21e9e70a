"""What the mechanisms that fit a model's tracks predict for it in the other families."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from samelaw.physics.mechanisms import mechanism_motion
from samelaw.stats.analyses.edits import NULL, RERUN, change
from samelaw.stats.analyses.fronts import BACK, FixedGain
from samelaw.stats.analyses.mechanisms import Fit, Score
from samelaw.stats.clips import Clip, Design
from samelaw.stats.estimators import MEAN, SHARE
from samelaw.stats.experiment import Experiment, named
from samelaw.stats.measures import being
from samelaw.stats.rows import Row
from samelaw.stats.twins import Twins
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.scene import Scene

EXPERIMENTS = {
    "local_edit": "local_edits",
    "shared_front": "shared_fronts",
    "ramp": "ramps",
    "barrier": "barriers",
}
BASE = "base"


def predictions(
    fit: Fit, scenes: Iterable[Scene], law: Law = STATED_LAW, leading: int = 2
) -> dict[str, list[Row]]:
    """Rows by mechanism, best first, at the model's tempo and frame rate.

    Each has the experiment, cell, arm and reading of the row that it predicts, and no verdict.
    `scenes` holds the arms of local edits beside their bases; other families are passed over.
    """
    scenes = [scene for scene in scenes if scene.arm not in (NULL, RERUN)]
    found: dict[str, list[Row]] = {}
    for score in fit.scores[:leading]:
        rows = found[score.mechanism.name] = []
        for family, name in EXPERIMENTS.items():
            clips = (_clip(fit, score, scene, law) for scene in scenes if scene.family == family)
            distinct = {(clip.base, clip.arm): clip for clip in clips}
            reference = BASE if family == "local_edit" else ""
            arms = tuple(dict.fromkeys([reference, *(arm for _, arm in distinct)]))
            experiment = Experiment(Design(name, arms, reference), distinct.values(), law)
            predicted = _predicted(experiment, family)
            rows += [replace(row, note="") for row in predicted if row.value is not None]
    return found


def _clip(fit: Fit, score: Score, scene: Scene, law: Law) -> Clip:
    arm = scene.arm or (BASE if scene.family == "local_edit" else "")
    twins = Twins(scene, arm, fit.sampling, law)
    motion = mechanism_motion(
        score.mechanism, scene, law, tempo=score.tempo, first_motion=fit.first_motion
    )
    return twins.read(twins.moving(motion))


def _predicted(experiment: Experiment, family: str) -> Iterator[Row]:
    every = experiment.videos()
    if family == "local_edit":
        for arm in experiment.design.other_arms:
            for name in ("dv", "pre_time_change"):
                yield experiment.pairs(arm).row(name, change(name), judged=False)
    elif family == "shared_front":
        yield every.row("fixed_gain", BACK, FixedGain(), judged=False)
    elif family == "barrier":
        yield every.row("barrier_passed", estimator=SHARE, judged=False)
    else:
        yield every.row("height_ratio", estimator=MEAN, judged=False)
        for clip in experiment.clips:
            cell, climb = experiment.videos(clip.base, named(clip.base)), clip.get("climb")
            yield cell.row("height_ratio", judged=False)
            if climb:
                yield cell.row(f"climb={climb}", being("climb", climb), SHARE, judged=False)
