"""Exact physics at the wrong playback speed: the Time verdict, `compare` and every output."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml
from support import presets, scenes, subjects
from support.reports import result_of, small
from support.studies import CHECKOUT

from samelaw.physics.controls import Control
from samelaw.physics.simulate import simulate
from samelaw.report.comparison import compare_results
from samelaw.report.figures import plates
from samelaw.report.terminal import print_table_one
from samelaw.report.write import write_metrics, write_report
from samelaw.stats.compare import compare
from samelaw.stats.headline import questions, table_one
from samelaw.stats.summary import summarise
from samelaw.world.scene import Deflector
from samelaw.world.trajectory import Trajectory

SELECTIONS = {"tracks": slice(0, 40, 5), "deflectors": slice(8, 16)}


@cache
def build_study(tempo, experiment):
    clips = subjects.clips(Control(tempo=tempo), experiment, SELECTIONS[experiment])
    return {replace(subjects.DESIGNS[experiment], analyses=()): clips}


def get_tempo_change(baseline_tempo, candidate_tempo):
    studies = (build_study(tempo, "tracks") for tempo in (baseline_tempo, candidate_tempo))
    changes = compare(*studies).changes
    [change] = [each for each in changes if (each.reading, each.role) == ("tempo", "required")]
    return change


def test_slow_motion_differs_only_on_time_and_is_a_regression():
    oracle, slow = (presets.study(name, "quick", 0) for name in ("oracle", "slow_motion"))
    verdicts = questions(presets.rows(slow))
    assert verdicts == dict.fromkeys(["response", "state", "goal"], "agrees") | {"time": "differs"}
    assert compare(oracle, slow).outcome == "regression"


@pytest.mark.parametrize("tempo", [0.5, 0.8, 1.3, 2])
@pytest.mark.parametrize(
    ("experiment", "column"), [("tracks", "tempo"), ("deflectors", "launch_tempo")]
)
def test_a_wrong_speed_shows_in_either_family(experiment, column, tempo):
    rows = presets.rows(build_study(tempo, experiment))
    assert table_one(rows)[column].value == pytest.approx(tempo, rel=0.01)
    assert (table_one(rows)[column].verdict, questions(rows)["time"]) == ("differs", "differs")
    comparison = compare(build_study(1, experiment), build_study(tempo, experiment))
    regressions = [c for c in comparison.changes if c.outcome == "regression"]
    assert comparison.outcome == "regression"
    assert (column, "required") in [(change.reading, change.role) for change in regressions]


@pytest.mark.parametrize("tempo", [24 / 25, 25 / 24])
@pytest.mark.parametrize(
    ("experiment", "column"), [("tracks", "tempo"), ("deflectors", "launch_tempo")]
)
def test_a_speed_within_the_floor_agrees(experiment, column, tempo):
    rows = presets.rows(build_study(tempo, experiment))
    assert table_one(rows)[column].verdict == "agrees" and questions(rows)["time"] != "differs"
    comparison = compare(build_study(1, experiment), build_study(tempo, experiment))
    assert comparison.outcome != "regression"


def test_a_hollow_ball_on_tracks_is_no_slow_motion():
    clips = subjects.clips(
        "oracle", "tracks", SELECTIONS["tracks"], law=subjects.law(inertia=2 / 3)
    )
    tempo = table_one(summarise(subjects.DESIGNS["tracks"], clips))["tempo"]
    assert tempo.value > 1.1 and tempo.verdict == "agrees"


def test_slow_motion_that_starts_after_the_launch_differs():
    def build_clip(scene):
        lip_time = simulate(scene).first("lip").time

        def slow_down(path):
            exact = simulate(scene).at(np.minimum(path.t, (path.t + lip_time) / 2))
            return Trajectory(path.t, exact.x, exact.y)

        return subjects.clip("oracle", scene, edit=slow_down)

    [design] = build_study(1, "deflectors")
    rows = summarise(design, map(build_clip, scenes.family("deflector")[8:16]))
    assert table_one(rows)["launch_tempo"].verdict == "agrees"
    assert questions(rows)["time"] == "differs"


def test_compare_measures_tempo_as_a_ratio():
    assert get_tempo_change(2, 0.5).worsening == pytest.approx(0, abs=0.01)
    assert get_tempo_change(1.6, 0.5).outcome == "regression"
    improvement = get_tempo_change(2, 1.3)
    assert (improvement.outcome, improvement.closer) == ("pass", "b")


def test_results_under_the_format_1_law_can_be_compared():
    baseline = small("oracle").model_copy(update={"law": subjects.law(end_brush=0.006)})
    finding = compare_results(baseline, small("slow_motion"))
    assert (finding.outcome, finding.caution) == ("regression", "")


def test_an_end_brush_that_changes_a_motion_prevents_a_comparison():
    """At the top of its rebound, the ball overlaps a second deflector's end by about 2 mm."""
    scene = scenes.scene("deflector_single_02")
    contact = simulate(scene).first("deflector")
    apex = simulate(scene).at(np.array([contact.time + contact.outgoing[1] / 9.81]))
    centre = float(apex.x[0]), float(apex.y[0]) + scene.ball.radius - 0.002 + 0.02
    overhead = Deflector(centre=centre, angle_deg=85, length=0.04)
    scene = scene.model_copy(update={"deflectors": (*scene.deflectors, overhead)})
    assert simulate(scene).contact_order == (1, 2)
    assert simulate(scene, subjects.law(end_brush=0.006)).contact_order == (1,)
    solid = result_of("a", {subjects.DESIGNS["permuted"]: [subjects.clip("oracle", scene)]})
    brushing = solid.model_copy(update={"law": subjects.law(end_brush=0.006)})
    assert "different laws" in compare_results(solid, brushing).caution


def test_tempo_is_in_every_output(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(plates, "FIGURES", {})
    results = [small("slow_motion")]
    write_report(results, tmp_path)
    write_metrics(results, tmp_path / "metrics.json")
    [metrics] = json.loads((tmp_path / "metrics.json").read_text()).values()
    table, plots = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("table1", "tables/plots"))
    for record in (metrics, table.iloc[0], plots.iloc[0]):
        assert [record["tempo"], record["launch_tempo"]] == pytest.approx([2, 2], rel=0.04)
    assert metrics["time"] == table.time[0] == table.tempo_verdict[0] == "differs"
    for name in ("index.html", "tables/table1.tex"):
        assert "Launch tempo" in (tmp_path / name).read_text(encoding="utf-8")
    charts = yaml.safe_load((CHECKOUT / "dvc.yaml").read_text(encoding="utf-8"))["plots"]
    plotted = {settings["x"] for chart in charts for settings in chart.values()}
    assert {"tempo", "launch_tempo"} <= plotted <= set(plots)

    print_table_one(results)
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[-2:] == ["tempo", "launch"]
    assert lines[3].split()[-2:] == [f"{metrics[name]:.2f}*" for name in ("tempo", "launch_tempo")]
    assert max(map(len, lines)) <= 100
