"""A sweep on a real Slurm of one node, which this test starts on loopback and stops."""

import getpass
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import pytest
from support.studies import SMALL, samelaw
from support.team import finish, free_port, wait_for

from samelaw.errors import InputError
from samelaw.study.runs.slurm import QueueWatcher

# There is no accounting database, so `sacct` fails.
# The node claims the launchers' cores, memory and GPUs, so that they run as they are shipped.
SETTINGS = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=2
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=200000 Gres=gpu:2
PartitionName=all Nodes={host} Default=YES
"""


@pytest.fixture
def slurm():
    """The environment that leads to the cluster."""
    host = socket.gethostname().partition(".")[0]
    if not all(shutil.which(n, path=_path()) for n in ("munged", "slurmctld", "slurmd", "sbatch")):
        pytest.skip("needs Debian's munge, slurmctld, slurmd and slurm-client")
    if f"127.0.0.1 {host}" not in _local_names():
        pytest.skip(f"Slurm listens at its host's address, and /etc/hosts lacks 127.0.0.1 {host}")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # Short, for sockets.
        ports = {"controller_port": free_port(), "node_port": free_port()}
        files = {
            "slurm.conf": SETTINGS.format(
                host=host, user=getpass.getuser(), folder=folder, **ports
            ),
            "gres.conf": f"Name=gpu File={folder}/gpu[0-1]\n",
            "gpu0": "",
            "gpu1": "",
            "munge.key": secrets.token_hex(64),
        }
        for name, text in files.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o700)
        folder.chmod(0o755)
        settings = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": _path()}

        def call(*command):
            done = subprocess.run(command, env=os.environ | settings, capture_output=True)
            return done.stdout.decode().strip()

        def serve(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=os.environ | settings))
            stack.callback(daemon.terminate)

        kinds = "key", "pid", "seed"
        munge = [f"--{kind}-file={folder}/munge.{kind}" for kind in kinds]
        serve("munged", "--foreground", f"--socket={folder}/munge.socket", *munge)
        wait_for((folder / "munge.socket").exists, seconds=30)
        serve("slurmctld", "-D")
        serve("slurmd", "-D")
        wait_for(lambda: call("sinfo", "-h", "-o", "%T") == "idle", seconds=60)
        try:
            yield settings
        finally:
            call("scancel", "--partition=all")
            wait_for(lambda: not call("squeue", "-h"), seconds=60)


def _path():
    return f"{os.environ['PATH']}:/usr/sbin"


def _local_names():
    lines = [line.split() for line in Path("/etc/hosts").read_text().splitlines()]
    return [f"{line[0]} {name}" for line in lines for name in line[1:]]


@pytest.mark.slow
def test_a_sharded_sweep_survives_preemption_and_reports_a_killed_job(member, slurm):
    member.extra = slurm
    sweep = "samelaw run -m model=ours seeds=[0,1] shards=2"
    trouble = member.trouble("ramp_60_s1", "hang")
    process = member.start(f"{sweep} only=generate hydra/launcher=slurm_gpu")
    try:
        job = member.hanging()
        assert "gres:gpu:1" in member.do("squeue -h -o %b")
        log = next(member.folder.glob(f"data/runs/*/jobs/.submitit/{job}/*.out"))
        member.do(f"scancel --signal=TERM {job}", f"scancel --signal=USR2 {job}")
        wait_for(lambda: "this job is preempted" in log.read_text())
    finally:
        trouble.unlink()
        output = finish(process)
    assert "Videos in the store: 4" in output
    assert "Restarts=1" in member.do(f"scontrol show job {job}")
    assert len(member.made()) == 4
    assert not list(member.store.glob("cache/tracks/*"))

    member.do(f"{sweep} only=measure hydra/launcher=slurm_cpu")
    assert len(member.latest_results()["ours"].videos) == len(member.made()) == 4

    member.trouble("ramp_60_s2", "die")
    command = "samelaw run -m model=ours seed=2,3,4 hydra/launcher=slurm_gpu"
    assert "1 of 3 jobs failed" in member.do(command, fails=True)
    assert {video.seed for video in member.latest_results()["ours"].videos} == {3, 4}

    blind = f"\"hydra.launcher.setup=['rm {member.store}/locks/run-*']\""
    command = f"samelaw run model=ours seed=5 hydra/launcher=slurm_gpu {blind}"
    assert "cannot see the submitter's" in member.do(command, fails=True)
    assert not [line for line in member.made() if "_s5" in line]

    (member.folder / "hanging").unlink()
    member.trouble("ramp_60_s5", "hang")
    process = member.start("samelaw run model=ours seed=5 hydra/launcher=slurm_gpu")
    member.hanging()
    process.send_signal(signal.SIGINT)
    finish(process, fails=True)
    wait_for(lambda: not member.do("squeue -h"), seconds=60)


def test_job_purged_from_the_queue_counts_as_ended(tmp_path, monkeypatch):
    squeue = tmp_path / "squeue"
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    watcher = QueueWatcher()
    for script, expected in [
        (r"printf '7_0 RUNNING\n7_1 SUSPENDED\n7_2 FAILED\n'", [False, False, True]),
        ("exit 1", [False, False, True]),
        ("echo 7_1 REQUEUE_HOLD", [True, False, True]),
    ]:
        squeue.write_text(f"#!/bin/sh\n{script}\n")
        squeue.chmod(0o700)
        watcher.update()
        assert [watcher.is_done(f"7_{index}", mode="cache") for index in range(3)] == expected


@pytest.mark.parametrize(
    ("models", "expected"), [("oracle", 96), ("wan22_ti2v_5b", 96), ("ltx23_full,minimax_h3", 160)]
)
def test_gpu_launcher_requests_the_largest_host_memory(tmp_path, monkeypatch, models, expected):
    executor = Mock(**{"map_array.side_effect": InputError("not submitted")})
    monkeypatch.setattr("submitit.AutoExecutor", lambda **_: executor)
    monkeypatch.chdir(tmp_path)
    overrides = f"model={models}", "experiment=tracks", *SMALL, "hydra/launcher=slurm_gpu"
    assert samelaw("run", "-m", *overrides) == 2
    assert executor.update_parameters.call_args.kwargs["mem_gb"] == expected
