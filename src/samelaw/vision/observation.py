"""What the tracker saw in one video. Importing this loads no decoder."""

import json
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from samelaw.errors import InputError
from samelaw.world.base import Array, Frozen, validated
from samelaw.world.camera import letterbox
from samelaw.world.scene import Scene
from samelaw.world.tables import read_text
from samelaw.world.trajectory import Trajectory, load_trajectory, save_trajectory

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".webp", ".gif", ".apng")

FlagKind = Literal["count", "missing", "apparatus", "extra", "fiducial_drift"]
Row = tuple[float, float, float]


@dataclass(frozen=True)
class Flag:
    """One breach of the integrity rule, from `frame`, shown at `time` seconds, onward.

    `part` is a name from `world.parts`, `ball` or `board`. `detail` says by how much, in words.
    """

    kind: FlagKind
    part: str
    frame: int
    time: float
    detail: str


@dataclass(frozen=True)
class View:
    """From `frame` onward, `warp` maps pixels of the scene's first frame to those of the video."""

    frame: int
    warp: tuple[Row, Row, Row]


@dataclass(frozen=True, eq=False)
class Observation:
    """A video's trajectory and flags.

    `drawn` holds the drawn geometry against the first frame's, by reading name. `notes` says what
    a user should know about the file, such as a contradicted frame rate. `views` has an entry
    for each time that the camera moved.
    """

    trajectory: Trajectory
    flags: tuple[Flag, ...]
    fps: float
    size: tuple[int, int]
    drawn: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    views: tuple[View, ...] = ()

    def homography(self, scene: Scene, frame: int, z: float | None = None) -> Array:
        """Maps board metres, in the ball's plane or at depth `z`, to the pixels of a frame."""
        plane = scene.camera.homography(scene.ball.z if z is None else z)
        if not self.views:
            return np.asarray(letterbox(self.size).homography @ plane)
        later = bisect_right(self.views, frame, key=lambda view: view.frame)
        return np.asarray(self.views[max(later - 1, 0)].warp @ plane)


class _Record(Frozen):
    """The JSON file beside a trajectory table."""

    format: Literal[1]
    fps: float
    size: tuple[int, int]
    flags: tuple[Flag, ...]
    drawn: dict[str, float]
    notes: tuple[str, ...]
    views: tuple[View, ...]


def record_path(csv_path: Path | str) -> Path:
    """Where the flags that belong to a trajectory table are kept."""
    return Path(csv_path).with_suffix(".json")


def has_record(csv_path: Path | str) -> bool:
    """Whether the JSON file beside a table is ours, even if cut short, and not a generator's."""
    path = record_path(csv_path)
    content = path.read_bytes() if path.is_file() else b""
    try:
        return {"format", "flags", "views"} <= set(json.loads(content))
    except TypeError, ValueError:
        return content.split()[:2] == [b"{", b'"format":']


def save_observation(observation: Observation, csv_path: Path | str) -> None:
    """Writes the trajectory table, and all else to a JSON file beside it."""
    save_trajectory(observation.trajectory, csv_path)
    fields = {name: value for name, value in vars(observation).items() if name != "trajectory"}
    record = _Record(format=1, **fields).model_dump(mode="json")
    lines = (f' "{name}": {json.dumps(value)}' for name, value in record.items())
    record_path(csv_path).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def load_observation(csv_path: Path | str) -> Observation:
    """Reads what `save_observation` wrote."""
    path = record_path(csv_path)
    try:
        record = validated(_Record, json.loads(read_text(path)), str(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    trajectory = load_trajectory(csv_path)
    return Observation(
        trajectory, record.flags, record.fps, record.size, record.drawn, record.notes, record.views
    )
