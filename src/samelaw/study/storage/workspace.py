"""A study's folder: what it selects, and where its results lie."""

import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    NonNegativeFloat,
    field_validator,
    model_validator,
)
lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.constructor import DuplicateKeyError
lazy from ruamel.yaml.error import YAMLError

from samelaw.errors import InputError
from samelaw.study.storage import weights
from samelaw.study.storage.store import Store
from samelaw.world.base import Frozen, validated
from samelaw.world.tables import read_text


def _plain(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}", name):
        raise ValueError(f"{name!r} names files, so it may hold only letters, digits and _ . + -")
    return name


def _require_text(value: object) -> object:
    if isinstance(value, int | float):
        raise ValueError(f"YAML reads this name as the value {value}; put it in quotes")
    return value


def parse_overrides(value: object) -> object:
    """A list of overrides, from a list or from a single override."""
    items = value if isinstance(value, list | tuple) else [value]
    for item in items:
        if not isinstance(item, str | list):
            raise ValueError(f"expected overrides such as [model=oracle, seed=1], not {item}")
    return items


Name = Annotated[str, BeforeValidator(_require_text), AfterValidator(_plain)]


class Params(Frozen):
    """`params.yaml`. Without `experiments`, the preset chooses them."""

    subjects: tuple[Name, ...] = ()
    preset: str = "default"
    experiments: tuple[str, ...] | None = None
    overrides: Annotated[tuple[str, ...], BeforeValidator(parse_overrides)] | None = None
    report_megabytes: NonNegativeFloat = 200  # Of videos copied into a report.

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_fields(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            raise ValueError("expected settings such as `subjects: [oracle]`")
        return {name: value for name, value in fields.items() if value is not None}

    @field_validator("experiments", mode="before")
    @classmethod
    def _split_names(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("subjects", mode="before")
    @classmethod
    def _require_list(cls, subjects: object) -> object:
        if isinstance(subjects, str):  # DVC iterates over this value, and needs a list.
            raise ValueError(f"must be a list; write subjects: [{subjects}]")
        return subjects

    @field_validator("subjects")
    @classmethod
    def _distinct(cls, subjects: tuple[str, ...]) -> tuple[str, ...]:
        if len({name.lower() for name in subjects}) < len(subjects):
            raise ValueError("a subject is listed twice")
        return subjects

    @property
    def selection(self) -> list[str]:
        """The Hydra overrides that every run of the study starts from."""
        chosen = [f"experiment=[{','.join(self.experiments)}]"] if self.experiments else []
        return [f"preset={self.preset}", *chosen, *(self.overrides or ())]


def load_yaml(path: Path) -> Any:
    """A study's YAML file, read with the parser that DVC uses; empty if there is none."""
    try:
        return (YAML(typ="safe").load(read_text(path)) if path.exists() else None) or {}
    except DuplicateKeyError as error:
        line = error.problem_mark.line + 1
        key = str(error.problem).removeprefix("found duplicate key ").partition(" with value")[0]
        raise InputError(f"{path}, line {line}: {key} is given twice; keep one") from None
    except YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None


@dataclass(frozen=True)
class Workspace:
    root: Path
    store: Store = field(default_factory=Store.default)

    def __post_init__(self) -> None:
        study_root = self.root if self.is_study else None
        object.__setattr__(self, "store", replace(self.store, study_root=study_root))

    @classmethod
    def here(cls) -> Workspace:
        """The study in the current folder, whose Python modules become importable."""
        store = replace(Store.default(), weights=weights.NotedWeights(Path.cwd() / weights.FILE))
        workspace = cls(Path.cwd(), store)
        workspace.offer_modules()
        return workspace

    def offer_modules(self) -> None:
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def is_study(self) -> bool:
        """Whether this is a DVC study, and not just any folder in which a command runs."""
        stages = self.root / "dvc.yaml"
        return stages.exists() and "samelaw stage" in read_text(stages)

    @property
    def params(self) -> Params:
        document = load_yaml(self.root / "params.yaml") if self.is_study else {}
        return validated(Params, document, "params.yaml")

    def versioned(self, kind: str) -> list[Path]:
        """Every subject's DVC output of one kind."""
        return sorted((self.data / kind).glob("*/"))
