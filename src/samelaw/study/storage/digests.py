"""Digests of values, of the installed code, and of users' files."""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

import samelaw
from samelaw.errors import InputError
from samelaw.study import plugins
from samelaw.world.file_names import escape_name

PACKAGE = Path(samelaw.__file__).parent
SOURCE_SUFFIXES = {".py", ".pyx", ".pxd", ".yaml", ".html", ".css", ".js"}

# The sources and libraries whose change makes each kind of result stale.
_SHAPES = tuple(f"world/{name}.py" for name in ("camera", "parts", "path", "profile", "scene"))
_SIMULATOR = (
    *_SHAPES,
    "world/base.py",
    "world/law.py",
    "physics",
    "_ext/integrator*",
    "_ext/driven*",
    "_ext/stage*",
)
_RENDERER = (*_SHAPES, "render", "_ext/compositor*", "_ext/raster*")
CODE = {
    "scenes": (*_SIMULATOR, "world", "families", "study/planning/scenes.py"),
    "frames": (*_RENDERER, "photo/first_frame.py"),
    "controls": (*_SIMULATOR, *_RENDERER, "world/trajectory.py", "models/control.py"),
    "plan": ("models", "study"),
    "track": ("world", "vision", "_ext/tracking*", "study/measuring/track.py"),
    "read": (
        *_SIMULATOR,
        "world",
        "families",
        "readings",
        "stats",
        "_ext/fits*",
        "report/results.py",
        "study/measuring/clips.py",
        "study/measuring/read.py",
    ),
    "report": (
        *_SIMULATOR,
        "world",
        "render",
        "readings",
        "stats",
        "report",
        "study/measuring/report.py",
    ),
}
LIBRARIES = {"frames": ("mitsuba",), "controls": ("av",)}


def digest(*values: Any) -> str:
    """24 hex digits that stand for plain data and validated models."""
    text = json.dumps(to_jsonable_python(values), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def files_under(path: Path) -> list[Path]:
    """The file itself, or every file in the folder that is not hidden."""
    if not path.is_dir():
        return [path]
    children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    return [file for child in children for file in files_under(child)]


def content_digest(path: Path, of_file: Callable[[Path], str] = file_digest) -> str:
    """Stands for a file's bytes, or for a folder's names and bytes."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return digest(
        [(escape_name(file.relative_to(path)), of_file(file)) for file in files_under(path)]
    )


def source_digest(paths: list[Path]) -> str:
    """Stands for the source files among and under `paths`, wherever they are installed."""
    files = [file for path in paths for file in files_under(path) if file.suffix in SOURCE_SUFFIXES]
    return digest([(file.name, file_digest(file)) for file in files])


def own_code(names: Iterable[str]) -> list[str]:
    """What stands for a study's own code behind dotted names; nothing for samelaw's."""
    packages = sorted({name.partition(".")[0] for name in names})
    return [source_digest(paths) for name in packages if (paths := plugins.own_sources(name))]


def code_digest(result: str) -> str:
    """Stands for the code that makes one kind of result. Readings depend on the plugins too."""
    if result == "read" and plugins.LOADED:
        return digest(_installed(result), plugins.LOADED, own_code(plugins.LOADED))
    return _installed(result)


@cache
def _installed(result: str) -> str:
    sources = []
    for pattern in CODE[result]:
        if not (matches := sorted(PACKAGE.glob(pattern))):
            raise FileNotFoundError(f"CODE[{result!r}]: {pattern} matches nothing in {PACKAGE}")
        sources += matches
    return digest(source_digest(sources), [version(name) for name in LIBRARIES.get(result, ())])
