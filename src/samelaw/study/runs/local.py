"""Sets up a worker process of the joblib launcher: its GPUs and its lifetime."""

import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from samelaw.study.planning.plan import Plan

DEVICES_VARIABLE = "CUDA_VISIBLE_DEVICES"
PARENT_POLL_SECONDS = 0.5


@cache
def exit_with_parent(parent_pid: int) -> None:
    """Kill this process when its parent dies. joblib would leave it generating on its GPU."""

    def watch_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(PARENT_POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch_parent, daemon=True).start()


def assign_gpus(plans: Sequence[Plan], jobs_directory: Path, worker_count: int) -> dict[str, str]:
    """Return the environment that restricts this worker to its share of the GPUs.

    The share belongs to the process, not the job: joblib reuses processes, and CUDA reads the
    variable once. It is empty if a backend's settings name a device, such as `cuda:1`.
    """
    backends = str([plan.model.backend for plan in plans])
    if re.search(r"cuda:\d", backends) or not (gpus := _list_gpus()):
        return {}
    index = _claim_worker_index(jobs_directory / ".workers")
    share_size = max(len(gpus) // worker_count, 1)
    share = (gpus[(index * share_size + offset) % len(gpus)] for offset in range(share_size))
    return {DEVICES_VARIABLE: ",".join(share)}


def _list_gpus() -> list[str]:
    if DEVICES_VARIABLE in os.environ:
        return os.environ[DEVICES_VARIABLE].replace(",", " ").split()
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    result = subprocess.run(query, capture_output=True, text=True)
    return [] if result.returncode else result.stdout.split()


@cache
def _claim_worker_index(directory: Path) -> int:
    """Return the lowest index that no other process has claimed in `directory`."""
    index = 0
    while True:
        try:
            (directory / str(index)).mkdir(parents=True)
        except FileExistsError:
            index += 1
        else:
            return index
