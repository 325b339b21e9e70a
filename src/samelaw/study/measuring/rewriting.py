"""Withholds the prompt experiments' verdicts where a service reports a rewritten prompt."""

from dataclasses import replace

from samelaw.report.results import SubjectResult, VideoResult
from samelaw.stats.rows import PROMPT_REWRITTEN
from samelaw.study.storage.store import is_entry, read_record

# These rest on a prompt that does not name the tray, which a rewriter may add.
PROMPT_ANALYSES = frozenset({"prompt_pairs", "capture", "two_trays", "no_tray"})


def flag_rewritten_prompts(result: SubjectResult) -> SubjectResult:
    """Return `result` with a note, and with the confounded rows' verdicts set to undecided."""
    absent = {video.key for video in result.videos if not is_entry(video.file.parent)}
    if absent:
        note = f"{len(absent)} videos are not pulled, so their prompts are unchecked for rewriting."
        result = result.model_copy(update={"notes": (*result.notes, note)})
    rewritten = [v for v in result.videos if v.key not in absent and _is_rewritten(v)]
    if not rewritten:
        return result
    confounded = {video.experiment for video in rewritten} & {
        design.experiment for design in result.designs if PROMPT_ANALYSES & set(design.analyses)
    }
    rows = tuple(
        replace(row, verdict="undecided", note=PROMPT_REWRITTEN)
        if row.verdict and row.experiment in confounded
        else row
        for row in result.rows
    )
    note = (
        f"The service rewrote the prompts of {len({video.key for video in rewritten})} of "
        f"{len({video.key for video in result.videos})} videos, such as {rewritten[0].label}; "
        "each record.json has the text."
    )
    if confounded:
        note += f" That confounds {', '.join(sorted(confounded))}, whose verdicts are undecided."
    return result.model_copy(update={"rows": rows, "notes": (*result.notes, note)})


def _is_rewritten(video: VideoResult) -> bool:
    record = read_record(video.file.parent)
    revised = record.get("reported", {}).get("revised_prompt")
    return revised is not None and str(revised).split() != record["prompt"].split()
