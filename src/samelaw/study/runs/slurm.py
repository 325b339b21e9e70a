"""Follows submitted Slurm jobs with `squeue`, which needs no accounting database."""

from pathlib import Path
from typing import Any

from submitit import SlurmJob
from submitit.slurm.slurm import SlurmInfoWatcher

MAX_POLL_SECONDS = 60
TERMINAL_STATES = frozenset(
    {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
    | {"OUT_OF_MEMORY", "TIMEOUT"}
)


class QueueWatcher(SlurmInfoWatcher):
    """Replaces submitit's watcher, which uses `sacct` and waits for ever where that fails."""

    def __init__(self) -> None:
        super().__init__(delay_s=MAX_POLL_SECONDS)

    def _make_command(self) -> list[str]:
        return ["squeue", "--me", "--all", "--array", "--noheader", "--states=all", "-o", "%i %T"]

    def read_info(self, string: bytes | str) -> dict[str, dict[str, str]]:
        """A job that was listed and no longer is has ended; Slurm purges it after `MinJobAge`."""
        states = dict.fromkeys(self._info_dict, "ENDED")
        for line in (string if isinstance(string, str) else string.decode()).splitlines():
            job_id, _, state = line.partition(" ")
            states[job_id] = state if state in TERMINAL_STATES else "RUNNING"
        return {job_id: {"State": state} for job_id, state in states.items()}


def list_slurm_jobs(jobs_directory: Path) -> list[SlurmJob[Any]]:
    """Return the jobs that submitit has submitted to Slurm from `jobs_directory`."""
    logs = jobs_directory / ".submitit"
    pickles = logs.glob("*/*_submitted.pkl") if any(logs.glob("*/*_submission.sh")) else []
    return [SlurmJob(logs / "%j", pickle.parent.name) for pickle in pickles]
