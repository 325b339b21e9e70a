"""File names whose bytes are not UTF-8, which Python decodes to lone surrogates."""

import os
from pathlib import Path

from samelaw.errors import InputError


def escape_name(name: Path | str) -> str:
    r"""The name with each undecodable byte written as `\xNN`, so that it can be serialized."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def require_utf8(name: Path | str) -> None:
    """Raises InputError for a name that plans and results, which are JSON, cannot store."""
    if (escaped := escape_name(name)) != str(name):
        raise InputError(f"{escaped}: the name is not valid UTF-8; rename the file or directory")
