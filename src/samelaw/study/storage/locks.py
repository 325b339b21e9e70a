"""Locks that hold between the machines of a cluster, and that a holder's death releases.

They are POSIX record locks. `flock`, which lock libraries use, stays on one node under GPFS.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from samelaw.errors import InputError

BEAT = 2.0  # Seconds between a live submitter's signs of life.
ADVICE = "set SAMELAW_STORE to a folder that every node mounts, with POSIX locks"

# A record lock belongs to a whole process, so its threads take turns on these.
_turns: dict[Path, threading.Lock] = {}
os.register_at_fork(after_in_child=_turns.clear)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits until nobody else holds the lock `path`, and holds it for the block."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _turns.setdefault(path, threading.Lock()), path.open("a") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX)
        except OSError as error:
            raise InputError(f"{path}: cannot be locked ({error.strerror}); {ADVICE}") from None
        yield


def _is_held(path: Path) -> bool:
    if path in _turns and _turns[path].locked():
        return True
    with path.open() as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            return True
    return False


@contextmanager
def present(mark: Path) -> Iterator[None]:
    """Holds the lock `mark` and shows signs of life beside it, for `require_sight` to find."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(BEAT):
            mark.with_suffix(".beat").write_text(str(time.time()))

    with locked(mark):
        mark.with_suffix(".beat").touch()
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            over.set()


def require_sight(mark: Path) -> None:
    """Stops a job that shares no files or no locks with its submitter, and so would repeat work."""
    node = os.uname().nodename
    if not mark.exists():
        raise InputError(f"{node} cannot see the submitter's {mark.parent}; {ADVICE}")
    if not _is_held(mark):  # Either the submitter has gone, which is harmless, or locks are local.
        last = mark.with_suffix(".beat").read_bytes()
        time.sleep(3 * BEAT)
        if mark.with_suffix(".beat").read_bytes() != last:
            raise InputError(f"{node} does not see the locks in {mark.parent}; {ADVICE}")
