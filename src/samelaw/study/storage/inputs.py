"""The inputs that a study's costly videos were generated from, which win over installed defaults.

An input is a prompt, a family's scenes, a model's defaults or the like. It is recorded under its
`choice`: the digest of the user's own settings for it. The same choice gives the recorded value in
every later run, whatever the installed code and defaults would give.
"""

import json
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from samelaw.errors import InputError
from samelaw.study.storage.digests import digest
from samelaw.study.storage.ledger import Ledger, Line, list_ledgers
from samelaw.study.storage.store import Store
from samelaw.world.base import Frozen, validated


class Input(Frozen):
    """`installed` is the digest of the value that the installation gave when `value` was used.

    `direct_choice` is the part of a scene's `choice` that is aimed at this input alone.
    """

    name: str
    choice: str
    installed: str
    value: Any
    direct_choice: str = ""

    @property
    def is_installed(self) -> bool:
        return digest(self.value) == self.installed

    def to_line(self) -> Line:
        return (
            "input",
            self.choice,
            format_json(self.model_dump(exclude={"choice"}, exclude_defaults=True)),
        )


def format_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def parse_lines[T](ledger: Ledger, kind: str, key_field: str, model: type[T]) -> list[T]:
    """The ledger's lines of `kind`, whose values are JSON objects, as instances of `model`."""
    lines = tuple(ledger.list_lines(kind))
    return _parse_json_lines(ledger.path, lines, key_field, cast(Hashable, model))


@lru_cache(maxsize=64)  # Each subject's plan reads every ledger.
def _parse_json_lines(
    path: Path, lines: tuple[tuple[str, str], ...], key_field: str, model: Any
) -> list[Any]:
    try:
        fields = [{key_field: key, **json.loads(text)} for key, text in lines]
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: a line is damaged ({error}); restore it from Git") from None
    return [validated(model, each, str(path)) for each in fields]


class InputRecord:
    """The inputs in all ledgers, with those of `subject` first. `keep_inputs` is the setting.

    If `is_editable`, the installed defaults are the study's own files, so an edit cannot be told
    from an upgrade and `keep_inputs` has to decide.
    """

    def __init__(
        self, store: Store, subject: str | None, keep_inputs: bool | None, *, is_editable: bool
    ) -> None:
        self.keep_inputs, self._is_editable = keep_inputs, is_editable
        self._by_name: dict[str, list[Input]] = defaultdict(list)
        self._own_by_name: dict[str, list[Input]] = defaultdict(list)
        for ledger in list_ledgers(store):
            for recorded in parse_lines(ledger, "input", "choice", Input):
                self._by_name[recorded.name].append(recorded)
                if ledger.path.stem == subject:
                    self._own_by_name[recorded.name].append(recorded)

    def __bool__(self) -> bool:
        return any(self._by_name.values())

    def find(self, installed: Input) -> Input | None:
        """`installed` with the recorded value, if one applies.

        A choice has several values after a merge of different installations. A new choice, such as
        another law, also matches if it changes neither `direct_choice` nor the installed value.
        """
        if self.keep_inputs is False:
            return None
        for candidates in (self._own_by_name[installed.name], self._by_name[installed.name]):
            variants = [each for each in candidates if each.choice == installed.choice]
            direct = installed.direct_choice
            related = variants or [
                each for each in candidates if direct and each.direct_choice == direct
            ]
            unchanged = [each for each in related if each.installed == installed.installed]
            if variants or unchanged:
                break
        if variants and not unchanged and self._is_editable and self.keep_inputs is None:
            raise InputError(
                f"the study's videos were generated with another {installed.name} than this "
                "checkout gives. Set keep_inputs=true to keep it, or keep_inputs=false to "
                "generate new videos"
            )
        matches = unchanged or variants
        return installed.model_copy(update={"value": matches[-1].value}) if matches else None


def build_input(name: str, choice: str, value: Any, direct_choice: str = "") -> Input:
    """The input as the installation gives it."""
    return Input(
        name=name, choice=choice, installed=digest(value), value=value, direct_choice=direct_choice
    )
