"""The results as data: CSV files in metres, seconds and shares from 0 to 1, and DVC's metrics."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from samelaw.report.results import VideoResult
from samelaw.report.subjects import STATUSES, Subject, status_of
from samelaw.report.wording import describe
from samelaw.stats.headline import questions
from samelaw.stats.rows import Row

Record = dict[str, Any]

HEADLINE_FIELDS = ("low", "high", "oracle", "floor", "verdict", "estimable", "videos")
VIDEO_COLUMNS = {
    "subject": "The model, with its overrides",
    "synthetic": "True for a control: a programmed motion, not a model",
    "measurement": "The version of the code that tracked and read the video",
    "experiment": "A video that several experiments share has a row in each",
    "base": "The scene before any intervention; paired arms share it",
    "arm": "Empty in an experiment without arms",
    "seed": "The generation's seed",
    "label": "The clip's name: scene, arm and seed",
    "key": "Stands for the video; drop duplicates of subject and key to count each once",
    "scene": "The scene as drawn",
    "family": "The scene's family, which selects the readings",
    "level": "The scene's level within its family",
    "prompt": "The exact prompt",
    "duration": "The length asked of the model, in seconds",
    "video": "The video's path from the report's folder, if the report can play it",
    "status": f"One of {', '.join(STATUSES)}",
    "refusal": "Why there is no video to read: a service's moderation, or a damaged file",
    "flag_details": "Each flag's part, first frame and size",
    "notes": "What the tracker noticed about the file",
    "why_empty": "Why readings have no value, as a JSON object from reason to readings",
}


def _who(subject: Subject) -> Record:
    result = subject.result
    return {
        "subject": result.name,
        "synthetic": result.synthetic,
        "measurement": result.measurement,
    }


def table_one(subjects: Sequence[Subject]) -> list[Record]:
    """A line per subject: its verdicts, its values, and then what stands behind each value."""
    return [
        _who(subject)
        | questions(subject.result.rows)
        | {column: row and row.value for column, row in subject.headlines.items()}
        | {
            f"{column}_{name}": row and getattr(row, name)
            for column, row in subject.headlines.items()
            for name in HEADLINE_FIELDS
        }
        for subject in subjects
    ]


def summary(subjects: Sequence[Subject]) -> list[Record]:
    return [_who(subject) | vars(row) for subject in subjects for row in subject.result.rows]


def predictions(subjects: Sequence[Subject]) -> list[Record]:
    """Each mechanism's prediction beside the row that was observed."""
    return [
        _who(subject)
        | {"mechanism": mechanism}
        | dict(zip(("experiment", "cell", "arm", "reading", "statistic"), row.key, strict=True))
        | {"predicted": row.value}
        | _fields(subject.rows.get(row.key), ("value", "low", "high", "oracle"))
        for subject in subjects
        for mechanism, rows in subject.result.predictions.items()
        for row in rows
    ]


def _fields(row: Row | None, names: Iterable[str]) -> Record:
    return {name: row and getattr(row, name) for name in names}


def integrity(subjects: Sequence[Subject]) -> list[Record]:
    """Each subject's distinct videos, counted by status."""
    records = []
    for subject in subjects:
        found = [status_of(video) for video in subject.distinct]
        counts = {status: found.count(status) for status in STATUSES}
        records.append(_who(subject) | {"videos": len(found)} | counts)
    return records


def videos(subjects: Sequence[Subject], copies: Mapping[tuple[str, str], str]) -> list[Record]:
    """`copies` gives the report's copy of a video by subject name and key."""
    return [
        _video(subject, video, copies.get((subject.name, video.key), ""))
        for subject in subjects
        for video in subject.result.requested
    ]


def _video(subject: Subject, video: VideoResult, copy: str) -> Record:
    record = _who(subject) | {
        name: getattr(video, name) for name in ("experiment", "base", "arm", "seed", "label", "key")
    }
    record |= {"scene": video.scene.name, "family": video.scene.family, "level": video.scene.level}
    record |= {"prompt": video.prompt, "duration": video.duration, "video": copy}
    record |= {"status": status_of(video), "refusal": video.refusal}
    record["flag_details"] = "; ".join(
        f"{flag.kind}: {flag.part} from frame {flag.frame}, {flag.detail}" for flag in video.flags
    )
    record["notes"] = "; ".join(video.notes)
    reasons = why_empty(video)
    record["why_empty"] = json.dumps(reasons, ensure_ascii=False) if reasons else ""
    for name, value in video.readings.values.items() if video.readings else ():
        record.setdefault(name, json.dumps(value) if isinstance(value, list) else value)
    return record


def why_empty(video: VideoResult) -> dict[str, list[str]]:
    """The readings that have no value, by reason."""
    reasons: dict[str, list[str]] = {}
    for name, reason in video.readings.notes.items() if video.readings else ():
        reasons.setdefault(reason, []).append(name)
    return reasons


def columns(records: Sequence[Record]) -> list[Record]:
    """What each column of the per-video table holds."""
    found = [{"column": name, "unit": "", "meaning": text} for name, text in VIDEO_COLUMNS.items()]
    for name in dict.fromkeys(name for record in records for name in record):
        if name not in VIDEO_COLUMNS:
            reading = describe(name)
            meaning = ": ".join(filter(None, [reading.label, reading.meaning]))
            found.append({"column": name, "unit": reading.unit, "meaning": meaning})
    return found


def plotted(subjects: Sequence[Subject]) -> list[Record]:
    """Table 1's values for `dvc plots`. Names carry their measurement version if those differ."""
    marked = len({subject.result.measurement for subject in subjects}) > 1
    return [
        {"subject": subject.label + f" [{subject.result.measurement}]" * marked}
        | {column: row and row.value for column, row in subject.headlines.items()}
        for subject in subjects
    ]


def metrics(subjects: Sequence[Subject]) -> Record:
    """By label, since `dvc metrics diff` shows nothing of a subject but the keys that changed."""
    return {
        subject.label: questions(subject.result.rows)
        | {
            column: round(row.value, 4) + 0.0
            for column, row in subject.headlines.items()
            if row and row.value is not None
        }
        | {"videos": len(subject.distinct), "measurement": subject.result.measurement}
        for subject in subjects
    }
