"""Statistics of videos that cluster in scenes, each with its bootstrap and its interval."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import median
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from samelaw.stats import intervals
from samelaw.stats.intervals import ALPHA, MIN_UNITS, Interval, hull, wrap
from samelaw.world.base import Array, keyed_generator

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Sample:
    """One value, or one row of values, per video or pair, and the scene that each comes from.

    The scenes are a random draw unless `fixed` says that they are a design, such as four ramp
    angles. The videos of a design are independent units, and are resampled within their scene.
    """

    values: Array
    scenes: NDArray[np.intp]
    fixed: bool = False

    @cached_property
    def units(self) -> NDArray[np.intp]:
        """The independent unit of each value, numbered from 0 without gaps."""
        if self.fixed:
            return np.arange(len(self.values))
        return np.asarray(np.cumsum(np.bincount(self.scenes) > 0)[self.scenes] - 1)

    def unit_means(self, values: Array) -> Array:
        """The mean of `values`, one per video or pair, within each unit."""
        units = self.units
        return np.asarray(np.bincount(units, values) / np.bincount(units))

    def resamples(self) -> Array:
        """How often each value is drawn in each resample, shape (2000, n). Always the same."""
        return _resamples(tuple((self.scenes if self.fixed else self.units).tolist()), self.fixed)


@lru_cache(maxsize=64)
def _resamples(scenes: tuple[int, ...], fixed: bool) -> Array:
    generator, scene = keyed_generator("bootstrap"), np.array(scenes)

    def counts(size: int) -> NDArray[np.intp]:
        drawn = (generator.random((RESAMPLES, size)) * size).astype(np.intp)
        drawn += size * np.arange(RESAMPLES)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)

    weights = np.empty((RESAMPLES, len(scene)), order="F")
    if fixed:
        for number in np.unique(scene):
            weights[:, scene == number] = counts(int(np.sum(scene == number)))
    else:
        weights[:] = counts(scene.max() + 1)[:, scene]
    weights.flags.writeable = False
    return weights


class Estimator(ABC):
    """A statistic. A subclass gives its `name` and `weighted`, and may know a better interval."""

    name: ClassVar[str]
    circular: ClassVar[bool] = False
    limits: ClassVar[Interval] = (-np.inf, np.inf)

    @abstractmethod
    def weighted(self, sample: Sample, weights: Array) -> Array:
        """The statistic under each row of `weights`, NaN where it does not exist."""

    def value(self, sample: Sample) -> float:
        """The statistic, or NaN."""
        return float(self.weighted(sample, np.ones((1, len(sample.values))))[0])

    def minus(self, first: Array, second: Array | float) -> Array:
        """The difference of two values of the statistic."""
        return wrap(first - second) if self.circular else first - second

    def bootstrap(self, sample: Sample, value: float | None = None) -> Interval | None:
        """The percentile interval, or None if no resample can differ from the sample.

        `value` is the statistic, if it is at hand; an angle's may be whole turns from its own.
        """
        scenes = np.count_nonzero(np.bincount(sample.scenes))
        if scenes == (len(sample.values) if sample.fixed else 1):
            return None
        value = self.value(sample) if value is None else value
        spread = _central(self.minus(self.weighted(sample, sample.resamples()), value))
        return None if spread is None else (value + spread[0], value + spread[1])

    def interval(
        self, sample: Sample, physical: Sample | None = None, value: float | None = None
    ) -> Interval | None:
        """The interval for verdicts, or None if there are too few units.

        `physical` holds the physical motion's value beside each of the sample's. The differences
        between scenes that physics itself predicts then do not widen the interval.
        """
        if sample.units.max() + 1 < MIN_UNITS:
            return None
        found = self._interval(sample, physical)
        if found is None:
            return None
        value = self.value(sample) if value is None else value
        middle = (found[0] + found[1]) / 2
        turns = value + float(wrap(middle - value)) - middle if self.circular else 0.0
        low, high = hull(found[0] + turns, found[1] + turns, value)
        return max(low, self.limits[0]), min(high, self.limits[1])

    def _interval(self, sample: Sample, physical: Sample | None) -> Interval | None:
        """The wider of the jackknife, good for few units, and the bootstrap, good for kinks."""
        value = self.value(sample)

        def moved(weights: Array) -> Array:
            change = self.minus(self.weighted(sample, weights), value)
            if physical is None:
                return change
            return change - self.minus(self.weighted(physical, weights), self.value(physical))

        units = sample.units
        left_out = moved((units != np.arange(units.max() + 1)[:, None]).astype(float))
        spread = _central(moved(sample.resamples()))
        if spread is None or not np.isfinite(left_out).all():
            return None
        low, high = hull(*intervals.jackknife_interval(0.0, left_out), *spread)
        return value + low, value + high

    def per_unit(self, sample: Sample) -> Array | None:
        """The statistic of each video or pair on its own, if one alone has it."""
        return None

    def errors(self, noisy: Sample, clean: Sample) -> Array:
        """Errors that detection noise causes, whose 95th percentile is the floor.

        They are a single video's where it has the statistic, and otherwise those of resamples.
        """
        one, other = self.per_unit(noisy), self.per_unit(clean)
        if one is not None and other is not None:
            return self.minus(one, other)
        weights = noisy.resamples()[: RESAMPLES // 10]
        return self.minus(self.weighted(noisy, weights), self.weighted(clean, weights))


def _central(values: Array) -> Interval | None:
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) < len(values) / 2:
        return None
    ranks = (len(ordered) - 1) * np.array([ALPHA / 2, 1 - ALPHA / 2])
    low, high = np.interp(ranks, np.arange(len(ordered)), ordered)
    return float(low), float(high)


class Average(Estimator):
    """A typical value of a per-video reading."""

    @abstractmethod
    def centre_interval(self, sample: Sample) -> Interval:
        """The interval for the sample as it stands."""

    def _interval(self, sample: Sample, physical: Sample | None) -> Interval:
        if physical is None:
            return self.centre_interval(sample)
        departures = replace(sample, values=self.minus(sample.values, physical.values))
        low, high = self.centre_interval(departures)
        oracle = self.value(physical)
        return oracle + low, oracle + high

    def per_unit(self, sample: Sample) -> Array:
        return sample.values


class Median(Average):
    name = "median"

    def value(self, sample: Sample) -> float:
        return float(median(sample.values.tolist()))

    def weighted(self, sample: Sample, weights: Array) -> Array:
        order = np.argsort(sample.values)
        below = weights.T[order]
        for before, row in pairwise(below):  # Several times faster than cumsum along this axis.
            row += before
        half = below[-1] / 2
        ordered = sample.values[order]
        return np.asarray((ordered[(below < half).sum(0)] + ordered[(below <= half).sum(0)]) / 2)

    def centre_interval(self, sample: Sample) -> Interval:
        units = sample.units
        ordered = sample.values[np.lexsort((sample.values, units))]
        sizes = np.bincount(units)
        starts = np.cumsum(sizes) - sizes
        medians = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
        return intervals.median_interval(medians)


class Mean(Average):
    """The mean over scenes of each scene's mean."""

    name = "mean"

    def weighted(self, sample: Sample, weights: Array) -> Array:
        even = weights / np.bincount(sample.scenes)[sample.scenes]
        return np.asarray(even @ sample.values / even.sum(1))

    def centre_interval(self, sample: Sample) -> Interval:
        strata = [sample.values[sample.scenes == scene] for scene in np.unique(sample.scenes)]
        if sample.fixed and min(map(len, strata)) > 1:
            return intervals.stratified_mean_interval(strata)
        if len(strata) < MIN_UNITS:
            return intervals.mean_interval(sample.values)
        return intervals.mean_interval(np.array([stratum.mean() for stratum in strata]))


class CircularMean(Average):
    """In degrees: from 0 to 360 if the values pass 180, otherwise from -180 to 180."""

    name = "circular_mean"
    circular = True

    def weighted(self, sample: Sample, weights: Array) -> Array:
        angles = np.radians(sample.values)
        mean = np.degrees(np.arctan2(weights @ np.sin(angles), weights @ np.cos(angles)))
        return np.asarray(mean % 360 if sample.values.max() > 180 else mean)

    def centre_interval(self, sample: Sample) -> Interval:
        angles = np.radians(sample.values)
        return intervals.direction_interval(
            sample.unit_means(np.cos(angles)), sample.unit_means(np.sin(angles))
        )

    @staticmethod
    def resultant(sample: Sample) -> float:
        """R: 1 when all the angles are equal, 0 when they have no common direction."""
        return float(abs(np.exp(1j * np.radians(sample.values)).mean()))


class Share(Average):
    """The share of videos with an outcome, from 0 to 1."""

    name = "share"
    limits = (0.0, 1.0)

    def weighted(self, sample: Sample, weights: Array) -> Array:
        return np.asarray(weights @ sample.values / weights.sum(1))

    def centre_interval(self, sample: Sample) -> Interval:
        return intervals.share_interval(sample.unit_means(sample.values))

    def _interval(self, sample: Sample, physical: Sample | None) -> Interval:
        return self.centre_interval(sample)


class ShareDifference(Share):
    """The change of a share, from pairs valued -1, 0 or 1."""

    name = "share_difference"
    limits = (-1.0, 1.0)

    def centre_interval(self, sample: Sample) -> Interval:
        return intervals.share_difference_interval(sample.unit_means(sample.values))


class Slope(Estimator):
    """The least-squares slope through rows of (x, y)."""

    name = "slope"

    def weighted(self, sample: Sample, weights: Array) -> Array:
        x, y = (sample.values - sample.values.mean(0)).T
        sums = weights @ np.column_stack([x, y, x * x, x * y]) / weights.sum(1)[:, None]
        mean_x, mean_y, xx, xy = sums.T
        return ratio(xy - mean_x * mean_y, xx - mean_x**2, least=1e-9 * np.mean(x * x))


def ratio(top: Array, bottom: Array, least: float = 0.0) -> Array:
    """The quotient, NaN where `bottom` does not exceed `least`."""
    return np.asarray(top / np.where(bottom > least, bottom, np.nan))


MEDIAN, MEAN, CIRCULAR_MEAN = Median(), Mean(), CircularMean()
SHARE, SHARE_DIFFERENCE, SLOPE = Share(), ShareDifference(), Slope()
