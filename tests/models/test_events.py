"""What happens to a study, and how many videos each event buys. The server does the counting."""

import json
import os
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
from support.buying import FAST, PAID, buy, each_once, finished, fresh_store, in_background
from support.servers import KEY
from support.studies import CHECKOUT, SMALL, new_study, samelaw, set_params

import samelaw as package
from samelaw.report.results import SubjectResult

SETTINGS = [*SMALL, FAST, *PAID]
OTHER_PROMPT = "prompt.templates.track.text='A ball rolls.'"
UNREADABLE = "no video of this run could be read"  # The mock's videos are blank.
slow = pytest.mark.slow


def shell(*command, fails=False):
    done = subprocess.run(command, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr


def commit():
    shell("git", "add", "-A")
    shell("git", "commit", "-qm", "Run the study")


def generate(**options):
    return shell("dvc", "repro", "generate", **options)


def versioned():
    return sorted(path.name for path in Path("data/videos").glob("*/*/*.mp4"))


@pytest.fixture
def study(ark, home, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    return new_study(home, subjects=["seedance20"], overrides=SETTINGS)


@pytest.fixture
def use_an_empty_store(tmp_path, store, monkeypatch):
    def switch():
        monkeypatch.setenv("SAMELAW_STORE", str(fresh_store(tmp_path / "empty", store)))

    return switch


def test_a_new_seed_or_scene_buys_only_the_missing(ark, study):
    assert buy(ark, "experiment=tracks") == 0
    each_once(ark, 1)
    assert buy(ark) == 0
    each_once(ark, 2)
    assert buy(ark, "seeds=[0,1]") == 0
    each_once(ark, 4)


def test_identical_runs_at_once_buy_each_video_once(ark, study):
    jobs = [in_background(partial(buy, ark, "seeds=[0,1,2]")) for _ in range(3)]
    assert list(map(finished, jobs)) == [0, 0, 0]
    assert ark.posts == 6
    each_once(ark, 6)


@slow
def test_a_raised_budget_an_upgrade_and_a_forced_run(ark, study, tmp_path, monkeypatch):
    def reported():
        return SubjectResult.load(study / "data/readings/seedance20.json")

    set_params(study, overrides=[*SMALL, FAST])
    assert "no budget is set" in shell("dvc", "repro", fails=True)
    assert not list(study.glob("data/frames/*/")) and ark.api.calls == []

    set_params(study, overrides=[*SMALL, FAST, "price=0.2", "budget=1"])
    assert UNREADABLE in shell("dvc", "repro", fails=True)
    assert "1 of 2 videos are not made" in reported().notes[0]
    assert (study / "data/report/index.html").exists()

    set_params(study, overrides=SETTINGS)
    generate()
    each_once(ark, 2)

    upgraded = tmp_path / "upgraded/samelaw"
    shutil.copytree(Path(package.__file__).parent, upgraded)
    shutil.copytree(CHECKOUT / "conf", upgraded / "conf", dirs_exist_ok=True)
    for name in (
        "vision/track.py",
        "render/still.py",
        "models/hosted.py",
        "study/planning/plan.py",
    ):
        with (upgraded / name).open("a") as file:
            file.write("\nEDITED = True\n")
    monkeypatch.setenv("PYTHONPATH", str(upgraded.parent))
    before = reported().measurement
    assert UNREADABLE in shell("dvc", "repro", "--force", fails=True)
    assert reported().measurement != before and not reported().notes
    assert ark.posts == 2
    assert not any(KEY.encode() in p.read_bytes() for p in study.rglob("*") if p.is_file())


@slow
def test_a_prompt_is_changed_and_then_restored_after_gc_with_an_empty_store(
    ark, study, use_an_empty_store
):
    generate()
    set_params(study, overrides=[*SETTINGS, OTHER_PROMPT])
    shell("dvc", "repro", "track")
    each_once(ark, 3)
    assert len(versioned()) == 3
    tracked = json.loads((study / "data/tracks/seedance20/index.json").read_text())
    records = [(study / each["video"]).with_name("record.json") for each in tracked.values()]
    prompts = [json.loads(path.read_text())["prompt"] for path in records]
    assert len(prompts) == 2 and "A ball rolls." in prompts

    shell("dvc", "gc", "--workspace", "--force")
    use_an_empty_store()
    set_params(study, overrides=SETTINGS)
    generate()
    assert (ark.posts, len(versioned())) == (3, 3)


@slow
def test_a_kill_and_a_forced_checkout_buy_only_the_remainder(ark, study):
    generate()
    commit()
    set_params(study, overrides=[*SETTINGS, "seeds=[0,1,2]", "backend.concurrency=1"])
    ark.faults["download"] = [None, lambda: os.killpg(run.pid, signal.SIGKILL)]
    run = subprocess.Popen(["dvc", "repro", "generate"], start_new_session=True)
    assert run.wait(600) == -signal.SIGKILL
    assert ark.posts == 4

    shell("dvc", "checkout", "--force", "generate")
    shell("git", "checkout", "--", "ledger")
    generate()
    each_once(ark, 6)
    assert len(versioned()) == 6


@slow
def test_a_failed_temporary_experiment_keeps_its_videos_and_its_spending(ark, study, capsys):
    commit()
    ark.faults["create"] = [None, 400]
    assert "HTTP 400" in shell("dvc", "exp", "run", "--temp", "generate", fails=True)
    each_once(ark, 1)
    assert samelaw("plan", "model=wan30", "--json") == 0
    assert json.loads(capsys.readouterr().out)["wan30"]["spent"] == 1
    generate()
    each_once(ark, 2)


@slow
def test_the_pipeline_after_a_sweep_buys_nothing_and_needs_no_budget(ark, study):
    set_params(study, subjects=[], overrides=SMALL)
    assert buy(ark, "--multirun", "seed=0,1", *PAID) == 0
    each_once(ark, 4)
    assert "budget" not in (study / "subjects.yaml").read_text()
    generate()
    assert (ark.posts, len(versioned())) == (4, 4)


@slow
def test_two_identical_runs_beside_the_pipeline_buy_each_video_once(ark, study):
    set_params(study, overrides=[*SETTINGS, "seeds=[0,1,2]"])
    ark.faults["task"] = ["stuck"] * 2  # Holds the pipeline up until the runs have joined it.
    pipeline = subprocess.Popen(["dvc", "repro", "generate"])
    while not ark.tasks:
        assert pipeline.poll() is None
        time.sleep(0.1)
    jobs = [in_background(partial(buy, ark, "backend.concurrency=4")) for _ in range(2)]
    while ark.posts < 3:
        assert pipeline.poll() is None
        time.sleep(0.1)
    ark.tasks["task-1"].ending = ark.tasks["task-2"].ending = None
    assert [pipeline.wait(600), *map(finished, jobs)] == [0, 0, 0]
    assert (ark.posts, len(versioned())) == (6, 6)
    each_once(ark, 6)


@slow
def test_a_teammate_buys_nothing_whether_or_not_they_pull(
    ark, study, tmp_path, monkeypatch, use_an_empty_store
):
    set_params(study, overrides=[*SMALL, FAST, "seeds=[0,1]", "price=0.2", "budget=3"])
    shell("dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    generate()
    commit()
    shell("dvc", "push", "--with-deps", "generate")
    shell("git", "clone", "-q", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    use_an_empty_store()

    assert "run `dvc pull`" in generate(fails=True)
    assert ark.posts == 3
    shell("dvc", "pull", "--force", "--with-deps", "generate")
    monkeypatch.delenv("ARK_API_KEY")
    assert "3 of the budget of 3 is spent" in shell("dvc", "repro", "--force", "generate")
    assert (ark.posts, len(versioned())) == (3, 3)
