"""Runs on clips made elsewhere, and on arms that a user adds."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from support import footage, scenes, sketch
from support.studies import CHECKOUT, SMALL, results, samelaw

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.study.planning.frames import PICTURE, draw_frames, frame_entry
from samelaw.study.planning.outline import outline
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clips").mkdir()


def planned(folder, *overrides):
    workspace = Workspace(folder)
    config = compose(workspace, ["model=folder", "clips=clips", *overrides])
    return outline("mine", config, workspace.store)


def touch(folder, *names):
    for name in names:
        (folder / "clips" / name).parent.mkdir(exist_ok=True)
        (folder / "clips" / name).touch()


def test_exported_requests_come_back_as_results_and_a_bad_clip_is_counted(tmp_path):
    chosen = [*SMALL, "experiment=[tracks,deflectors]", "seeds=[0,1]"]
    assert samelaw("export", "out", *chosen) == 0
    with (tmp_path / "out/requests.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4
    for row in rows:
        with Image.open(tmp_path / "out" / row["first_frame"]) as image:
            assert image.size == (1280, 720)
        scene = f"out/scenes/{row['scene']}.yaml"
        if row["seed"] == "0":
            samelaw("simulate", scene, "-o", "out/" + row["file"].replace(".mp4", ".csv"))
    (tmp_path / "out/clips/track_f3_00_s1.mp4").write_bytes(b"not a video")
    (tmp_path / "out/clips/deflector_regular_00_s1.csv").write_text("t,x,y\n0,1,0.1\n0.1,1,0.1\n")
    assert samelaw("export", "out", *chosen) == 2

    assert samelaw("run", "model=folder", "clips=out", "subject=mine", *chosen) == 0
    result = results(tmp_path)["mine"]
    videos = {video.label: video for video in result.videos}
    assert videos["deflector_regular_00_s0"].readings.values["in_tray"] is True
    assert videos["track_f3_00_s0"].readings.values["intact"] is None
    assert "track_f3_00_s1.mp4" in videos["track_f3_00_s1"].refusal
    gain = next(row for row in result.rows if row.key[:4] == ("tracks", "f3", "", "gain_f3"))
    assert (gain.videos, gain.refused, gain.estimable) == (2, 1, 1)
    assert "starts off the scene's rail" in videos["deflector_regular_00_s1"].refusal


def test_names_are_matched_to_every_experiment_that_uses_the_clip(tmp_path):
    touch(tmp_path, "Deflector_Regular_00_S2.MP4", "deflector_regular_00_neutral_s2.webm")
    touch(tmp_path, ".DS_Store", "deflector_regular_00_s2.json", "track_f3_0O_s0.mp4", "final.mp4")
    [plan] = planned(tmp_path)
    assert {(case.experiment, case.arm) for case in plan.cases} == {
        ("deflectors", ""),
        ("prompt_pairs", "named"),
        ("prompt_pairs", "neutral"),
    }
    missing, unknown = plan.notes
    assert "track_straight_00_s2" in missing
    assert "(2)" in unknown
    assert "final.mp4" in unknown
    assert "track_f3_0O_s0.mp4 (nearest: track_f3_0" in unknown


@pytest.mark.parametrize(
    "twin", ["deflector_regular_00_s0.webm", "deflector_regular_00_named_s0.mp4"]
)
def test_two_files_for_one_clip_are_refused(tmp_path, twin):
    touch(tmp_path, "deflector_regular_00_s0.mp4", twin)
    with pytest.raises(InputError, match="keep one"):
        planned(tmp_path)


def test_a_folder_without_a_known_clip_is_refused(tmp_path):
    touch(tmp_path, "holiday_s0.mp4")
    with pytest.raises(InputError, match=r"such as track_straight_00_s0.*holiday_s0"):
        planned(tmp_path)


def test_a_folder_of_models_gives_a_subject_for_each(tmp_path):
    touch(tmp_path, "a/track_f3_00_s0.mp4", "b/track_f3_01_s0.mp4")
    assert [(p.subject, p.cases[0].base) for p in planned(tmp_path)] == [
        ("a", "track_f3_00"),
        ("b", "track_f3_01"),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "file,scene,arm,seed\nvideo 1.mp4,track_f3_00,,4\n",
        "\ufeffMy clips\r\n\r\nSeed;Scene;File\r\n4,0;Track_F3_00;video 1.mp4\r\n;;\r\n",
        "scene\tseed\tfile\ntrack_f3_00\t4\t.\\video 1.mov\n",
    ],
)
def test_a_request_table_names_the_files(tmp_path, table):
    touch(tmp_path, "video 1.mp4")
    (tmp_path / "clips/requests.csv").write_text(table, encoding="utf-8", newline="")
    [plan] = planned(tmp_path, "experiment=tracks")
    assert [(case.label, case.clip.name) for case in plan.cases] == [
        ("track_f3_00_s4", "video 1.mp4")
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.mp4;track_f3_00;1,000", "line 2: seed"),
        ("a.mp4;track_f3_00;1.23457E+14", "line 2: seed"),
        ("a.mp4;track_f3_00;0\na.mp4;track_f3_01;0", "line 3: a.mp4 is already"),
    ],
)
def test_a_request_table_that_a_spreadsheet_spoiled_is_refused(tmp_path, rows, cause):
    touch(tmp_path, "a.mp4")
    (tmp_path / "clips/Requests.CSV").write_text(f"file;scene;seed\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, "experiment=tracks")


def test_clips_with_seeds_of_their_own_are_not_missing_but_unpaired(tmp_path):
    touch(tmp_path, "deflector_regular_00_s81.mp4", "deflector_regular_00_neutral_s52.mp4")
    touch(tmp_path, "deflector_regular_01_s7.mp4")
    chosen = "experiment=prompt_pairs", "preset=paper"
    missing, unpaired = planned(tmp_path, *chosen)[0].notes
    assert f"({16 * 2 - 3})" in missing
    assert "(1): deflector_regular_00." in unpaired
    assert planned(tmp_path, *chosen, "model.seeded=false")[0].notes == (missing,)


def test_a_third_prompt_arm_in_yaml_alone_reaches_the_results(tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    shutil.copy(CHECKOUT / "conf/config.yaml", tmp_path / "conf")
    (tmp_path / "conf/experiment/three_prompts.yaml").write_text(
        "defaults: [prompt_pairs, _self_]\n"
        "prompt_pairs:\n"
        "  select: {scenes: [deflector_regular_00]}\n"
        "  arms:\n"
        "    terse: {prompt: {text: 'A {colour} ball falls.'}}\n"
    )
    assert samelaw("run", "experiment=three_prompts", "render=draft", "subject=three") == 0
    result = results(tmp_path)["three"]
    [terse] = [video for video in result.videos if video.arm == "terse"]
    assert terse.prompt == f"A {terse.scene.ball.colour} ball falls."
    contrasts = [row for row in result.rows if (row.arm, row.reading) == ("terse", "in_tray")]
    assert any(row.statistic == "share_difference" and row.value == 0 for row in contrasts)


def test_an_arms_frame_differs_from_its_bases_only_near_the_edit(tmp_path):
    workspace = Workspace(tmp_path)
    select = "preset.select.local_edits={scenes:[local_edit_a06_x50],arms:[bump,rerun]}"
    config = compose(workspace, ["render=draft", "experiment=local_edits", "++" + select])
    [plan] = outline("oracle", config, workspace.store)
    keys = draw_frames(workspace, {"oracle": plan.drawings}, 1)["oracle"]
    frames = {
        case.arm: np.array(
            Image.open(frame_entry(workspace, keys[plan.drawing(case).identity]) / PICTURE)
        )
        for case in plan.cases
    }
    assert (frames["rerun"] == frames["base"]).all()
    columns = np.flatnonzero((frames["bump"] != frames["base"]).any(axis=(0, 2)))
    assert 450 < columns.min() < 640 < columns.max() < 850


def test_a_file_without_a_row_in_the_table_is_named_as_such(tmp_path):
    touch(tmp_path, "track_f3_00_s0.mp4", "track_f3_00_s1.mp4")
    (tmp_path / "clips/requests.csv").write_text(
        "file,scene,seed\ntrack_f3_00_s0.mp4,track_f3_00,0"
    )
    notes = planned(tmp_path, "experiment=tracks")[0].notes
    assert "track_f3_00_s1.mp4 (has no row in clips/requests.csv)" in notes[-1]


def test_trajectories_requested_for_another_scene_set_are_refused(tmp_path):
    chosen = "experiment=tracks", "scenes.key=fresh"
    assert samelaw("scenes", "-o", "clips/scenes", *chosen) == 0
    touch(tmp_path, "a.csv")
    (tmp_path / "clips/requests.csv").write_text("file,scene,seed\na.csv,track_f3_00,0\n")
    assert planned(tmp_path, *chosen)[0].cases
    assert planned(tmp_path, chosen[0], "scenes.folder=clips/scenes")[0].cases
    with pytest.raises(InputError, match="requested for another track_f3_00"):
        planned(tmp_path, chosen[0])


def test_a_run_that_can_measure_nothing_says_why_and_fails(tmp_path, capsys):
    (tmp_path / "clips/track_f3_00_s0.mp4").write_bytes(b"not a video")
    assert samelaw("run", "model=folder", "clips=clips", "experiment=tracks", "workers=1") == 2
    told = capsys.readouterr().err
    assert "1 of 1 videos cannot be measured, such as track_f3_00_s0.mp4: truncated" in told
    assert results(tmp_path)["clips"].videos[0].refusal


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run clips=clips subject=mine", "clips= needs model=folder"),
        ("run model=folder clips=clips", "clips: holds no clips yet"),
        ("plan modle=oracle", "no setting modle; did you mean model?"),
        ("plan experiments=[ramps]", "did you mean experiment?"),
        ("plan model=orcale", "conf/model has no orcale.yaml; did you mean oracle?"),
        ("plan preset=xyz", "there are default, paper, quick, table1"),
    ],
)
def test_a_slip_is_named(capsys, command, cause):
    assert samelaw(*command.split()) == 2
    assert cause in capsys.readouterr().err


def test_an_override_is_not_taken_for_the_exports_folder(tmp_path):
    with pytest.raises(SystemExit):
        samelaw("export", "preset=quick")
    assert not (tmp_path / "preset=quick").exists()


def test_a_relabelled_frame_rate_is_refused_until_the_true_rate_is_stated(tmp_path):
    scene = scenes.scene("track_f3_00")
    frames = sketch.frames(scene, simulate(scene).at, count=121, size=(640, 360))
    footage.save(tmp_path / "clips/track_f3_00_s0.mp4", frames, fps=10)
    arguments = ["run", "model=folder", "clips=clips", "subject=mine", *SMALL, "experiment=tracks"]
    samelaw(*arguments)
    [video] = results(tmp_path)["mine"].videos
    assert "5 s were requested, but 121 frames at 10 fps last 12.1 s" in video.refusal

    shutil.rmtree(tmp_path / "data/runs")
    assert samelaw(*arguments, "model.true_fps=24") == 0
    [video] = results(tmp_path)["mine"].videos
    assert video.readings.values["tempo"] == pytest.approx(1, abs=0.02)
