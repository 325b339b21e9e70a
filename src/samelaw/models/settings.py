"""Settings that several back ends share: local files, and the revision that stands for the rest."""

import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

REWRITING = re.compile(r"prompt_?(exten|expan|enhanc|optimi|rewrit)|(enhance|expand)_?prompt", re.I)

Stamps = list[tuple[int, ...]]


def listed(value: Any) -> Any:
    """One value stands for a list of it."""
    return value if isinstance(value, list | tuple) else [value]


def _as_typed(revision: Any) -> Any:
    if isinstance(revision, float):
        raise ValueError("a number cannot tell 1.1 from 1.10; begin it with a letter, as in v1.10")
    return str(revision) if isinstance(revision, int) else revision


def _require_revision(revision: str) -> str:
    if not revision.strip():
        raise ValueError(
            "declare one with backend.revision=NAME, and change it whenever the model changes"
        )
    return revision


LocalPath = Annotated[Path, AfterValidator(Path.expanduser)]
LocalPaths = Annotated[tuple[LocalPath, ...], BeforeValidator(listed)]
Revision = Annotated[str, BeforeValidator(_as_typed)]
RequiredRevision = Annotated[Revision, AfterValidator(_require_revision)]


def validate_parameters(parameters: dict[str, Any], reserved: Container[str]) -> dict[str, Any]:
    """Raise ValueError for a request field that is `reserved` or enables prompt rewriting."""
    for name, value in parameters.items():
        if name in reserved:
            raise ValueError(f"{name} is set by the study; leave it out")
        if REWRITING.search(name) and value not in (False, "disabled", "off"):
            raise ValueError(f"{name} rewrites the prompt; set it to false")
    return parameters


def stamps(roots: Iterable[Path]) -> Stamps:
    """Tells, without reading them, whether files or folders were written since an earlier call."""
    statuses = (path.stat() for root in roots for path in (root, *sorted(root.rglob("[!.]*"))))
    return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses]
