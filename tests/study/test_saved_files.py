"""Clip directories, request tables, path overrides and study YAML as users save and type them."""

import os
import shutil
import unicodedata
from pathlib import Path

import pytest
from support.studies import CHECKOUT, results, samelaw

from samelaw import api
from samelaw.errors import InputError
from samelaw.study.planning.outline import outline
from samelaw.study.runs import stages
from samelaw.study.runs.sweep import swept
from samelaw.study.settings.compose import compose
from samelaw.study.settings.subjects import definitions, record_subject
from samelaw.study.storage.workspace import Workspace
from samelaw.world.scene_file import load_scene, save_scene
from samelaw.world.trajectory import save_trajectory

CLIP = "track_f3_00_s0"
FOLDER_MODEL = ["model=folder", "experiment=tracks"]
PROMPT = "A ball rolls along a rail, at 20 °C.\n"
LATIN_1_NAME = os.fsdecode(b"vid\xe9o")
DIRECTORY_NAMES = [
    *("clips (1)", "lr=1e-4", "视频", "2027_01_08", "1e-4", "true", "a,b", "[old] runs", "[a]"),
    *("it's", "#3", "{x}", "${x}", "a\\b", "step:500", "50%&more", "~old", " padded "),
]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    return Workspace(tmp_path)


@pytest.fixture
def study(workspace):
    shutil.copy(CHECKOUT / "dvc.yaml", workspace.root)
    return workspace


def write_files(*names):
    for name in names:
        Path("clips", name).write_text(PROMPT)


def write_trajectory(path):
    Path(path).parent.mkdir(exist_ok=True)
    save_trajectory(api.simulate("track_f3_00"), path)


def list_clips(workspace):
    """The names of the files that are measured, and the note on those that are left out."""
    config = compose(workspace, [*FOLDER_MODEL, "clips=clips"])
    [plan] = outline("mine", config, workspace.store)
    note = "".join(note for note in plan.notes if "left out" in note)
    return [case.clip.name for case in plan.cases], note


@pytest.mark.parametrize("has_table", [False, True])
@pytest.mark.parametrize(
    "suffixes",
    [
        ("_00001.mp4", "_00001-audio.mp4", "_00001.png"),
        ("_00001-audio.mp4", "_00001.png"),
        ("_00012_.webp",),
        (".mp4_00001_.mp4",),
        (".mp4.mp4",),
        (" (1).mp4",),
        (".mp4", ".txt"),
        (".MOV", ".TXT", ".jpeg", ".srt", ".safetensors", ".mp3", "-audio.MOV"),
    ],
    ids="".join,
)
def test_a_generators_output_is_one_clip(workspace, suffixes, has_table):
    write_files(*(CLIP + suffix for suffix in suffixes))
    if has_table:
        Path("clips/requests.csv").write_text(f"file,scene,seed\n{CLIP}.mp4,track_f3_00,0\n")
    assert list_clips(workspace) == ([CLIP + suffixes[0]], "")


def test_two_generations_of_one_request_are_rejected(workspace):
    write_files(f"{CLIP}_00001.mp4", f"{CLIP}_00002.mp4")
    with pytest.raises(InputError, match=r"_00001.mp4 and .*_00002.mp4 .*keep one"):
        list_clips(workspace)


def test_the_exact_name_takes_precedence_over_a_counter(workspace):
    write_files(f"{CLIP}.mp4", f"{CLIP}_00002.mp4")
    names, note = list_clips(workspace)
    assert names == [f"{CLIP}.mp4"]
    assert f"{CLIP}_00002.mp4 ({CLIP}.mp4 is used instead)" in note


def test_a_row_does_not_take_the_file_of_another_row(workspace):
    write_files("out_00001.mp4")
    rows = "out.mp4,track_f3_01,0\nout_00001.webm,track_f3_02,0\nout_00001.mp4,track_f3_00,0\n"
    Path("clips/requests.csv").write_text(f"file,scene,seed\n{rows}")
    assert list_clips(workspace) == (["out_00001.mp4"], "")


def test_a_text_file_is_a_clip_only_if_it_is_a_trajectory(workspace):
    write_trajectory(f"clips/{CLIP}.txt")
    write_files("track_f3_00_s1.txt")
    names, note = list_clips(workspace)
    assert names == [f"{CLIP}.txt"]
    assert "track_f3_00_s1.txt (has no columns t, x, y)" in note


@pytest.mark.parametrize("normal_form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("encoding", "separator"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_a_request_table_is_read_as_excel_saves_it(workspace, encoding, separator, normal_form):
    name = unicodedata.normalize(normal_form, "vidéo.mp4")
    write_files(name)
    table = "file,scene,seed,prompt\r\nvidéo.mp4,track_f3_00,0,“slow” – 20 °C\r\n"
    Path("clips/requests.csv").write_bytes(table.replace(",", separator).encode(encoding))
    assert list_clips(workspace) == ([name], "")


def test_a_stray_file_name_that_is_not_utf8_is_listed(study, capsys):
    write_trajectory(f"clips/{CLIP}.csv")
    write_files(f"{LATIN_1_NAME}.mp4", f"{LATIN_1_NAME}_s0.mp4")
    Path("params.yaml").write_text(f"subjects: [mine]\noverrides: {[*FOLDER_MODEL, 'clips=clips']}")
    stages.fingerprint(study)
    stages.scenes(study)
    assert r"vid\xe9o.mp4" in capsys.readouterr().err


@pytest.mark.parametrize("directory", [LATIN_1_NAME, "."])
def test_a_clip_path_that_is_not_utf8_is_rejected(capsys, directory):
    write_trajectory(f"{LATIN_1_NAME}/{CLIP}.csv")
    assert samelaw("run", *FOLDER_MODEL, f"clips={directory}") == 2
    assert r"vid\xe9o" in (message := capsys.readouterr().err)
    assert "not valid UTF-8; rename" in message


def test_a_scene_file_name_that_is_not_utf8_is_rejected():
    save_scene(api.load_scene("track_f3_00"), f"{LATIN_1_NAME}.yaml")
    with pytest.raises(InputError, match=r"vid\\xe9o.yaml: .*rename"):
        load_scene(f"{LATIN_1_NAME}.yaml")


@pytest.mark.parametrize("name", DIRECTORY_NAMES)
def test_a_path_override_is_taken_literally(workspace, name):
    Path(name).mkdir()
    overrides = ["model=folder", f"clips={name}", "scenes=folder", f"scenes.folder={name}"]
    config = compose(workspace, overrides)
    assert config.model.load_backend().path == config.scenes.folder == Path(name)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("lr=1e-4/last.pt", ["lr=1e-4/last.pt"]),
        ("[epoch=3.ckpt, vae (1).pt]", ["epoch=3.ckpt", "vae (1).pt"]),
        ("['a,b.pt',c.pt]", ["a,b.pt", "c.pt"]),
        ("~/last.pt", ["~/last.pt"]),
        ("run${edition}.pt", ["run1.pt"]),
        ("null", []),
    ],
)
def test_a_backends_paths_need_no_inner_quotes(workspace, value, expected):
    backend = ["backend=callable", "backend.function=lab.sample", "backend.revision=r1"]
    config = compose(workspace, ["model=own", *backend, f"backend.weights={value}"])
    assert list(config.model.load_backend().weights) == [Path(p).expanduser() for p in expected]


def test_paths_with_symbols_can_be_swept(workspace):
    runs = swept(workspace, ["model=folder", "clips=lr=1e-4,视频,plain"])
    assert [str(compose(workspace, run).clips) for run in runs] == ["lr=1e-4", "视频", "plain"]


@pytest.mark.parametrize("flags", [[], ["--multirun"]])
def test_a_directory_with_symbols_is_measured(tmp_path, flags):
    write_trajectory(f"lr=1e-4, 视频 (1)/{CLIP}_00001.csv")
    assert samelaw("run", *flags, *FOLDER_MODEL, "clips=lr=1e-4, 视频 (1)", "workers=1") == 0
    [result] = results(tmp_path).values()
    assert result.videos[0].clip.get("gain_f3") == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("file_name", "text", "message"),
    [
        ("params.yaml", "overrides: [scenes.key=a]\noverrides: []", 'line 2: "overrides" is given'),
        ("subjects.yaml", "a: [seed=1]\nb: []\na: [seed=2]", 'line 3: "a" is given twice'),
        ("conf/model/oracle.yaml", "name: a\nname: b", "duplicate key name"),
        ("params.yaml", "subjects: oracle", r"write subjects: \[oracle\]"),
        ("params.yaml", "subjects: [1_1]", "value 11; put it in quotes"),
        ("params.yaml", "overrides: {scenes.key: a}", "expected overrides such as"),
        ("params.yaml", "- oracle", "expected settings such as"),
        ("subjects.yaml", "a:\n- model: oracle", "a: expected overrides such as"),
    ],
)
def test_a_mistake_in_a_studys_yaml_is_named(study, file_name, text, message):
    Path("conf/model").mkdir(parents=True)
    shutil.copy(CHECKOUT / "conf/config.yaml", "conf")
    Path(file_name).write_text(text)
    with pytest.raises(InputError, match=message):
        definitions(study) or compose(study, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("experiments: ramps", ["ramps"]),
        ("experiments: ramps, tracks\npreset:\nsubjects:", ["ramps", "tracks"]),
        ("overrides: experiment=ramps", ["ramps"]),
    ],
)
def test_a_single_value_stands_for_a_list(study, text, expected):
    Path("params.yaml").write_text(text)
    assert list(compose(study, []).experiment) == expected


def test_a_run_is_recorded_beside_empty_and_single_values(study):
    Path("params.yaml").write_text("subjects:\npreset: quick\n")
    Path("subjects.yaml").write_text("mine: model=cruise  # A remark.\n")
    record_subject(study, "mine", ["model=cruise", "seed=1"])
    assert (study.params.subjects, study.params.preset) == (("mine",), "quick")
    assert definitions(study) == {"mine": [["model=cruise"], ["model=cruise", "seed=1"]]}
