"""The probe's readings, on outputs that are known mixtures of source, physics and own version."""

from dataclasses import replace

import numpy as np
import pytest
from support import scenes, subjects
from support.subjects import row

from samelaw.families.regeneration import VERSIONS, Probe, source_motion
from samelaw.physics.controls import Control
from samelaw.readings.regeneration import distance, distance_ratio, nearest, pull, split
from samelaw.stats.analyses.regeneration import noise_levels, regeneration
from samelaw.stats.clips import Design
from samelaw.stats.experiment import Experiment
from samelaw.stats.labels import describe
from samelaw.stats.twins import with_noise
from samelaw.world.law import STATED_LAW
from samelaw.world.trajectory import Trajectory

TRACKS = ["source_track_f1_00", "source_track_f3_00", "source_track_f3_01"]
LAYOUTS = ["deflector_regular_00", "deflector_irregular_00", "deflector_irregular_01"]
OWN = Control(tempo=1.4, restitution=0.55, spread=0.2)
WRONG = [*list(VERSIONS)[1:], "wrong"]
TIMES = np.arange(20) / 24


def at(x, y):
    return Trajectory(TIMES, np.full(20, float(x)), np.full(20, float(y)))


def test_the_readings_are_those_of_plane_geometry():
    source, physical, own, output = at(1, 1), at(3, 1), at(2, 2), at(2.5, 1.5)
    assert pull(output, source, physical) == pytest.approx(0.75)
    assert pull(output, source, own) == pytest.approx(1)
    assert split(output, source, physical, own) == pytest.approx([0.5, 0.5])
    assert nearest(at(2.4, 1.5), source, physical, own) == 2
    assert distance(at(0, 0), at(3, 4)) == pytest.approx(5)
    assert distance_ratio(output, source, physical) == pytest.approx(np.hypot(1.5, 0.5) / 2)


def test_frames_without_a_ball_are_left_out_and_motions_too_alike_give_no_value():
    source, physical, output = at(0, 0), at(1, 0), at(0.3, 0)
    output.x[:5], physical.x[:5], physical.y[5:10], output.x[5:10] = np.nan, 50, np.nan, 50
    assert pull(output, source, physical) == pytest.approx(0.3)
    source.x[10:15] = np.nan
    assert pull(output, source, physical) is None
    assert pull(at(1, 0), at(0, 0), at(0.005, 0)) is None
    assert distance_ratio(at(1, 0), at(0, 0), at(0.005, 0)) is None
    assert nearest(at(1, 0), at(0, 0), at(2, 0), at(2, 0.005)) is None
    assert split(at(1, 0), at(0, 0), at(1, 0), at(2, 0.005)) is None


def experiment(
    mixture, names=(*TRACKS, *LAYOUTS), versions=tuple(VERSIONS), levels=(0.9,), seeds=(0,)
):
    """`mixture(level)` gives the output's shares of the ways to physics and to the own version."""
    sources, clips = Probe(versions=versions, levels=levels).sources, []
    for scene, seed in ((scenes.scene(name), seed) for name in names for seed in seeds):
        own = subjects.clip(OWN, scene, arm="own", seed=seed)
        clips.append(own)
        for arm, source in sources.items():
            if source.suits(scene):
                paths = [
                    source_motion(v, scene, STATED_LAW)(own.path.t)
                    for v in (source.version, "exact")
                ]
                s, p, q = (np.array([each.x, each.y]) for each in (*paths, own.path))
                to_physics, to_own = mixture(source.level)
                mixed = s + to_physics * (p - s) + (to_own * (q - s) if to_own else 0)
                path = with_noise(Trajectory(own.path.t, *mixed), subjects.NOISE, scene.name, arm)
                clips.append(replace(own, arm=arm, trajectory=path))
    return Experiment(Design("regeneration", ("own", *sources), "own"), clips, STATED_LAW)


@pytest.mark.parametrize(("share", "verdict"), [(0, "differs"), (1, "agrees")])
def test_lambda_is_0_on_the_source_and_1_on_the_physical_motion(share, verdict):
    rows = list(regeneration(experiment(lambda _: (share, 0))))
    for version in WRONG:
        found = row(rows, "lambda", arm=f"{version}_0.9")
        assert (found.value, found.oracle) == pytest.approx((share, 1), abs=0.004)
        assert found.verdict == verdict
        assert row(rows, "copy_ratio", arm=found.arm).value == pytest.approx(share, abs=0.03)
    assert row(rows, "lambda", arm="wrong_0.9").estimable == 18
    shares = [
        row(rows, f"nearest={each}", arm="wrong_0.9").value for each in ("source", "physics", "own")
    ]
    assert shares == [1 - share, share, 0]
    assert row(rows, "physical_distance", arm="exact_0.9").value < 0.001
    assert all(describe(each.reading).meaning for each in rows)


def test_the_split_recovers_a_mixture_that_lambda_alone_overstates():
    rows = list(regeneration(experiment(lambda _: (0.1, 0.66), versions=("slowed",))))
    values = {each.reading: each.value for each in rows if each.key[1:3] == ("all", "slowed_0.9")}
    assert (values["lambda_split"], values["kappa_split"]) == pytest.approx((0.1, 0.66), abs=0.005)
    assert values["lambda"] > 0.3
    assert "kappa_other_seed" not in values


def test_kappa_tells_the_same_seeds_version_from_another_seeds():
    study = experiment(lambda _: (0, 1), TRACKS[:1], ("exact",), seeds=(0, 1))
    rows = list(regeneration(study))
    assert row(rows, "kappa").value == pytest.approx(1, abs=0.005)
    assert row(rows, "own_version").value == 1
    assert row(rows, "kappa_other_seed").estimable == 2
    assert np.abs(study.workings[row(rows, "kappa_other_seed").key].sample.values - 1).min() > 0.1


def test_an_unreadable_own_version_leaves_lambda_and_takes_kappa():
    whole = experiment(lambda _: (0, 0), TRACKS[:1], ("slowed",))
    clips = [replace(c, readings=None) if c.arm == "own" else c for c in whole.clips]
    rows = list(regeneration(Experiment(whole.design, clips, STATED_LAW)))
    assert row(rows, "lambda", arm="slowed_0.9").value == pytest.approx(0, abs=0.004)
    assert row(rows, "kappa", arm="slowed_0.9").value is None


def test_calibration_finds_the_levels_from_the_papers_shares():
    shares = {0.8: 0.02, 0.9: 0.14, 0.93: 0.3, 0.94: 0.4, 0.95: 0.98}
    study = experiment(lambda level: (0, shares[level]), TRACKS[1:2], ("exact",), tuple(shares))
    found = [each.value for each in regeneration(study) if each.reading == "deviation_share"]
    assert found == pytest.approx(list(shares.values()), abs=0.005)
    assert [each.value for each in noise_levels(study)] == [0.9, 0.94, 0.95]

    copying = experiment(lambda _: (0, 0), TRACKS[1:2], ("exact",))
    assert all(each.value is None and "no level" in each.note for each in noise_levels(copying))
