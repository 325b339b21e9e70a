"""A lab's own model, as a program or a Python function."""

import inspect
import pkgutil
import re
import shutil
import subprocess
import tempfile
from annotationlib import Format
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, field_validator

from samelaw.errors import InputError
from samelaw.models.base import Ask, Generator, Refused, Request
from samelaw.models.settings import LocalPaths, RequiredRevision, Stamps, stamps
from samelaw.models.supervisor import REFUSAL_STATUS, run_supervised

PLACES = (
    *("image", "prompt", "negative_prompt", "seed", "width", "height", "frames", "fps"),
    *("duration", "steps", "guidance", "source", "level", "out"),
)
PLACE = re.compile(r"\{(\w+)\}")

_first_called_with: dict[object, Stamps] = {}  # By function and weights.


class _Own(Generator):
    """Its code cannot be seen into, so `revision` and the bytes of `weights` stand for it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    revision: RequiredRevision = Field(default="", validate_default=True)
    weights: LocalPaths = ()

    def identity(self) -> dict[str, Any]:
        return {name: value for name, value in super().identity().items() if name != "weights"}

    def files(self) -> list[Path]:
        return list(self.weights)


class Command(_Own):
    """Runs `argv` once a video, with each `{place}` filled in. No shell ever sees it."""

    kind: ClassVar[str] = "command"

    argv: tuple[str, ...] = Field(min_length=1)
    timeout: float | None = Field(default=None, gt=0)

    @field_validator("argv", mode="before")
    @classmethod
    def _split(cls, argv: object) -> object:
        if isinstance(argv, str):
            raise ValueError("must be a list, such as [python, sample.py, '{image}', ...]")
        return argv

    @field_validator("argv")
    @classmethod
    def _complete(cls, argv: tuple[str, ...]) -> tuple[str, ...]:
        used = _places(argv)
        if unknown := sorted(used - set(PLACES)):
            raise ValueError(f"{{{unknown[0]}}} is none of {', '.join(PLACES)}")
        if absent := [name for name in ("image", "prompt", "out") if name not in used]:
            raise ValueError(f"must hold {{{absent[0]}}}")
        return argv

    @property
    def regenerates(self) -> bool:
        return {"source", "level"} <= _places(self.argv)

    @property
    def unsent(self) -> dict[str, str]:
        used = _places(self.argv)
        absent = set(PLACES) - used - ({"frames"} if "duration" in used else set())
        return {name: f"put {{{name}}} in backend.argv" for name in absent}

    def check(self, ask: Ask) -> None:
        for name in _places(self.argv) & {"steps", "guidance"}:
            if getattr(ask, name) is None:
                raise InputError(f"backend.argv holds {{{name}}}, so give model.{name}")

    def prepare(self, ask: Ask) -> dict[str, str]:
        if not shutil.which(self.argv[0]):
            raise InputError(f"backend.argv: {self.argv[0]} is not a program that can be run")
        return {"revision": self.revision}

    def generate(self, request: Request, out: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            values = _values(request, Path(folder)) | {"out": out}
            argv = [PLACE.sub(lambda place: str(values[place[1]]), item) for item in self.argv]
            try:
                status = run_supervised(argv, self.timeout)
            except subprocess.TimeoutExpired:
                raise InputError(f"{argv[0]} took more than {self.timeout:g} s") from None
        if status == REFUSAL_STATUS:
            raise Refused(f"the program exited with status {REFUSAL_STATUS}")
        if status:
            raise InputError(f"{argv[0]} exited with status {status}")
        if not out.exists():
            raise InputError(f"{argv[0]} ended without writing the file {{out}}")


class Function(_Own):
    """Calls `function(request, out, **options)`, which writes `out` or returns RGB frames.

    If its first parameter is named `requests`, it gets lists of up to `batch_size` of both.
    """

    kind: ClassVar[str] = "callable"

    function: str
    options: dict[str, Any] = Field(default_factory=dict)
    takes_source: bool = False
    batch_size: int = Field(default=1, ge=1)

    @property
    def regenerates(self) -> bool:
        return self.takes_source

    @property
    def takes_batches(self) -> bool:
        """Imports the function."""
        signature = inspect.signature(self._loaded(), annotation_format=Format.STRING)
        return next(iter(signature.parameters)) == "requests"

    def identity(self) -> dict[str, Any]:
        excluded = ("takes_source", "batch_size")
        return {name: value for name, value in super().identity().items() if name not in excluded}

    def prepare(self, ask: Ask) -> dict[str, str]:
        if self.batch_size > 1 and not self.takes_batches:
            raise InputError(
                f"backend.batch_size={self.batch_size} needs a function that takes lists: "
                f"define it as {self.function}(requests, outs)"
            )
        now = stamps(self.weights)
        if _first_called_with.setdefault((self._loaded(), self.weights), now) != now:
            raise InputError(
                f"backend.weights changed during the run, and {self.function} may still hold the "
                "old ones; run it again"
            )
        return {"revision": self.revision}

    def generate(self, request: Request, out: Path) -> None:
        self.write_result(self._loaded()(request, out, **self.options), request, out)

    def generate_batch(self, requests: list[Request], outs: list[Path]) -> list[Any]:
        """Call the function once. Return one result for each request, for `write_result`."""
        try:
            returned = self._loaded()(list(requests), list(outs), **self.options)
            results = list(returned) if isinstance(returned, Iterable) else [None] * len(outs)
        except Refused as refusal:
            if len(requests) == 1:
                return [refusal]
            raise InputError(
                f"{self.function} raised Refused for a batch of {len(requests)}; return "
                "Refused(reason) at the index of the refused request instead"
            ) from None
        if len(results) != len(requests):
            raise InputError(
                f"{self.function} returned {len(results)} results for {len(requests)} requests"
            )
        return results

    def write_result(self, result: Any, request: Request, out: Path) -> None:
        """Write the frames that the function returned, unless it wrote `out` or refused."""
        from samelaw.render.video import write_frames

        if isinstance(result, Refused):
            raise result
        if out.exists():
            return
        if result is None or isinstance(result, str | Path):
            raise InputError(f"{self.function} neither wrote `out` nor returned frames")
        write_frames(_as_bytes(result), out, request.fps)

    def _loaded(self) -> Callable[..., Any]:
        try:
            function: Callable[..., Any] = pkgutil.resolve_name(self.function)
            signature = inspect.signature(function, annotation_format=Format.STRING)
            signature.bind("request", "out", **self.options)
        except TypeError as error:
            raise InputError(
                f"backend.function: cannot call {self.function}(request, out, **options): {error}"
            ) from None
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"backend.function: cannot load {self.function!r}: {error}") from None
        return function


def _as_bytes(frames: Any) -> NDArray[np.uint8]:
    """Arrays or PIL images, in 8 bits or from 0 to 1, as 8-bit RGB."""
    video = np.asarray(list(frames) if isinstance(frames, Iterable) else frames)
    if video.ndim == 4 and video.dtype.kind == "f" and np.all(abs(video - 0.5) < 0.51):
        video = np.round(video.clip(0, 1) * 255).astype(np.uint8)
    if video.dtype != np.uint8 or video.shape[3:] != (3,) or any(n % 2 for n in video.shape[1:3]):
        raise InputError(
            f"the function returned {video.dtype} of shape {video.shape}; it must write `out`, or "
            "return RGB frames of even height and width, in 8 bits or from 0 to 1"
        )
    return video


def _places(argv: tuple[str, ...]) -> set[str]:
    return {name for item in argv for name in PLACE.findall(item)}


def _values(request: Request, folder: Path) -> dict[str, object]:
    """What each place stands for. The files among them are written into `folder`."""
    request.image().save(image := folder / "first_frame.png", compress_level=1)
    values = vars(request) | {"image": image, "source": "", "level": ""}
    values |= {"width": request.canvas[0], "height": request.canvas[1]}
    if request.source:
        from samelaw.models.regeneration import write_source

        write_source(request.source, request, source := folder / "source.mp4")
        values |= {"source": source, "level": request.source.level}
    return {name: f"{v:.10g}" if isinstance(v, float) else v for name, v in values.items()}
