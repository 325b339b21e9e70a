"""The processes of a `command` model: their lifetime and their GPUs."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.buying import ONE
from support.servers import clip
from support.studies import samelaw
from support.team import wait_for

from samelaw.study.runs.local import assign_gpus

# Like torchrun's workers, the child has a session of its own. It is orphaned and ignores SIGTERM.
HANGING_PROGRAM = """
import os, signal, sys, time
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
open(f"{os.getpid()}.pid", "w")
time.sleep(120)
"""
# Waits for the other job, so that two workers are in use at once.
GPU_PROGRAM = """
import glob, os, shutil, sys, time
with open(f"{sys.argv[2]}.gpus", "w") as file:
    file.write(os.environ["CUDA_VISIBLE_DEVICES"])
deadline = time.time() + 120
while len(glob.glob("*.gpus")) < 2 and time.time() < deadline:
    time.sleep(0.05)
shutil.copy("clip.mp4", sys.argv[1])
"""
JOBLIB = ["seeds=[0,1]", "shards=2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]


def build_arguments(program, *overrides):
    Path("make.py").write_text(program)
    argv = [sys.executable, "-S", "make.py", "{out}", "{seed}", "{image}", "{prompt}"]
    model = "model=own", "backend=command", f"backend.argv={json.dumps(argv)}", "subject=mine"
    return ["run", *model, "backend.revision=1", "only=generate", *ONE, *overrides]


def list_model_processes():
    processes = []
    for path in Path().glob("*.pid"):
        with suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(int(path.stem))).status() != psutil.STATUS_ZOMBIE:
                processes.append(process)
    return processes


@pytest.fixture(autouse=True)
def kill_model_processes(home):
    yield
    for process in list_model_processes():
        process.kill()


@pytest.mark.parametrize(
    ("send_signal", "number", "overrides"),
    [
        (os.kill, signal.SIGKILL, []),
        pytest.param(os.killpg, signal.SIGKILL, [], marks=pytest.mark.slow),
        pytest.param(os.kill, signal.SIGTERM, [], marks=pytest.mark.slow),
        pytest.param(os.kill, signal.SIGKILL, JOBLIB, marks=pytest.mark.slow),
    ],
    ids=["sigkill", "sigkill_group", "sigterm", "sigkill_joblib"],
)
def test_killing_samelaw_terminates_the_process_tree(send_signal, number, overrides):
    command = ["samelaw", *build_arguments(HANGING_PROGRAM, *overrides)]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_for(lambda: len(list_model_processes()) == (4 if overrides else 2))
        finally:
            send_signal(process.pid, number)
    wait_for(lambda: not list_model_processes(), seconds=30)


def test_timeout_terminates_the_process_tree(capsys):
    assert samelaw(*build_arguments(HANGING_PROGRAM, "backend.timeout=3")) == 2
    assert "took more than 3 s" in capsys.readouterr().err
    assert len(list(Path().glob("*.pid"))) == 2
    assert list_model_processes() == []


@pytest.mark.slow
def test_joblib_shards_get_disjoint_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    Path("clip.mp4").write_bytes(clip(121, 24))
    subprocess.run(["samelaw", *build_arguments(GPU_PROGRAM, *JOBLIB)], check=True)
    assert {path.read_text() for path in Path().glob("*.gpus")} == {"4,5", "6,7"}


@pytest.mark.parametrize(
    ("worker_count", "index", "device", "expected"),
    [(8, 7, None, "7"), (3, 2, "cuda", "4,5"), (16, 9, None, "1"), (8, 7, "cuda:1", None)],
)
def test_gpu_share_follows_the_worker_index(
    home, monkeypatch, worker_count, index, device, expected
):
    Path("nvidia-smi").write_text("#!/bin/sh\nseq 0 7\n")
    Path("nvidia-smi").chmod(0o700)
    monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for claimed in range(index):
        (home / f".workers/{claimed}").mkdir(parents=True)
    plans = [SimpleNamespace(model=SimpleNamespace(backend={"device": device}))]
    for _ in range(2):  # A worker keeps its share for its next job.
        assert assign_gpus(plans, home, worker_count).get("CUDA_VISIBLE_DEVICES") == expected
