"""95% intervals that hold for small samples.

Each takes one value per independent unit, usually a scene, and needs `MIN_UNITS` of them.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from samelaw.world.base import Array

Interval = tuple[float, float]
ALPHA = 0.05
MIN_UNITS = 3


def t_quantile(freedom: float, alpha: float = ALPHA) -> float:
    """The multiple of a standard error that a two-sided interval spans on each side."""
    return float(special.stdtrit(freedom, 1 - alpha / 2))


def wrap(degrees: Array | float) -> Array:
    """The same angles, from -180° up to 180°."""
    return np.asarray((degrees + 180) % 360 - 180)


def median_interval(values: Array) -> Interval:
    """The sign test's interval, which holds for any distribution, from six values on.

    Below six even the whole range covers too little. It is then stretched about its middle by
    the factor that is exact for uniform values, the worst case among symmetric, unimodal ones.
    """
    ordered, count = np.sort(values), len(values)
    rank = int(np.sum(special.bdtr(np.arange(count), count, 0.5) <= ALPHA / 2))
    if rank:
        return float(ordered[rank - 1]), float(ordered[-rank])
    middle = (ordered[0] + ordered[-1]) / 2
    half = (ordered[-1] - middle) * (ALPHA ** (-1 / (count - 1)) - 1)
    return float(middle - half), float(middle + half)


def share_interval(shares: Array) -> Interval:
    """Clopper and Pearson's interval, each unit counting as one trial.

    That is the worst case, in which all the seeds of a scene share one outcome.
    """
    hits = float(shares.sum())
    misses = len(shares) - hits
    low = special.betaincinv(hits, misses + 1, ALPHA / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses > 0 else 1.0
    return float(low), float(high)


def share_difference_interval(changes: Array, alpha: float = ALPHA) -> Interval:
    """Tango's score interval, corrected for continuity, for paired changes from -1 to 1."""
    return _tango(len(changes), changes.clip(min=0).sum(), -changes.clip(max=0).sum(), alpha)


@lru_cache(maxsize=4096)  # Many readings have the same few counts.
def _tango(count: int, gained: float, lost: float, alpha: float) -> Interval:
    truth = np.linspace(-1, 1, 2001)
    linear = (2 * count - gained + lost) * truth - gained - lost
    root = np.sqrt(np.maximum(linear**2 + 8 * count * lost * truth * (1 - truth), 0))
    likeliest_loss = (root - linear) / (4 * count)
    variance = np.maximum(count * (2 * likeliest_loss + truth * (1 - truth)), 0)
    reach = special.ndtri(1 - alpha / 2) * np.sqrt(variance) + 0.5
    kept = truth[np.abs(gained - lost - count * truth) <= reach]
    return float(kept[0]), float(kept[-1])


def mean_interval(values: Array, alpha: float = ALPHA) -> Interval:
    """Student's interval."""
    half = t_quantile(len(values) - 1, alpha) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def stratified_mean_interval(strata: list[Array]) -> Interval:
    """Welch's interval for the mean of the strata's means. Each stratum has two values or more."""
    sizes = np.array([len(stratum) for stratum in strata])
    variances = np.array([stratum.var(ddof=1) for stratum in strata]) / sizes
    centre, total = float(np.mean([stratum.mean() for stratum in strata])), variances.sum()
    if total == 0:
        return centre, centre
    freedom = 1 / np.sum((variances / total) ** 2 / (sizes - 1))
    half = t_quantile(freedom) * math.sqrt(total) / len(strata)
    return centre - half, centre + half


def direction_interval(cosines: Array, sines: Array) -> Interval:
    """The mean directions, in degrees, about which Student's test finds the vectors balanced.

    The interval is the whole circle when they are too scattered to have a direction.
    """
    centre = math.atan2(sines.mean(), cosines.mean())
    across = sines * math.cos(centre) - cosines * math.sin(centre)
    reach, length = mean_interval(across)[1], math.hypot(sines.mean(), cosines.mean())
    half = math.asin(reach / length) if abs(reach) < length else math.pi
    return math.degrees(centre - abs(half)), math.degrees(centre + abs(half))


def jackknife_interval(value: float, left_out: Array) -> Interval:
    """Student's interval about `value`, from the statistic with each unit left out in turn."""
    count = len(left_out)
    half = t_quantile(count - 1) * math.sqrt((count - 1) * left_out.var())
    return value - half, value + half


def hull(*points: float) -> Interval:
    """The least interval that holds all the points."""
    return float(min(points)), float(max(points))
