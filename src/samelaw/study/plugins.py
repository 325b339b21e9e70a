"""A study's own Python modules: importing them, and finding the sources that they consist of."""

import ast
import importlib
import importlib.util
from collections.abc import Iterable, Iterator
from pathlib import Path

from samelaw.errors import InputError

LOADED: list[str] = []
"""The plugins that this process has imported. What they register applies to every subject."""


def load(names: Iterable[str]) -> None:
    """Imports modules, so that they can register their readings."""
    for name in [name for name in names if name not in LOADED]:
        try:
            importlib.import_module(name)
        except (ImportError, TypeError, ValueError) as error:
            raise InputError(f"plugins: cannot load {name!r}: {error}") from None
        LOADED.append(name)


def own_sources(name: str) -> list[Path]:
    """The package that a dotted name lies in, and what it imports from the current folder.

    A name in samelaw itself has none.
    """
    top = name.partition(".")[0]
    spec = importlib.util.find_spec(top) if top.isidentifier() and top != "samelaw" else None
    if spec is None:
        return []
    found = [Path(place) for place in spec.submodule_search_locations or [spec.origin or top]]
    for place in found:  # Grows as it is walked.
        for file in place.rglob("*.py") if place.is_dir() else [place]:
            nearby = (Path.cwd() / f"{each}{end}" for each in _imports(file) for end in ("", ".py"))
            found += [path for path in dict.fromkeys(nearby) if path.exists() and path not in found]
    return found


def _imports(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes() if file.suffix == ".py" else b"", file)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
