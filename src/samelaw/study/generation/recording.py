"""Records what a plan's videos are generated from, and stops a run that would replace some."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from samelaw.errors import InputError
from samelaw.study.generation.videos import video_shelf
from samelaw.study.planning.cases import Case
from samelaw.study.planning.frames import draw_frames, pin
from samelaw.study.planning.plan import Plan
from samelaw.study.planning.requests import RequestRecord, build_request_lines, build_requests
from samelaw.study.storage.ledger import Ledger
from samelaw.study.storage.store import read_record
from samelaw.study.storage.workspace import Workspace

ASK_FIELDS = ("prompt", "negative_prompt", "frames", "fps", "steps", "guidance")


def record_inputs(workspace: Workspace, plan: Plan) -> None:
    """Writes the plan's scenes, prompts and defaults to its ledger."""
    Ledger.of(workspace, plan.subject).append_lines(each.to_line() for each in plan.inputs)


def record_requests(workspace: Workspace, plan: Plan) -> None:
    """Records a costly plan's inputs and each video's request, and pins the first frames."""
    record_inputs(workspace, plan)
    bases = list({drawing.base for drawing in plan.drawings if drawing.base})
    frames = draw_frames(workspace, {plan.subject: bases}, 1)[plan.subject]
    frames |= {plan.drawing(case).identity: case.frame for case in plan.cases}
    pin(workspace, plan.subject, plan.drawings, frames)
    Ledger.of(workspace, plan.subject).append_lines(build_request_lines(plan, workspace.store))


def count_changed_inputs(
    workspace: Workspace, plan: Plan, missing: Sequence[Case]
) -> dict[str, int]:
    """For each input, how many of the `missing` videos replace one because it changed.

    Raises InputError if a video would be replaced for a reason that the user did not choose.
    """
    record = RequestRecord(workspace.store, plan)
    requests = build_requests(plan.model_copy(update={"cases": tuple(missing)}), workspace.store)
    counts = Counter[str]()
    for case, request in zip(missing, requests, strict=True):
        if (match := record.find_match(request)) and match.key != case.key:
            raise InputError(
                f"the plan of {plan.subject} is older than ledger/, which lists {case.label} "
                "already; run the command again, or `dvc repro` for the whole pipeline"
            )
        changes = record.list_changed_inputs(request)
        if changes is None and (keys := record.list_unrecorded_keys(case.label)):
            changes = _compare_with_entry(plan, case, video_shelf(workspace, plan).find(keys[-1]))
            if plan.keep_inputs is not False:
                raise InputError(
                    f"{case.label} of {plan.subject} would be generated again, and the ledger does "
                    f"not record whether you chose that. What differs: {', '.join(changes)}. "
                    "Restore it, or set keep_inputs=false to generate new videos"
                )
        counts.update(changes or ())
    return dict(counts)


def _compare_with_entry(plan: Plan, case: Case, entry: Path | None) -> list[str]:
    """The inputs of `case` that differ from a stored video's provenance."""
    if entry is None:
        return ["unknown until `dvc pull` has fetched the video"]
    stored, ask, backend = read_record(entry), plan.ask(case), plan.model.load_backend()
    current = {name: getattr(ask, name) for name in ASK_FIELDS} | {
        "canvas": list(ask.canvas),
        "first_frame": case.frame,
        "backend": {"kind": stored["backend"]["kind"]} | backend.identity(),
    }
    changes = [name.replace("_", " ") for name, value in current.items() if stored[name] != value]
    return changes or ["the model's weights or its _target_"]
