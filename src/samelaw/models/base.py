"""The contract between a study and whatever makes its videos."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

lazy from PIL.Image import Image

from samelaw.families.regeneration import Source
from samelaw.world.base import Frozen
from samelaw.world.law import Law
from samelaw.world.scene import Scene

OPERATING = frozenset(
    {"url", "region", "workspace", "key_env", "device", "offload"}
    | {"concurrency", "poll_seconds", "timeout", "batch_size"}
)
"""Settings of a back end that say where and how fast it runs, and never what it makes."""


@dataclass(frozen=True, kw_only=True)
class Ask:
    """What a model is asked for, as far as planning knows it. `duration` is the nominal length.

    With a `source`, the model is to noise that video to the source's level and denoise it.
    """

    prompt: str
    negative_prompt: str
    seed: int
    duration: float
    frames: int
    fps: float
    canvas: tuple[int, int]
    steps: int | None = None
    guidance: float | None = None
    source: Source | None = None


@dataclass(frozen=True, kw_only=True)
class Request(Ask):
    """One video to make. `first_frame` is a 1280 × 720 PNG, and `still` its renderer's file."""

    key: str
    scene: Scene
    law: Law
    first_frame: Path
    still: Path
    names_outcome: bool

    def image(self) -> Image:
        """The first frame, letterboxed on the canvas."""
        import numpy as np
        from PIL import Image

        from samelaw.render.canvas import letterboxed

        with Image.open(self.first_frame) as picture:
            return Image.fromarray(letterboxed(np.array(picture.convert("RGB")), self.canvas))


class Refused(Exception):
    """A model's moderation declined the request. It is recorded, and not asked again."""


class Backend(Frozen):
    """A back end's settings and the code that serves them. Making one is cheap and offline."""

    kind: ClassVar[str] = ""
    """Stands for the back end in a video's key; without it, the class's dotted name does."""

    costly: ClassVar[bool] = True
    """Whether a video costs money or GPU time, and so must never be made twice."""

    paid: ClassVar[bool] = False
    """Whether a video costs money, and so needs a budget."""

    synthetic: ClassVar[bool] = False
    """Whether the videos show a programmed motion and not a model's."""

    @property
    def regenerates(self) -> bool:
        """Whether it serves requests that have a `source`."""
        return False

    @property
    def unsent(self) -> dict[str, str]:
        """The fields of an ask that never reach the model, each with the way to send it."""
        return {}

    @property
    def is_resolved(self) -> bool:
        """Whether every revision is a commit, so that video keys are final. Uses no network."""
        return True

    def resolve_settings(self) -> dict[str, Any]:
        """Return the top-level settings to overlay so that `is_resolved` holds.

        The values are JSON-serializable. May use the network.
        """
        return {}

    def identity(self) -> dict[str, Any]:
        """The settings that determine a video, apart from the paths in `files`.

        Defaults are left out, so that a setting added later changes no key.
        """
        # Stored keys hash a `batch_size` field that a user's own class declares.
        exclude = set(OPERATING) - {"batch_size"}
        return self.model_dump(mode="json", exclude=exclude, exclude_defaults=True)

    def files(self) -> list[Path]:
        """Local files and folders whose contents determine a video, such as weights."""
        return []

    def opaque_files(self) -> list[Path]:
        """Those of `files` for which `identity` does not stand already. Their bytes count."""
        return self.files()

    def get_nearest_duration(self, duration: float) -> float:
        """Return the clip length, in seconds, at which a request for `duration` is planned."""
        return duration

    def check(self, ask: Ask) -> None:
        """Raises InputError if the model cannot serve this. Planning calls it for every video."""

    def prepare(self, ask: Ask) -> dict[str, str]:
        """Checks what a first video needs, and returns the versions for its provenance.

        It is called once before the first video, and not at all if none is missing.
        """
        return {}


class Generator(Backend):
    """A back end that makes a video in one call."""

    @abstractmethod
    def generate(self, request: Request, out: Path) -> None:
        """Writes the video to `out`, or raises Refused."""
