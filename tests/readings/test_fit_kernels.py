import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.signal import savgol_filter
from scipy.stats import t as student

from samelaw._ext import fits
from samelaw.readings import intervals
from samelaw.readings.result import NoValue


@pytest.mark.parametrize("half", [2, 3, 4])
def test_local_cubic_is_savitzky_golay(half):
    t, y = np.arange(31) / 24, np.random.default_rng(0).normal(size=31)
    expected = [savgol_filter(y, 2 * half + 1, 3, deriv=n, delta=1 / 24) for n in range(3)]
    np.testing.assert_allclose(fits.local_cubic(t, y, half), expected, atol=1e-7)


@pytest.mark.parametrize("half", [2, 4])
@pytest.mark.parametrize("count", [4, 9, 10, 13, 17, 60])
def test_the_slopes_covariance_is_banded_and_solved(count, half):
    generator = np.random.default_rng(count)
    t = np.cumsum(generator.integers(1, 3, count)) / 24
    frames = np.delete(np.arange(count), count // 2)
    scales = generator.uniform(0.5, 1, count - 1)
    weights = np.array([fits.local_cubic(t, y, half)[1, frames] * scales for y in np.eye(count)])
    covariance = fits.slope_covariance(t, half, frames, scales)
    np.testing.assert_allclose(covariance, weights.T @ weights, atol=1e-7)
    matrix, columns = covariance + np.eye(count - 1), generator.normal(size=(count - 1, 3))
    np.testing.assert_allclose(matrix @ fits.solve_banded(matrix, 4 * half, columns), columns)


def test_a_retiming_is_recovered_with_its_offsets_variance():
    nodes, t = np.linspace(0, 2, 2001), np.arange(12) / 24
    times = 0.1 + 0.5 * t
    found = fits.fit_retiming(t, times**2, 0.102, 0.49, nodes**2, 2 * nodes, nodes[1])
    slopes = 2 * times * [np.ones(12), t]
    assert found[:3] == pytest.approx([0.1, 0.5, 0], abs=1e-5)
    assert found[3] == pytest.approx(np.linalg.inv(slopes @ slopes.T)[0, 0], rel=1e-3)


@pytest.mark.parametrize("count", range(5))
def test_local_cubic_passes_through_too_few_frames(count):
    t = np.arange(count) / 24
    np.testing.assert_allclose(fits.local_cubic(t, np.exp(t), 3)[0], np.exp(t))


def test_a_bounce_is_recovered_between_uneven_frames():
    t = np.sort(np.random.default_rng(1).uniform(0, 0.5, 12))
    lag = t - 0.2345
    x = 0.8 + lag * np.where(lag < 0, 0.7, -1.2)
    y = 0.4 + lag * np.where(lag < 0, -1.9, 0.6) - 2.0 * lag**2
    expected = 0.2345, 0.8, 0.4, 0.7, -1.9, -1.2, 0.6, 4.0, 0
    assert fits.fit_bounce(t, x, y, 0.2, 0.28) == pytest.approx(expected, abs=1e-3)


def test_relaxation_is_recovered_from_scipys_solution():
    t, nodes = np.arange(60) / 24, np.linspace(-0.1, 1.5, 4001)

    def law(_, state):
        return state[1], 0.9 + 0.4 * np.sin(19 * state[0]) - 2.5 * state[1]

    solution = solve_ivp(law, (0.3, t[-1]), [0, 0], rtol=1e-10, atol=1e-12, dense_output=True)
    s = solution.sol(np.maximum(t, 0.3))[0].copy()
    p, bounds = np.array([0, 0.2, 1.2, 1, 4.0]), np.array([[-50.0] * 5, [50.0] * 5])
    fits.fit_relaxation(t, s, p, bounds, -0.2 * np.sin(19 * nodes), nodes[0], nodes[-1])
    assert p == pytest.approx([0, 0.3, 0.9, 2, 2.5], abs=2e-3)


def test_newey_west_of_a_mean_matches_the_long_run_variance():
    shocks = np.random.default_rng(2).normal(size=200_001)
    residuals = shocks[1:] + shocks[:-1]  # Autocovariances 2 and 1.
    covariance = intervals.newey_west(np.full((1, 200_000), 1 / 200_000), residuals, lags=3)
    assert 200_000 * covariance[0, 0] == pytest.approx(2 + 2 * 0.75, rel=0.02)


def test_fieller_covers_a_ratio_and_refuses_an_unsure_divisor():
    pairs = np.random.default_rng(3).normal([3, 2], [0.5, 0.3], (4000, 2))
    ends = np.array([intervals.fieller(top, 0.25, bottom, 0.09) for top, bottom in pairs])
    assert np.mean((ends[:, 0] < 1.5) & (ends[:, 1] > 1.5)) == pytest.approx(0.95, abs=0.012)
    with pytest.raises(NoValue, match="unbounded"):
        intervals.fieller(1, 0.1, 0.1, 0.1)


@pytest.mark.parametrize("freedom", [3, 10, 40])
def test_student_widening(freedom):
    widened = intervals.student_widening(freedom) * intervals.Z
    assert widened == pytest.approx(student.ppf(0.975, freedom), rel=0.04)
