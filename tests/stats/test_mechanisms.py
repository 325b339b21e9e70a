"""The mechanism fit names what was planted, and predicts it in other families."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache

import pytest
from support import scenes, subjects
from support.controls import CONTROLS
from support.subjects import DESIGNS, row

from samelaw.physics.controls import Control
from samelaw.physics.mechanisms import MECHANISMS
from samelaw.stats.analyses.mechanisms import Fit
from samelaw.stats.predictions import predictions
from samelaw.stats.summary import summarise

DESIGN = replace(DESIGNS["tracks"], analyses=("mechanisms",))
QUICK = ("oracle", "cruise")
PLANTED = [
    *QUICK,
    *(pytest.param(n, marks=pytest.mark.slow) for n in MECHANISMS if n not in ("law", *QUICK)),
]


@cache
def fitted(subject, spread=map):
    """On three scenes each of the straight, f = 3 and f = 4 levels."""
    picks = [slice(start, start + 3) for start in (0, 10, 20)]
    clips = [clip for pick in picks for clip in subjects.clips(subject, "tracks", pick)]
    return summarise(DESIGN, clips, spread=spread)


def test_the_fit_is_the_same_in_other_processes():
    with ProcessPoolExecutor(2) as pool:
        assert fitted("cruise", pool.map) == fitted("cruise")


def assert_recovers(score, planted):
    assert (score.mechanism.name, score.suffices) == (planted["name"], True)
    assert score.parameters == pytest.approx({k: planted[k] for k in score.parameters}, rel=0.1)


@pytest.mark.parametrize("subject", PLANTED)
def test_the_fit_names_the_planted_mechanism(subject):
    planted, fit = CONTROLS[subject].mechanism, Fit.from_rows(fitted(subject))
    assert_recovers(fit.scores[0], planted.model_dump())
    best = row(fitted(subject), "best_mechanism", "mechanisms")
    assert (best.value, best.note.split(",")[0]) == (1, planted.name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "planted",
    [
        {"name": "cruise", "rate": 2.7},
        {"name": "smoothed_cruise", "rate": 1.4, "smoothing": 0.15},
        {"name": "slope_target", "time_constant": 0.3, "slope_gain": 0.8},
    ],
)
def test_a_mechanism_between_grid_points_is_named_too(planted):
    best = Fit.from_rows(fitted(Control(mechanism=planted, tempo=2, spread=0.1))).scores[0]
    assert_recovers(best, planted)


def test_the_law_does_not_suffice_for_a_cruise():
    assert row(fitted("cruise"), "mechanism=law", "mechanisms", statistic="suffices").value == 0


@pytest.mark.slow
def test_no_candidate_suffices_for_a_motion_outside_them():
    rows = fitted(Control(mechanism={"name": "phase_lead", "lead_deg": 120}))
    assert row(rows, "best_mechanism", "mechanisms").value == 0


@pytest.mark.parametrize("pick", [slice(4), slice(None, None, 5)])
def test_too_few_readings_or_scenes_give_no_fit(pick):
    rows = summarise(DESIGN, subjects.clips("cruise", "tracks", pick))
    assert Fit.from_rows(rows) is None
    assert "fewer than" in row(rows, "best_mechanism", "mechanisms").note


@pytest.mark.slow
def test_the_fitted_mechanism_predicts_the_other_families():
    steady = CONTROLS["cruise"].model_copy(update={"spread": 0})
    edits = scenes.family("local_edit")[::4]
    given = [*edits, *(scenes.arm(base, arm) for base in edits for arm in ("bump", "null_edit"))]
    given += [*scenes.family("ramp"), *scenes.family("barrier"), *scenes.family("shared_front")[:5]]
    predicted = predictions(Fit.from_rows(fitted(steady)), given)
    assert len(predicted) == 2
    observed = {
        each.key: each
        for rows in (
            subjects.rows(steady, "local_edits", slice(None, None, 4), arms=("base", "bump")),
            subjects.rows(steady, "shared_fronts", slice(5)),
            subjects.rows(steady, "ramps"),
            subjects.rows(steady, "barriers"),
        )
        for each in rows
    }
    assert {each.experiment for each in predicted["cruise"]} == {key[0] for key in observed}
    for each in predicted["cruise"]:
        slack = 0.17 if each.reading == "barrier_passed" else 0.01  # One of six, at the threshold.
        assert each.value == pytest.approx(observed[each.key].value, rel=0.1, abs=slack), each.key
