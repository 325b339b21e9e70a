"""People who work on a study, each in their own folder and with their own store."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from support.studies import new_study

from samelaw.report.results import SubjectResult
from samelaw.study.planning.frames import draw_frames
from samelaw.study.planning.outline import outline
from samelaw.study.settings.compose import compose
from samelaw.study.storage.store import Store
from samelaw.study.storage.workspace import Workspace

RAMPS = ["render=draft", "duration=1.5", "++preset.select.ramps.scenes=[ramp_60,ramp_30]"]
GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_MERGE_AUTOEDIT": "no",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


def lab_study(folder, subjects=("oracle",)):
    """A study of two ramps that has the costly model `ours`."""
    new_study(folder, subjects=list(subjects), experiments=["ramps"], overrides=RAMPS)
    shutil.copy(Path(__file__).with_name("counted.py"), folder)
    (folder / "conf/model").mkdir()
    (folder / "conf/model/ours.yaml").write_text(
        "defaults: [control_base, _self_]\nname: ours\nguidance: 1\n"
        "backend: {_target_: counted.Counted, url: here, weights: null}\n"
    )
    return folder


def store_with_frames(root):
    """A new store that holds the ramps' first frames from the tests' shared one, and no video."""
    shared = Workspace(root)
    [plan] = outline("oracle", compose(shared, [*RAMPS, "experiment=ramps"]), shared.store)
    draw_frames(shared, {"oracle": plan.drawings}, 1)
    for shelf in ("kept/frames", "cache/drawings", "cache/backdrops", "cache/scenes"):
        source = Store.default().root / shelf
        ignore = shutil.ignore_patterns(".*")  # Other tests' drafts.
        shutil.copytree(source, root / shelf, copy_function=os.link, ignore=ignore)
    return root


@dataclass
class Member:
    folder: Path
    store: Path
    log: Path
    extra: dict = field(default_factory=dict)

    @property
    def environment(self):
        own = {"SAMELAW_STORE": str(self.store), "COUNTED_LOG": str(self.log)}
        return os.environ | GIT | own | self.extra

    def start(self, command):
        return subprocess.Popen(
            shlex.split(command),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A shell's background jobs ignore Ctrl-C, and would hand that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def do(self, *commands, fails=False):
        """Runs commands in turn, and returns the last one's output."""
        for command in commands:
            output = finish(self.start(command), fails=fails)
        return output

    def trouble(self, label, what):
        (self.folder / "trouble").mkdir(exist_ok=True)
        (self.folder / "trouble" / label).write_text(what)
        return self.folder / "trouble" / label

    def hanging(self):
        """The process or Slurm job that has reached a video that hangs."""
        mark = self.folder / "hanging"
        return wait_for(lambda: mark.exists() and mark.read_text())

    def made(self):
        """A line for each time that a costly video was made."""
        return self.log.read_text().splitlines() if self.log.exists() else []

    def yaml(self, name):
        return yaml.safe_load((self.folder / name).read_text())

    def latest_results(self):
        """The subjects in the newest run's report, by name."""
        runs = (self.folder / "data/runs").glob("*/readings")
        readings = max(runs, key=lambda path: path.stat().st_mtime_ns)
        assert (readings.parent / "report/index.html").exists()
        return {file.stem: SubjectResult.load(file) for file in readings.glob("*.json")}


def finish(process, fails=False):
    try:
        output, _ = process.communicate(timeout=1800)
    finally:
        process.kill()
    assert bool(process.returncode) == fails, output
    return output


def wait_for(condition, seconds=300):
    for _ in range(seconds * 10):
        if found := condition():
            return found
        time.sleep(0.1)
    raise TimeoutError


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
