"""Verdicts when balls stall, clips end early or videos are absent."""

from dataclasses import replace

import numpy as np
import pytest
from support import motions, presets, subjects
from support.reports import result_of

from samelaw.physics.controls import Control
from samelaw.readings.result import Readings
from samelaw.report.comparison import compare_results
from samelaw.report.comparison_text import comparison_text
from samelaw.report.subjects import subjects_of
from samelaw.report.verdicts import answers
from samelaw.stats.clips import Design
from samelaw.stats.compare import compare
from samelaw.stats.headline import questions, table_one
from samelaw.world.trajectory import Trajectory


def halting(distance):
    def edit(path):
        frames = np.minimum(np.arange(len(path.t)), np.argmax(path.x >= path.x[0] + distance))
        return Trajectory(path.t, path.x[frames], path.y[frames])

    return edit


def oracle(edit=None, places=lambda place: True):
    """The oracle under `quick`, with `edit` applied to the tracks at some places."""
    study = dict(presets.study("oracle", "quick", 0))
    [design] = [each for each in study if each.experiment == "tracks"]
    tracks = [
        subjects.clip("oracle", clip.scene, edit=edit) if edit and places(place) else clip
        for place, clip in enumerate(study.pop(design))
    ]
    return study | {Design("tracks"): tracks}


def test_a_ball_that_never_moves_differs_on_response():
    assert questions(presets.rows(oracle(halting(0))))["response"] == "differs"


@pytest.mark.parametrize(("distance", "halted"), [(0, range(3)), (0.12, range(4))])
def test_the_videos_that_went_well_do_not_make_a_model_agree(distance, halted):
    rows = presets.rows(oracle(halting(distance), lambda place: place % 7 in halted))
    assert table_one(rows)["gain"].verdict == "agrees"
    assert questions(rows)["response"] == "undecided"


def test_a_lawful_ball_in_too_short_a_clip_has_missed_nothing():
    slow = presets.study(Control(tempo=2), "quick", edit=lambda p: motions.rows(p, p.t <= 1.7))
    kept = {design: clips for design, clips in slow.items() if design.experiment != "tracks"}
    [subject] = subjects_of([result_of("slow", kept)])
    assert subject.headlines["order"].value == subject.headlines["tray_named"].value == 0
    for question in ("state", "goal"):
        answer = answers(subject)[question]
        assert answer.verdict == "undecided"
        assert "longer clips" in answer.lacks[0]


def test_a_ball_that_is_still_climbing_has_lost_no_energy():
    def early(path):
        return motions.rows(path, path.t <= 1.5)

    rows = subjects.rows(Control(tempo=2), "ramps", slice(4), range(3), edit=early)
    height = table_one(rows)["height"]
    assert height.high < height.band_low
    assert height.verdict == "undecided"


def test_a_candidate_cannot_pass_without_a_level_that_table_one_needs():
    study = oracle()
    partial = {each: [c for c in clips if c.scene.level != "f3"] for each, clips in study.items()}
    assert (compare(study, study).outcome, compare(study, partial).outcome) == ("pass", "undecided")


def test_a_candidate_cannot_pass_on_the_half_of_its_balls_that_do_not_stall():
    stalling = oracle(halting(0.12), lambda place: place % 2)
    finding = compare_results(result_of("a", oracle()), result_of("b", stalling))
    assert finding.outcome == "undecided"
    assert "far fewer of B's videos" in comparison_text(finding, every=False)


def test_phases_on_both_sides_of_half_a_turn_are_close():
    def leading(degrees):
        clips = []
        for clip in subjects.clips("oracle", "tracks", slice(10, 14)):
            readings = Readings(clip.readings.values | {"phase_deg_f3": degrees}, {})
            clips.append(replace(clip, readings=readings))
        return {Design("tracks"): clips}

    changes = compare(leading(175.0), leading(-175.0)).changes
    [phase] = [each for each in changes if (each.cell, each.reading) == ("f3", "phase_deg_f3")]
    assert phase.difference == pytest.approx(10)
