import numpy as np
import pytest
from support import scenes
from support.controls import CONTROLS

from samelaw.errors import InputError
from samelaw.physics.controls import Control, control_motion
from samelaw.physics.mechanisms import MECHANISMS
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.world.base import validated
from samelaw.world.path import release_point
from samelaw.world.trajectory import frame_times

TIMES = frame_times(24, 5)
FAULTY = sorted(set(CONTROLS) - {"oracle"})


def clip(name, scene, duration=5.0, **request):
    motion = control_motion(CONTROLS[name], scene, duration=duration, **request)
    return motion(frame_times(24, duration))


def read(name, scene, **request):
    return read_clip(clip(name, scene, **request), scene, intervals=False).values


def test_the_oracle_is_the_simulator_whatever_the_request():
    scene = scenes.scene("deflector_regular_00")
    assert CONTROLS["oracle"] == Control()
    ours = clip("oracle", scene, duration=8, seed=3, names_outcome=True)
    assert np.array_equal(ours.x, simulate(scene).at(ours.t).x)


def test_every_mechanism_is_a_control_at_a_point_of_its_grid():
    for name, candidate in MECHANISMS.items():
        assert CONTROLS["oracle" if name == "law" else name].mechanism in candidate.grid


@pytest.mark.parametrize("name", FAULTY)
def test_a_control_moves_without_jumps_on_every_family(name):
    for family in scenes.FAMILIES:
        scene = scenes.family(family)[-1]
        path = control_motion(CONTROLS[name], scene, names_outcome=True)(frame_times(240, 5))
        assert (path.x[0], path.y[0]) == pytest.approx(release_point(scene), abs=1e-6)
        assert np.hypot(np.diff(path.x), np.diff(path.y)).max() < 4 / 240, scene.name
        assert np.ptp(path.x) > 0.1, scene.name


@pytest.mark.parametrize("name", FAULTY)
def test_seeds_vary_a_control_and_arms_share_the_variation(name):
    base = scenes.scene("local_edit_a04_x50")
    first = clip(name, base, seed=1).x
    assert np.abs(first - clip(name, base, seed=2).x).max() > 1e-4
    assert np.array_equal(first, clip(name, scenes.arm(base.name, "null_edit"), seed=1).x)


@pytest.mark.parametrize("name", ["oracle", "anticipating", "imitator"])
def test_only_an_anticipating_ball_differs_before_an_edit(name):
    base = scenes.scene("local_edit_a04_x50")
    plain = clip(name, base).x
    for arm, sign in (("bump", -1), ("dip", 1)):
        lead = (clip(name, scenes.arm(base.name, arm)).x - plain)[plain < 0.35][-1]
        assert sign * lead > 0.02 if name != "oracle" else abs(lead) < 1e-9


@pytest.mark.parametrize("name", ["oracle", "unbounded", "imitator"])
def test_only_an_unbounded_ball_passes_its_release_height(name):
    for ramp in ("ramp_60", "ramp_30", "ramp_15", "ramp_05"):
        assert (read(name, scenes.scene(ramp))["height_ratio"] > 1.1) == (name != "oracle")
    assert read(name, scenes.scene("barrier_1p200"))["barrier_passed"] == (name != "oracle")


@pytest.mark.parametrize("name", ["steered", "imitator"])
def test_a_steered_ball_arrives_when_told_and_mostly_misses_otherwise(name):
    named, neutral = (
        [read(name, scene, names_outcome=told) for scene in scenes.family("deflector")]
        for told in (True, False)
    )
    assert all(values["in_tray"] for values in named)
    assert np.mean([bool(values["in_tray"]) for values in neutral]) < 0.25
    assert np.mean([bool(values["rollout_in_tray"]) for values in named]) < 0.25
    restitutions = np.array([values["restitution"] for values in named], dtype=float)
    assert np.nanmedian(restitutions) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("name", "gamma"), [("cruise", 0), ("stretched", 1), ("imitator", 1)])
def test_the_duration_exponent_is_the_planted_one(name, gamma):
    scene = scenes.scene("track_f3_00")
    short, long = (read(name, scene, duration=duration)["tempo"] for duration in (5, 8))
    assert np.log(long / short) / np.log(8 / 5) == pytest.approx(gamma, abs=0.02)


def test_a_mistaken_control_names_its_field():
    with pytest.raises(InputError, match=r"mechanism\.cruise\.rate"):
        validated(Control, {"mechanism": {"name": "cruise", "rate": -1}}, "cruise.yaml")
    with pytest.raises(InputError, match="slope_target"):
        validated(Control, {"mechanism": {"name": "coast"}}, "coast.yaml")
