"""A video's entry in the store: its file, or the refusal in its place, and its provenance."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.models.base import Backend, Refused, Request
from samelaw.study.generation.mismatch import find_mismatch
from samelaw.study.planning.cases import Case
from samelaw.study.planning.frames import PICTURE, STILL, frame_entry
from samelaw.study.planning.plan import Plan
from samelaw.study.storage.integrity import discard_damaged_entries, verify_entries
from samelaw.study.storage.store import KEPT_VIDEOS, Record, Shelf, is_entry, read_record
from samelaw.study.storage.workspace import Workspace

REFUSED = ".refused"


class Undecodable(InputError):
    """What a model delivered is not a whole video."""


def video_shelf(workspace: Workspace, plan: Plan) -> Shelf:
    name = KEPT_VIDEOS if plan.model.load_backend().costly else "cache/videos"
    return workspace.store.shelf(name, workspace.versioned("videos"))


def video_file(entry: Path) -> Path:
    return entry / str(read_record(entry)["file"])


def verify_videos(workspace: Workspace, plan: Plan, keys: Iterable[str]) -> None:
    """Restores damaged videos from an intact copy. Without one, only a free video is discarded."""
    shelf = video_shelf(workspace, plan)
    if not plan.model.load_backend().costly:
        discard_damaged_entries(workspace.store, shelf, keys)
    elif errors := verify_entries(workspace.store, shelf, keys):
        key, error = next(iter(errors.items()))
        raise InputError(
            f"{len(errors)} videos of {plan.subject} have no intact copy in data/videos or the "
            f"store: {error}. Move that directory away and run `dvc pull`. If the video was never "
            f"versioned, delete the line `video {key}` from ledger/ to generate it again"
        )


@dataclass(frozen=True)
class Wanted:
    """A video that is not stored yet."""

    case: Case
    request: Request
    backend: Backend
    shelf: Shelf
    true_fps: float | None

    def __str__(self) -> str:
        return self.case.label

    @classmethod
    def of(cls, workspace: Workspace, plan: Plan, cases: list[Case]) -> dict[str, Wanted]:
        backend, shelf = plan.model.load_backend(), video_shelf(workspace, plan)
        return {
            case.key: cls(
                case, _request(workspace, plan, case), backend, shelf, plan.model.true_fps
            )
            for case in cases
        }

    def store(
        self, write: Callable[[Path], None], made: Mapping[str, Any], suffix: str = ".mp4"
    ) -> Record:
        """Unless the video exists by now, has `write` make its file. Returns its record."""

        def fill(folder: Path) -> Record:
            file = folder / f"{self.case.label}{suffix}"
            try:
                write(file)
            except Refused as refusal:
                file.unlink(missing_ok=True)
                file = file.with_suffix(REFUSED)
                file.write_text(f"{refusal}\n", encoding="utf-8")
                found: Record = {"refused": str(refusal)}
            else:
                found = self._inspected(file) if self.backend.costly else {}
            return {"file": file.name, **found, **self._provenance(), **made}

        return read_record(self.shelf.ensure(self.case.key, fill))

    def _inspected(self, file: Path) -> Record:
        from samelaw.vision.decode import probe

        try:
            found = probe(file)
        except InputError as error:
            cause = str(error).removeprefix(f"{file}: ").partition(";")[0]
            raise Undecodable(f"the model delivered no usable video: {cause}") from None
        record = {"decoded": found._asdict()}
        mismatch = find_mismatch(record, self.request, self.true_fps)
        return record | ({"misfit": mismatch} if mismatch else {})

    def _provenance(self) -> Record:
        request, backend = self.request, self.backend
        asked = (
            "prompt",
            "negative_prompt",
            "seed",
            "frames",
            "fps",
            "canvas",
            "steps",
            "guidance",
        )
        record = {
            "synthetic": backend.synthetic,
            "backend": {"kind": backend.kind or type(backend).__name__} | backend.identity(),
            "first_frame": self.case.frame,
            **{name: getattr(request, name) for name in asked},
            **({"source": request.source.model_dump(mode="json")} if request.source else {}),
            "samelaw": version("samelaw"),
        }
        if backend.costly:  # A control's entry is the same bytes wherever it is made.
            record["stored"] = datetime.now(UTC).isoformat(timespec="seconds")
        return record


def _request(workspace: Workspace, plan: Plan, case: Case) -> Request:
    frame = frame_entry(workspace, case.frame)
    return Request(
        key=case.key,
        scene=case.scene,
        law=plan.law,
        first_frame=frame / PICTURE,
        still=frame / STILL,
        names_outcome=case.names_outcome,
        **vars(plan.ask(case)),
    )


def accounted(plan: Plan, files: Mapping[str, Path]) -> Plan:
    """The plan without the videos that were refused or not made, and with notes on them.

    Neither says anything about a model's physics, so they count in no denominator.
    """
    videos = plan.videos
    if not plan.model.load_backend().costly:
        return plan
    entries = {key: files[key].parent for key in videos if key in files}
    records = {key: read_record(entry) for key, entry in entries.items() if is_entry(entry)}
    absent = [key for key in videos if key not in files]
    refused = [key for key in entries if files[key].suffix == REFUSED]
    misfits = [key for key, record in records.items() if "misfit" in record]
    notes = []
    if absent:
        notes.append(
            f"Partial study: {len(absent)} of {len(videos)} videos are not made, because no "
            "budget covered them or they were skipped. `samelaw plan` shows what the rest costs."
        )
    if refused:
        notes.append(
            f"The model's moderation refused {len(refused)} of {len(videos)} videos, such as "
            f"{videos[refused[0]].label}. They are left out."
        )
    if misfits:
        notes.append(
            f"{len(misfits)} of {len(videos)} videos are not what was asked for: "
            f"{videos[misfits[0]].label} {records[misfits[0]]['misfit']}."
        )
    left_out = {*absent, *refused}
    cases = tuple(case for case in plan.cases if case.key not in left_out)
    used = {case.experiment for case in cases}
    designs = tuple(design for design in plan.designs if design.experiment in used)
    return plan.model_copy(
        update={"cases": cases, "designs": designs, "notes": (*plan.notes, *notes)}
    )
