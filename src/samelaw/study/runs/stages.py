"""The stages of `dvc.yaml`: each reads and writes `data/` around the code that a run uses too.

A stage imports its own slow modules, since `fingerprint` runs in every `dvc repro`.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from samelaw.errors import InputError
from samelaw.study.generation.videos import verify_videos, video_file, video_shelf
from samelaw.study.parallel import console
from samelaw.study.planning.frames import draw_frames, frame_entry, verify_frames
from samelaw.study.planning.outline import outline, resolve_revisions
from samelaw.study.planning.plan import Plan, keyed, merged
from samelaw.study.planning.requests import list_recorded_frames
from samelaw.study.planning.scenes import list_first_frames
from samelaw.study.settings.compose import compose
from samelaw.study.settings.config import Config
from samelaw.study.settings.subjects import blaming, runs_of
from samelaw.study.storage.digests import CODE, code_digest, digest, own_code
from samelaw.study.storage.integrity import discard_damaged_entries
from samelaw.study.storage.ledger import Ledger
from samelaw.study.storage.store import Shelf, is_entry, publish, read_record, write_atomically
from samelaw.study.storage.workspace import Workspace
from samelaw.study.team.merge import register_driver
from samelaw.world.scene_file import scene_text

INDEX = "index.json"
_PLANS = TypeAdapter(list[Plan])


def fingerprint(workspace: Workspace) -> None:
    """Digests what DVC cannot see: the installed code, the composed configs, outside files."""
    with suppress(InputError):  # Without the driver, a merge only has conflicts.
        register_driver(workspace.root)
    configs = _configs(workspace)
    every = [config for runs in configs.values() for config in runs]
    files = [_outside_files(workspace, subject, runs) for subject, runs in configs.items()]
    selection = digest(configs, files, own_code(_targets(every)), code_digest("plan"))
    prints = {name: code_digest(name) for name in CODE}
    selection = digest(selection, _list_competing_videos(workspace))
    prints["scenes"] = digest(prints["scenes"], selection)
    prints["plan"] = digest(prints.pop("controls"), selection)
    prints["read"] = digest(prints["read"], code_digest("plan"))  # It also shapes the results.
    prints["report"] = digest(prints["report"], workspace.params.report_megabytes)
    for name, value in prints.items():
        write_atomically(workspace.data / "fingerprints" / name, f"{value}\n")


def _list_competing_videos(workspace: Workspace) -> list[str]:
    """The keys of listed videos that have the label of a planned video that is still missing.

    A Git pull can add them, and the plan must then take them instead of generating its own.
    """
    listed, pending_labels = Ledger.listed(workspace, "video"), set()
    for subject in workspace.params.subjects if listed else ():
        path = workspace.data / "plans" / f"{subject}.json"
        for plan in json.loads(path.read_bytes()) if path.exists() else ():
            cases = plan["cases"] if plan.get("inputs") else ()
            missing = (case for case in cases if case["key"] not in listed and not case["clip"])
            pending_labels |= {f"{case['name']}_s{case['seed']}" for case in missing}
    return sorted(key for key, label in listed.items() if label in pending_labels)


def scenes(workspace: Workspace) -> None:
    """Writes every scene in use, and each subject's cases."""
    from samelaw.study.generation.generate import check

    folder, names = workspace.data / "scenes", Counter[str]()
    written: dict[str, str] = {}
    folder.mkdir(parents=True, exist_ok=True)
    outlines = {}
    for subject, configs in _configs(workspace).items():
        plans = [plan for config in configs for plan in outline(subject, config, workspace.store)]
        outlines[subject] = merged(resolve_revisions(plans))
    check(workspace, [each for plans in outlines.values() for each in plans])
    for subject, plans in outlines.items():
        _save(plans, workspace.data / "cases" / f"{subject}.json")
        for each in plans:
            names[each.subject] += 1
            for note in each.notes:
                console.print(f"{each.subject}: {note}")
            for scene in dict.fromkeys(case.scene for case in each.cases):
                text = scene_text(scene)
                # Where subjects differ in what a name stands for, the later ones get a subfolder.
                is_first = written.setdefault(scene.name, text) == text
                place = folder if is_first else folder / subject
                write_atomically(place / f"{scene.name}.yaml", text)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"params.yaml: two subjects give the model {twice[0]}; keep one")


def frames(workspace: Workspace) -> None:
    plans = _every(workspace, "cases")
    keys = draw_frames(workspace, {p.subject: p.drawings for p in plans}, _workers(workspace))
    folder = workspace.data / "frames"
    # The frames of existing videos stay, even if this run's drawings have others.
    kept = {key for key in list_recorded_frames(workspace.store) if (folder / key).exists()}
    kept |= {case.frame for each in plans for case in each.cases if case.frame}
    verify_frames(workspace, kept)
    used = kept | {key for own in keys.values() for key in own.values()}
    publish([frame_entry(workspace, key) for key in sorted(used)], folder, prune=True)
    write_atomically(folder / INDEX, json.dumps(keys, indent=1))


def plan(workspace: Workspace) -> None:
    keys = json.loads((workspace.data / "frames" / INDEX).read_text(encoding="utf-8"))
    for subject in workspace.params.subjects:
        outlines = _load(workspace, "cases", subject)
        plans = [keyed(each, keys[each.subject], workspace.store) for each in outlines]
        _save(plans, workspace.data / "plans" / f"{subject}.json")


def generate(workspace: Workspace, subject: str) -> None:
    """Fills the subject's folder of videos. Only a control's are ever taken out of it."""
    from samelaw.study.generation import generate as generation

    folder, entries = workspace.data / "videos" / subject, []
    plans = _load(workspace, "plans", subject)
    for each in plans:
        videos = each.videos
        copies = Shelf(folder, workspace.store.root / "locks")
        discard_damaged_entries(workspace.store, copies, [k for k in videos if videos[k].clip])
        for key, file in generation.generate(workspace, each, _workers(workspace)).items():
            if videos[key].clip:
                entries.append(copies.ensure(key, partial(generation.copy_of_clip, file)))
            else:
                entries.append(file.parent)
    ledger = Ledger.of(workspace, subject)
    ledger.add("video", {})  # DVC wants the file even if it lists nothing.
    # A merge keeps one side's folder, and the other side's older videos come from the store.
    shelf = video_shelf(workspace, plans[0])
    verify_videos(workspace, plans[0], ledger.entries("video"))
    entries += filter(None, map(shelf.find, ledger.entries("video")))
    is_free = plans[0].model.load_backend().synthetic and not ledger.entries("video")
    publish(entries, folder, prune=is_free)
    _note_digest(workspace, folder)


def track(workspace: Workspace, subject: str) -> None:
    from samelaw.study.measuring.track import track as track_videos

    source, folder = Path("data/videos") / subject, workspace.data / "tracks" / subject
    noted = _digest_file(workspace, source).read_text(encoding="utf-8")
    if not source.is_dir() or _digest(workspace, source) != noted:  # DVC checks only the digest.
        raise InputError(
            f"{source}: videos are missing or changed; run `dvc pull`, or "
            f"`dvc repro -sf generate@{subject}`"
        )
    index, entries = {}, []
    for each in _load(workspace, "plans", subject):
        made = [key for key in each.videos if is_entry(source / key)]
        videos = {key: video_file(source / key) for key in made}
        for key, entry in track_videos(workspace, each, videos, _workers(workspace)).items():
            index[key] = {"video": videos[key].as_posix(), "track": entry.name}
            entries.append(entry)
    publish(entries, folder, prune=True)
    write_atomically(folder / INDEX, json.dumps(index, indent=1))
    _note_digest(workspace, folder)


def read(workspace: Workspace) -> None:
    from samelaw.study.measuring.clips import Measured
    from samelaw.study.measuring.read import read as read_subjects

    subjects = []
    _configs(workspace)  # Loads every subject's plugins.
    for subject in workspace.params.subjects:
        folder = workspace.data / "tracks" / subject
        index = json.loads((folder / INDEX).read_text(encoding="utf-8"))
        measured = {k: Measured(Path(v["video"]), folder / v["track"]) for k, v in index.items()}
        trackers = {read_record(each.track)["tracker"] for each in measured.values()}
        if trackers - {code_digest("track")}:
            raise InputError(f"{folder}: tracked by another version of samelaw; run `dvc repro`")
        subjects += [(each, measured) for each in _load(workspace, "plans", subject)]
    folder = workspace.data / "readings"
    results = read_subjects(workspace.store, subjects, _workers(workspace))
    write_atomically(folder / "subjects.txt", "".join(f"{each.name}\n" for each in results))
    for result in results:
        result.save(folder / f"{result.name}.json")


def report(workspace: Workspace) -> None:
    from samelaw.report.results import SubjectResult
    from samelaw.study.measuring.read import find_unreadable_error
    from samelaw.study.measuring.report import report as write

    folder = workspace.data / "readings"
    names = (folder / "subjects.txt").read_text(encoding="utf-8").splitlines()
    results = [SubjectResult.load(folder / f"{name}.json") for name in names]
    data = workspace.data
    page = write(workspace, results, data / "report", data / "metrics.json", _workers(workspace))
    console.print(f"Report: {page}")
    if error := find_unreadable_error(results):
        raise error


def _digest_file(workspace: Workspace, folder: Path) -> Path:
    """The small file that the next stage depends on, in the place of a subject's folder."""
    return workspace.data / "digests" / folder.parent.name / folder.name


def _digest(workspace: Workspace, folder: Path) -> str:
    return workspace.store.external_digests([folder])[0]


def _note_digest(workspace: Workspace, folder: Path) -> None:
    write_atomically(_digest_file(workspace, folder), _digest(workspace, folder))


def _configs(workspace: Workspace) -> dict[str, list[Config]]:
    subjects = workspace.params.subjects
    if not subjects:
        raise InputError("params.yaml: subjects is empty; list at least one model")
    return {s: [compose(workspace, run, s) for run in runs_of(workspace, s)] for s in subjects}


def _outside_files(workspace: Workspace, subject: str, runs: list[Config]) -> list[str]:
    with blaming(workspace, subject):
        paths = [config.scenes.folder for config in runs if config.scenes.folder]
        paths += [image for path in dict.fromkeys(paths) for image in list_first_frames(path)]
        paths += [path for config in runs for path in config.model.load_backend().files()]
        return workspace.store.external_digests(paths)


def _targets(configs: list[Config]) -> Iterator[str]:
    """The dotted names of all the code that decides which videos there are."""
    for config in configs:
        arms = [arm for each in config.experiment.values() for arm in each.all_arms.values()]
        changes = [arm.intervention for arm in arms if arm.intervention]
        calls = [*config.scenes.families.values(), *changes, config.model.backend]
        yield from (str(call.get("_target_")) for call in calls)


def _workers(workspace: Workspace) -> int | None:
    subject = workspace.params.subjects[0]
    return compose(workspace, runs_of(workspace, subject)[0], subject).workers


def _save(plans: list[Plan], path: Path) -> None:
    write_atomically(path, _PLANS.dump_json(plans).decode())


def _load(workspace: Workspace, kind: str, subject: str) -> list[Plan]:
    return _PLANS.validate_json((workspace.data / kind / f"{subject}.json").read_bytes())


def _every(workspace: Workspace, kind: str) -> list[Plan]:
    return [
        each for subject in workspace.params.subjects for each in _load(workspace, kind, subject)
    ]
