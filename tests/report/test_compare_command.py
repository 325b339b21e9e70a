"""`samelaw compare`, as a training pipeline calls it."""

import json
import os
from pathlib import Path

import pytest
from support import subjects
from support.reports import changed, small
from support.studies import samelaw


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keep(result, folder="data/readings", name=None, age=0):
    file = Path(folder) / f"{name or result.name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    result.model_copy(update={"name": file.stem}).save(file)
    os.utime(file, (1e9 - age, 1e9 - age))
    return file


def compared(capsys, *arguments):
    status = samelaw("compare", *arguments, "--fail-on-regression", "--json")
    return status, json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_the_status_tells_a_regression_from_an_open_question_only_when_asked(capsys):
    keep(small("oracle"))
    keep(small("imitator"))
    status, found = compared(capsys, "oracle", "imitator")
    [bounce] = [
        c for c in found["changes"] if (c["reading"], c["role"]) == ("restitution", "required")
    ]
    assert (status, found["outcome"], bounce["closer"]) == (1, "regression", "a")
    assert bounce["low"] < 0.3 - 0.85 < bounce["high"]
    assert found["b"]["synthetic"] is True
    assert compared(capsys, "imitator", "oracle")[0] == 3
    assert samelaw("compare", "oracle", "imitator") == 0
    text = capsys.readouterr().out
    assert "B: imitator (synthetic)" in text
    assert line_with(text, "Gain").endswith("undecided +2")
    assert "Restitution" in text[text.index("REGRESSION: B is worse") :]


def test_an_unset_variable_does_not_compare_the_baseline_with_itself(capsys):
    keep(small("oracle"))
    assert samelaw("compare", "oracle", "", "--fail-on-regression") == 2
    assert "empty" in capsys.readouterr().err


def line_with(text, start):
    return next(line for line in text.splitlines() if line.strip().startswith(start))


def test_what_differs_between_the_runs_comes_first(capsys):
    first = small("oracle").model_copy(update={"settings": {"model": {"steps": 40}}})
    longer = first.videos[0].model_copy(update={"duration": 8.0})
    update = {"settings": {"model": {"steps": 8}}, "measurement": "2+b"}
    second = first.model_copy(update=update | {"videos": (longer, *first.videos[1:-1])})
    keep(first, name="old")
    keep(changed(second, prompt="A ball \x1b[2J flies."), name="new")
    samelaw("compare", "old", "new")
    text = capsys.readouterr().out
    opening = text[: text.index("B − A")]
    assert "model.steps: 40 → 8" in opening
    assert "1+a → 2+b" in opening
    assert "flies." in opening
    assert f"only A has, in deflectors: {first.videos[-1].base}" in opening
    assert f"1 scene of different lengths, and left out: {longer.base}" in opening
    assert "Caution: A and B were measured by different versions" in text
    assert "\x1b" not in text


def test_different_laws_decide_nothing(capsys):
    keep(small("oracle"))
    keep(small("imitator").model_copy(update={"law": subjects.law(restitution=0.3)}))
    status, found = compared(capsys, "oracle", "imitator")
    assert (status, found["changes"]) == (3, [])
    assert "different laws" in found["caution"]


def test_a_name_means_its_newest_results_and_a_path_those_there(capsys):
    keep(small("oracle"), name="base", age=50)
    keep(small("oracle"), name="new", age=50)
    newest = keep(small("imitator"), "data/runs/1/readings", name="new")
    status, found = compared(capsys, "base", "new")
    assert (status, found["b"]["file"]) == (1, str(newest))
    assert compared(capsys, "data/readings/base.json", "data/runs/1")[1] == found


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("orakle", "this study has imitator, oracle"),
        ("data/readings", "results of 2 subjects"),
        ("notes.json", "not a subject's results"),
    ],
)
def test_a_mistake_is_named_and_is_no_regression(capsys, given, message):
    keep(small("oracle"))
    keep(small("imitator"))
    Path("notes.json").write_text("{")
    assert samelaw("compare", "oracle", given, "--fail-on-regression") == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_the_quick_preset_gates_through_real_videos(capsys):
    quick = "preset=quick", "render=draft"
    assert samelaw("run", "-m", "model=oracle,cruise,vanishing", *quick) == 0
    assert samelaw("run", "model=oracle", "subject=again", *quick) == 0
    capsys.readouterr()
    assert compared(capsys, "oracle+render-draft", "again")[0] == 0
    for control, reading in (("cruise", "trend_ratio"), ("vanishing", "readable")):
        status, found = compared(capsys, "again", f"{control}+render-draft")
        assert status == 1
        assert reading in [c["reading"] for c in found["changes"] if c["outcome"] == "regression"]
    assert next(c["b"] for c in found["changes"] if c["reading"] == "readable") < 0.5
