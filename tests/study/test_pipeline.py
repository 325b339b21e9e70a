import json
import shutil
from contextlib import chdir

import pytest
from support.studies import SMALL, new_study, repro, samelaw, set_params

from samelaw.report.results import SubjectResult
from samelaw.study.storage.digests import file_digest
from samelaw.study.storage.store import read_record


def reading(study, subject, label, name):
    result = SubjectResult.load(study / f"data/readings/{subject}.json")
    return next(video for video in result.videos if video.label == label).readings.values[name]


def test_dvc_repro_builds_everything_once_and_then_only_what_changed(tmp_path):
    study = new_study(tmp_path)
    shared = {"scenes", "read", "report", "frames", "plan"}
    assert repro(study) == shared | {"generate@oracle", "track@oracle"}
    assert (study / "data/report/index.html").exists()
    assert "oracle" in (study / "data/metrics.json").read_text()
    assert len(list(study.glob("data/frames/*/first_frame.png"))) == 2
    assert len(list(study.glob("data/videos/oracle/*/*.mp4"))) == 2
    assert len(list(study.glob("data/tracks/oracle/*/trajectory.csv"))) == 2
    assert reading(study, "oracle", "track_f3_00_s0", "gain_f3") == pytest.approx(1, abs=0.02)
    assert reading(study, "oracle", "deflector_regular_00_s0", "contact_order") == [1, 2, 3]

    assert repro(study) == set()

    away = (study / "data/videos").rename(study / "away")
    with chdir(study):
        assert samelaw("stage", "track", "oracle") == 2
    assert len(list(study.glob("data/tracks/oracle/*/trajectory.csv"))) == 2
    away.rename(study / "data/videos")

    set_params(study, subjects=["oracle", "cruise"])
    assert repro(study) == shared | {"generate@cruise", "track@cruise"}
    assert reading(study, "cruise", "track_f3_00_s0", "phase_deg_f3") > 15


@pytest.mark.slow
def test_a_damaged_trajectory_is_restored_and_a_new_one_reaches_the_summaries(tmp_path):
    study = new_study(tmp_path, experiments=["tracks"], overrides=SMALL[:2])
    repro(study)
    [table] = study.glob("data/tracks/oracle/*/trajectory.csv")
    rows = [line.split(",") for line in table.read_text().split()[1:]]
    original, slowed = table.read_text(), "".join(f"{2 * float(t)},{x},{y}\n" for t, x, y in rows)
    table.write_text(f"t,x,y\n{slowed}")
    assert repro(study) == {"track@oracle"}
    assert table.read_text() == original

    table.write_text(f"t,x,y\n{slowed}")
    record = read_record(table.parent)
    record["digests"][table.name] = file_digest(table)
    table.with_name("record.json").write_text(json.dumps(record, indent=1))
    assert repro(study) == {"track@oracle", "read", "report"}
    result = SubjectResult.load(study / "data/readings/oracle.json")
    tempos = [row.value for row in result.rows if row.key[1:4] == ("f3", "", "tempo")]
    assert tempos == [pytest.approx(2, abs=0.02)]


@pytest.mark.slow
def test_an_added_seed_makes_only_its_own_videos_even_with_an_empty_store(tmp_path, monkeypatch):
    study = new_study(tmp_path / "study")
    repro(study)
    monkeypatch.setenv("SAMELAW_STORE", str(tmp_path / "empty"))
    set_params(study, overrides=[*SMALL, "seeds=[0,1]"])
    repro(study)
    made = sorted(path.name for path in (tmp_path / "empty").glob("cache/videos/*/*.mp4"))
    assert made == ["deflector_regular_00_s1.mp4", "track_f3_00_s1.mp4"]
    assert len(list((tmp_path / "empty").glob("cache/tracks/*"))) == 2
    assert not list((tmp_path / "empty").glob("*/frames/*"))

    stored = set((tmp_path / "empty").glob("cache/readings/*"))
    set_params(study, overrides=[*SMALL, "seeds=[0,1,2]"])
    repro(study)
    assert len(set((tmp_path / "empty").glob("cache/readings/*")) - stored) <= 2


@pytest.mark.slow
def test_a_clip_replaced_in_place_gives_new_results(tmp_path, monkeypatch):
    overrides = ["model=folder", "clips=clips"]
    study = new_study(tmp_path, subjects=["mine"], overrides=overrides)
    monkeypatch.chdir(study)
    clip = study / "clips/track_f3_00_s0.csv"
    samelaw("simulate", "track_f3_00", "-o", clip)
    repro(study)
    assert reading(study, "mine", "track_f3_00_s0", "tempo") == pytest.approx(1, abs=0.004)

    rows = [line.split(",") for line in clip.read_text().split()[1:]]
    clip.write_text("t,x,y\n" + "".join(f"{2 * float(t)},{x},{y}\n" for t, x, y in rows))
    assert "track@mine" in repro(study)
    assert reading(study, "mine", "track_f3_00_s0", "tempo") == pytest.approx(2, abs=0.02)


@pytest.mark.slow
def test_the_authors_clips_give_a_table_for_nine_models(tmp_path, published):
    shutil.copytree(published / "clips", tmp_path / "clips")
    overrides = ["clips=clips", f"scenes.folder='{published / 'scenes'}'"]
    study = new_study(tmp_path, subjects=["folder"], overrides=overrides, experiments=None)
    repro(study)
    models = sorted(path.name for path in (published / "clips").iterdir())
    assert len(models) == 9
    assert sorted(json.loads((study / "data/metrics.json").read_text())) == models
    for model in models:
        result = SubjectResult.load(study / f"data/readings/{model}.json")
        assert not result.synthetic
        assert {video.label for video in result.videos} == {
            path.stem for path in (published / "clips" / model).iterdir()
        }
