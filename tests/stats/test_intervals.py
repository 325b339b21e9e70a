"""The intervals behind verdicts: their coverage, and SciPy's values where it has them."""

import numpy as np
import pytest
from scipy import stats

from samelaw.stats import intervals
from samelaw.stats.estimators import (
    CIRCULAR_MEAN,
    MEAN,
    MEDIAN,
    SHARE,
    SHARE_DIFFERENCE,
    SLOPE,
    Sample,
)
from samelaw.world.base import keyed_generator

TRIALS = 1000
SIZES = [
    *(3, 5, 10),
    *(pytest.param(size, marks=pytest.mark.slow) for size in (4, 6, 7, 8, 12, 16, 24, 40)),
]


def clustered(generator, scenes, seeds, between=1.0, within=0.5):
    """Normal values whose seeds share a scene's effect, shape (TRIALS, scenes × seeds)."""
    effects = between * generator.standard_normal((TRIALS, scenes, 1))
    return (effects + within * generator.standard_normal((TRIALS, scenes, seeds))).reshape(
        TRIALS, -1
    )


def coverage(estimator, trials, scenes, truth, fixed=False, method="interval"):
    labels = np.repeat(np.arange(scenes), trials.shape[1] // scenes)
    found = np.array([getattr(estimator, method)(Sample(each, labels, fixed)) for each in trials])
    return np.mean((found[:, 0] <= truth) & (truth <= found[:, 1]))


@pytest.mark.parametrize("scenes", SIZES)
@pytest.mark.parametrize("shape", ["normal", "skewed", "uniform"])
def test_the_median_is_covered(scenes, shape):
    values = clustered(keyed_generator("median", scenes, shape), scenes, 3)
    bend = {"normal": np.positive, "skewed": np.exp, "uniform": stats.norm(0, 1.118).cdf}[shape]
    assert coverage(MEDIAN, bend(values), scenes, bend(0.0)) >= 0.93


@pytest.mark.parametrize("scenes", SIZES)
@pytest.mark.parametrize(("share", "within"), [(0.1, 0.0), (0.5, 0.5), (0.8, 0.0), (0.95, 1.0)])
def test_the_share_is_covered_however_alike_the_seeds_are(scenes, share, within):
    latent = clustered(keyed_generator("share", scenes, share), scenes, 3, within=within)
    outcomes = latent < stats.norm(0, np.hypot(1, within)).ppf(share)
    assert coverage(SHARE, outcomes.astype(float), scenes, share) >= 0.93


@pytest.mark.parametrize("scenes", SIZES)
@pytest.mark.parametrize(("lost", "gained"), [(0.1, 0.0), (0.3, 0.3), (0.7, 0.05)])
def test_the_change_of_a_share_is_covered(scenes, lost, gained):
    draws = keyed_generator("change", scenes, lost).random((TRIALS, scenes))
    changes = (draws < gained) * 1.0 - (draws > 1 - lost)
    assert coverage(SHARE_DIFFERENCE, changes, scenes, gained - lost) >= 0.93


@pytest.mark.parametrize("scenes", SIZES)
def test_the_circular_mean_is_covered_across_the_seam(scenes):
    angles = intervals.wrap(170 + 25 * clustered(keyed_generator("angle", scenes), scenes, 3))
    labels = np.repeat(np.arange(scenes), 3)
    low, high = np.array([CIRCULAR_MEAN.interval(Sample(each, labels)) for each in angles]).T
    assert np.mean((170 - low) % 360 <= high - low) >= 0.93
    assert np.median(high - low) < 180


@pytest.mark.parametrize("seeds", [1, 2, 3])
def test_the_mean_of_a_fixed_design_is_covered(seeds):
    means, spreads = np.array([2.4, 1.6, 1.4, 1.2]), np.array([0.4, 0.2, 0.1, 0.1])
    noise = keyed_generator("design", seeds).standard_normal((TRIALS, 4, seeds))
    values = (means[:, None] + spreads[:, None] * noise).reshape(TRIALS, -1)
    assert coverage(MEAN, values, 4, means.mean(), fixed=True) >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("scenes", [4, 8])
def test_a_slope_is_covered(scenes):
    x = np.repeat(np.resize([20.0, 30, 45, 60], scenes), 3)
    y = 2 * x + 10 * clustered(keyed_generator("slope", scenes), scenes, 3)
    assert coverage(SLOPE, np.stack(np.broadcast_arrays(x, y), axis=-1), scenes, 2) >= 0.93


def test_the_bootstrap_covers_too_little_at_three_scenes():
    values = clustered(keyed_generator("bootstrap", 3), 3, 3)[:300]
    assert 0.6 < coverage(MEDIAN, values, 3, 0.0, method="bootstrap") < 0.85


def test_two_scenes_give_no_interval_whatever_their_seeds():
    sample = Sample(np.linspace(0, 1, 20), np.repeat([0, 1], 10))
    assert [each.interval(sample) for each in (MEDIAN, SHARE, CIRCULAR_MEAN)] == [None] * 3


@pytest.mark.parametrize("count", [6, 9, 17, 40])
def test_median_and_share_intervals_are_scipys(count):
    values = keyed_generator("scipy", count).random(count)
    expected = stats.quantile_test(values).confidence_interval()
    assert intervals.median_interval(values) == pytest.approx(expected)
    hits = values < 0.3
    expected = stats.binomtest(int(hits.sum()), count).proportion_ci()
    assert intervals.share_interval(hits * 1.0) == pytest.approx(expected)


def test_the_bootstrap_draws_whole_scenes():
    generator = keyed_generator("whole scenes")
    values = generator.standard_normal((12, 1)) + 0.2 * generator.standard_normal((12, 3))
    sample = Sample(values.ravel(), np.repeat(np.arange(12), 3))
    weights = sample.resamples()
    assert weights.shape == (2000, 36)
    assert (np.ptp(weights.reshape(2000, 12, 3), axis=2) == 0).all()
    medians = [np.median(np.repeat(sample.values, row.astype(int))) for row in weights]
    assert MEDIAN.bootstrap(sample) == pytest.approx(np.percentile(medians, [2.5, 97.5]))


def test_a_designs_bootstrap_keeps_every_scene():
    sample = Sample(np.arange(7.0), np.array([0, 0, 0, 1, 1, 2, 2]), fixed=True)
    assert (np.add.reduceat(sample.resamples(), [0, 3, 5], axis=1) == [3, 2, 2]).all()
    assert sample.resamples().std(0).min() > 0.5


def test_the_circular_mean_and_its_resultant_are_scipys():
    angles = np.array([170.0, -175, 160, -140, 179])
    sample = Sample(angles, np.arange(5))
    assert CIRCULAR_MEAN.value(sample) == pytest.approx(stats.circmean(angles, 180, -180))
    assert CIRCULAR_MEAN.resultant(sample) == pytest.approx(1 - stats.circvar(angles, 180, -180))


def test_scattered_angles_leave_the_whole_circle():
    low, high = CIRCULAR_MEAN.interval(Sample(np.array([0.0, 100, -130, 170]), np.arange(4)))
    assert high - low == pytest.approx(360)
