"""What the user chose for each input of a video, and the configuration with recorded defaults."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from samelaw.models.base import OPERATING
from samelaw.study.settings.masking import KeyPath, MaskedConfig, Provenance, iter_leaves
from samelaw.study.storage.digests import digest
from samelaw.study.storage.inputs import Input, InputRecord, build_input

MODEL, LOOK, NEGATIVE_PROMPT = "model", "render", "prompt.negative"
MODEL_FIELDS = {"canvas", "fps", "frame_step", "frame_offset", "steps", "guidance", "negative"}
DOTTED_NAME_FIELDS = ("_target_", "function")


def get_input_name(path: KeyPath) -> str | None:
    """The input that a configuration leaf belongs to. Scenes are recorded as geometry instead."""
    match path:
        case ("backend", *rest) | ("model", "backend", *rest) | ("model", "backends", _, *rest):
            return None if rest and rest[0] in OPERATING else MODEL
        case ("model", field):
            return MODEL if field in MODEL_FIELDS else None
        case ("render", *_) | ("edition",):
            return LOOK
        case ("duration",) | ("scenes", "key") | ("prompt", "negative"):
            return ".".join(path)
        case ("prompt" | "experiment", *_, "text") | ("experiment", *_, "prompt" | "duration"):
            return ".".join(map(str, path))
    return None


class Choices:
    """`config` is resolved, and `deleted_keys` are those of `~` overrides.

    `compose_masked` is slow, and is called only when a choice is needed.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        compose_masked: Callable[[], Mapping[str, Any]],
        deleted_keys: Iterable[str],
        record: InputRecord,
    ) -> None:
        self.record, self._deleted_keys = record, sorted(deleted_keys)
        self._provenance: dict[KeyPath, Provenance] = {}
        self._config, self._compose_masked = config, compose_masked
        self._leaves = dict(iter_leaves(config))

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """By name. Each value lists the paths and values of its leaves that have packaged parts."""
        paths_by_name: dict[str, list[KeyPath]] = defaultdict(list)
        for path in self._leaves:
            if name := get_input_name(path):
                paths_by_name[name].append(path)
        inputs = {}
        for name, paths in paths_by_name.items():
            defaults = [
                [list(path), self._leaves[path]] for path in paths if self._is_recorded(path)
            ]
            installed = build_input(name, self._compute_choice(name, paths), defaults)
            inputs[name] = self.record.find(installed) or installed
        return inputs

    def restore_config(self) -> dict[str, Any]:
        """The configuration with the recorded defaults in place of the installed ones."""
        recorded = {tuple(p): value for each in self.inputs.values() for p, value in each.value}
        leaves = {
            path: recorded.get(path, value)
            for path, value in self._leaves.items()
            if path in recorded or not self._is_recorded(path)
        }
        config: dict[str, Any] = {}
        for (*parents, key), value in (leaves | recorded).items():
            node = config
            for parent in parents:
                node[parent] = node.get(parent) or {}
                node = node[parent]
            node[key] = value
        return config

    def get_prompt_choice(self, template: str) -> str:
        """The choice of the input whose text is `template`, or its digest if the user wrote it."""
        matches = (x.choice for x in self.inputs.values() if any(v == template for _, v in x.value))
        return next(matches, None) or digest(template)

    def compute_law_choice(self) -> str:
        return self._compute_choice("law", self._list_paths(("law",)))

    def compute_call_choice(self, call: Mapping[str, Any]) -> str:
        """The choice for a family's or an intervention's `_target_` and parameters."""
        path = self._call_paths.get(digest(call))
        return self._compute_choice("call", self._list_paths(path)) if path else digest(call)

    def is_set_by_user(self, *path: str) -> bool:
        leaves = self._list_paths(path)
        return any(self._get_provenance(leaf).user_value is not None for leaf in leaves)

    @cached_property
    def _call_paths(self) -> dict[str, KeyPath]:
        paths = {}
        for *parents, key in self._leaves:
            if key == "_target_":
                node = self._config
                for parent in parents:
                    node = node[parent]
                paths[digest(node)] = tuple(parents)
        return paths

    @cached_property
    def _masked(self) -> MaskedConfig:
        return MaskedConfig(self._compose_masked())

    def _is_recorded(self, path: KeyPath) -> bool:
        """A model setting that the user had a part in may hold a secret, and stays out of Git."""
        if not (name := get_input_name(path)):
            return False
        packaged_files, user_value = self._get_provenance(path)
        return bool(packaged_files) and (name != MODEL or user_value is None)

    def _get_provenance(self, path: KeyPath) -> Provenance:
        if path not in self._provenance:
            self._provenance[path] = self._masked.get_provenance(path, self._leaves[path])
        return self._provenance[path]

    def _list_paths(self, prefix: KeyPath) -> list[KeyPath]:
        return [path for path in self._leaves if path[: len(prefix)] == prefix]

    def _compute_choice(self, name: str, paths: list[KeyPath]) -> str:
        files, user_values = set[str](), {}
        for path in paths:
            packaged_files, user_value = self._get_provenance(path)
            files |= packaged_files
            if name == MODEL and path[-1] in DOTTED_NAME_FIELDS and not packaged_files:
                user_value = str(self._leaves[path]).replace(":", ".").rpartition(".")[2]
            if user_value is not None:
                user_values[".".join(map(str, path))] = user_value
        sections = {path[0] for path in paths}
        deletions = [key for key in self._deleted_keys if key.partition(".")[0] in sections]
        return digest(name, sorted(files), user_values, deletions)
