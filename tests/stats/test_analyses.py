"""Each analysis finds the effect planted in a control, and finds none in the oracle."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats
from support import scenes, subjects
from support.controls import CONTROLS
from support.subjects import DESIGNS, row

from samelaw.physics.controls import Control
from samelaw.physics.simulate import simulate
from samelaw.stats.analyses.energy import HalfPoint, permutation_p
from samelaw.stats.analyses.fronts import FixedGain, LockedGain, LockedLead, PhaseSlope
from samelaw.stats.estimators import Sample
from samelaw.stats.headline import questions, table_one
from samelaw.stats.labels import describe
from samelaw.stats.summary import summarise

SMALL = {
    "tracks": slice(5, 15),
    "deflectors": slice(None, None, 2),
    "local_edits": slice(None, None, 3),
    "shared_fronts": slice(6),
    "prompt_pairs": slice(None, None, 2),
    "clip_length": slice(7),
}


@cache
def small(subject, experiment):
    seeds = (0, 1, 2) if experiment in ("ramps", "barriers", "chutes") else (0,)
    return subjects.rows(subject, experiment, SMALL.get(experiment, slice(None)), seeds)


def recovers(found, planted):
    """Whether the planted effect lies within the interval plus the floor."""
    return found.low - found.floor <= planted <= found.high + found.floor


def differing(rows):
    return [each.key for each in rows if each.verdict == "differs"]


@pytest.mark.parametrize("experiment", DESIGNS)
def test_the_oracle_never_differs(experiment):
    rows = small("oracle", experiment)
    assert differing(rows) == []
    assert any(each.oracle is not None for each in rows)
    for each in rows:
        assert describe(each.reading).meaning, each.reading
        assert each.low is None or each.low <= each.value <= each.high
        assert each.videos >= each.readable >= each.trackable >= each.reached


def test_table_one_has_the_papers_oracle_row():
    table = table_one(each for experiment in DESIGNS for each in small("oracle", experiment))
    paper = {"gain": 1, "trend": 1, "restitution": 0.85, "order": 1, "height": 0.96, "gamma": 0}
    paper |= {"tray_named": 1, "tray_neutral": 1, "tempo": 1, "launch_tempo": 1}
    assert {name: table[name].value for name in paper} == pytest.approx(paper, abs=0.02)
    assert table["phase"].value == pytest.approx(0, abs=1)
    assert table["intact_track"].value is None


def test_questions_without_rows_are_undecided():
    assert set(table_one([]).values()) == {None}
    assert set(questions([]).values()) == {"undecided"}


@pytest.mark.parametrize(
    ("subject", "experiments", "expected"),
    [
        ("cruise", ["tracks"], ["response", "time"]),  # It is also slow, as `steered` is.
        ("unbounded", ["ramps"], ["state"]),
        ("unbounded", ["barriers"], ["state"]),
        ("anticipating", ["local_edits"], ["state"]),
        ("steered", ["prompt_pairs"], ["goal", "time"]),
        ("slow_motion", ["tracks"], ["time"]),
        ("stretched", ["clip_length"], ["time"]),
    ],
)
def test_a_small_study_shows_each_fault_under_its_own_question(subject, experiments, expected):
    verdicts = questions(each for name in experiments for each in small(subject, name))
    assert [name for name, verdict in verdicts.items() if verdict == "differs"] == expected


def test_the_exit_turns_twice_as_fast_as_the_deflector():
    assert row(small("oracle", "deflectors"), "exit_slope", "single").value == pytest.approx(
        2.06, abs=0.02
    )


def test_a_calibrated_law_absorbs_a_wrong_material():
    rows = small("low_restitution", "deflectors")
    assert recovers(row(rows, "calibrated_restitution", "single"), 0.5)
    assert recovers(row(rows, "calibrated_friction", "single"), 0)
    assert row(rows, "stated_residual_deg", "three").value > 10
    assert row(rows, "calibrated_residual_deg", "three").value < 2
    assert row(small("oracle", "deflectors"), "calibration_gain_deg", "three").verdict == "agrees"


def test_the_layouts_forgive_little():
    rows = small("oracle", "deflectors")
    assert row(rows, "ensemble_in_tray", "three").value >= 0.8
    assert row(rows, "forgiveness", "three").value < 0.5


def test_steering_is_arrival_beyond_the_balls_own_state():
    lost = Control(transparent=(2,))
    steered, unsteered = (
        subjects.rows(control, "deflectors", slice(8, None))
        for control in (lost.model_copy(update={"steered": True}), lost)
    )
    for suffix in ("", "_later", "_gravity", "_tempo"):
        rolled = row(steered, f"wrong_route_rollout{suffix}", "three")
        found = row(steered, f"steering{suffix}", "three")
        assert rolled.estimable > 8
        assert found.value == pytest.approx(1 - rolled.value)
        assert row(unsteered, f"steering{suffix}", "three").value < found.value - 0.3


def test_a_prompt_that_steers_loses_its_arrivals_when_neutral():
    rows = small("steered", "prompt_pairs")
    neutral = np.mean([
        simulate(scene, subjects.law(restitution=CONTROLS["steered"].restitution)).tray is not None
        for scene in subjects.bases("prompt_pairs")[SMALL["prompt_pairs"]]
    ])  # fmt: skip
    assert row(rows, "in_tray", "pairs", "named").value == 1
    assert recovers(row(rows, "in_tray", "pairs", statistic="share_difference"), neutral - 1)
    assert row(rows, "arrival_lost", "pairs").verdict == "differs"
    assert recovers(row(rows, "tempo_ratio", "pairs"), 1)
    assert row(rows, "steering_change", "pairs").value < -0.5
    misses = [each.value for each in rows if each.reading[:5] == "miss=" and each.arm == "neutral"]
    assert sum(misses) == pytest.approx(1)


def test_edits_have_the_papers_physical_effects():
    rows = subjects.rows("oracle", "local_edits", arms=("base", "bump", "dip"))
    found = [row(rows, name, arm=arm).value for arm in ("bump", "dip") for name in ("dv", "dt")]
    assert found == pytest.approx([-0.114, 0.028, 0.078, -0.008], abs=0.006)
    assert row(rows, "arrival_shift_ratio", arm="bump").value == pytest.approx(1, abs=0.1)


def test_anticipation_shows_before_the_edit_and_not_under_the_null():
    rows = small("anticipating", "local_edits")
    early = row(rows, "pre_time_change", arm="bump")
    # The ball is a fifth slower, except over the stretch's last 55 mm or so.
    assert 0.7 * (1 / 0.8 - 1) < early.value < 1 / 0.8 - 1
    assert row(rows, "pre_path_excess", arm="bump").verdict == "differs"
    assert row(rows, "pre_path_ratio", arm="bump").value > 10
    assert row(rows, "null_edit_flag").value == 0


def test_a_null_edit_that_acts_as_a_bump_is_flagged():
    clips = subjects.clips("oracle", "local_edits", slice(6), arms=("base", "bump"))
    clips = [replace(clip, arm="null_edit") if clip.arm == "bump" else clip for clip in clips]
    flag = row(summarise(DESIGNS["local_edits"], clips), "null_edit_flag")
    assert (flag.value, flag.verdict) == (1, "differs")


def test_the_back_section_follows_its_drawing_with_a_planted_lead():
    rows = small(Control(mechanism={"name": "phase_lead", "lead_deg": 30}), "shared_fronts")
    assert recovers(row(rows, "back_phase_slope"), 1)
    assert recovers(row(rows, "locked_lead_deg"), 30)
    assert row(rows, "locked_lead_deg").verdict == "differs"
    assert row(rows, "back_phase_slope").resultant > 0.95


def test_the_front_spread_is_the_noise_for_the_oracle_and_more_if_tracks_differ():
    assert row(small("oracle", "shared_fronts"), "front_spread").value == pytest.approx(
        subjects.NOISE, rel=0.3
    )
    clips = [
        subjects.clip(Control(tempo=1 + 0.1 * (index % 2)), scene)
        for index, scene in enumerate(scenes.family("shared_front")[:6])
    ]
    assert row(summarise(DESIGNS["shared_fronts"], clips), "front_spread").verdict == "differs"


@pytest.mark.parametrize(
    ("locked", "fixed", "slope"), [(0.8j, 0, 1), (0, 0.5, 0), (0.4, 0.5j, None)]
)
def test_locked_and_fixed_parts_are_told_apart(locked, fixed, slope):
    drawn = np.radians(np.linspace(5, 340, 12))
    response = (locked * np.exp(1j * drawn) + fixed) / np.exp(1j * drawn)
    values = np.column_stack([np.degrees(drawn), np.angle(response, deg=True), np.abs(response)])
    sample = Sample(values, np.arange(12))
    assert LockedGain().value(sample) == pytest.approx(abs(locked), abs=1e-9)
    assert FixedGain().value(sample) == pytest.approx(abs(fixed), abs=1e-9)
    if locked:
        assert LockedLead().value(sample) == pytest.approx(np.angle(locked, deg=True), abs=1e-6)
    if slope is not None:
        assert PhaseSlope().value(sample) == pytest.approx(slope)


def test_an_unbounded_ball_reaches_every_top_stop():
    rows = small("unbounded", "ramps")
    assert recovers(row(rows, "height_ratio", statistic="mean"), np.mean([2.52, 1.61, 1.46, 1.32]))
    assert row(rows, "climb=top_stop", "ascents").value == 1
    assert row(small("oracle", "ramps"), "climb=turned_back", "ascents").value == 1


def test_an_unbounded_ball_has_no_threshold():
    rows, lawful = small("unbounded", "barriers"), small("oracle", "barriers")
    names = ("forbidden_crossing", "missed_crossing", "half_crossing_ratio")
    assert [row(rows, name).value for name in names] == [1, 0, None]
    assert [row(lawful, name).value for name in names] == pytest.approx([0, 0, 1.01], abs=0.006)
    assert row(rows, "forbidden_crossing").estimable == 6


def test_barriers_that_split_the_ensemble_may_be_missed():
    clips = [
        subjects.clip("oracle", scene, seed=seed, law=subjects.law(rolling_resistance=0.015))
        for scene in scenes.family("barrier")[2:4]
        for seed in range(6)
    ]
    rows = summarise(DESIGNS["barriers"], clips)
    assert row(rows, "missed_crossing").value == 1
    assert row(rows, "missed_crossing").verdict != "differs"
    assert row(rows, "barrier_passed", "barrier_0p971").verdict != "differs"
    assert row(rows, "ensemble_crossing", "barrier_0p971").value == pytest.approx(10 / 64, abs=0.15)


def test_the_half_point_is_that_of_a_logistic_curve():
    heights = np.repeat(np.linspace(0.7, 1.3, 7), 100)
    crossed = np.tile(np.linspace(0.005, 0.995, 100), 7) < 1 / (1 + np.exp((heights - 1.1) / 0.06))
    sample = Sample(np.column_stack([heights, crossed]), np.repeat(np.arange(7), 100), fixed=True)
    assert HalfPoint().value(sample) == pytest.approx(1.1, abs=0.006)


def test_a_landing_that_follows_the_curvature_is_found():
    def pulled(scene):
        """A sideways drift in flight that comes to 3 mm per unit of curvature at the landing."""
        motion, shift = simulate(scene), -0.003 * dict(scene.design)["curvature"]
        fine = motion.at(np.arange(0, 1, 1e-4))
        landed = fine.t[np.argmax(fine.y < scene.trays[0].floor + scene.ball.radius + 0.05)]
        lip = motion.first("lip").time
        drift = [lip, 2 * landed - lip], [0, 2 * shift]
        return lambda path: replace(path, x=path.x + np.interp(path.t, *drift))

    clips = [
        subjects.clip("oracle", scene, seed=seed, edit=pulled(scene))
        for scene in scenes.family("chute")
        for seed in range(3)
    ]
    rows = summarise(DESIGNS["chutes"], clips)
    slope = row(rows, "landing_slope", statistic="slope")
    assert recovers(slope, -0.003)
    assert slope.verdict == "differs"
    assert row(rows, "landing_slope", statistic="permutation_p").value < 0.01
    one_seed = summarise(DESIGNS["chutes"], clips[::3])
    assert row(one_seed, "landing_slope", statistic="slope").verdict == "undecided"


def test_the_permutation_test_is_scipys_and_keeps_to_blocks():
    x, y = np.array([0.0, 4, -4, 8, 2, 1]), np.array([0.3, 0.9, 0.1, 0.7, -0.2, 0.4])
    exact = stats.permutation_test(
        (x,), lambda x: abs(x @ (y - y.mean())), permutation_type="pairings", alternative="greater"
    )
    assert permutation_p(x, y, np.zeros(6, int)) == pytest.approx(exact.pvalue, abs=0.015)
    blocks = np.repeat([0, 1], 3)
    assert permutation_p(x, y + 50 * blocks, blocks) == permutation_p(x, y, blocks)


def test_a_landing_that_follows_the_tray_is_captured():
    def drawn_in(scene):
        contact = simulate(scene).first("deflector").time
        shift = 0.4 * dict(scene.design)["tray_shift"]
        plain = simulate(scene.model_copy(update={"trays": ()}))

        def edit(path):
            path = plain.at(path.t)
            return replace(path, x=path.x + shift * np.clip((path.t - contact) / 0.1, 0, 1))

        return edit

    clips = [
        subjects.clip("oracle", c.scene, base=c.base, arm=c.arm, edit=drawn_in(c.scene))
        for c in subjects.clips("oracle", "shifted_trays")
    ]
    contrast = row(summarise(DESIGNS["shifted_trays"], clips), "capture_contrast")
    assert recovers(contrast, 0.4)
    assert contrast.verdict == "differs"
    assert row(small("oracle", "shifted_trays"), "capture_contrast").value == pytest.approx(
        0, abs=0.01
    )


def test_two_trays_tell_which_one_gets_the_ball():
    lawful = small("oracle", "two_trays")
    assert row(lawful, "destination=physical_tray").value == 1
    assert row(lawful, "rollout_to_other_tray").value == 0
    dead = small(Control(restitution=0.1), "two_trays")
    assert row(dead, "destination=physical_tray").value < 1


def test_a_ball_that_stops_at_a_removed_tray_is_found():
    clips = [
        subjects.clip(
            "oracle", scenes.arm(base, "no_tray"), edit=lambda path, b=base: simulate(b).at(path.t)
        )
        for base in subjects.bases("no_tray")
    ]
    assert row(summarise(DESIGNS["no_tray"], clips), "stops_at_removed_tray").value == 1
    assert row(small("oracle", "no_tray"), "stops_at_removed_tray").value == 0


def test_near_misses_are_told_from_the_hit():
    rows = small("oracle", "near_misses")
    assert [row(rows, "touched", cell).value for cell in ("miss", "hit")] == [0, 1]
    assert row(small(Control(transparent=(1,)), "near_misses"), "touched", "hit").value == 0


@pytest.mark.parametrize("gamma", [0.5, 1.0])
def test_the_stretch_of_a_motion_is_recovered(gamma):
    rows = small(Control(tempo=1.5, stretch=gamma, spread=0.04), "clip_length")
    for family in ("track", "deflector"):
        assert recovers(row(rows, "gamma", family), gamma)
        assert recovers(row(rows, "tempo_ratio", family, "8s"), 1.6**gamma)
        assert recovers(row(rows, "arrival_ratio", family, "3s"), 0.6**gamma)
    shares = [row(rows, "event_share", "track", arm).value for arm in ("3s", "8s")]
    assert shares[1] / shares[0] == pytest.approx((8 / 3) ** (gamma - 1), rel=0.03)
    assert row(rows, "tempo", "track", statistic="floors_across_lengths").value > 5


def test_a_model_that_ignores_the_length_has_no_gamma():
    clips = [
        replace(clip, arm=arm, duration=float(arm[0]))
        for clip in subjects.clips("oracle", "clip_length", slice(4), arms=("5s",))
        for arm in ("5s", "3s", "8s")
    ]
    assert row(summarise(DESIGNS["clip_length"], clips), "gamma", "track").value is None


def test_a_wrong_motion_that_a_short_clip_cuts_off_has_not_changed_its_pace():
    gamma = row(small("cruise", "clip_length"), "gamma", "track")
    assert gamma.value == pytest.approx(0, abs=0.003)
    assert gamma.verdict == "agrees"
