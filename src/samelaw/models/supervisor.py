"""Runs a model's command, and terminates its process tree when samelaw no longer waits for it.

A process cannot clean up after its own SIGKILL. So `run_supervised` starts this file as a script,
and the script watches a pipe whose write end only samelaw holds. It imports nothing from samelaw,
to start quickly.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

lazy import psutil

REFUSAL_STATUS = 77  # EX_NOPERM
NOT_EXECUTABLE_STATUS = 126
GRACE_SECONDS = 3
PR_SET_CHILD_SUBREAPER = 36
STANDARD_ERROR = 2


def run_supervised(argv: Sequence[str], timeout: float | None) -> int:
    """Return the exit status of `argv`, or 128 + N after signal N. Its output goes to stderr.

    Raises `subprocess.TimeoutExpired` after `timeout` seconds, once the process tree has exited.
    """
    # Its own process group lets the supervisor survive a signal to samelaw's whole group.
    command = [sys.executable, "-P", __file__, str(os.getpgrp()), *argv]
    supervisor = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=STANDARD_ERROR, process_group=0
    )
    with supervisor:  # Closes the pipe and waits.
        return supervisor.wait(timeout)


def _supervise(process_group: int, argv: Sequence[str]) -> int:
    if sys.platform == "linux":  # Orphaned descendants, such as torchrun's, become our children.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    finished = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    try:
        # In samelaw's process group, the command keeps the terminal, Ctrl-C and Ctrl-Z.
        command = subprocess.Popen(argv, stdin=subprocess.DEVNULL, process_group=process_group)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        return NOT_EXECUTABLE_STATUS
    for wait in (command.wait, lambda: os.read(0, 1)):
        threading.Thread(target=_set_after, args=(finished, wait), daemon=True).start()
    finished.wait()
    status = -signal.SIGTERM if command.returncode is None else command.returncode
    if status not in (0, REFUSAL_STATUS):  # After success, a server that it started may stay.
        _terminate_descendants()
    return status if status >= 0 else 128 - status


def _set_after(event: threading.Event, wait: Callable[[], object]) -> None:
    wait()
    event.set()


def _terminate_descendants() -> None:
    """Send SIGTERM first, which `docker run` and `srun` forward to processes outside the tree."""
    descendants: list[psutil.Process] = []
    for number in (signal.SIGTERM, signal.SIGKILL):
        descendants = [*{*descendants, *psutil.Process().children(recursive=True)}]
        for process in descendants:
            with suppress(psutil.Error):
                process.send_signal(number)
        _, descendants = psutil.wait_procs(descendants, timeout=GRACE_SECONDS)


if __name__ == "__main__":
    sys.exit(_supervise(int(sys.argv[1]), sys.argv[2:]))
