"""`samelaw run`: one run or a sweep, through to one report. It never calls DVC."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from samelaw.errors import InputError
from samelaw.models.folder import FolderBackend
from samelaw.report.results import SubjectResult
from samelaw.study.generation.forecast import forecast
from samelaw.study.generation.generate import check
from samelaw.study.measuring.clips import Measured
from samelaw.study.measuring.read import find_unreadable_error, read
from samelaw.study.parallel import console
from samelaw.study.planning.cases import Case
from samelaw.study.planning.outline import outline, resolve_revisions
from samelaw.study.planning.plan import Plan, merged
from samelaw.study.runs.job import Done, Job
from samelaw.study.runs.launch import launch
from samelaw.study.runs.sweep import refuse_excess, shards, swept
from samelaw.study.settings.compose import compose, override_key
from samelaw.study.settings.config import Config
from samelaw.study.settings.subjects import (
    blaming,
    defining,
    definitions,
    refuse_clashes,
    runs_of,
    subject_name,
    with_model,
)
from samelaw.study.storage.digests import code_digest
from samelaw.study.storage.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    """With a `failure`, the results are those of the videos that were made all the same."""

    results: list[SubjectResult]
    report: Path | None
    failure: Exception | None


@dataclass(frozen=True)
class Run:
    """One combination of a sweep's values."""

    subject: str
    overrides: list[str]
    config: Config
    outlines: list[Plan]


def run(workspace: Workspace, overrides: Sequence[str], multirun: bool = False) -> Outcome:
    """Checks every run before the first job starts, and reports on what the jobs have made."""
    is_launched = multirun or "hydra/launcher" in map(override_key, overrides)
    runs = _resolve_revisions(planned_runs(workspace, overrides, is_launched))
    outlines = merged([plan for each in runs for plan in each.outlines])
    if generating := [p for r in runs if r.config.only in (None, "generate") for p in r.outlines]:
        check(workspace, merged(generating))
    for plan in outlines:
        for note in plan.notes:
            console.print(f"{plan.subject}: {note}")
    jobs = [job for each in runs for job in _jobs(each)]
    refuse_excess(len(jobs))
    if generating and len(jobs) > 1:
        jobs = _within_budget(workspace, outlines, jobs)
    if not jobs:
        raise InputError("the experiments, the preset and the model's subset leave no video")

    folder = workspace.data / "runs" / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:4]}"
    places = [folder / "jobs" / str(number) for number in range(len(jobs))]
    for job, place in zip(jobs, places, strict=True):
        job.save(place)
    failure = None
    try:
        if is_launched or len(jobs) > 1:
            launch(workspace, jobs, folder / "jobs")
        else:
            jobs[0].perform(workspace, places[0])
    except Exception as error:
        failure = error

    done = [Done.load(place) for place in places]
    measured = {key: Measured(d.videos[key], d.tracks[key]) for d in done for key in d.tracks}
    plans = [_gathered(plan, done) for plan in outlines]
    subjects = [(plan, measured) for plan in plans if plan.videos.keys() & measured.keys()]
    if subjects:
        failure = failure or _absence([p for p in plans if not p.videos.keys() & measured.keys()])
        workers = runs[0].config.workers
        results = read(workspace.store, subjects, workers)
        _note_further_runs(workspace, runs)
        failure = failure or _unreadable(plans, results) or find_unreadable_error(results)
        return Outcome(results, _report(workspace, results, folder, workers), failure)
    if runs[0].config.only in (None, "measure"):
        return Outcome([], None, failure or _absence(plans))
    if not failure:
        made = len({key for each in done for key in each.videos})
        console.print(f"Videos in the store: {made}" if made else "The first frames are stored.")
    return Outcome([], None, failure)


def _resolve_revisions(runs: list[Run]) -> list[Run]:
    """All runs of a sweep get the same commit."""
    if runs[0].config.only not in (None, "generate"):
        return runs
    plans = iter(resolve_revisions([plan for each in runs for plan in each.outlines]))
    return [replace(each, outlines=list(islice(plans, len(each.outlines)))) for each in runs]


def planned_runs(workspace: Workspace, overrides: Sequence[str], multirun: bool) -> list[Run]:
    """What a command stands for, composed, named and checked. Makes no frame or video."""
    runs = []
    for each in swept(workspace, overrides) if multirun else [list(overrides)]:
        config = compose(workspace, each)
        is_folder = isinstance(config.model.load_backend(), FolderBackend)
        if "clips" in map(override_key, each) and not is_folder:
            raise InputError(f"clips= needs model=folder; {config.model.name} makes its own videos")
        each = with_model(workspace, each)
        subject = subject_name(config, each)
        if config.choices.record:
            config = compose(workspace, each, subject)
        runs.append(Run(subject, each, config, outline(subject, config, workspace.store)))
    refuse_clashes(workspace, [(each.subject, each.overrides) for each in runs])
    return runs


def planned_outlines(workspace: Workspace, overrides: Sequence[str], multirun: bool) -> list[Plan]:
    """Those of a command or, if its overrides define no subject, those of the whole study."""
    subjects = workspace.params.subjects
    if defining(overrides) or not subjects:
        runs = planned_runs(workspace, overrides, multirun)
        return merged([plan for each in runs for plan in each.outlines])
    named = [item.partition("=")[2] for item in overrides if override_key(item) == "subject"]
    if unknown := set(named) - set(subjects):
        raise InputError(f"params.yaml has no subject {min(unknown)}; say what it is with model=")
    plans = []
    for name in named or subjects:
        with blaming(workspace, name):
            for own in runs_of(workspace, name):
                plans += outline(
                    name, compose(workspace, [*own, *overrides], name), workspace.store
                )
    return merged(plans)


def _jobs(whole: Run) -> list[Job]:
    config = whole.config
    parts = [shards(plan, config.shards) for plan in whole.outlines]
    count = max(map(len, parts))
    title = " ".join(item for item in whole.overrides if not item.lstrip("+").startswith("hydra"))
    return [
        Job(
            title=title + f", shard {number + 1} of {count}" * (count > 1),
            subject=whole.subject,
            overrides=tuple(whole.overrides),
            plans=tuple(each[number] for each in parts if number < len(each)),
            only=config.only,
            workers=config.workers,
            tracker=code_digest("track"),
        )
        for number in range(count)
    ]


def _within_budget(workspace: Workspace, outlines: Sequence[Plan], jobs: list[Job]) -> list[Job]:
    """The jobs without the videos that the budget does not reach.

    Otherwise the jobs that happen to start first would spend it all on their own part of the study.
    """
    forecasts = forecast(workspace, [plan for plan in outlines if plan.is_paid])
    beyond = {each.subject: set(each.beyond_budget) for each in forecasts if each.beyond_budget}
    for subject, labels in beyond.items():
        console.print(f"{subject}: the budget leaves out {len(labels)} videos")

    def trimmed(plan: Plan) -> Plan:
        left_out = beyond.get(plan.subject, set())
        cases = tuple(case for case in plan.cases if case.label not in left_out)
        return plan.model_copy(update={"cases": cases})

    kept = [job.model_copy(update={"plans": tuple(map(trimmed, job.plans))}) for job in jobs]
    return [job for job in kept if any(plan.cases for plan in job.plans)] or jobs


def _gathered(plan: Plan, done: Sequence[Done]) -> Plan:
    """The outline with the keys that its jobs found, and a note on the cases that they left."""

    def slot(case: Case) -> tuple[object, ...]:
        return case.experiment, case.base, case.arm, case.seed

    parts = [part for each in done for part in each.plans if part.subject == plan.subject]
    settled = {slot(case): case for part in parts for case in part.cases}
    cases = tuple(settled[slot(case)] for case in plan.cases if slot(case) in settled)
    notes = plan.notes
    if left := sorted({case.label for case in plan.cases if slot(case) not in settled}):
        notes += (
            f"Incomplete: {len(left)} of {len({case.label for case in plan.cases})} videos, such "
            f"as {left[0]}, are left out, because their job failed or they are not generated yet.",
        )
        if cases:
            console.print(f"{plan.subject}: {notes[-1]}")
    return plan.model_copy(update={"cases": cases, "notes": notes})


def _absence(plans: Sequence[Plan]) -> InputError | None:
    names = ", ".join(plan.subject for plan in plans if plan.designs)
    return InputError(f"there is no video of {names} to measure") if names else None


def _unreadable(plans: Sequence[Plan], results: Sequence[SubjectResult]) -> InputError | None:
    """For a folder, that is a user's slip. For a model that we ran, it is a finding."""
    folders = {plan.subject for plan in plans if any(case.clip for case in plan.cases)}
    lost = {each.name for each in results if all(video.refusal for video in each.videos)}
    names = ", ".join(sorted(folders & lost))
    return InputError(f"no clip of {names} could be measured") if names else None


def _note_further_runs(workspace: Workspace, runs: Sequence[Run]) -> None:
    for subject, recorded in definitions(workspace).items():
        own = [defining(each.overrides) for each in runs if each.subject == subject]
        if own and any(each not in own for each in recorded):
            console.print(f"{subject}: this reports on one command; `dvc repro` pools all its runs")


def _report(
    workspace: Workspace, results: list[SubjectResult], folder: Path, workers: int | None
) -> Path:
    from samelaw.study.measuring.report import report  # Slow to import, and planning needs none.

    (folder / "readings").mkdir()
    for result in results:
        result.save(folder / "readings" / f"{result.name}.json")
    return report(workspace, results, folder / "report", folder / "metrics.json", workers)
