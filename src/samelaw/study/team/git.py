"""Git, as the commands that start and share a study call it."""

import subprocess
from pathlib import Path

from samelaw.errors import InputError


def git(folder: Path, *arguments: str) -> str:
    """What the command prints."""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{folder}: git {arguments[0]}: {done.stderr.strip()}")
    return done.stdout.strip()
