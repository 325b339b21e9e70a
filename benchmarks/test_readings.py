"""A whole clip's readings, beside one of their fits done with SciPy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares
from support import scenes
from support.motions import PIXEL, noisy, physical

from samelaw.readings.read import read_clip
from samelaw.world.path import centre_path


def clip_of(scene, duration=5.0):
    return noisy(physical(scene, tempo=2, duration=duration), PIXEL, np.random.default_rng(0))


@pytest.mark.benchmark(group="readings: a track")
@pytest.mark.parametrize("intervals", [False, True])
@pytest.mark.parametrize("duration", [5, 80])
def test_track(benchmark, intervals, duration):
    scene = scenes.scene("track_broadband_00")
    readings = benchmark(read_clip, clip_of(scene, duration), scene, intervals=intervals)
    assert readings.values["relaxation_rate"] == pytest.approx(0, abs=0.1)


@pytest.mark.benchmark(group="readings: a track")
def test_scipy_relaxation_fit_alone(benchmark):
    scene = scenes.scene("track_broadband_00")
    clip, path = clip_of(scene), centre_path(scene)
    s = path.project(clip.x, clip.y)[0]
    count = np.argmax(s > path.end - 0.005)
    sine = np.sin(path.angle)
    wave = sine - sine.mean()

    def errors(p):
        def law(_, state):
            return state[1], p[2] - p[3] * np.interp(state[0], path.s, wave) - p[4] * state[1]

        run = solve_ivp(law, (0, 6), [p[0], 0], rtol=1e-6, atol=1e-8, dense_output=True)
        return run.sol(np.maximum(clip.t[:count] - p[1], 0))[0] - s[:count]

    start = [0, 0, -1.47 * (sine.mean() + 0.005), 1.47, 0]
    fit = benchmark.pedantic(least_squares, (errors, start), rounds=2)
    assert fit.x[4] == pytest.approx(0, abs=0.1)


@pytest.mark.benchmark(group="readings: other families")
@pytest.mark.parametrize("family", scenes.FAMILIES[1:])
def test_family(benchmark, family):
    scene = scenes.family(family)[-1]
    assert benchmark(read_clip, clip_of(scene), scene).values["reached"]
