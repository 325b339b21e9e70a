"""Comparing two subjects: regressions, passes, and how often a regression is false."""

from dataclasses import replace

import numpy as np
import pytest
from support import presets, scenes, subjects
from support.subjects import DESIGNS

from samelaw.physics.controls import Control
from samelaw.readings.result import Readings
from samelaw.stats.compare import Change, Paired, compare, decide, pair_up
from samelaw.world.base import keyed_generator


def quick(subject, seed=0):
    return presets.study(subject, "quick", seed)


def regressions(comparison):
    deciding = (change for change in comparison.changes if change.role != "reported")
    return {change.reading for change in deciding if change.outcome == "regression"}


def spoiled(subject, **values):
    """Two videos in three with these readings and no others."""
    broken = Readings({"trackable": True, "reached": False} | values, {})
    return {
        design: [replace(clip, readings=broken) if n % 3 else clip for n, clip in enumerate(clips)]
        for design, clips in subject.items()
    }


@pytest.mark.slow
def test_the_oracle_passes_against_itself():
    assert compare(quick("oracle"), quick("oracle", 1)).outcome == "pass"


@pytest.mark.slow
def test_an_experiment_that_is_left_out_cannot_pass():
    partial = {each: clips for each, clips in quick("oracle").items() if each.experiment != "ramps"}
    comparison = compare(quick("oracle"), partial)
    assert (comparison.outcome, len(comparison.unmatched)) == ("undecided", 4)


def test_a_cruise_is_a_regression_and_its_repair_is_none():
    worse = compare(quick("oracle"), quick("cruise"))
    assert worse.outcome == "regression"
    assert {"phase_deg_f3", "trend_ratio"} <= regressions(worse)
    better = compare(quick("cruise"), quick("oracle"))
    assert better.outcome != "regression"
    [trend] = [c for c in better.changes if (c.reading, c.role) == ("trend_ratio", "required")]
    assert trend.closer == "b"
    assert trend.low < trend.b - trend.a < trend.high


def test_videos_that_fall_apart_or_stand_still_are_a_regression():
    oracle = quick("oracle")
    assert "readable" in regressions(compare(oracle, spoiled(oracle, readable=False)))
    assert "reached" in regressions(compare(oracle, spoiled(oracle, readable=True)))


def test_nothing_in_common_is_undecided_and_named():
    design = DESIGNS["tracks"]
    ours = subjects.clips("oracle", "tracks", slice(3))
    redrawn = [subjects.clip("oracle", scene) for scene in scenes.draw("track", "x", count=3)[:3]]
    comparison = compare({design: ours}, {design: redrawn})
    assert comparison.outcome == "undecided"
    assert comparison.unmatched == tuple(clip.base for clip in ours)


def paired(worsenings, share=False, margin=0.1):
    change = Change("", "", "", "", "", "required", 0, 0, margin, len(worsenings))
    return Paired(change, (), np.array(worsenings), np.array(worsenings), share)


def test_an_undecided_reading_says_what_would_settle_it():
    values = [0.5, -0.1, 0.4, 0.0]
    outcome, [change] = decide([paired(values)])
    assert outcome == "undecided"
    assert change.detectable > np.mean(values)
    copies = -(-(4 + change.more_scenes) // 4) + 1
    assert decide([paired(values * copies)])[0] == "regression"
    shifted = np.array(values) - np.mean(values) + 1.001 * change.detectable
    assert decide([paired(shifted)])[0] == "regression"


def test_an_unchanged_share_passes_once_there_are_enough_scenes():
    outcome, [change] = decide([paired([0.0] * 4, share=True, margin=0.25)])
    assert outcome == "undecided"
    assert decide([paired([0.0] * (4 + change.more_scenes), share=True, margin=0.25)])[0] == "pass"


@pytest.mark.slow
def test_the_risk_is_shared_among_many_readings_without_any_margin():
    trials = keyed_generator("shared risk").standard_normal((1000, 12, 6))
    outcomes = [decide([paired(each, margin=0.0) for each in trial])[0] for trial in trials]
    assert 25 <= outcomes.count("regression") <= 70


@pytest.mark.slow
def test_a_control_seldom_regresses_against_its_other_seeds():
    """Four pairs of studies; each trial deals the two videos of every scene to A and B anew."""
    erratic = Control(
        mechanism={"name": "cruise", "rate": 3.5}, tempo=1.6, restitution=0.8, spread=0.2
    )
    generator, outcomes = keyed_generator("false regressions"), []
    for seed in range(4):
        found = pair_up(quick(erratic, 2 * seed), quick(erratic, 2 * seed + 1))
        found = [each for each in found if each.change.role != "reported"]
        bases = sorted({base for each in found for base in each.bases})
        for _ in range(250):
            sides = dict(zip(bases, generator.choice([-1, 1], len(bases)), strict=True))
            dealt = [
                replace(each, worsenings=each.worsenings * [sides[base] for base in each.bases])
                for each in found
            ]
            outcomes.append(decide(dealt)[0])
    assert outcomes.count("regression") <= 70
