"""Summarises each subject's experiments. A summary is kept under the clips that it is of."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.models.service import Service
from samelaw.report.results import SubjectResult, VideoResult
from samelaw.report.wording import printable
from samelaw.stats.analyses.mechanisms import Fit
from samelaw.stats.analyses.photographs import attributed
from samelaw.stats.clips import Design
from samelaw.stats.experiment import Spread
from samelaw.stats.predictions import predictions
from samelaw.stats.rows import Row
from samelaw.stats.summary import summarise
from samelaw.study.generation.videos import REFUSED, accounted
from samelaw.study.measuring.clips import Measured, ReadClip, read_clips, video_result
from samelaw.study.measuring.rewriting import flag_rewritten_prompts
from samelaw.study.parallel import NamedCall, console, core_count, process_pool, remembered
from samelaw.study.planning.plan import SETTING_FIELDS, Plan
from samelaw.study.storage.digests import code_digest, digest
from samelaw.study.storage.store import Store
from samelaw.world.law import Law
from samelaw.world.scene import Scene

PlainRows = list[dict[str, Any]]


def read(
    store: Store, subjects: Sequence[tuple[Plan, Mapping[str, Measured]]], workers: int | None
) -> list[SubjectResult]:
    """Each subject's results, from its plan and what was measured under each video key."""
    declined = [_declined(plan, measured) for plan, measured in subjects]
    subjects = [(accounted(p, {k: m.video for k, m in own.items()}), own) for p, own in subjects]
    plans, clips = [plan for plan, _ in subjects], read_clips(store, subjects, workers)
    rows = _summaries(store, plans, clips, workers)
    predicted = _predictions(store, plans, rows, workers)
    results = list(map(_result, plans, clips, declined, rows, predicted, strict=True))
    results = [
        flag_rewritten_prompts(result) if isinstance(plan.model.load_backend(), Service) else result
        for plan, result in zip(plans, results, strict=True)
    ]
    for result in results:
        _tell_refusals(result)
    return [_attributed(result, results) for result in results]


def find_unreadable_error(results: Sequence[SubjectResult]) -> InputError | None:
    """The error for a run that has videos, none of them readable. It measured nothing."""
    videos = [video for result in results for video in result.videos]
    if not videos or any(video.clip.readable for video in videos):
        return None
    first = videos[0]
    cause = first.refusal or "; ".join(flag.detail for flag in first.flags)
    return InputError(printable(f"no video of this run could be read. {first.label}: {cause}"))


def _declined(plan: Plan, measured: Mapping[str, Measured]) -> list[VideoResult]:
    """The videos that the model's moderation refused to make."""
    files = ((case, measured[case.key].video) for case in plan.cases if case.key in measured)
    return [
        video_result(case, file, refusal=f"Refused by moderation: {_reason(file)}")
        for case, file in files
        if file.suffix == REFUSED
    ]


def _reason(file: Path) -> str:
    return file.read_text(encoding="utf-8").strip() if file.exists() else "the reason is not pulled"


def _summaries(
    store: Store, plans: Sequence[Plan], clips: Sequence[list[ReadClip]], workers: int | None
) -> list[list[Row]]:
    keys: list[list[str]] = [[] for _ in plans]
    work, sizes, code = {}, {}, code_digest("read")
    spare = (workers or core_count()) // max(sum(len(plan.designs) for plan in plans), 1)
    for plan, every, own_keys in zip(plans, clips, keys, strict=True):
        for design in plan.designs:
            own = [clip for clip in every if clip.video.experiment == design.experiment]
            inputs = [(key, v.base, v.arm, v.seed, v.duration) for key, v in own]
            key = digest(design, plan.law, inputs, code)
            own_keys.append(key)
            summarize = partial(_summary, design, [clip.video for clip in own], plan.law, spare)
            work[key] = NamedCall(f"{plan.subject}/{design.experiment}", summarize)
            sizes[key] = len(own)
    largest_first = {key: work[key] for key in sorted(work, key=lambda key: -sizes[key])}
    found = remembered(store, "summaries", largest_first, "Statistics", workers)
    return [[Row(**row) for key in own for row in found[key]] for own in keys]


def _summary(design: Design, videos: list[VideoResult], law: Law, workers: int) -> PlainRows:
    with process_pool(max(workers, 1)) as pool:  # It starts no process until it is given work.
        spread: Spread = pool.map if workers > 1 else map
        return list(map(vars, summarise(design, [video.clip for video in videos], law, spread)))


def _predictions(
    store: Store, plans: Sequence[Plan], rows: Sequence[list[Row]], workers: int | None
) -> list[dict[str, list[Row]]]:
    keys, work = [], {}
    for plan, own in zip(plans, rows, strict=True):
        fit, scenes = Fit.from_rows(own), list(dict.fromkeys(case.scene for case in plan.cases))
        keys.append(digest(repr(fit), scenes, plan.law, code_digest("read")))
        if fit:
            work[keys[-1]] = NamedCall(plan.subject, partial(_predicted, fit, scenes, plan.law))
    found = remembered(store, "predictions", work, "Predictions", workers)
    return [
        {name: [Row(**row) for row in own] for name, own in found.get(key, {}).items()}
        for key in keys
    ]


def _predicted(fit: Fit, scenes: list[Scene], law: Law) -> dict[str, PlainRows]:
    return {name: list(map(vars, rows)) for name, rows in predictions(fit, scenes, law).items()}


def _result(
    plan: Plan,
    clips: list[ReadClip],
    declined: list[VideoResult],
    rows: list[Row],
    predicted: dict[str, list[Row]],
) -> SubjectResult:
    order = [design.experiment for design in plan.designs]
    videos = sorted((clip.video for clip in clips), key=lambda video: order.index(video.experiment))
    return SubjectResult(
        name=plan.subject,
        description=plan.model.description,
        synthetic=plan.model.load_backend().synthetic,
        measurement=f"{version('samelaw')}+{digest(code_digest('track'), code_digest('read'))[:8]}",
        settings=plan.model_dump(mode="json", include=SETTING_FIELDS),
        law=plan.law,
        designs=plan.designs,
        videos=tuple(videos),
        declined=tuple(declined),
        rows=tuple(rows),
        predictions=predicted,
        notes=plan.notes,
    )


def _tell_refusals(result: SubjectResult) -> None:
    videos = {video.key: video.refusal for video in result.videos}
    if causes := [cause for cause in videos.values() if cause]:
        count = f"{len(causes)} of {len(videos)} videos"
        console.print(printable(f"{result.name}: {count} cannot be measured, such as {causes[0]}"))


def _attributed(result: SubjectResult, results: Sequence[SubjectResult]) -> SubjectResult:
    """Real models vouch only for real ones, and controls for controls."""
    witnesses = [row for each in results if each.synthetic == result.synthetic for row in each.rows]
    return result.model_copy(update={"rows": tuple(attributed(result.rows, witnesses))})
