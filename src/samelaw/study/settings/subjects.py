"""Subjects: named models with their overrides.

`subjects.yaml` maps a name to its Hydra overrides, or to several lists of them if several runs
make up the subject. A subject that it does not list is the model of that name.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Annotated

import yaml
from pydantic import BeforeValidator

from samelaw.errors import InputError
from samelaw.models import base as backends
from samelaw.study.settings.compose import chosen_model, on_top_of, override_key
from samelaw.study.settings.config import Config
from samelaw.study.storage.digests import digest
from samelaw.study.storage.store import write_atomically
from samelaw.study.storage.workspace import Name, Workspace, load_yaml, parse_overrides
from samelaw.world.base import validated
from samelaw.world.tables import read_text

# Overrides that choose how much of a subject is run, and those that say how to run it.
SELECTING = {"experiment", "preset", "seeds", "seed"}
OPERATING = {"subject", "workers", "shards", "only", "budget", "price"}
OPERATING |= {"keep_inputs", "allow_mismatch"}
HEADER = "# Each subject's Hydra overrides. `samelaw run` adds the subjects that it makes.\n"

Runs = list[list[str]]
Definition = Annotated[list[str | list[str]], BeforeValidator(parse_overrides)]


def defining(overrides: Sequence[str]) -> list[str]:
    """The overrides that belong in a subject's definition."""
    return [item for item in overrides if not _is_operating(override_key(item))]


def _is_operating(key: str) -> bool:
    *places, name = key.split(".")
    is_direct = places[-1:] == ["backend"] or places[-2:-1] == ["backends"]  # Not in `options`.
    is_backends = is_direct and name in backends.OPERATING
    return is_backends or key in OPERATING or bool(re.match("hydra[./]", key))


def with_model(workspace: Workspace, overrides: Sequence[str]) -> list[str]:
    """The overrides, naming the model if they and `params.yaml` leave it to `conf/`."""
    is_named = "model" in map(override_key, [*workspace.params.selection, *overrides])
    return [*([] if is_named else [f"model={chosen_model(workspace, overrides)}"]), *overrides]


def identifying(overrides: Sequence[str]) -> list[str]:
    """The overrides that make one subject differ from another."""
    return sorted(
        item
        for item in defining(overrides)
        if (key := override_key(item)) not in SELECTING and not key.startswith("preset.")
    )


def subject_name(config: Config, overrides: Sequence[str]) -> str:
    """The given name, or one made from the model and the overrides that set the subject apart."""
    if config.subject:
        return config.subject
    settings = {
        override_key(item): item.partition("=")[2].strip("'\"") for item in identifying(overrides)
    }
    model = settings.pop("model", config.model.name)
    if clips := settings.pop("clips", None):
        model = PurePath(clips).name or model
    labels = [f"{key.rpartition('.')[2]}-{PurePath(value).name}" for key, value in settings.items()]
    name = re.sub(r"[^A-Za-z0-9_.+-]+", "-", "+".join([model, *labels])).strip("-_.+")
    # Values such as a/last.ckpt and b/last.ckpt must not lose their difference.
    if 0 < len(name) <= 60 and all(re.fullmatch(r"[\w.+-]+", v, re.A) for v in settings.values()):
        return name
    return f"{name[:53]}-{digest(model, settings)[:6]}".lstrip("-")


def definitions(workspace: Workspace) -> dict[str, Runs]:
    """What `subjects.yaml` holds."""
    return definitions_in(workspace.root / "subjects.yaml") if workspace.is_study else {}


def definitions_in(path: Path) -> dict[str, Runs]:
    document = load_yaml(path)
    listed = validated(dict[Name, Definition], document, "subjects.yaml")
    return {name: _runs(items) for name, items in listed.items()}


def _runs(items: list[str | list[str]]) -> Runs:
    shared = [item for item in items if isinstance(item, str)]
    return [shared + item for item in items if isinstance(item, list)] or [shared]


def runs_of(workspace: Workspace, subject: str) -> Runs:
    """The override lists that together make up a subject."""
    if runs := definitions(workspace).get(subject):
        return runs
    model_is_fixed = "model" in map(override_key, workspace.params.selection)
    return [[] if model_is_fixed else [f"model={subject}"]]


def refuse_clashes(workspace: Workspace, runs: Iterable[tuple[str, Sequence[str]]]) -> None:
    """A name stands for one thing, among these named runs and in the study."""
    params = workspace.params

    def meant(overrides: Sequence[str]) -> list[str]:
        return identifying(on_top_of(params.selection, overrides))

    known = [*params.subjects, *definitions(workspace)]
    taken = {name.lower(): (name, meant(runs_of(workspace, name)[0])) for name in known}
    for subject, overrides in runs:
        name, meaning = taken.setdefault(subject.lower(), (subject, meant(overrides)))
        if (name, meaning) != (subject, meant(overrides)):
            freeing = ", or delete this one from params.yaml and subjects.yaml" * (name in known)
            raise InputError(
                f"the subject {name} already stands for {' '.join(meaning)}; "
                f"give this run another name with subject=NAME{freeing}"
            )


@contextmanager
def blaming(workspace: Workspace, subject: str) -> Iterator[None]:
    """Adds to a mistake which of the study's subjects it is in, and where that is set."""
    try:
        yield
    except InputError as error:
        file = "subjects.yaml" if subject in definitions(workspace) else "params.yaml"
        raise InputError(f"{error} (for the subject {subject} in {file})") from None


def record_subject(workspace: Workspace, subject: str, overrides: Sequence[str]) -> None:
    """Adds a run to the study, so that the next `dvc repro` versions its videos."""
    run = defining(overrides)
    with workspace.store.shelf("studies").lock(digest(workspace.root)):
        refuse_clashes(workspace, [(subject, overrides)])
        listed, known = workspace.params.subjects, definitions(workspace)
        runs = runs_of(workspace, subject) if subject in listed or subject in known else []
        if run not in runs:
            path = workspace.root / "subjects.yaml"
            write_atomically(path, with_definitions(path, known | {subject: [*runs, run]}))
        if subject not in listed:
            path = workspace.root / "params.yaml"
            text = read_text(path) if path.exists() else ""
            write_atomically(path, with_subjects(text, [*listed, subject]))


def with_definitions(path: Path, known: Mapping[str, Runs]) -> str:
    """The file's text so that it defines `known`, with comments and other entries as typed."""
    old, text = definitions_in(path), read_text(path) if path.exists() else HEADER
    root, lines = yaml.compose(text), text.splitlines()
    has_aliases = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text))
    if root and (has_aliases or getattr(root, "flow_style", True)):  # No entry stands alone.
        old, root, lines = {}, None, HEADER.splitlines()
    indent, end = " " * root.start_mark.column if root else "", len(lines)

    def entry(name: str) -> str:
        runs = known[name]
        return f"{indent}{json.dumps(name)}: {json.dumps(runs[0] if len(runs) == 1 else runs)}"

    for key, node in reversed(root.value if root else []):
        name, start = key.value, key.start_mark.line
        if known.get(name) != old[name]:
            is_inline = getattr(node, "flow_style", True)  # A scalar has no such attribute.
            remark = lines[node.end_mark.line][node.end_mark.column :] if is_inline else ""
            comments = [line for line in lines[start:end] if line.strip()[:1] in ("", "#")]
            lines[start:end] = [entry(name) + remark, *comments] if name in known else comments
        end = start
    return "\n".join([*lines, *(entry(name) for name in known if name not in old), ""])


def with_subjects(params: str, subjects: Sequence[str]) -> str:
    """The text of `params.yaml` with another list of subjects, and all else as it was typed."""
    root, lines = yaml.compose(params), params.splitlines()
    fields = {key.value: value for key, value in root.value} if root else {}
    node = fields.get("subjects")
    inline = f"[{', '.join(map(_scalar, subjects))}]"
    if node is None:
        return "\n".join([*lines, f"subjects: {inline}", ""])
    if isinstance(node, yaml.ScalarNode):  # The key has no value, or null.
        inline = f" {inline}" if not node.value else inline
    if getattr(node, "flow_style", True):
        return params[: node.start_mark.index] + inline + params[node.end_mark.index :]
    written = {item.value: item.start_mark.line for item in node.value}
    indent = " " * node.start_mark.column
    added = [f"{indent}- {_scalar(name)}" for name in subjects if name not in written]
    end = max(written.values()) + 1
    dropped = {number for name, number in written.items() if name not in subjects}
    kept = [line for number, line in enumerate(lines[:end]) if number not in dropped]
    return "\n".join([*kept, *added, *lines[end:], ""])


def _scalar(name: str) -> str:
    """Quoted where it must be: DVC reads a bare 1e-4 as a number, and PyYAML `no` as false."""
    return name if name[0].isalpha() and yaml.safe_load(name) == name else f"'{name}'"
