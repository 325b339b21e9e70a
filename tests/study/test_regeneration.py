"""The regeneration probe in a study: what is planned, and what the controls' videos read as."""

import csv
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.studies import new_study, repro, results, samelaw
from support.subjects import row

from samelaw.errors import InputError
from samelaw.report.results import SubjectResult
from samelaw.study.planning.outline import outline
from samelaw.study.planning.plan import keyed
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace

WAN = "model=wan22_i2v_a14b"
TWO = "experiment.regeneration.select.scenes=[source_track_f3_00,deflector_regular_00]"


def planned(folder, *overrides):
    workspace = Workspace(folder)
    [plan] = outline("subject", compose(workspace, overrides), workspace.store)
    return keyed(plan, {each.identity: each.identity for each in plan.drawings}, workspace.store)


def test_the_probe_is_six_scenes_in_four_versions_at_three_levels(tmp_path):
    plan = planned(tmp_path, WAN, "experiment=[regeneration,deflectors]")
    cases = [case for case in plan.cases if case.experiment == "regeneration"]
    sources = [case.source for case in cases if case.source]
    assert len({case.key for case in cases}) == len({case.label for case in cases}) == 78
    assert Counter(source.level for source in sources) == {0.9: 24, 0.94: 24, 0.95: 24}
    assert all(bool(plan.ask(case).negative_prompt) != bool(case.source) for case in cases)
    main = {case.key for case in plan.cases if case.experiment == "deflectors"}
    assert [case.arm for case in cases if case.key in main] == ["own"] * 3


def test_the_papers_design_holds_no_regeneration(tmp_path):
    plan = planned(tmp_path, WAN, "preset=paper")
    assert len(plan.videos) == 621 and not any(case.source for case in plan.cases)


def test_another_law_gives_other_sources_and_so_other_keys(tmp_path):
    plans = (
        planned(tmp_path, WAN, "experiment=regeneration", TWO, *law)
        for law in ([], ["law.tray_restitution=0.2"])
    )
    stated, changed = ({case.label: case for case in plan.cases} for plan in plans)
    for label, case in stated.items():
        assert (changed[label].key == case.key) == (case.source is None)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["model=oracle"], "no model.noise_levels"),
        (["model=wan30"], "no model.noise_levels"),
        (["model=oracle", "+model.noise_levels=[0.9]"], "cannot regenerate"),
        (["model=minimax_h3", "+model.noise_levels=[0.9]"], "cannot regenerate"),
        ([WAN, "model.noise_levels=[90]"], "less than or equal to 1"),
        ([WAN, "experiment.regeneration.regenerate.versions=[slow]"], "'slowed'"),
        ([WAN, "+experiment.regeneration.arms.long.duration=8"], "only arm"),
    ],
)
def test_what_cannot_be_regenerated_is_refused_at_planning(tmp_path, overrides, cause):
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, "experiment=regeneration", *overrides)


@pytest.mark.slow
def test_the_controls_videos_read_as_copied_restored_and_reverted(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(
        new_study(tmp_path, experiments=["regeneration"], overrides=["render=draft", TWO])
    )
    assert samelaw("run", "-m", "model=copying,restoring,reverting") == 0
    found = results(Path())

    def value(subject, reading, arm):
        return row(found[subject].rows, reading, arm=arm).value

    for version in ("constant_speed", "phase", "slowed", "restitution", "transparent"):
        arm = f"{version}_0.9"
        assert value("copying", "lambda", arm) == pytest.approx(0, abs=0.01)
        assert value("copying", "copy_ratio", arm) < 0.05
        assert value("copying", "own_version", arm) == 0
        assert value("restoring", "lambda", arm) == pytest.approx(1, abs=0.01)
        assert value("restoring", "kappa_split", arm) == pytest.approx(0, abs=0.01)
        assert value("reverting", "kappa", f"{version}_0.8") == pytest.approx(0, abs=0.01)
        assert value("reverting", "kappa_split", arm) == pytest.approx(1, abs=0.01)
        assert value("reverting", "lambda_split", arm) == pytest.approx(0, abs=0.01)
        assert value("reverting", "own_version", arm) == value("reverting", "nearest=own", arm) == 1
        assert value("restoring", "nearest=physics", arm) == 1
    [page] = Path("data/runs").glob("*/report/index.html")
    assert "Transparent deflector" in page.read_text() and "σ 0.8" in page.read_text()
    assert re.search(r"restoring.*\n.*lambda.*\n +0\.9 +1\.00", capsys.readouterr().out)


@pytest.mark.slow
def test_exported_sources_that_come_back_unchanged_read_as_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chosen = ["render=draft", "experiment=regeneration", TWO]
    assert samelaw("export", "out", WAN, "model.noise_levels=[0.9,0.95]", *chosen) == 0
    with Path("out/requests.csv").open() as file:
        rows = [each for each in csv.DictReader(file) if each["source"]]
    assert (len(rows), len(list(Path("out/sources").iterdir()))) == (16, 8)
    for each in rows:
        assert not each["negative_prompt"]
        if each["noise_level"] == "0.9":
            shutil.copy(f"out/{each['source']}", f"out/{each['file']}")
    assert samelaw("run", "model=folder", "clips=out", "model.noise_levels=[0.9]", *chosen) == 0
    [result] = results(tmp_path).values()
    assert {video.readings.values["fps"] for video in result.videos} == {16}
    found = row(result.rows, "lambda", arm="wrong_0.9")
    assert (found.value, found.estimable) == (pytest.approx(0, abs=0.005), 6)


@pytest.mark.slow
def test_dvc_repro_calibrates_a_model_with_a_known_switch(tmp_path):
    ladder = "experiment.noise_levels.regenerate.levels=[0.85,0.9,0.95]"
    settings = {"experiments": ["noise_levels"], "overrides": ["render=draft", ladder]}
    study = new_study(tmp_path, subjects=["reverting"], **settings)
    repro(study)
    rows = SubjectResult.load(study / "data/readings/reverting.json").rows
    assert row(rows, "deviation_share", arm="exact_0.85").value < 0.02
    assert row(rows, "deviation_share", arm="exact_0.9").value == pytest.approx(1, abs=0.01)
    assert row(rows, "noise_level=high").value == 0.9
    assert repro(study) == set()
