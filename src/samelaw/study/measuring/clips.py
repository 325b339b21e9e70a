"""Reads each trajectory once: its readings are kept under its bytes, its scene and the code."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from samelaw.readings.integrity import table_fault
from samelaw.readings.read import read_clip
from samelaw.readings.seen import seen_frames
from samelaw.report.results import VideoResult
from samelaw.study.measuring.track import load_track
from samelaw.study.parallel import NamedCall, remembered
from samelaw.study.planning.cases import Case
from samelaw.study.planning.plan import Plan
from samelaw.study.storage.digests import code_digest, content_digest, digest
from samelaw.study.storage.store import Store
from samelaw.vision.observation import Observation
from samelaw.world.law import Law

CHUNK = 8  # Clips that a worker takes at once.


class Measured(NamedTuple):
    """A video's file and the entry of its trajectory."""

    video: Path
    track: Path


class ReadClip(NamedTuple):
    """`key` stands for all that the readings were taken from."""

    key: str
    video: VideoResult


def read_clips(
    store: Store, subjects: Sequence[tuple[Plan, Mapping[str, Measured]]], workers: int | None
) -> list[list[ReadClip]]:
    """For each subject, its cases that were measured, in the plan's order."""
    code, digest_once, content_once = code_digest("read"), cache(digest), cache(content_digest)
    keyed: list[list[tuple[str, Case, Measured]]] = []
    work = {}
    for plan, measured in subjects:
        keyed.append([])
        for case in plan.cases:
            if own := measured.get(case.key):
                key = digest(content_once(own.track), digest_once(case.scene, plan.law), code)
                keyed[-1].append((key, case, own))
                work[key] = NamedCall(case.label, partial(_findings, case, own, plan.law))
    found = remembered(store, "readings", work, "Readings", workers, CHUNK)
    return [
        [ReadClip(key, video_result(case, own.video, **found[key])) for key, case, own in clips]
        for clips in keyed
    ]


def video_result(case: Case, file: Path, **findings: Any) -> VideoResult:
    shared = "experiment", "base", "arm", "seed", "label", "key", "scene", "prompt", "duration"
    return VideoResult(**{name: getattr(case, name) for name in shared}, file=file, **findings)


def _findings(case: Case, measured: Measured, law: Law) -> Any:
    """The fields of a video's result that come from its trajectory, as plain data."""
    fields = _fields(case, measured, law)
    result = video_result(case, measured.video, **fields)
    return json.loads(result.model_dump_json(include=set(fields)))


def _fields(case: Case, measured: Measured, law: Law) -> dict[str, Any]:
    clip, fields = load_track(measured.track), {}
    if isinstance(clip, str):
        return {"refusal": clip}
    if isinstance(clip, Observation):
        fields = {name: getattr(clip, name) for name in ("size", "flags", "views", "notes")}
    elif why := table_fault(seen_frames(clip, case.scene)):
        return {"refusal": f"{measured.video.name}: {why}"}
    path = clip.trajectory if isinstance(clip, Observation) else clip
    track = path.t.tolist(), path.x.tolist(), path.y.tolist()
    return fields | {"track": track, "readings": read_clip(clip, case.scene, law)}
