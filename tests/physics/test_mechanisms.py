import math

import numpy as np
import pytest
from support import rigs, scenes

from samelaw.errors import InputError
from samelaw.physics import rules
from samelaw.physics.mechanisms import MECHANISMS, matched_tempo, mechanism_motion
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.world.path import centre_path, release_point
from samelaw.world.trajectory import frame_times

TIMES = frame_times(24, 5)
MIDDLE = {name: one.grid[len(one.grid) // 2] for name, one in MECHANISMS.items()}


def arcs(motion, scene, times):
    path = motion(np.asarray(times, dtype=float))
    return centre_path(scene).project(path.x, path.y)[0]


@pytest.mark.parametrize(
    "name", ["track_f4_00", "ramp_60", "ramp_05", "barrier_1p050", "deflector_single_04"]
)
def test_the_law_as_a_mechanism_is_the_simulators_motion(name):
    scene = scenes.scene(name)
    ours = mechanism_motion(rules.StatedLaw(), scene, tempo=2)(TIMES)
    motion = simulate(scene)
    exact, stop = motion.at(TIMES / 2), motion.first("stop")
    # The stop is met at the end of a step, so a ball rolls back from it up to 2 ms late.
    allowed = np.where(exact.t < (stop.time if stop else np.inf), 5e-4, 2e-3)
    assert (np.hypot(ours.x - exact.x, ours.y - exact.y) < allowed).all()


def test_a_ball_that_runs_off_the_left_end_falls():
    scene = rigs.straight(-0.1, release_x=0.3)
    ours, exact = mechanism_motion(rules.StatedLaw(), scene)(TIMES), simulate(scene).at(TIMES)
    assert ours.y[-1] < 0.03
    assert np.hypot(ours.x - exact.x, ours.y - exact.y).max() < 2e-3


@pytest.mark.parametrize("tempo", [0.5, 2.0])
def test_a_cruise_on_a_straight_rail_follows_its_closed_form(tempo):
    scene, rate, times = rigs.straight(0.1), 3.0, np.linspace(0, 0.8, 9)
    push = 9.81 * 0.6 / tempo**2 * 0.095 / math.hypot(1, 0.1)
    final = 0.4 / tempo + push / rate
    motion = mechanism_motion(rules.Cruise(rate=rate, speed=0.4), scene, tempo=tempo)
    expected = final * (times + np.expm1(-rate * times) / rate)
    assert arcs(motion, scene, times) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_mechanism_keeps_a_given_first_motion_and_tempo(name):
    scene = rigs.wavy()
    tempo = matched_tempo(MIDDLE[name], scene, measured=1.7)
    motion = mechanism_motion(MIDDLE[name], scene, tempo=tempo, first_motion=1.0)
    assert arcs(motion, scene, [-5, 1.0]) == pytest.approx([0, 0.005], abs=1e-6)
    assert read_clip(motion(TIMES), scene).values["tempo"] == pytest.approx(1.7, rel=0.02)


@pytest.mark.parametrize("tempo", [0.05, 1.0, 20.0])
def test_every_grid_point_starts_at_the_release_point_and_stays_on_the_rail(tempo):
    scene = rigs.wavy()
    for point in (point for candidate in MECHANISMS.values() for point in candidate.grid):
        path = mechanism_motion(point, scene, tempo=tempo, duration=tempo)(tempo * TIMES[:24])
        assert (path.x[0], path.y[0]) == pytest.approx(release_point(scene))
        assert np.abs(centre_path(scene).project(path.x, path.y)[1]).max() < 1e-5
        assert path.x[-1] > path.x[0]


@pytest.mark.parametrize("name", sorted(set(MECHANISMS) - {"spatial"}))
def test_an_edit_ahead_does_not_change_the_motion(name):
    base = scenes.scene("local_edit_a04_x58")
    plain, edited = (
        mechanism_motion(MIDDLE[name], scene, tempo=2)(TIMES).x
        for scene in (base, scenes.arm(base.name, "bump"))
    )
    assert edited[plain < 0.35] == pytest.approx(plain[plain < 0.35], abs=1e-9)
    assert np.abs(edited - plain).max() > 1e-3


def test_a_motion_holds_past_its_duration_and_at_odd_times():
    times = np.array([9.0, np.nan, -1.0, 2.0, 3.0])[::-1]
    short, long = (
        mechanism_motion(rules.Cruise(), rigs.launch(), duration=duration)(times).x
        for duration in (0, 10)
    )
    assert short == pytest.approx(long, nan_ok=True)
    assert np.array_equal(np.isnan(short), np.isnan(times))


@pytest.mark.parametrize("tempo", [0, -1, np.nan, 100])
def test_an_impossible_tempo_is_refused(tempo):
    with pytest.raises(InputError, match="tempo"):
        mechanism_motion(rules.Cruise(), rigs.wavy(), tempo=tempo)
