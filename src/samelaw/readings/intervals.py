"""Intervals within one video, all at 95%."""

import math
from functools import cache

import numpy as np

from samelaw.readings.result import NoValue
from samelaw.world.base import Array, keyed_generator

DRAWS = 4000
Z = 1.959964


def newey_west(influence: Array, residuals: Array, lags: int) -> Array:
    """Covariance of the coefficients `influence @ y`, given the fit's residuals.

    `influence` has shape (coefficients, frames). Lags carry Bartlett's weights.
    """
    scores = influence * residuals
    frame = np.arange(len(residuals))
    covariance = scores @ scores.T
    for lag in frame[1 : lags + 1]:
        product = scores[:, lag:] @ scores[:, :-lag].T
        covariance += (1 - lag / (lags + 1)) * (product + product.T)
    return np.asarray(covariance)


def student_widening(freedom: int) -> float:
    """Student's 97.5% point over the normal one, by the Cornish-Fisher expansion."""
    return 1 + (Z**2 + 1) / (4 * freedom) + (5 * Z**4 + 16 * Z**2 + 3) / (96 * freedom**2)


def fieller(
    top: float, top_variance: float, bottom: float, bottom_variance: float
) -> tuple[float, float]:
    """The interval of a ratio of independent normal estimates."""
    a = bottom**2 - Z**2 * bottom_variance
    if a <= 0:
        raise NoValue("the interval is unbounded, because the divisor may be zero")
    reach = math.sqrt(max((top * bottom) ** 2 - a * (top**2 - Z**2 * top_variance), 0))
    return (top * bottom - reach) / a, (top * bottom + reach) / a


def draws(mean: Array, covariance: Array) -> Array:
    """Shape (len(mean), DRAWS), and the same in every call, so that readings are repeatable."""
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    return np.asarray(mean[:, None] + root @ _standard_draws(len(mean)))


def central(values: Array) -> tuple[float, float]:
    """The middle 95% of the draws."""
    ordered, tail = np.sort(values), len(values) // 40
    return float(ordered[tail]), float(ordered[-tail - 1])


@cache
def _standard_draws(size: int) -> Array:
    radius, turn = keyed_generator("within-video draws").random((2, size, DRAWS))
    return np.asarray(np.sqrt(-2 * np.log1p(-radius)) * np.cos(math.tau * turn))
