"""The paper's validation of the measurement chain, run on this installation."""

from functools import partial
from operator import call
from pathlib import Path

from samelaw.render.still import Still
from samelaw.study.parallel import spread
from samelaw.study.planning.frames import STILL, Drawing, draw_frames, frame_entry
from samelaw.study.planning.scenes import ScenePool
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace
from samelaw.validation.check import Check
from samelaw.validation.exact import exact_checks, exact_trials
from samelaw.validation.floors import floor_jobs
from samelaw.validation.known_errors import error_checks, error_trials
from samelaw.validation.perturbations import Rig, read_perturbations
from samelaw.validation.trials import Trial
from samelaw.world.scene import Scene

PER_LEVEL = 4  # One scene for each colour of the ball.


def validate(workspace: Workspace, overrides: list[str], *, full: bool) -> list[Check]:
    """With `full`, exact renders cover every main scene on every canvas of the paper's models."""
    config = compose(workspace, overrides)
    pool = ScenePool(config, workspace.store)
    tracks, deflectors = pool.family("track"), pool.family("deflector")
    levels: dict[str, list[Scene]] = {}
    for scene in tracks + deflectors:
        levels.setdefault(scene.level, []).append(scene)
    chosen = [scene for level in levels.values() for scene in level[: None if full else PER_LEVEL]]

    drawings = [Drawing(scene, config.render, config.edition) for scene in chosen]
    keys = draw_frames(workspace, {"": drawings}, config.workers)[""]
    stills = {each.scene: frame_entry(workspace, keys[each.identity]) / STILL for each in drawings}

    exact = spread(
        Trial.run, exact_trials(stills, every_canvas=full), "Exact renders", config.workers
    )
    wrong = spread(Trial.run, error_trials(stills), "Known errors", config.workers)
    rigs = [(scene, stills[scene]) for scene in (levels["regular"][0], levels["f3"][0])]
    jobs = floor_jobs(tracks, deflectors)
    jobs.insert(0, partial(_perturbation_checks, rigs))
    rest = spread(call, jobs, "Perturbations and floors", config.workers)
    return [*exact_checks(exact), *error_checks(wrong), *(check for part in rest for check in part)]


def _perturbation_checks(rigs: list[tuple[Scene, Path]]) -> list[Check]:
    verdicts = read_perturbations(*(Rig(scene, Still.load(still)) for scene, still in rigs))
    return [Check("Perturbations", v.name, v.paper, v.ours, v.paper, v.agrees) for v in verdicts]
