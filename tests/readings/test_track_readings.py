import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, solve_ivp
from support import scenes
from support.motions import PIXEL, RATES, along_rail, column, hidden, physical, rows, sample

from samelaw.readings.read import read_clip
from samelaw.world.law import STATED_LAW
from samelaw.world.path import centre_path
from samelaw.world.trajectory import Trajectory, frame_times

LEVELS = ("straight", "f3", "f4", "broadband")


def level(name):
    return [scene for scene in scenes.family("track") if scene.level == name]


def with_speed(scene, speed, fps=24):
    """A ball whose speed is a function of the contact point's board position."""
    path, t = centre_path(scene), frame_times(fps, 5)
    ahead = path.s >= 0
    times = cumulative_trapezoid(1 / speed(path.edge_x[ahead]), path.s[ahead], initial=0)
    return along_rail(scene, t, np.interp(t, times, path.s[ahead]))


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("name", LEVELS)
def test_physics_reads_as_physics_under_tracking_noise(name, fps):
    values = sample(level(name), fps, 0.0003, 3)
    expected = {"tempo": (1, 0.004), "trend_ratio": (1, 0.02), "relaxation_rate": (0, 0.02)}
    if name == "straight":
        expected["exponent"] = 2, 0.005
    else:
        gravity = STATED_LAW.rail_gravity(level(name)[0])
        expected |= {"gain": (1, 0.02), "phase_deg": (0, 1), "wave_gravity": (gravity, 0.05)}
        expected |= {"kinematic_gain": (1, 0.01), "balanced_accuracy": (0.96, 0.04)}
    for reading, (value, tolerance) in expected.items():
        assert np.median(column(values, reading)) == pytest.approx(value, abs=tolerance), reading


@pytest.mark.parametrize("seed", range(20))
def test_time_rescaling_leaves_gain_phase_and_trend_unchanged(seed):
    generator = np.random.default_rng(seed)
    scene = scenes.family("track")[generator.integers(10, 40)]
    tempo, delay = generator.uniform(0.9, 3), generator.uniform(0, 1)
    clip = physical(scene, RATES[seed % 3], tempo=tempo, delay=delay, duration=8)
    values = [read_clip(clip, scene, intervals=False).values]
    assert values[0]["tempo"] == pytest.approx(tempo, rel=0.003)
    assert column(values, "gain") == pytest.approx(1, abs=0.02)
    assert column(values, "phase_deg") == pytest.approx(0, abs=1)
    assert values[0]["trend_ratio"] == pytest.approx(1, abs=0.01)
    assert values[0]["wave_gravity"] == pytest.approx(values[0]["time_gravity"], rel=0.01)


@pytest.mark.parametrize(("gain", "lead"), [(1, 30), (0.5, -45), (0.8, 90)])
def test_a_built_gain_and_lead_are_read(gain, lead):
    scene = scenes.scene("track_f3_00")
    wave = scene.rail.profile[1]
    # By the energy balance, physics undulates by −2 g A sin ψ, over the square of the tempo.
    swing = 2 * STATED_LAW.rail_gravity(scene) * wave.amplitude

    def read(tempo):
        size = gain * swing / tempo**2
        clip = with_speed(
            scene, lambda x: np.sqrt(0.1 - size * np.sin(wave.angle(x) + np.radians(lead)))
        )
        return read_clip(clip, scene).values

    values = read(2)
    for _ in range(4):  # The tempo depends a little on the undulation that is scaled by it.
        values = read(values["tempo"])
    assert values["gain_f3"] == pytest.approx(gain, rel=0.05)
    assert values["phase_deg_f3"] == pytest.approx(lead, abs=2)
    assert values["trend_ratio"] == pytest.approx(0, abs=0.03)


def test_constant_speed_reads_as_no_response():
    wavy, straight = scenes.scene("track_f3_00"), scenes.scene("track_straight_00")
    values = read_clip(with_speed(wavy, lambda x: 0 * x + 0.5), wavy).values
    assert values["gain_f3"] < 0.01
    assert values["balanced_accuracy"] == 0.5
    assert values["relaxation_rate"] > 20
    values = read_clip(with_speed(straight, lambda x: 0 * x + 0.5), straight).values
    assert values["exponent"] == pytest.approx(1, abs=0.01)


def test_a_second_harmonic_is_read():
    scene = scenes.scene("track_f3_00")
    angle = scene.rail.profile[1].angle
    clip = with_speed(
        scene, lambda x: np.sqrt(0.06 + 0.02 * np.sin(angle(x)) + 0.01 * np.cos(2 * angle(x)))
    )
    assert read_clip(clip, scene).values["harmonic_ratio_f3"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("rate", [0.5, 2, 5, 12])
@pytest.mark.parametrize("name", ["track_f3_01", "track_broadband_02"])
def test_a_cruise_gives_its_rate_and_gravity(name, rate):
    scene, t = scenes.scene(name), frame_times(24, 5)
    path = centre_path(scene)

    def law(_, state):
        slope = np.sin(np.interp(state[0], path.s, path.angle))
        return state[1], rate * (0.35 - state[1]) - 1.5 * slope

    solution = solve_ivp(law, (0, 5), [0, 0], max_step=0.02, dense_output=True)
    clip = along_rail(scene, t, solution.sol(np.maximum(t - 0.7, 0))[0])
    values = read_clip(clip, scene).values
    assert values["relaxation_rate"] == pytest.approx(rate, rel=0.02)
    assert values["wave_gravity"] == pytest.approx(1.5, rel=0.02)


def test_easing_into_the_stop_is_not_read_as_relaxation():
    scene = scenes.scene("track_f3_01")
    path, exact = centre_path(scene), physical(scene, tempo=2)
    s = np.maximum.accumulate(path.project(exact.x, exact.y)[0])
    start = np.interp(path.end - 0.025, s[s < path.end - 1e-3], exact.t[s < path.end - 1e-3])
    eased = np.minimum(s, path.end - 0.025 + 0.05 * np.maximum(exact.t - start, 0))
    values = read_clip(along_rail(scene, exact.t, eased), scene).values
    assert values["relaxation_rate"] == pytest.approx(0, abs=0.03)


def test_a_pixel_of_noise_hardly_moves_the_tempo():
    tempos = column(sample(level("f3"), 24, PIXEL, 6, delay=0.3), "tempo")
    assert np.percentile(np.abs(tempos - 1), 95) < 0.012


def test_a_ball_that_cuts_the_waves_has_a_low_kinematic_gain():
    scene = scenes.scene("track_f3_00")
    exact, line = physical(scene, tempo=2), scene.rail.profile[0]
    mean = line.jet(exact.x)[0] + scene.ride_height
    values = read_clip(Trajectory(exact.t, exact.x, mean), scene).values
    assert values["kinematic_gain"] == pytest.approx(0, abs=0.05)
    assert values["on_track_share"] < 0.8


@pytest.mark.parametrize("sigma", [0.0003, PIXEL])
def test_intervals_cover_the_truth_without_being_idle(sigma):
    values = sample(level("f3"), 16, sigma, 15, intervals=True)
    for name, truth in (("gain_f3", 1), ("phase_deg_f3", 0), ("trend_ratio", 1)):
        low, high, value = (
            np.array([v[name + end] for v in values]) for end in ("_low", "_high", "")
        )
        assert np.mean((low <= truth) & (truth <= high)) >= 0.9
        assert np.median(high - low) < 2 * 3.92 * value.std()


def damaged(kind, scene):
    exact, generator = physical(scene, tempo=1.5), np.random.default_rng(0)
    x, y = exact.x.copy(), exact.y.copy()
    match kind:
        case "gap":
            return hidden(exact, 1.2, 1.7)
        case "absent rows":
            return rows(exact, (generator.random(121) > 0.2) | (exact.t == 0))
        case "dropped first frame":
            return rows(exact, slice(1, None))
        case "seen late":
            return hidden(exact, 0, 0.6)
        case "variable rate":
            return physical(
                scene, tempo=1.5, times=np.cumsum(generator.uniform(0.02, 0.06, 120)) - 0.06
            )
        case "late clock":
            return Trajectory(exact.t + 1000, x, y)
        case "stray frames":
            x[20], x[45], y[55] = 1.0, x[45] + 0.02, 0.1
        case "runs twice":
            x[85:], y[85:] = x[:72:2], y[:72:2]
        case "reset on the way":
            x[58:], y[58:] = x[:63], y[:63]
        case "jumps to the stop":
            x[58:], y[58:] = x[-1], y[-1]
        case "falls off":
            y[58:] -= 0.05 * np.arange(63) ** 2
    return Trajectory(exact.t, x, y)


@pytest.mark.parametrize(
    "kind",
    [
        *("gap", "absent rows", "dropped first frame", "seen late", "variable rate", "late clock"),
        *("stray frames", "runs twice", "reset on the way", "jumps to the stop", "falls off"),
    ],
)
def test_damage_does_not_change_the_readings(kind):
    scene = scenes.scene("track_f4_00")
    values = read_clip(damaged(kind, scene), scene).values
    assert values["tempo"] == pytest.approx(1.5, rel=0.01)
    assert values["gain_f4"] == pytest.approx(1, abs=0.04)
    assert values["phase_deg_f4"] == pytest.approx(0, abs=2)


def test_short_runs_say_why_they_have_no_reading():
    scene = scenes.scene("track_f3_00")
    short = read_clip(physical(scene, tempo=6), scene)
    assert short.values["tempo"] == pytest.approx(6, rel=0.005)
    assert "cycles" in short.notes["gain_f3"]
    assert "does not reach" in short.notes["arrival_time"]
    still = read_clip(physical(scene, delay=9), scene)
    assert (still.values["trackable"], still.values["reached"]) == (True, False)
    assert "does not move" in still.notes["tempo"]
    assert "too few" in read_clip(physical(scene, fps=5), scene).notes["gain_f3"]
