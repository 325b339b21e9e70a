"""A control's clips under one of conf/preset, as noisy trajectories and without video."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from support import subjects

from samelaw.stats.summary import summarise
from samelaw.study.planning.outline import outline
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace


@cache
def plan(preset, key="samelaw"):
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        config = compose(workspace, [f"preset={preset}", f"scenes.key={key}"])
        return outline("subject", config, workspace.store)[0]


@cache
def study(subject, preset, first_seed=0, fps=24, edit=None, key="samelaw"):
    """The clips by design. `first_seed` shifts the preset's seeds."""
    return {
        design: [
            subjects.clip(
                subject,
                case.scene,
                base=case.base,
                arm=case.arm,
                seed=first_seed + case.seed,
                duration=case.duration,
                named=case.names_outcome,
                fps=fps,
                edit=edit,
            )
            for case in plan(preset, key).cases
            if case.experiment == design.experiment
        ]
        for design in plan(preset, key).designs
    }


def rows(clips_by_design, fit=False):
    """The summary; the mechanism fit, which takes seconds, only if asked for."""
    found = []
    for design, clips in clips_by_design.items():
        analyses = tuple(name for name in design.analyses if fit or name != "mechanisms")
        found += summarise(replace(design, analyses=analyses), clips)
    return found
