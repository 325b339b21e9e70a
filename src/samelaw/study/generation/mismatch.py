"""Videos of another length, rate or shape than requested. One stops its model's generation."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from samelaw.errors import InputError
from samelaw.models.base import Ask
from samelaw.study.planning.cases import Case
from samelaw.study.planning.plan import Plan
from samelaw.study.storage.digests import digest
from samelaw.study.storage.store import Record, Store, read_record

LENGTH_TOLERANCE = SHAPE_TOLERANCE = 0.2
RATE_TOLERANCE = 0.05
SHELF = "kept/mismatches"


def find_mismatch(record: Record, ask: Ask, true_fps: float | None) -> str | None:
    """How the decoded video of `record` differs from `ask`, if it does."""
    if not (decoded := record.get("decoded")):
        return None
    frames, fps, (width, height) = decoded["frames"], decoded["fps"], decoded["size"]
    if abs(frames / ask.frames - 1) > LENGTH_TOLERANCE:
        return f"has {frames} frames, not the {ask.frames} asked for"
    if fps and abs(fps / ask.fps - 1) > RATE_TOLERANCE and not true_fps:
        return (
            f"runs at {fps:g} fps, not at model.fps={ask.fps:g}, and so lasts "
            f"{(frames - 1) / fps:.3g} s instead of the requested {ask.duration:g} s"
        )
    if abs(width / height / (ask.canvas[0] / ask.canvas[1]) - 1) > SHAPE_TOLERANCE:
        return f"is {width}×{height}, which is not the shape of model.canvas"
    return None


def build_mismatch_error(label: str, mismatch: str) -> InputError:
    return InputError(
        f"{label} {mismatch}. It is kept, but no more videos are generated with these settings. "
        "Correct the model's settings, or set allow_mismatch=true if the video is an exception"
    )


def register_mismatches(store: Store, plan: Plan, videos: Mapping[str, Path]) -> None:
    """Records them by model and length, so that they also stop other seeds, shards and studies."""
    cases = plan.videos
    for key, file in videos.items():
        if "misfit" in (record := read_record(file.parent)):
            _register_mismatch(store, plan, cases[key], record)


def _register_mismatch(store: Store, plan: Plan, case: Case, record: Record) -> None:
    summary = {"label": case.label, "decoded": record["decoded"]}
    store.shelf(SHELF).ensure(_compute_key(plan, case), lambda _: summary)


def find_blocking_error(store: Store, plan: Plan, missing: Iterable[Case]) -> InputError | None:
    """The error for a registered mismatch that the missing videos would repeat."""
    if plan.allow_mismatch:
        return None
    for case in {case.duration: case for case in missing}.values():
        if entry := store.shelf(SHELF).find(_compute_key(plan, case)):
            record = read_record(entry)
            if mismatch := find_mismatch(record, plan.ask(case), plan.model.true_fps):
                return build_mismatch_error(record["label"], mismatch)
    return None


def _compute_key(plan: Plan, case: Case) -> str:
    return digest(plan.maker, plan.model.frame_count(case.duration))
