"""Damaged entries are restored or stop the run, and a crash or a bad video is contained."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.servers import clip
from support.studies import new_study, results, samelaw
from support.team import RAMPS, store_with_frames

from samelaw.errors import InputError
from samelaw.render.still import Still
from samelaw.study.parallel import spread

PROGRAM = "import shutil, sys; open('calls', 'a').write('.'); shutil.copy('clip.mp4', sys.argv[1])"
ARGV = [sys.executable, "-S", "make.py", "{out}", "{image}", "{prompt}", "{seed}"]
COSTLY = ["model=own", "backend=command", "backend.revision=1", f"backend.argv={json.dumps(ARGV)}"]
DAMAGES = {
    "truncated video": lambda entry: os.truncate(next(entry.glob("*.mp4")), 100),
    "shorter video": lambda entry: next(entry.glob("*.mp4")).write_bytes(clip(30, 24)),
    "deleted video": lambda entry: next(entry.glob("*.mp4")).unlink(),
    "empty record": lambda entry: (entry / "record.json").write_text(""),
    "truncated record": lambda entry: os.truncate(entry / "record.json", 60),
    "deleted record": lambda entry: (entry / "record.json").unlink(),
}


@pytest.fixture(autouse=True)
def store_path(tmp_path, monkeypatch):
    """A study of two ramps in the current directory, and its own store."""
    root = store_with_frames(tmp_path / "linked")
    root = shutil.copytree(root, tmp_path / "store")  # Damage must not reach the shared files.
    monkeypatch.setenv("SAMELAW_STORE", str(root))
    monkeypatch.setattr(sys, "path", list(sys.path))
    overrides = [*RAMPS, "workers=1"]
    study = new_study(tmp_path / "study", subjects=[], experiments=["ramps"], overrides=overrides)
    monkeypatch.chdir(study)
    Path("make.py").write_text(PROGRAM)
    Path("clip.mp4").write_bytes(clip(37, 24))
    return root


def generate(*overrides):
    return samelaw("run", *COSTLY, "subject=mine", "only=generate", *overrides)


def run_stages(subject):
    for stage in (["scenes"], ["frames"], ["plan"], ["generate", subject]):
        if status := samelaw("stage", *stage):
            return status
    return 0


def count_calls():
    return len(Path("calls").read_text())


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_video_is_restored_from_its_other_copy(store_path, damage):
    assert generate() == run_stages("mine") == 0
    versioned = sorted(Path("data/videos/mine").iterdir())
    stored = store_path / "kept/videos" / versioned[1].name
    expected = [read_files(versioned[0]), read_files(stored)]
    DAMAGES[damage](versioned[0])
    DAMAGES[damage](stored)
    assert samelaw("stage", "generate", "mine") == 0
    assert [read_files(versioned[0]), read_files(stored)] == expected
    assert count_calls() == 2


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_costly_video_without_an_intact_copy_stops_the_run(store_path, capsys, damage):
    assert generate() == 0
    entry = next(store_path.glob("kept/videos/*"))
    DAMAGES[damage](entry)
    remains = read_files(entry)
    for part in ("generate", "measure"):
        assert samelaw("run", *COSTLY, "subject=mine", f"only={part}") == 2
        assert str(entry) in capsys.readouterr().err
    assert samelaw("plan", "--json") == 0
    total = json.loads(capsys.readouterr().out)["mine"]["total"]
    assert (total["stored"], total["damaged"], total["to_make"]) == (1, 1, 0)
    assert (count_calls(), read_files(entry)) == (2, remains)


def test_damaged_free_entries_are_computed_again(store_path):
    assert samelaw("run", "model=oracle") == 0
    expected = results(Path.cwd())["oracle"].videos
    shutil.rmtree("data/runs")
    first, second = store_path.glob("cache/videos/*")
    DAMAGES["shorter video"](first)
    DAMAGES["empty record"](second)
    for path in store_path.glob("cache/tracks/*/trajectory.csv"):
        os.truncate(path, 300)
    for shelf in ("readings", "summaries", "scenes", "compositions"):
        for path in store_path.glob(f"cache/{shelf}/*/record.json"):
            path.write_text("")
    assert samelaw("run", "model=oracle") == 0
    assert [v.track for v in results(Path.cwd())["oracle"].videos] == [v.track for v in expected]


def get_used_frame(store_path):
    record = json.loads(next(store_path.glob("*/videos/*/record.json")).read_text())
    return store_path / "kept/frames" / record["first_frame"]


def test_a_truncated_first_frame_is_named_if_pinned(store_path, capsys):
    assert generate() == 0
    os.truncate(path := get_used_frame(store_path) / "first_frame.png", 1000)
    assert generate("seed=1") == 2
    assert str(path) in capsys.readouterr().err
    assert count_calls() == 2


def test_a_truncated_first_frame_is_drawn_again_if_not_pinned(store_path):
    assert samelaw("run", "model=oracle", "only=generate") == 0
    expected = (path := get_used_frame(store_path) / "first_frame.png").read_bytes()
    os.truncate(path, 1000)
    assert samelaw("run", "model=oracle", "only=frames") == 0
    assert path.read_bytes() == expected


def test_an_outdated_still_is_replaced_and_its_pinned_frame_stays(store_path):
    assert generate() == 0
    entry = get_used_frame(store_path)
    expected = (entry / "first_frame.png").read_bytes()
    with zipfile.ZipFile(entry / "still.npz", "w") as archive:
        archive.writestr("header.json", json.dumps({"kind": "still", "format": 0}))
    assert samelaw("run", "model=oracle", "only=generate") == generate() == 0
    assert Still.load(entry / "still.npz").first_frame.shape == (720, 1280, 3)
    assert ((entry / "first_frame.png").read_bytes(), count_calls()) == (expected, 2)


def test_after_a_video_of_the_wrong_length_nothing_is_generated_until_a_setting_changes(capsys):
    Path("clip.mp4").write_bytes(clip(20, 24))
    assert [generate(), generate(), generate("seed=5")] == [2, 2, 2]
    assert capsys.readouterr().err.count("has 20 frames, not the 37") == 3
    assert count_calls() == 1
    assert generate("allow_mismatch=true") == 0
    assert count_calls() == 2


def test_a_corrected_frame_rate_lets_generation_continue():
    Path("clip.mp4").write_bytes(clip(37, 30))
    assert generate() == 2
    assert samelaw("run", *COSTLY, "only=generate", "model.true_fps=24") == 0
    assert count_calls() == 2


def test_plan_works_on_a_read_only_store(store_path):
    assert generate() == 0
    subprocess.run(["chmod", "-R", "a-w", store_path], check=True)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    assert subprocess.run([*unprivileged, "mkdir", store_path / "new"]).returncode
    command = [*unprivileged, "samelaw", "plan", *COSTLY, "subject=mine", "seeds=[0,1]", "--json"]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    subprocess.run(["chmod", "-R", "u+w", store_path], check=True)
    total = json.loads(output)["mine"]["total"]
    assert (total["stored"], total["to_make"]) == (2, 2)


def test_a_worker_crash_names_its_item_and_spares_the_others():
    signals = [signal.SIGCHLD] * 3 + [signal.SIGKILL] + [signal.SIGCHLD] * 3
    outcomes = spread(signal.raise_signal, signals, "", 2, on_crash=lambda item: item.name)
    assert outcomes == [None] * 3 + ["SIGKILL"] + [None] * 3
    with pytest.raises(InputError, match=rf"^{signal.SIGKILL}: its worker process crashed"):
        spread(signal.raise_signal, signals, "", 2)


def test_a_clip_that_crashes_the_tracker_is_named_and_retried_in_the_next_run(capsys):
    Path("crash.py").write_text(
        "import ctypes, faulthandler, os, samelaw.study.measuring.track as module\n"
        "faulthandler.disable(); load = module.load_clip\n"
        "def load_clip(path, *args, **options):\n"
        "    if 'ramp_30' in path.name and os.path.exists('crashing'): ctypes.string_at(0)\n"
        "    return load(path, *args, **options)\n"
        "module.load_clip = load_clip\n"
    )
    command = ["samelaw", "run", "model=oracle", "plugins=[crash]"]
    Path("crashing").touch()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "1 of 2 videos cannot be measured, such as ramp_30_s0.mp4: its worker" in done.stderr
    Path("crashing").unlink()
    assert "2 of 2 videos" in subprocess.run(command, capture_output=True, text=True).stdout


def test_a_run_in_which_no_video_is_readable_fails_after_its_report(capsys):
    assert samelaw("run", "model=oracle", "+model.backend.vanishing=1") == 2
    assert "no video of this run could be read. ramp_" in capsys.readouterr().err
    assert list(Path("data/runs").glob("*/report/index.html"))
    assert samelaw("run", *COSTLY, "subject=mine") == 2  # Its videos show no board.
    assert "no video of this run could be read" in capsys.readouterr().err
    assert run_stages("mine") == samelaw("stage", "generate", "oracle+vanishing-1") == 0
    for stage in (["track", "mine"], ["track", "oracle+vanishing-1"], ["read"]):
        assert samelaw("stage", *stage) == 0
    assert samelaw("stage", "report") == 2
