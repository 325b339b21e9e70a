"""Separates the user's settings from packaged defaults, by composing with the defaults masked.

In a masked copy of the packaged files, each value is a marker that names its file and key. Whatever
is no marker after composition comes from the user's overrides or files.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import yaml
lazy from omegaconf import OmegaConf
lazy from omegaconf.errors import OmegaConfBaseException

from samelaw.study.storage.digests import digest

MARKER = re.compile("\ue000(.*?):.*?\ue001")  # The file and the key.
REFERENCE = re.compile(r"\$\{[\w.]+\}")
UNMASKED_KEYS = ("defaults", "hydra")

type KeyPath = tuple[str, ...]


class Provenance(NamedTuple):
    """The packaged files that contribute to one value, and the part that the user set, if any."""

    packaged_files: frozenset[str]
    user_value: Any


def write_masked_copy(source_directory: Path, output_directory: Path) -> None:
    for path in source_directory.rglob("*.yaml"):
        name, text = path.relative_to(source_directory), path.read_text(encoding="utf-8")
        if name.parts[0] != "hydra":
            file_name = name.with_suffix("").as_posix()
            document = {
                key: value if key in UNMASKED_KEYS else _mask_value(value, f"{file_name}:{key}")
                for key, value in (yaml.safe_load(text) or {}).items()
            }
            header = re.match(r"# @package .*\n", text)
            text = (header[0] if header else "") + yaml.safe_dump(document, sort_keys=False)
        (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (output_directory / name).write_text(text, encoding="utf-8")


def _mask_value(value: Any, location: str) -> Any:
    """References stay, so that a user's value shows in each packaged one that quotes it."""
    if isinstance(value, dict):
        return {key: _mask_value(item, f"{location}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [_mask_value(item, location) for item in value]
    if REFERENCE.fullmatch(str(value)):
        return value
    return f"\ue000{location}\ue001" + "".join(REFERENCE.findall(str(value)))


def iter_leaves(node: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each value that is no mapping, or an empty one, with its path."""
    if isinstance(node, dict) and node:
        for key, item in node.items():
            yield from iter_leaves(item, (*path, key))
    else:
        yield path, node


class MaskedConfig:
    """A configuration that was composed from masked defaults."""

    def __init__(self, masked: Mapping[str, Any]) -> None:
        self._unresolved = dict(iter_leaves(masked))
        self._config = OmegaConf.create(dict(masked))
        # A user's piece must show in the prompts that quote it, even if it has no text of its own.
        for name, piece in masked["prompt"].get("pieces", {}).items():
            if not MARKER.search(str(piece)):
                self._config.prompt.pieces[name] = f"<{name} {digest(piece)}>{piece}"

    def get_provenance(self, path: KeyPath, value: Any) -> Provenance:
        """`value` is the leaf at `path` in the unmasked configuration."""
        try:
            node: Any = self._config
            for key in path:
                node = node[key]
            masked = OmegaConf.to_object(node) if OmegaConf.is_config(node) else node
        except OmegaConfBaseException, TypeError:  # A user's interpolation needs a real value.
            return Provenance(frozenset(), [value])
        texts = list(map(str, _iter_scalars(masked)))
        files = frozenset(name for text in texts for name in MARKER.findall(text))
        if not files:
            return Provenance(files, [value])
        remainders = [MARKER.sub("", text) for text in texts]
        if path not in self._unresolved:  # A parent is an alias: add the key that it leads to.
            remainders += [marker[0] for marker in islice(MARKER.finditer(texts[0]), 1)]
        elif not MARKER.search(
            expression := " ".join(map(str, _iter_scalars(self._unresolved[path])))
        ):
            remainders.append(expression)  # Which packaged values the user's text quotes.
        return Provenance(files, remainders if any(remainders) else None)


def _iter_scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iter_scalars(item)
    else:
        yield value
