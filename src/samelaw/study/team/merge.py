"""Git's merge driver for the files that every teammate's run changes."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from samelaw.study.settings.subjects import (
    Runs,
    definitions_in,
    identifying,
    with_definitions,
    with_subjects,
)
from samelaw.study.storage.workspace import load_yaml
from samelaw.study.team.git import git
from samelaw.world.tables import read_text

ATTRIBUTES = (
    "/dvc.lock merge=samelaw",
    "/params.yaml merge=samelaw",
    "/subjects.yaml merge=samelaw",
    "/data/metrics.json merge=samelaw",
    "/ledger/* merge=union",
)


class Sides(NamedTuple):
    """Git's three versions of a file. The result goes into `ours`."""

    base: Path
    ours: Path
    theirs: Path


class _Conflict(Exception):
    """The sides disagree in a way that a person has to settle."""


def register_driver(root: Path) -> None:
    """Names the driver in the clone's own Git settings, which a clone does not inherit."""
    attributes = root / ".gitattributes"
    if attributes.exists() and ATTRIBUTES[0] in read_text(attributes):
        setting = "merge.samelaw.driver"
        command = f"{shlex.quote(sys.executable)} -P -m samelaw merge-file %O %A %B %P"
        if git(root, "config", "--default", "", setting) != command:
            git(root, "config", setting, command)


def merge_file(sides: Sides, name: str) -> bool:
    """Whether the merge is clean. If it is not, `ours` has Git's usual conflict markers."""
    if name == "params.yaml":
        _agree_on_subjects(sides)
    elif name in _MERGERS:
        try:
            sides.ours.write_text(_MERGERS[name](sides), encoding="utf-8")
            return True
        except _Conflict:
            pass
    labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
    command = ["git", "merge-file", *labels, str(sides.ours), str(sides.base), str(sides.theirs)]
    return subprocess.run(command).returncode == 0


def _agree_on_subjects(sides: Sides) -> None:
    """Gives all three the merged list, so that only their other lines are left to merge."""
    base, ours, theirs = (dict.fromkeys(load_yaml(s).get("subjects") or (), True) for s in sides)
    subjects = list(_by_key(base, ours, theirs, _incoming))
    for side in sides:
        side.write_text(with_subjects(read_text(side), subjects), encoding="utf-8")


def _by_key(
    base: Mapping[str, Any],
    ours: Mapping[str, Any],
    theirs: Mapping[str, Any],
    settle: Callable[[Any, Any], Any],
) -> dict[str, Any]:
    """Each entry from the side that changed it. `settle` chooses where both did."""
    result = {}
    for key in {**ours, **theirs}:
        old, mine, other = base.get(key), ours.get(key), theirs.get(key)
        if mine == old or other in (old, mine):
            value = other if mine == old else mine
        else:
            value = mine or other if None in (mine, other) else settle(mine, other)
        if value is not None:
            result[key] = value
    return result


def _incoming(ours: Any, theirs: Any) -> Any:
    """The side that was made elsewhere: the merger's store supplies their own half again."""
    is_rebase = Path(git(Path.cwd(), "rev-parse", "--git-path", "rebase-merge")).exists()
    return ours if is_rebase else theirs  # A rebase swaps the sides.


def _lock(sides: Sides) -> str:
    base, ours, theirs = (load_yaml(side).get("stages", {}) for side in sides)
    stages = _by_key(base, ours, theirs, _incoming)
    return yaml.safe_dump(load_yaml(sides.ours) | {"stages": stages}, sort_keys=False)


def _metrics(sides: Sides) -> str:
    base, ours, theirs = (json.loads(read_text(side) or "{}") for side in sides)
    return json.dumps(_by_key(base, ours, theirs, _incoming), indent=1)


def _definitions(sides: Sides) -> str:
    def joined(ours: Runs, theirs: Runs) -> Runs:
        if identifying(ours[0]) != identifying(theirs[0]):
            raise _Conflict
        return ours + [run for run in theirs if run not in ours]

    base, ours, theirs = map(definitions_in, sides)
    return with_definitions(sides.ours, _by_key(base, ours, theirs, joined))


_MERGERS = {"dvc.lock": _lock, "metrics.json": _metrics, "subjects.yaml": _definitions}
