"""The commands that take Hydra overrides."""

import shlex
from argparse import Namespace

from samelaw.errors import InputError
from samelaw.study.parallel import console
from samelaw.study.settings.compose import compose, on_top_of, override_key
from samelaw.study.storage.workspace import Workspace


def run(arguments: Namespace) -> None:
    from samelaw.report.terminal import print_table_one
    from samelaw.study.runs.launch import call_hydra
    from samelaw.study.runs.run import run as run_study

    if arguments.cfg:
        call_hydra(Workspace.here(), lambda _: None, f"--cfg={arguments.cfg}", arguments.overrides)
        return
    outcome = run_study(Workspace.here(), arguments.overrides, arguments.multirun)
    if outcome.report:
        print_table_one(outcome.results)
        print(f"Report: {outcome.report}")
    if outcome.failure:
        raise outcome.failure


def export(arguments: Namespace) -> None:
    from samelaw.study.generation.export import export as export_requests

    workspace, folder = Workspace.here(), arguments.folder
    config = compose(workspace, arguments.overrides)
    count = export_requests(workspace, config, folder)
    # The model that shaped the requests must not be run in the folder's place.
    kept = [o for o in arguments.overrides if not override_key(o).startswith(("model", "backend"))]
    if config.model.noise_levels and any(each.regenerate for each in config.experiment.values()):
        kept.append(f"model.noise_levels={list(config.model.noise_levels)}".replace(" ", ""))
    print(folder / "requests.csv")
    console.print(
        f"{count} requests. Save each video under its name in the table. Then run this, with "
        "subject=NAME to name the results:\n"
        f"  samelaw run model=folder {shlex.join([f'clips={folder}', *kept])}"
    )


def scenes(arguments: Namespace) -> None:
    from samelaw.study.planning.cases import cases
    from samelaw.study.planning.scenes import ScenePool
    from samelaw.world.scene_file import save_scene

    workspace = Workspace.here()
    config = compose(workspace, on_top_of(["preset=paper"], arguments.overrides))
    if arguments.out:
        if arguments.out.exists() and any(arguments.out.iterdir()):
            raise InputError(f"{arguments.out}: already holds something; name a new folder")
        arguments.out.mkdir(parents=True, exist_ok=True)
    for scene in dict.fromkeys(c.scene for c in cases(config, ScenePool(config, workspace.store))):
        print(scene.name)
        if arguments.out:
            save_scene(scene, arguments.out / f"{scene.name}.yaml")


def stage(arguments: Namespace) -> None:
    from samelaw.study.runs import stages

    subject = [arguments.subject] if arguments.subject else []
    if bool(subject) != (arguments.name in ("generate", "track")):
        raise InputError("generate and track take a subject, and no other stage does")
    getattr(stages, arguments.name)(Workspace.here(), *subject)
