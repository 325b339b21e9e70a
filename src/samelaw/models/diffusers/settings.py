"""What a model's file says about its Diffusers pipeline. docs/diffusers.md explains each field."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from samelaw.errors import InputError
from samelaw.families.regeneration import Level
from samelaw.models.base import Ask
from samelaw.models.settings import LocalPath
from samelaw.world.base import Frozen

WAN = "WanImageToVideoPipeline"
LTX = "LTX2ImageToVideoPipeline"
LTX_CONDITION = "LTX2ConditionPipeline"
MINIMAX = "MiniMaxH3ModularPipeline"

Precision = Literal["float32", "float16", "bfloat16"]
Input = Literal[
    "image", "prompt", "negative_prompt", "width", "height", "frames", "fps", "steps", "guidance"
]


def _falling(sigmas: tuple[float, ...]) -> tuple[float, ...]:
    if any(later >= earlier for earlier, later in pairwise(sigmas)):
        raise ValueError("each noise level must be lower than the one before")
    return sigmas


Sigmas = Annotated[tuple[Level, ...], AfterValidator(_falling)]


class Weights(Frozen):
    """A commit of a Hub repository, or a local `checkpoint`, which takes its place."""

    repo: str | None = None
    revision: str | None = None
    checkpoint: LocalPath | None = None

    @property
    def location(self) -> str:
        return str(self.checkpoint or self.repo or "")

    @property
    def commit(self) -> str | None:
        return None if self.checkpoint else self.revision

    @property
    def is_pinned(self) -> bool:
        """False for an absent `revision`, a branch or a tag, whose commit can change."""
        return bool(self.checkpoint or re.fullmatch("[0-9a-f]{40}", self.revision or ""))

    def validate_location(self, setting: str) -> None:
        if self.checkpoint:
            if self.checkpoint.is_file() and not isinstance(self, Lora):
                raise InputError(
                    f"{setting}.checkpoint: {self.checkpoint} is a file; give the folder that "
                    "Diffusers' save_pretrained writes"
                )
        elif not self.repo:
            raise InputError(f"give {setting}.repo=OWNER/NAME or {setting}.checkpoint=DIR")
        elif self.repo.count("/") != 1 or Path(self.repo).is_dir():
            raise InputError(
                f"{setting}.repo: {self.repo} must be OWNER/NAME on the Hub and not a folder here; "
                f"local weights go in {setting}.checkpoint"
            )


class Component(Weights):
    """Replaces one of the pipeline's models. Without a place of its own it has the pipeline's."""

    subfolder: str = ""


class Lora(Weights):
    file: str | None = None
    scale: float = 1.0
    arguments: dict[str, Any] = Field(default_factory=dict)


class Limits(Frozen):
    """What a pipeline would round, mislabel or refuse only once its weights are loaded.

    `host_memory_gb` is what the `slurm_gpu` launcher requests.
    """

    size_multiple: PositiveInt = 2
    seconds: tuple[PositiveFloat, PositiveFloat] | None = None
    fps: PositiveFloat | None = None
    host_memory_gb: PositiveInt | None = None

    def check(self, ask: Ask) -> None:
        (width, height), seconds = ask.canvas, ask.frames / ask.fps
        if any(side % self.size_multiple or side % 2 for side in ask.canvas):
            raise InputError(
                f"the canvas {width}x{height} must be in multiples of {self.size_multiple}"
            )
        if self.fps not in (None, ask.fps):
            raise InputError(f"it makes only {self.fps:g} frames a second, not {ask.fps:g}")
        if self.seconds and not self.seconds[0] <= seconds <= self.seconds[1]:
            low, high = self.seconds
            raise InputError(f"it makes clips of {low:g} to {high:g} s, not {seconds:.2f} s")


class Loading(Weights):
    """All that decides which models are in memory, and where."""

    pipeline: str = Field(min_length=1)
    dtype: Precision | dict[str, Precision] = "bfloat16"
    load: dict[str, Any] = Field(default_factory=dict)
    components: dict[str, Component] = Field(default_factory=dict)
    loras: tuple[Lora, ...] = ()
    vae_tiling: bool = False
    refining_sigmas: Sigmas = ()  # They need the upsampler.
    device: str | None = None
    offload: Literal["none", "model", "sequential"] = "model"

    @property
    def weights(self) -> dict[str, Weights]:
        """Each place that weights come from, by its setting."""
        own = {name: part for name, part in sorted(self.components.items()) if part.location}
        return {
            "backend": self,
            **{f"backend.components.{name}": part for name, part in own.items()},
            **{f"backend.loras.{index}": lora for index, lora in enumerate(self.loras)},
        }


class Settings(Loading):
    """And how the pipeline is called."""

    scheduler: dict[str, Any] = Field(default_factory=dict)
    shift: PositiveFloat | None = None
    sigmas: Sigmas = ()
    ancestral: bool = False
    image_strength: float = Field(default=1.0, gt=0, le=1)
    inputs: dict[Input, str | None] = Field(default_factory=dict)
    arguments: dict[str, Any] = Field(default_factory=dict)
    limits: Limits = Limits()
    requires: tuple[str, ...] = ()

    def schedule(self, ask: Ask) -> tuple[float, ...]:
        """The noise level at each Euler step; empty if the pipeline's own scheduler decides."""
        sigmas = self.sigmas
        if self.shift and ask.steps:
            even = (1 - step / ask.steps for step in range(ask.steps))
            sigmas = tuple(self.shift * each / (1 + (self.shift - 1) * each) for each in even)
        if ask.source:
            return (ask.source.level, *(each for each in sigmas if each < ask.source.level - 1e-6))
        return sigmas
