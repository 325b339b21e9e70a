"""From a measured photograph through a study."""

import shutil

import numpy as np
import pytest
from PIL import Image
from support import builds
from support.studies import results, samelaw

from samelaw.photo.files import BuiltFiles
from samelaw.physics.simulate import simulate
from samelaw.study.planning.identity import geometry
from samelaw.study.planning.outline import outline
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace

BUILT = ["scenes=folder", "scenes.folder=built", "render=draft", "workers=1"]
TRACK, DEFLECTORS = ("track_f3_00", 0), ("deflector_irregular_00", 9)


@pytest.fixture
def study(photographed, tmp_path, monkeypatch):
    """Puts photographed scenes in the `built` folder of an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def add(*which):
        shutil.copytree((made := photographed(*which)).out.parent, "built", dirs_exist_ok=True)
        return made

    return add


def planned(*overrides):
    workspace = Workspace.here()
    [plan] = outline("subject", compose(workspace, [*BUILT, *overrides]), workspace.store)
    return {case.arm: case for case in plan.cases}


def errors(video):
    path = video.clip.path
    true = simulate(video.scene).at(path.t)
    return 1000 * np.hypot(path.x - true.x, path.y - true.y)


def test_each_photograph_is_paired_with_its_control(study):
    made = study(*TRACK)
    cases = planned("experiment=photographs", "++model.seeded=false")
    assert cases.keys() == {"twin", "photo"}
    assert cases["photo"].photograph and not cases["twin"].photograph
    assert cases["twin"].scene.camera == cases["photo"].scene.camera == made.measured.scene.camera
    assert planned("experiment=photographs_nominal").keys() == {"design", "twin", "photo"}
    cases = planned("experiment=photographs_nominal", "++model.seeded=false")
    assert cases.keys() == {"design", "photo"}
    assert geometry(cases["design"].scene) == geometry(made.design)  # So its videos are shared.


def test_the_experiment_needs_built_scenes_and_their_frames(study, tmp_path, capsys):
    assert samelaw("plan", "model=oracle", "experiment=photographs") == 2
    assert "samelaw photo" in capsys.readouterr().err
    study(*TRACK)
    (tmp_path / "built/track_f3_00.frame.png").unlink()
    assert samelaw("plan", "model=oracle", "experiment=photographs", *BUILT) == 2
    assert "track_f3_00.frame.png: missing" in capsys.readouterr().err


@pytest.mark.slow
def test_exact_videos_on_photographs_and_twins_track_within_a_millimetre(study, tmp_path):
    study(*TRACK), study(*DEFLECTORS)
    assert samelaw("run", "model=oracle", "experiment=photographs", *BUILT) == 0
    [result] = results(tmp_path).values()
    assert len(result.videos) == 4
    for video in result.videos:
        assert video.clip.get("intact") and errors(video).max() < 1
        if video.scene.family == "track":
            assert video.clip.get("gain_f3") == pytest.approx(1, abs=0.03)
        else:
            assert video.clip.get("order_correct")
    flags = [row.value for row in result.rows if row.reading.startswith("visual_change=")]
    assert flags == [0] * 8


@pytest.mark.slow
def test_a_model_gets_the_photographs_pixels_and_nothing_else(study, tmp_path):
    made = study(*TRACK)
    frame = BuiltFiles.beside(tmp_path / "built" / made.out.name).first_frame
    with Image.open(frame) as image, Image.open(made.image) as photograph:
        image.save(frame, exif=photograph.info["exif"])
    assert b"Testphone" in frame.read_bytes()
    assert samelaw("export", "out", "experiment=photographs", *BUILT) == 0
    sent = tmp_path / "out/frames/track_f3_00_photo.png"
    assert b"Testphone" not in sent.read_bytes()
    assert np.array_equal(Image.open(sent), made.measured.first_frame)
    assert not np.array_equal(Image.open(sent), Image.open(sent.with_stem("track_f3_00")))


@pytest.mark.slow
def test_a_film_of_the_rig_shows_whether_it_follows_the_law(study, tmp_path):
    made = study(*TRACK)
    motion = simulate(made.measured.scene).at
    (tmp_path / "films").mkdir()
    for seed, tempo in enumerate([1.0, 1.2]):
        path = tmp_path / f"films/track_f3_00_s{seed}.mov"
        builds.film(made.built, made.shot, lambda t, tempo=tempo: motion(t / tempo), path)
    assert samelaw("run", "model=folder", "clips=films", "experiment=tracks", *BUILT) == 0
    [result] = results(tmp_path).values()
    lawful, slowed = sorted(result.videos, key=lambda video: video.seed)
    assert lawful.clip.get("intact") and np.sqrt(np.mean(errors(lawful) ** 2)) < 1
    assert lawful.clip.get("gain_f3") == pytest.approx(1, abs=0.03)
    assert [each.clip.get("tempo") for each in (lawful, slowed)] == pytest.approx(
        [1, 1.2], abs=0.01
    )
