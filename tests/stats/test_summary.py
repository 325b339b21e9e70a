"""Rows of any experiment: denominators, verdicts, contrasts, and partial or bad input."""

from dataclasses import replace

import numpy as np
import pytest
from support import scenes, subjects
from support.subjects import DESIGNS, row

from samelaw.errors import InputError
from samelaw.physics.controls import Control
from samelaw.readings.result import Readings
from samelaw.stats import summary
from samelaw.stats.clips import Design
from samelaw.stats.labels import describe
from samelaw.stats.rows import verdict
from samelaw.stats.summary import register, summarise

TRACKS = DESIGNS["tracks"]
F3 = slice(10, 16)


def altered(clip, **values):
    return replace(clip, readings=Readings(clip.readings.values | values, {}))


@pytest.fixture(scope="module")
def tracks():
    return subjects.clips("oracle", "tracks", F3)


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((0.9, 1.1), "agrees"),
        ((1.05, 1.2), "undecided"),
        ((0.5, 1.5), "undecided"),
        ((1.11, 1.2), "differs"),
        ((0.1, 0.89), "differs"),
        (None, "undecided"),
    ],
)
def test_the_verdict_sets_the_interval_against_the_band(interval, expected):
    assert verdict(interval, (0.9, 1.1)) == expected


def test_only_readable_videos_are_summarised_and_all_are_counted(tracks):
    clips = [
        *(altered(clip, intact=True) for clip in tracks[:2]),
        altered(tracks[2], intact=False, flags=["apparatus"]),
        altered(tracks[3], intact=False, readable=False, flags=["count"], gain_f3=9.0),
        altered(tracks[4], intact=True, trackable=False, gain_f3=9.0),
        replace(tracks[5], trajectory=None, readings=None, size=None),
    ]
    rows = summarise(TRACKS, clips)
    gain = row(rows, "gain_f3", "f3")
    assert gain.value == np.median([clip.get("gain_f3") for clip in tracks[:3]])
    counts = (gain.videos, gain.refused, gain.intact, gain.readable, gain.trackable, gain.estimable)
    assert counts == (6, 1, 3, 4, 3, 3)
    shares = [row(rows, name).value for name in ("intact", "readable", "flags=count")]
    assert shares == pytest.approx([3 / 5, 4 / 6, 1 / 5])


def test_bare_trajectories_are_summarised_without_an_integrity_verdict(tracks):
    rows = summarise(TRACKS, [replace(clip, size=None) for clip in tracks])
    assert row(rows, "intact").value is None
    assert row(rows, "gain_f3").intact is None
    assert row(rows, "gain_f3").verdict == "agrees"


def test_too_few_scenes_say_so_however_many_seeds():
    gain = row(subjects.rows("cruise", "tracks", slice(10, 12), range(5)), "gain_f3")
    assert (gain.estimable, gain.scenes, gain.low, gain.verdict) == (10, 2, None, "undecided")
    assert "too few scenes" in gain.note


def test_the_order_of_the_clips_does_not_matter(tracks):
    assert summarise(TRACKS, tracks) == summarise(TRACKS, tracks[::-1])


def test_the_floor_follows_the_models_size(tracks):
    def floor(size):
        return row(summarise(TRACKS, [replace(c, size=size) for c in tracks]), "gain_f3").floor

    assert floor((416, 240)) > 1.5 * floor((832, 480)) > 1.8 * floor((1280, 720))
    assert floor((3840, 2160)) == floor((1280, 720))


def test_a_ball_that_the_ensemble_allows_does_not_differ():
    rows = subjects.rows(Control(restitution=0.81), "deflectors", slice(8))
    assert row(rows, "restitution").value == pytest.approx(0.81, abs=0.005)
    assert row(rows, "restitution").verdict == "agrees"


def test_a_known_lead_reads_as_that_lead():
    control = Control(mechanism={"name": "phase_lead", "lead_deg": 30})
    phase = row(subjects.rows(control, "tracks", F3), "phase_deg_f3")
    assert phase.low - phase.floor <= 30 <= phase.high + phase.floor
    assert phase.resultant > 0.99
    assert phase.verdict == "differs"


@pytest.mark.parametrize("paired", [True, False])
def test_every_arm_gets_a_contrast_with_the_reference(paired):
    tempos = {"plain": 1.0, "slow": 1.5, "slower": 2.0}
    clips = [
        subjects.clip(Control(tempo=tempo), scene, arm=arm, seed=seed + 10 * index * (not paired))
        for index, (arm, tempo) in enumerate(tempos.items())
        for scene in scenes.family("track")[F3]
        for seed in (0, 1)
    ]
    rows = summarise(Design("prompts", tuple(tempos), "plain", (), paired), clips)
    statistic = "median_difference" if paired else "mean_difference"
    for arm in ("slow", "slower"):
        tempo = row(rows, "tempo", arm=arm, statistic=statistic)
        assert tempo.value == pytest.approx(tempos[arm] - 1, abs=0.02)
        assert (tempo.oracle, tempo.verdict, tempo.estimable) == (0, "differs", 12)
        assert row(rows, "gain_f3", arm=arm, statistic=statistic).verdict != "differs"
    summarised = {each.reading for each in rows if each.arm == "plain" and each.oracle is not None}
    assert summarised <= {each.reading for each in rows if each.statistic.endswith("_difference")}


def test_pairing_by_seed_removes_what_the_arms_share():
    varied = Control(tempo=1.5, spread=0.2)
    clips = [
        subjects.clip(varied, scene, arm=arm, seed=seed)
        for scene in scenes.family("track")[F3]
        for arm, seeds in (("one", (0, 1, 2)), ("other", (0,)))
        for seed in seeds
    ]
    design = Design("rerun", ("one", "other"), "one")
    paired = row(summarise(design, clips), "tempo", statistic="median_difference")
    apart = summarise(replace(design, paired_by_seed=False), clips)
    apart = row(apart, "tempo", statistic="mean_difference")
    assert paired.high - paired.low < 0.1 * (apart.high - apart.low)


@pytest.mark.parametrize("experiment", DESIGNS)
def test_any_subset_is_summarised(experiment):
    design = DESIGNS[experiment]
    design = replace(design, analyses=design.analyses or ("mechanisms",) * (experiment == "tracks"))
    clips = subjects.clips("imitator", experiment, slice(-1, None))
    refused = [replace(clip, trajectory=None, readings=None, size=None) for clip in clips]
    still = subjects.clips("oracle", experiment, slice(1), edit=_frozen)
    assert summarise(design, []) == []
    assert {each.refused == each.videos for each in summarise(design, refused)} == {True}
    for subset in (clips[-1:], still):
        rows = summarise(design, subset)
        assert {each.verdict for each in rows} <= {"", "undecided"}
        assert all(describe(each.reading).meaning for each in rows)


def _frozen(path):
    return replace(path, x=np.full_like(path.x, path.x[0]), y=np.full_like(path.y, path.y[0]))


def test_a_study_registers_its_own_analysis(tracks, monkeypatch):
    def pace(experiment):
        yield experiment.videos().row("pace", lambda clip: 1 / clip.get("tempo"))

    monkeypatch.setattr(summary, "ANALYSES", dict(summary.ANALYSES))
    register("pace", pace)
    found = row(summarise(replace(TRACKS, analyses=("pace",)), tracks), "pace")
    assert (found.oracle, found.verdict) == (pytest.approx(1, abs=0.01), "agrees")
    with pytest.raises(InputError, match="exists already"):
        register("ramps", pace)


def test_mistakes_in_a_design_are_named(tracks):
    with pytest.raises(InputError, match=r"unknown analysis 'rampz'.*ramps"):
        summarise(replace(TRACKS, analyses=("rampz",)), tracks)
    with pytest.raises(InputError, match="reference 'c'"):
        Design("x", ("a", "b"), "c")
    with pytest.raises(InputError, match="arm 'other'"):
        summarise(TRACKS, [replace(tracks[0], arm="other")])
    with pytest.raises(InputError, match="given twice"):
        summarise(TRACKS, [tracks[0], replace(tracks[0])])
