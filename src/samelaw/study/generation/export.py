"""First frames and a request table, for people who generate the videos themselves."""

import shutil
from pathlib import Path

from samelaw.errors import InputError
from samelaw.models.folder import TABLE
from samelaw.models.regeneration import write_source
from samelaw.report.spreadsheet import write_csv
from samelaw.study.generation.recording import record_inputs
from samelaw.study.generation.videos import Wanted
from samelaw.study.planning.cases import refuse_shared_names, slots
from samelaw.study.planning.frames import PICTURE, draw_frames, frame_entry, pin
from samelaw.study.planning.outline import outline
from samelaw.study.planning.plan import Plan, keyed
from samelaw.study.planning.scenes import ScenePool
from samelaw.study.settings.config import Config
from samelaw.study.storage.workspace import Workspace
from samelaw.world.scene_file import save_scene

SUBJECT = "exported"


def export(workspace: Workspace, config: Config, folder: Path) -> int:
    """Fills `folder`, and returns the number of requests."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already holds something; export to a new folder")
    refuse_shared_names(list(slots(config, ScenePool(config, workspace.store))))
    plan = outline(SUBJECT, config, workspace.store, is_export=True)[0]
    cases = {case.label: case for case in reversed(plan.cases)}
    drawings = list(dict.fromkeys(map(plan.drawing, plan.cases)))
    keys = draw_frames(workspace, {SUBJECT: drawings}, config.workers)[SUBJECT]
    record_inputs(workspace, plan)
    pin(workspace, SUBJECT, drawings, keys)

    for part in ("frames", "scenes", "clips"):
        (folder / part).mkdir(parents=True)
    for drawing in drawings:
        picture = frame_entry(workspace, keys[drawing.identity]) / PICTURE
        scene = drawing.scene
        image = shutil.copyfile(picture, folder / "frames" / f"{scene.name}.png")
        if scene.first_frame:
            scene = scene.model_copy(update={"first_frame": image})
        save_scene(scene, folder / "scenes" / f"{scene.name}.yaml")
    regenerates = any(case.source for case in plan.cases)
    sources = _sources(workspace, keyed(plan, keys, workspace.store), folder) if regenerates else {}
    rows = [
        {
            "file": f"clips/{label}.mp4",
            "scene": case.base,
            "arm": case.name.removeprefix(case.base).removeprefix("_"),
            "seed": case.seed,
            "duration": case.duration,
            "first_frame": f"frames/{case.scene.name}.png",
            "prompt": case.prompt,
            "negative_prompt": "" if case.source else plan.negative_prompt,
            **sources.get(label, {}),
        }
        for label, case in sorted(cases.items())
    ]
    write_csv(rows, folder / TABLE)
    return len(rows)


def _sources(workspace: Workspace, plan: Plan, folder: Path) -> dict[str, dict[str, object]]:
    """Writes the videos to regenerate, and returns their columns of the table by label."""
    (folder / "sources").mkdir()
    columns: dict[str, dict[str, object]] = {}
    for wanted in Wanted.of(workspace, plan, list(plan.cases)).values():
        case = wanted.case
        if case.source:
            file = f"sources/{case.scene.name}_{case.source.version}_{wanted.request.frames}f.mp4"
            if not (folder / file).exists():
                write_source(case.source, wanted.request, folder / file)
            columns[case.label] = {"source": file, "noise_level": case.source.level}
    return columns
