"""The data behind the page of videos: a light index, and details that load when asked for.

A page opened from disk may not fetch files, so each is a script that hands over one JSON value.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from samelaw.report import marks, wording
from samelaw.report.results import VideoResult
from samelaw.report.sheets import why_empty
from samelaw.report.subjects import FLAGS, STATUSES, Subject, status_of
from samelaw.report.tables import title_of
from samelaw.stats.experiment import THREE_DEFLECTORS
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE, letterbox
from samelaw.world.law import Law
from samelaw.world.path import release_point
from samelaw.world.scene import Scene

UNIT = 1e-4  # Lengths and speeds travel as whole multiples of this.
PER_FILE = 50
TEMPOS = ("tempo", "launch_tempo")


class Footage(NamedTuple):
    """A file that browsers play, and its frames' times. One that is not `packed` is linked to."""

    file: Path
    stamps: Sequence[float]
    packed: bool


FootageByVideo = Mapping[tuple[str, str], Footage]  # By subject name and video key.


def place_footage(
    subjects: Sequence[Subject], footage: FootageByVideo, folder: Path
) -> dict[tuple[str, str], str]:
    """Copies the packed videos into the report. Returns each video's path from the report."""
    places = {}
    for subject in subjects:
        for video in subject.distinct:
            if found := footage.get((subject.name, video.key)):
                file = found.file
                if found.packed:
                    name = f"{wording.file_name(video.label)}-{video.key[:8]}{file.suffix.lower()}"
                    file = folder / "clips" / wording.file_name(subject.name) / name
                    file.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(found.file, file)
                places[subject.name, video.key] = Path(os.path.relpath(file, folder)).as_posix()
    return places


def write_gallery(
    subjects: Sequence[Subject],
    footage: FootageByVideo,
    places: Mapping[tuple[str, str], str],
    folder: Path,
) -> None:
    folder.mkdir(exist_ok=True)
    every = [(subject, video) for subject in subjects for video in subject.result.requested]
    settings: dict[tuple[Scene, Law], int] = {}
    numbers = [settings.setdefault((v.scene, s.result.law), len(settings)) for s, v in every]
    lengths = np.zeros(len(settings))
    np.maximum.at(lengths, numbers, [v.clip.length if v.track else v.duration for _, v in every])
    for setting, number in settings.items():
        _hand_over(folder, f"scene{number}", _scene(*setting, lengths[number]))
    for start in range(0, len(every), PER_FILE):
        part = slice(start, start + PER_FILE)
        details = [
            _details(video, footage.get(key := (subject.name, video.key)), places.get(key))
            | {"scene": number}
            for (subject, video), number in zip(every[part], numbers[part], strict=True)
        ]
        _hand_over(folder, f"videos{start // PER_FILE}", details)
    _hand_over(folder, "index", _index(subjects, every))


def _hand_over(folder: Path, name: str, value: object) -> None:
    text = json.dumps(value, separators=(",", ":"))
    (folder / f"{name}.js").write_text(f'receive("{name}",{text});\n', encoding="ascii")


def _index(
    subjects: Sequence[Subject], every: Sequence[tuple[Subject, VideoResult]]
) -> dict[str, Any]:
    names = {name: None for _, v in every if v.readings for name in v.readings.values}
    return {
        "perFile": PER_FILE,
        "unit": UNIT,
        "rate": marks.RATE,
        "colours": marks.COLOURS,
        "statuses": list(STATUSES.items()),
        "flags": list(FLAGS.items()),
        "cells": list(wording.CELLS.items()),
        "models": [(each.name, each.label, each.colour) for each in subjects],
        "experiments": [(e, title_of(e)) for e in {v.experiment: None for _, v in every}],
        "readings": [(n, wording.describe(n).label, wording.describe(n).meaning) for n in names],
        "videos": [
            {
                "model": subject.name,
                "experiment": video.experiment,
                "arm": video.arm,
                "label": video.label,
                "key": video.key,
                "cells": _cells(video),
                "status": status_of(video),
                "flags": sorted({flag.kind for flag in video.flags}),
            }
            for subject, video in every
        ],
    }


def _cells(video: VideoResult) -> list[str]:
    scene = video.scene
    three = "three" * (scene.level in THREE_DEFLECTORS)
    return sorted({scene.family, scene.level, video.base, three} - {""})


def _whole(values: Array) -> Any:
    """Nested lists of multiples of UNIT, with NaN for what is not known."""
    counts = np.rint(np.clip(values, -1e3, 1e3) / UNIT)
    unknown = np.isnan(counts)
    whole = np.where(unknown, 0, counts).astype(int)
    return (np.where(unknown, counts, whole.astype(object)) if unknown.any() else whole).tolist()


def _scene(scene: Scene, law: Law, length: float) -> dict[str, Any]:
    law_says = marks.expected(scene, law, length)
    low, high = law_says.band
    series = {"x": law_says.path.x, "y": law_says.path.y, "speed": law_says.speed}
    series |= {"left": low.x, "right": high.x, "bottom": low.y, "top": high.y}
    series |= {"slowest": law_says.speed_band[0], "fastest": law_says.speed_band[1]}
    return {name: _whole(values) for name, values in series.items()} | {
        "firstMotion": law_says.first_motion,
        "contacts": _whole(marks.physical_contacts(scene, law)),
        "parts": [(n, list(map(_whole, shapes))) for n, shapes in marks.outlines(scene).items()],
        "board": (scene.board.width, scene.board.height),
        "plane": scene.camera.homography(scene.ball.z).tolist(),
        "radius": scene.ball.radius,
        "release": release_point(scene)[1],
    }


def _details(video: VideoResult, footage: Footage | None, place: str | None) -> dict[str, Any]:
    size = video.size or FRAME_SIZE
    views = [(view.frame, view.warp) for view in video.views]
    details: dict[str, Any] = {
        "prompt": video.prompt,
        "notes": [*filter(None, [video.refusal]), *video.notes],
        "flags": [vars(flag) for flag in video.flags],
        "size": size,
        "views": views or [(0, letterbox(size).homography.tolist())],
        "filmed": video.size is not None,
    }
    if footage and place:
        details |= {"file": quote(place), "stamps": _whole(np.array(footage.stamps))}
    clip = video.clip
    if clip.readings is None or clip.trajectory is None:
        return details
    path, start = clip.path, clip.path.t[0]
    series = {"t": path.t - start, "x": path.x, "y": path.y, "speed": marks.speed_of(path)}
    contacts = marks.tracked_contacts(path, clip.readings) - [start, 0, 0]
    tempo, first_motion = (
        next(filter(None, map(clip.get, TEMPOS)), None),
        clip.get("first_motion_time"),
    )
    return details | {
        "track": {name: _whole(values) for name, values in series.items()},
        "contacts": _whole(contacts),
        "pace": (tempo, first_motion - start) if tempo and first_motion is not None else None,
        "values": wording.value_texts(clip.readings),
        "reasons": list(why_empty(video).items()),
    }
