"""What a study found for one subject: all that a report or a comparison starts from."""

from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, ValidationError

from samelaw.errors import InputError
from samelaw.readings.result import Readings
from samelaw.stats.clips import Clip, Design
from samelaw.stats.rows import Row
from samelaw.vision.observation import Flag, View
from samelaw.world.law import Law
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

# Packed, since a large study has millions of these numbers. Unlike NumPy's, such arrays compare.
Column = Annotated[
    Sequence[float],
    AfterValidator(lambda values: array("d", values)),
    PlainSerializer(list, list[float]),
]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class VideoResult(_Stored):
    """One video in one experiment. A refused one has a `refusal` and no readings.

    `label` is `<scene>[_<arm>]_s<seed>`, and experiments that share a video share its `key`.
    `file` is the video or the user's trajectory, from the study's folder; it may not be pulled.
    `track` holds t, x and y, and `views` where the video shows the board.
    """

    experiment: str
    base: str
    arm: str
    seed: int
    label: str
    key: str
    scene: Scene
    prompt: str
    duration: float
    file: Path
    refusal: str | None = None
    track: tuple[Column, Column, Column] | None = None
    size: tuple[int, int] | None = None
    flags: tuple[Flag, ...] = ()
    views: tuple[View, ...] = ()
    notes: tuple[str, ...] = ()
    readings: Readings | None = None

    @property
    def clip(self) -> Clip:
        path = Trajectory(*np.array(self.track)) if self.track else None
        return Clip(
            self.base,
            self.arm,
            self.seed,
            self.scene,
            self.duration,
            path,
            self.readings,
            self.size,
        )


class SubjectResult(_Stored):
    """`synthetic` marks a control. `measurement` stands for the code that tracked and read it.

    `settings` holds the configuration that set the subject apart. `predictions` has the rows that
    its two leading mechanisms predict in other families. The videos that a service `declined` to
    make enter no row.
    """

    format: Literal[1] = 1
    name: str
    description: str
    synthetic: bool
    measurement: str
    settings: dict[str, Any]
    law: Law
    designs: tuple[Design, ...]
    videos: tuple[VideoResult, ...]
    declined: tuple[VideoResult, ...] = ()
    rows: tuple[Row, ...]
    predictions: dict[str, list[Row]]
    notes: tuple[str, ...]

    @property
    def requested(self) -> tuple[VideoResult, ...]:
        return *self.videos, *self.declined

    @property
    def sizes(self) -> list[tuple[int, int]]:
        return sorted({video.size for video in self.videos if video.size})

    @property
    def rates(self) -> list[float]:
        found = (video.readings.values.get("fps") for video in self.videos if video.readings)
        return sorted({round(fps, 2) for fps in found if isinstance(fps, float)})

    def save(self, path: Path) -> None:
        path.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> SubjectResult:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(
                f"{path}: not a subject's results as this version of samelaw writes them under "
                "readings/; run the subject again"
            ) from None
