"""Hands a sweep's jobs to the Hydra launcher that the user chose, and waits for them all."""

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig
from submitit import SlurmJob

from samelaw.errors import InputError
from samelaw.study.parallel import console, core_count
from samelaw.study.runs.job import DONE, FAILURE, Job
from samelaw.study.runs.local import assign_gpus, exit_with_parent
from samelaw.study.runs.slurm import QueueWatcher, list_slurm_jobs
from samelaw.study.settings.compose import conf_folder, hydra_errors, on_top_of
from samelaw.study.settings.path_overrides import quote_path_override
from samelaw.study.storage.locks import present, require_sight
from samelaw.study.storage.store import write_atomically
from samelaw.study.storage.workspace import Workspace


def call_hydra(
    workspace: Workspace, task: Callable[[DictConfig], None], flag: str, overrides: Sequence[str]
) -> None:
    """Hydra's own command line, on top of the study's selection."""
    main = hydra.main(str(conf_folder(workspace)), "config", version_base="1.3")(task)
    overrides = on_top_of(workspace.params.selection, overrides)
    argv = ["samelaw run", flag, *map(quote_path_override, overrides)]
    # Without the variable, Hydra prints a job's error with a traceback and exits.
    raising = patch.dict(os.environ, HYDRA_FULL_ERROR="1")
    with patch.object(sys, "argv", argv), raising, hydra_errors():
        main()


def launch(workspace: Workspace, jobs: Sequence[Job], folder: Path) -> None:
    """Runs the jobs, which are saved in `folder` by number. Raises InputError if any fails."""
    mark, count = workspace.store.root / "locks" / f"run-{folder.parent.name}", len(jobs)
    submitter_pid = os.getpid()

    def task(_: DictConfig) -> None:
        _attempt(workspace, folder, mark, count, submitter_pid)

    settings = [
        f"hydra.sweep.dir='{_quoted(folder)}'",
        "hydra.output_subdir=null",
        "hydra.job.name=samelaw",
        "hydra/hydra_logging=none",
        "hydra/sweeper=basic",
        "hydra.sweeper.params=null",
        f"+job=range({count})",
    ]
    for number, job in enumerate(jobs):
        console.print(f"Job {number}: {job.title}")
    largest = max(jobs, key=_get_host_memory_gb)  # One launcher configuration serves all jobs.
    lost = "it ended without a result"
    with present(mark), patch.object(SlurmJob, "watcher", QueueWatcher()):
        try:
            call_hydra(workspace, task, "--multirun", on_top_of(largest.overrides, settings))
        except InputError:
            raise
        except KeyboardInterrupt:
            for submitted in list_slurm_jobs(folder):
                submitted.cancel(check=False)
            raise
        except Exception as error:
            for submitted in list_slurm_jobs(folder):  # The launcher raises at the first failure.
                submitted.wait()
            lost = " ".join(str(error).split())[:400] or repr(error)
    failures = [
        f"\n  job {number} ({job.title}): {cause}"
        for number, job in enumerate(jobs)
        if (cause := _failure(folder / str(number), lost))
    ]
    if failures:
        raise InputError(
            f"{len(failures)} of {count} jobs failed; what is finished is kept, and the same "
            f"command does the rest. Logs are in {folder}{''.join(failures)}"
        )


def _quoted(path: Path) -> str:
    return str(path).replace("'", r"\'")


def _get_host_memory_gb(job: Job) -> int:
    limits = (plan.model.backend.get("limits") or {} for plan in job.plans)
    return max((each.get("host_memory_gb") or 0 for each in limits), default=0)


def _attempt(workspace: Workspace, jobs: Path, mark: Path, count: int, submitter_pid: int) -> None:
    settings = HydraConfig.get()
    folder = jobs / str(settings.job.num)
    (folder / FAILURE).unlink(missing_ok=True)  # Slurm may have queued the job again.
    try:
        require_sight(mark)
        workspace.offer_modules()
        job = Job.load(folder)
        environment = {}
        if "joblib" in settings.launcher._target_ and os.getpid() != submitter_pid:
            exit_with_parent(submitter_pid)
            worker_count = min(count, n if (n := settings.launcher.n_jobs) > 0 else core_count())
            environment = assign_gpus(job.plans, jobs, worker_count)
            if job.workers is None:
                job = job.model_copy(update={"workers": max(core_count() // worker_count, 1)})
        console.is_interactive &= "Basic" in settings.launcher._target_  # Bars would overlap.
        with chdir(workspace.root), patch.dict(os.environ, environment):
            job.perform(workspace, folder)
    except (InputError, OSError) as error:
        write_atomically(folder / FAILURE, f"{error}\n")
    except Exception as error:
        summary = " ".join(f"{type(error).__name__}: {error}".split())
        write_atomically(folder / FAILURE, f"{summary}\n\n{traceback.format_exc()}")


def _failure(folder: Path, lost: str) -> str | None:
    if (folder / FAILURE).exists():
        return (folder / FAILURE).read_text(encoding="utf-8").partition("\n\n")[0].strip()
    return None if (folder / DONE).exists() else lost
