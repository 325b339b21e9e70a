"""The merge driver, as Git calls it."""

import re

import pytest
import yaml
from dvc.utils.serialize import parse_yaml
from support.studies import samelaw
from support.team import Member

from samelaw.study.settings.subjects import definitions_in, with_definitions, with_subjects
from samelaw.study.team.start import PARAMS


def lock(**stages):
    outs = {name.replace("_", "@"): {"outs": [{"md5": md5}]} for name, md5 in stages.items()}
    return yaml.safe_dump({"schema": "2.0", "stages": outs})


def branches(tmp_path, base, ours, theirs):
    """A study whose branch `theirs` and current branch have each changed these files."""
    samelaw("init", tmp_path)
    member = Member(tmp_path, tmp_path / "store", tmp_path / "log")
    steps = [(base, "switch -qc theirs"), (theirs, "switch -qc ours HEAD~"), (ours, "status")]
    for files, then in steps:
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        member.do("git add .", "git commit -qm change", f"git {then}")
    return member


def adding(name, **stages):
    return {
        "dvc.lock": lock(frames=name, generate_old="old", **stages),
        "params.yaml": PARAMS.replace("imitator\n", f"imitator\n  - {name}\n"),
        "data/metrics.json": f'{{"old": 1, "{name}": 2}}',
        "ledger/old.txt": f"format 1\nvideo {name} label\n",
    }


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_both_sides_subjects_survive_and_a_shared_stage_is_the_teammates(tmp_path, how):
    base = {"dvc.lock": lock(frames="old", generate_old="old"), "ledger/old.txt": "format 1\n"}
    ours, theirs = adding("a", generate_a="1"), adding("b", generate_b="2")
    ours["subjects.yaml"] = 'a: [model=x]\nold: ["model=y", "seed=1"]\n'
    theirs["subjects.yaml"] = 'b: [model=z]\nold: ["model=y", "seed=2"]\n'
    theirs["params.yaml"] = theirs["params.yaml"].replace("  - cruise\n", "")
    ours["params.yaml"] = ours["params.yaml"].replace("preset: default", "preset: quick  ")
    member = branches(tmp_path, base, ours, theirs)
    member.do(f"git {how} theirs")

    expected = lock(frames="b", generate_old="old", generate_a="1", generate_b="2")
    assert member.yaml("dvc.lock") == yaml.safe_load(expected)
    params = member.yaml("params.yaml")
    assert sorted(params["subjects"]) == ["a", "b", "imitator", "low_restitution", "oracle"]
    assert params["preset"] == "quick"
    assert (tmp_path / "params.yaml").read_text().count("#") == PARAMS.count("#")
    subjects = member.yaml("subjects.yaml")
    assert (subjects["a"], subjects["b"]) == (["model=x"], ["model=z"])
    assert sorted(subjects["old"]) == [["model=y", "seed=1"], ["model=y", "seed=2"]]
    assert member.yaml("data/metrics.json") == {"old": 1, "a": 2, "b": 2}
    assert (tmp_path / "ledger/old.txt").read_text().count("video") == 2


def test_real_disagreements_are_left_to_a_person(tmp_path):
    ours, theirs = (
        {
            "params.yaml": PARAMS.replace(": default", f": {name}"),
            "subjects.yaml": f"x: [m={name}]\n",
        }
        for name in ("quick", "paper")
    )
    branches(tmp_path, {}, ours, theirs).do("git merge theirs", fails=True)
    for name in ours:
        text = (tmp_path / name).read_text()
        assert all(part in text for part in ("<<<<<<<", "quick", "paper"))


def test_a_recorded_subject_changes_one_line_of_the_selection():
    added = with_subjects(PARAMS, [*yaml.safe_load(PARAMS)["subjects"], "1.0"])
    assert added == PARAMS.replace("imitator\n", "imitator\n  - '1.0'\n")


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "preset: quick",
        "subjects: []",
        "subjects: [a, 'old']  # Ours.\npreset: quick",
        "preset: quick\nsubjects:\n- old  # Gone.\n# Between.\n- a",
        "subjects:\n    -   a\n\n# Below.\npreset: quick\n",
    ],
)
def test_subjects_are_recorded_however_the_selection_is_typed(typed):
    expected = (yaml.safe_load(typed) or {}) | {"subjects": ["a", "no"]}
    assert yaml.safe_load(with_subjects(typed, ["a", "no"])) == expected


@pytest.mark.parametrize("typed", ["subjects: [a]", "subjects:\n- a"])
def test_dvc_reads_a_recorded_name_as_text(typed):
    names = ["a", "1e-4", "0o17", "null"]
    assert parse_yaml(with_subjects(typed, names), "params.yaml")["subjects"] == names


@pytest.mark.parametrize(
    "typed",
    [
        "# Ours.\na: [model=x]  # Step 4000.\n\n# Gone.\nb: [model=y]\nc: [model=z]  # Best.",
        "a:\n  # Why.\n  - model=x\n# Next.\nb:\n  - model=y\nc:\n  - model=z  # Best.\n",
        "  a: [model=x,\n      seed=1]  # Long.\n  c: [model=z]\n",
        "a: &same [model=z]\nc: *same\n",
        "{c: [model=z]}",
        "# Nothing yet.\n",
    ],
)
def test_recording_a_run_keeps_the_comments_among_the_definitions(tmp_path, typed):
    path = tmp_path / "subjects.yaml"
    path.write_text(typed)
    known = {"a": [["model=x"], ["model=x", "seed=2"]], "c": [["model=z"]], "new": [["model=n"]]}
    path.write_text(with_definitions(path, known))
    assert definitions_in(path) == known
    for comment in re.findall("#.*", typed):
        assert comment in path.read_text()
