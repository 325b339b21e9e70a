"""What makes a costly model generate again. Every test counts the model's calls."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.studies import CHECKOUT, samelaw, set_params
from support.team import RAMPS, Member, lab_study, store_with_frames

import samelaw as package
from samelaw.study.team.start import start_study

GENERATE = "samelaw run model=ours only=generate workers=1"
# Each release changes one installed default: (file, old text, new text).
UPGRADES = {
    "prompt": ("conf/prompt/default.yaml", "Real footage", "Genuine footage"),
    "negative prompt": ("conf/prompt/default.yaml", "cartoon", "comic"),
    "scene code": ("families/drawing.py", "6) + 0.0", "6) + 1e-6"),
    "scene default": ("conf/scenes/paper.yaml", "height: 0.045", "height: 0.046"),
    "model default": ("conf/model/control_base.yaml", "fps: 24", "fps: 25\nsteps: 7"),
    "look": ("conf/render/draft.yaml", "parts: 3", "parts: 4"),
    "key code": ("study/planning/plan.py", "digest(model_digest,", "digest(1, model_digest,"),
}
ONE_GREY_LEVEL = (
    "study/planning/frames.py",
    "        def save(",
    "        still.first_frame[0, 0, 0] ^= 1\n\n        def save(",
)


def install_release(directory, *edits):
    """The environment of a samelaw that differs from the tested one by `edits`."""
    shutil.copytree(Path(package.__file__).parent, directory / "samelaw")
    shutil.copytree(CHECKOUT / "conf", directory / "samelaw/conf", dirs_exist_ok=True)
    for name, old, new in edits:
        path = directory / "samelaw" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return {"PYTHONPATH": str(directory)}


def load_plan(member, overrides=""):
    return json.loads(member.do(f"samelaw plan --json {overrides}"))["ours"]


def list_prompts(member):
    records = member.store.glob("kept/videos/*/record.json")
    return {json.loads(path.read_text())["prompt"] for path in records}


@pytest.fixture
def author(tmp_path):
    """A study in which the costly model has made its two videos."""
    store = store_with_frames(tmp_path / "store")
    member = Member(lab_study(tmp_path / "study", ["ours"]), store, tmp_path / "log")
    member.do(GENERATE)
    assert len(member.made()) == 2
    return member


def clone_study(author, directory, *edits):
    """A teammate with another release, whose store has only the empty set."""
    author.do("git add -A", "git commit -qm Study --allow-empty", f"git clone -q . {directory}")
    store = store_with_frames(directory.with_suffix(".store"))
    for shelf in ("kept/frames", "cache/drawings"):
        shutil.rmtree(store / shelf)
    release = install_release(directory.with_suffix(".release"), *edits)
    return Member(directory, store, author.log, release)


@pytest.mark.slow
@pytest.mark.parametrize("upgrade", UPGRADES)
def test_an_upgrade_generates_nothing(author, tmp_path, upgrade):
    author.extra = install_release(tmp_path / "release", UPGRADES[upgrade])
    forecast = load_plan(author)
    assert forecast["total"]["stored"] == 2
    assert bool(forecast["kept_inputs"]) == (upgrade != "key code")
    author.do(GENERATE)
    assert len(author.made()) == 2
    # The upgrade does change the videos, so it is the record that kept them.
    assert load_plan(author, "keep_inputs=false")["total"]["to_make"] == 2 * (upgrade != "key code")


@pytest.mark.slow
def test_new_videos_after_an_upgrade_use_the_recorded_inputs(author, tmp_path):
    names = "prompt", "scene default", "model default"
    author.extra = install_release(tmp_path / "release", *(UPGRADES[name] for name in names))
    author.do(f"{GENERATE} seeds=[0,1]")
    records = [json.loads(p.read_text()) for p in author.store.glob("kept/videos/*/record.json")]
    assert len(records) == len(author.made()) == 4
    assert {(each["fps"], each["steps"]) for each in records} == {(24, None)}
    assert len({each["first_frame"] for each in records}) == 2
    assert len(list_prompts(author)) == 1

    # A setting that leaves the scenes as they are does not bring in the new defaults.
    set_params(author.folder, overrides=[*RAMPS, "law.restitution=0.8"])
    assert load_plan(author)["total"]["to_make"] == 0


@pytest.mark.slow
def test_an_upgrade_generates_nothing_outside_a_study(author, tmp_path):
    for name in ("dvc.yaml", "params.yaml"):
        (author.folder / name).unlink()
    command = f"{GENERATE} experiment=ramps {' '.join(RAMPS)}"
    author.do(command)
    author.extra = install_release(tmp_path / "release", UPGRADES["prompt"], UPGRADES["scene code"])
    author.do(command)
    assert len(author.made()) == 2


@pytest.mark.parametrize(
    ("override", "changed_input"),
    [
        ("prompt.pieces.closing=Done.", "prompt"),
        ("prompt.templates.ramp.text='${prompt.pieces.launch}'", "prompt"),
        ("prompt.pieces.closing=''", "prompt"),
        ("prompt.pieces.rail='${prompt.pieces.launch}'", "prompt"),
        ("prompt.templates.ramp='${.neutral}'", "prompt"),
        ("+model.frame_step=16", "frame count"),
        ("prompt.negative=text", "model"),
        ("scenes.families.ramp.release_height=0.05", "scene"),
        ("model.guidance=2", "model"),
        ("model.canvas=[416,240]", "model"),
        ("edition=2", "first frame"),
        ("duration=2", "duration"),
    ],
)
def test_plan_names_the_input_that_the_user_changed(
    shared_author, monkeypatch, capsys, override, changed_input
):
    monkeypatch.chdir(shared_author.folder)
    monkeypatch.setenv("SAMELAW_STORE", str(shared_author.store))
    set_params(shared_author.folder, overrides=[*RAMPS, override])
    assert samelaw("plan") == 0
    assert f"2 videos would be generated again because the {changed_input} changed" in (
        capsys.readouterr().out
    )


def test_a_setting_can_be_appended_where_the_default_is_null(shared_author):
    set_params(shared_author.folder, overrides=[*RAMPS, "+seed=0", "+budget=5"])
    assert load_plan(shared_author)["total"]["stored"] == 2


@pytest.mark.slow
def test_a_secret_in_a_model_setting_stays_out_of_the_ledger(author):
    author.extra = {"TOKEN": "private-token"}
    (author.folder / "private-token-24").touch()
    author.do(f"{GENERATE} \"model.backend.weights='${{oc.env:TOKEN}}-${{model.fps}}'\"")
    ledgers = [path.read_text() for path in author.folder.glob("ledger/*.txt")]
    assert len(ledgers) == 2
    assert not any("private-token" in text for text in ledgers)


@pytest.mark.slow
def test_one_subject_taking_new_defaults_leaves_the_others_as_they_are(author, tmp_path):
    author.extra = install_release(tmp_path / "release", UPGRADES["prompt"])
    author.do(f"{GENERATE} subject=renewed keep_inputs=false", f"{GENERATE} seed=1")
    records = [json.loads(p.read_text()) for p in author.store.glob("kept/videos/*/record.json")]
    assert {(each["seed"], each["prompt"].split()[0]) for each in records} == {
        (0, "Real"),
        (0, "Genuine"),
        (1, "Real"),
    }


@pytest.fixture(scope="module")
def shared_author(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shared")
    store = store_with_frames(directory / "store")
    member = Member(lab_study(directory / "study", ["ours"]), store, directory / "log")
    member.do(GENERATE)
    return member


@pytest.mark.slow
def test_a_change_on_purpose_generates_and_undoing_it_does_not(author):
    set_params(author.folder, overrides=[*RAMPS, "prompt.pieces.closing=Done."])
    assert "because the prompt changed" in author.do(GENERATE)
    assert len(author.made()) == 4
    set_params(author.folder, overrides=RAMPS)
    author.do(GENERATE)
    assert len(author.made()) == 4


@pytest.mark.slow
def test_a_moved_generator_is_the_same_model_and_its_sibling_is_not(author):
    model_file = author.folder / "conf/model/ours.yaml"
    (author.folder / "counted.py").rename(author.folder / "moved.py")
    model_file.write_text(model_file.read_text().replace("counted.", "moved."))
    author.do(GENERATE)
    assert len(author.made()) == 2

    shutil.copy(author.folder / "moved.py", author.folder / "counted.py")
    shutil.copy(author.folder / "moved.py", author.folder / "second.py")
    model_file.write_text(model_file.read_text().replace("moved.", "second."))
    assert load_plan(author)["changed_inputs"] == {"model": 2}
    for name in ("counted.py", "moved.py"):  # They exist, although they cannot be imported here.
        (author.folder / name).write_text("import absent_dependency")
    assert load_plan(author)["changed_inputs"] == {"model": 2}


@pytest.mark.slow
@pytest.mark.parametrize("command", [GENERATE, "dvc repro generate"])
def test_a_revision_is_resolved_at_the_first_generation_and_then_kept(tmp_path, command):
    store = store_with_frames(tmp_path / "store")
    member = Member(lab_study(tmp_path / "study", ["ours"]), store, tmp_path / "log")
    with (member.folder / "counted.py").open("a") as file:
        file.write(
            "\n    revision: str = ''"
            "\n    is_resolved = property(lambda self: bool(self.revision))"
            "\n    def resolve_settings(self): return {'revision': Path('head').read_text()}\n"
        )
    assert load_plan(member)["total"]["to_make"] == 2  # Resolving would fail here.
    for head, seeds in (("first", "[0]"), ("second", "[0,1]")):
        (member.folder / "head").write_text(head)
        set_params(member.folder, overrides=[*RAMPS, f"seeds={seeds}"])
        member.do(command)
    records = [json.loads(path.read_text()) for path in store.glob("kept/videos/*/record.json")]
    assert [record["backend"]["revision"] for record in records] == ["first"] * 4
    assert len(member.made()) == 4


@pytest.mark.slow
def test_videos_taken_from_the_store_keep_their_frames_for_a_teammate(author, tmp_path):
    second = Member(lab_study(tmp_path / "second", ["ours"]), author.store, author.log)
    remote = tmp_path / "remote"
    second.do(f"dvc remote add -d team {remote}", "dvc repro generate", "dvc push -d generate")
    teammate = clone_study(second, tmp_path / "teammate", ONE_GREY_LEVEL)
    teammate.do("dvc pull -d generate", "dvc repro --force generate")
    assert len(author.made()) == 2


@pytest.mark.slow
def test_a_merge_keeps_the_videos_of_teammates_with_different_releases(tmp_path):
    store = store_with_frames(tmp_path / "store")
    first = Member(lab_study(tmp_path / "first", ["ours"]), store, tmp_path / "log")
    edits = ONE_GREY_LEVEL, UPGRADES["prompt"], UPGRADES["scene code"]
    second = clone_study(first, tmp_path / "second", *edits)
    for seed, member in enumerate((first, second)):
        member.do(f"{GENERATE} seed={seed}", "git add -A", f"git commit -qm {seed}")
    first.do(f"git pull -q --no-rebase {second.folder}")
    assert load_plan(first)["total"]["to_pull"] == 2
    shutil.copytree(second.store / "kept", first.store / "kept", dirs_exist_ok=True)

    first.do("dvc repro plan", "dvc repro generate")
    assert len(first.made()) == 4
    [plan] = json.loads((first.folder / "data/plans/ours.json").read_text())
    assert len({case["prompt"] for case in plan["cases"]}) == 2
    assert len({json.dumps(case["scene"]) for case in plan["cases"]}) == 4
    assert len(list(first.folder.glob("data/frames/*/first_frame.png"))) == 4


@pytest.mark.slow
def test_an_edit_of_the_checkouts_own_defaults_stops_and_asks(author, tmp_path):
    """In a checkout, the packaged conf/ is the study's, so an edit may be an upgrade or not."""
    author.extra = install_release(tmp_path / "release")
    packaged = tmp_path / "release/samelaw/conf"
    shutil.move(author.folder / "conf/model/ours.yaml", packaged / "model")
    shutil.rmtree(author.folder / "conf")
    (author.folder / "conf").symlink_to(packaged)
    name, old, new = UPGRADES["prompt"]
    (author.folder / name).write_text((author.folder / name).read_text().replace(old, new))
    assert "another prompt." in author.do(GENERATE, fails=True)
    author.do(f"{GENERATE} keep_inputs=true", GENERATE)
    assert len(author.made()) == 2


@pytest.fixture
def format_1_study(tmp_path, monkeypatch):
    """The Git-tracked files of a study of commit 80359c7, under two values of scenes.key."""
    start_study(tmp_path)
    shutil.copytree(CHECKOUT / "tests/stored/ledgers/format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAMELAW_STORE", str(tmp_path / "store"))
    return tmp_path


def test_a_format_1_study_keeps_the_scenes_that_are_now_drawn_differently(format_1_study, capsys):
    assert samelaw("plan", "--json") == 0
    totals = [each["total"] for each in json.loads(capsys.readouterr().out).values()]
    assert [(total["to_pull"], total["to_make"]) for total in totals] == [(2, 0), (2, 0)]


def test_replacing_a_video_with_unrecorded_inputs_stops_first(format_1_study, capsys):
    path = format_1_study / "params.yaml"
    path.write_text(path.read_text() + "  - prompt.pieces.closing=Done.\n")
    assert samelaw("plan") == 2
    assert "keep_inputs=false" in capsys.readouterr().err
    assert samelaw("plan", "--json", "keep_inputs=false") == 0
    assert json.loads(capsys.readouterr().out)["default_key"]["total"]["to_make"] == 2


@pytest.mark.parametrize("override", ["scenes.families.ramp.release_height=0.04", "edition=2"])
def test_a_format_1_video_is_not_taken_for_another_scene(format_1_study, capsys, override):
    """Without pins, only the stored plan says which frame a video was generated from."""
    shutil.copytree(format_1_study / "plans", format_1_study / "data/plans")
    for ledger in format_1_study.glob("ledger/*.txt"):
        ledger.write_text(re.sub(r"frame .*\n", "", ledger.read_text()))
    assert samelaw("plan", "--json") == 0
    assert json.loads(capsys.readouterr().out)["fresh_key"]["total"]["to_pull"] == 2
    path = format_1_study / "params.yaml"
    path.write_text(path.read_text() + f"  - {override}\n")
    assert samelaw("plan") == 2
    assert "would be generated again" in capsys.readouterr().err
