"""Every release must open each sample here whole. `take_sample.py` adds one."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support.studies import results, samelaw

from samelaw.errors import InputError
from samelaw.render.still import Still
from samelaw.report.results import SubjectResult
from samelaw.study.generation.journal import Journal, State
from samelaw.study.measuring.track import load_track
from samelaw.study.storage.ledger import Ledger
from samelaw.study.storage.store import read_record
from samelaw.study.storage.workspace import Workspace
from samelaw.study.team.start import start_study
from samelaw.vision.observation import save_observation
from samelaw.world.scene_file import load_scene, scene_text

SAMPLES = sorted(path.parent for path in Path(__file__).parent.glob("*/params.yaml"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def study(request, tmp_path, monkeypatch):
    start_study(tmp_path)
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAMELAW_STORE", str(tmp_path / "store"))
    return Workspace.here()


def only(pattern):
    [path] = Path().glob(pattern)
    return path


def holds(new, old):
    """Whether everything in the plain data `old` is in `new`."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old or (new != new and old != old)


def test_there_is_a_sample():
    assert SAMPLES


def test_scenes_lose_nothing(study):
    files = list(Path("scenes").iterdir())
    assert len(files) >= 4
    for file in files:
        old = yaml.safe_load(file.read_text())
        assert holds(yaml.safe_load(scene_text(load_scene(file))), old | {"format": 1})


def test_a_trajectory_and_its_flags_lose_nothing(study):
    entry = only("data/tracks/kept/*/")
    save_observation(load_track(entry), "again.csv")
    tables = [
        np.genfromtxt(file, delimiter=",") for file in ("again.csv", entry / "trajectory.csv")
    ]
    np.testing.assert_array_equal(*tables)
    records = ("again.json", entry / "trajectory.json")
    assert holds(*(json.loads(Path(file).read_text()) for file in records))


def test_results_lose_nothing(study):
    file = Path("data/readings/kept.json")
    result = SubjectResult.load(file)
    assert result.measurement
    assert holds(json.loads(result.model_dump_json()), json.loads(file.read_text()))


def test_the_ledger_the_frame_and_the_journal_open(study):
    ledger, frame = Ledger.of(study, "kept"), only("store/kept/frames/*")
    assert ledger.entries("video") == {only("store/kept/videos/*").name: "ramp_30_s0"}
    assert ledger.entries("frame", "pin") == {only("store/kept/pins/*").name: frame.name}
    still = Still.load(frame / "still.npz")
    np.testing.assert_array_equal(still.first_frame, Image.open(frame / "first_frame.png"))
    attempt = Journal(study.store).latest("sample")
    assert (attempt.state, attempt.cost, attempt.task) == (State.OPEN, 0.5, {"id": "task-1"})


def test_an_upgrade_finds_the_costly_video_under_its_key_and_measures_it(study):
    """The sample has neither the model's weights nor its clip, so generating would fail."""
    overrides = yaml.safe_load(Path("subjects.yaml").read_text())["kept"]
    assert samelaw("run", *overrides, "subject=kept", "workers=1") == 0
    [video] = results(study.root)["kept"].videos
    assert video.key == only("store/kept/videos/*").name
    assert video.readings.values["height_ratio"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("pattern", "opening"),
    [
        ("scenes/ramp_30.yaml", lambda _, file: load_scene(file)),
        ("store/kept/videos/*/record.json", lambda _, file: read_record(file.parent)),
        ("store/kept/tasks.jsonl", lambda study, _: Journal(study.store)),
        ("ledger/kept.txt", lambda study, _: Ledger.listed(study, "video")),
        ("ledger/weights.tsv", lambda study, _: study.store.weights.of_absent([Path("absent")])),
        ("data/tracks/kept/*/trajectory.json", lambda _, file: load_track(file.parent)),
        ("data/readings/kept.json", lambda _, file: SubjectResult.load(file)),
    ],
)
def test_a_newer_format_is_refused(study, pattern, opening):
    file = only(pattern)
    text, count = re.subn(r'(format"?:?\s*)\d+', r"\g<1>99", file.read_text(), count=1)
    assert count
    file.write_text(text)
    with pytest.raises(InputError, match=r"format|version|newer"):
        opening(study, file)
