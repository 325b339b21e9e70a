"""The schema that every composed configuration is checked against."""

import importlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PrivateAttr, model_validator

from samelaw.errors import InputError
from samelaw.families.regeneration import Level, Probe, Source
from samelaw.models.base import Backend
from samelaw.render.look import Look
from samelaw.study.settings.backends import with_chosen_backend
from samelaw.study.settings.choices import Choices
from samelaw.study.storage.workspace import Name
from samelaw.world.base import Frozen, validated
from samelaw.world.law import Law

Call = dict[str, Any]
"""A `_target_`, which is a dotted Python name, and its parameters."""

Seed = Annotated[int, Field(ge=0, lt=2**31)]
Seconds = Annotated[float, Field(gt=0, le=600)]
Part = Literal["frames", "generate", "measure"]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, int) else value


def target(call: Call, source: str) -> tuple[Any, dict[str, Any]]:
    """The object that a call names, imported now, and the call's parameters."""
    parameters = dict(call)
    name = str(parameters.pop("_target_", ""))
    module, _, attribute = name.rpartition(".")
    try:
        return getattr(importlib.import_module(module), attribute), parameters
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{source}._target_: cannot load {name!r}: {error}") from None


class Selection(Frozen):
    """Narrows an experiment. `scenes` are names or patterns; an absent field keeps everything."""

    scenes: tuple[str, ...] | None = None
    levels: tuple[str, ...] | None = None
    per_level: int | None = Field(default=None, ge=0)
    arms: tuple[str, ...] | None = None


class Prompt(Frozen):
    text: str = Field(min_length=1)
    names_outcome: bool = False


class Prompts(Frozen):
    """`pieces` exist only to be quoted in templates."""

    templates: dict[str, Prompt]
    negative: str = ""
    pieces: dict[str, str] = Field(default_factory=dict)


class Arm(Frozen):
    """What an arm changes. `prompt` is a template's name or a prompt written out."""

    intervention: Call | None = None
    prompt: str | Prompt | None = None
    duration: Seconds | None = None
    rerun: bool = False
    first_frame: Literal["render", "photograph", "design"] = "render"  # The last two, if built.
    seeded_only: bool = False


class Experiment(Arm):
    """Scenes, and the arms run on each. An arm inherits what the experiment itself changes.

    `regenerate` adds an arm for each of its sources.
    """

    families: tuple[str, ...] = Field(min_length=1)
    select: Selection = Selection()
    arms: dict[Name, Arm] = Field(default_factory=dict)
    reference: str = ""
    analyses: tuple[str, ...] = ()
    regenerate: Probe | None = None

    @model_validator(mode="after")
    def _reference_is_an_arm(self) -> Self:
        if self.reference not in (self.arms or [""]):
            raise ValueError(f"reference must be one of the arms: {', '.join(self.arms)}")
        if self.regenerate and len(self.arms) > 1:
            raise ValueError("with `regenerate`, the reference is the only arm to declare")
        return self

    @property
    def sources(self) -> dict[str, Source]:
        """What each regenerating arm starts from."""
        return self.regenerate.sources if self.regenerate else {}

    @property
    def all_arms(self) -> dict[str, Arm]:
        """Every arm, reference first, with what it inherits; one named "" if none is declared."""
        shared = {field: getattr(self, field) for field in Arm.model_fields}
        arms = {self.reference: Arm()} | self.arms | dict.fromkeys(self.sources, Arm())
        return {
            name: Arm(**shared | arm.model_dump(exclude_unset=True)) for name, arm in arms.items()
        }


class SceneSet(Frozen):
    """Families drawn from `key`, or the scene files in `folder`."""

    key: str | int = ""
    folder: Path | None = None
    families: dict[str, Call] = Field(default_factory=dict)


class Preset(Frozen):
    seeds: tuple[Seed, ...]
    select: dict[str, Selection] = Field(default_factory=dict)


class Model(Frozen):
    """A model's output format and back end.

    Frame counts are `frame_step` × n + `frame_offset`. `seeded` says that a seed fixes the noise,
    so that arms pair by seed. With a `subset`, the model runs only those experiments, so narrowed.
    `negative` says that it gets the negative prompt. `departures` are sentences on how its back end
    differs from the paper's settings, and `omitted_arms` the arms, as `experiment/arm`, that it
    cannot serve. The regeneration probe noises its sources to `noise_levels`.
    """

    name: str = Field(min_length=1)
    description: str = ""
    canvas: (
        tuple[Annotated[int, Field(ge=16, le=4096)], Annotated[int, Field(ge=16, le=4096)]] | None
    )
    fps: float | None = Field(gt=0, le=1000)
    true_fps: float | None = Field(default=None, gt=0, le=1000)
    frame_step: int = Field(default=1, ge=1)
    frame_offset: int = Field(default=1, ge=0)
    seeded: bool = True
    steps: int | None = Field(default=None, ge=1)
    guidance: float | None = Field(default=None, ge=0)
    negative: bool = True
    departures: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()  # Sentences that the report shows above every result.
    omitted_arms: tuple[str, ...] = ()
    noise_levels: tuple[Level, ...] = ()
    subset: dict[str, Selection] | None = None
    backend: Call

    def load_backend(self) -> Backend:
        kind, settings = target(self.backend, "model.backend")
        backend: Backend = validated(kind, settings, f"the back end of {self.name}")
        return backend

    @property
    def output(self) -> tuple[tuple[int, int], float]:
        """The canvas and the frame rate, which only clips made elsewhere can do without."""
        if self.canvas is None or self.fps is None:
            raise InputError(f"model {self.name}: canvas and fps must be given")
        return self.canvas, self.fps

    def frame_count(self, duration: float) -> int:
        """The allowed number of frames that comes nearest to spanning `duration`."""
        steps = round((duration * self.output[1] + 1 - self.frame_offset) / self.frame_step)
        return max(steps, 1) * self.frame_step + self.frame_offset


class Config(Frozen):
    """One run. `conf/base.yaml` explains the plain fields."""

    _choose_backend = model_validator(mode="before")(with_chosen_backend)

    scenes: SceneSet
    law: Law
    render: Look
    prompt: Prompts
    experiment: dict[Name, Experiment]
    model: Model
    preset: Preset
    subject: Name | None
    seeds: Annotated[tuple[Seed, ...], BeforeValidator(_listed)] = Field(min_length=1)
    seed: Seed | None
    duration: Seconds
    edition: int
    clips: Path | None
    budget: float | None = Field(ge=0)
    price: PositiveFloat | dict[str, PositiveFloat] | None
    workers: int | None = Field(ge=1)
    shards: int = Field(ge=1, le=1000)
    only: Part | None
    plugins: tuple[str, ...]
    keep_inputs: bool | None = None
    allow_mismatch: bool = False

    _choices: Choices = PrivateAttr()

    @property
    def choices(self) -> Choices:
        """Which settings are the user's own, and the study's record of its inputs."""
        return self._choices

    @classmethod
    def from_choices(cls, choices: Choices, settings: Any) -> Self:
        config = validated(cls, settings, "configuration")
        config._choices = choices
        return config
