"""Quantities to be measured, and the robust least squares that measures them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samelaw.world.base import Array

FREE = 1.0  # Metres or radians: a spread that constrains nothing.
NUDGE = 1e-6
MAX_Z_SCORE = 3.0


@dataclass(eq=False)
class Unknown:
    """`value` is the estimate so far. Beforehand it is believed `expected` ± `spread`."""

    expected: float
    spread: float = FREE
    value: float = 0.0

    def __post_init__(self) -> None:
        self.value = self.expected

    @property
    def departure(self) -> float:
        return self.value - self.expected


class Evidence(NamedTuple):
    """`misses` gives the errors, in standard deviations, under the present values of `unknowns`.

    Errors that are partly shared have `weights` under 1.
    """

    unknowns: Sequence[Unknown]
    misses: Callable[[], Array]
    weights: Array | float = 1.0


def adjust(
    evidence: Sequence[Evidence], outlier: float, held: Sequence[Unknown] = (), steps: int = 4
) -> float:
    """Moves the unknowns, but for those `held`, to their likeliest values.

    A miss of `outlier` has half the weight. Returns the most by which a miss has changed.
    """
    evidence = [
        each._replace(unknowns=[unknown for unknown in each.unknowns if unknown not in held])
        for each in evidence
    ]
    moved = 0.0
    unknowns = list(dict.fromkeys(unknown for each in evidence for unknown in each.unknowns))
    spreads = np.array([unknown.spread for unknown in unknowns])
    for _ in range(steps):
        misses, slopes, worth = _linearised(evidence, unknowns)
        slopes *= spreads
        departures = np.array([unknown.departure for unknown in unknowns]) / spreads
        step = np.zeros(len(unknowns))
        # The outliers are told apart gradually, or a part that starts far off would be one.
        for leniency in (4, 2, 1, 1, 1):
            weights = worth / (1 + ((misses + slopes @ step) / (leniency * outlier)) ** 2)
            weighted = slopes.T * weights
            step = np.linalg.solve(
                weighted @ slopes + np.eye(len(step)), -weighted @ misses - departures
            )
        for unknown, change in zip(unknowns, step * spreads, strict=True):
            unknown.value += float(change)
        last = float(np.abs(slopes @ step).max(initial=0))
        moved += last
        if last < outlier:
            break
    return moved


class Covariance:
    """The posterior covariance of the unknowns of `evidence`, at their current values."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self._unknowns = list(dict.fromkeys(u for block in evidence for u in block.unknowns))
        residuals, jacobian, weights = _linearised(evidence, self._unknowns)
        sigmas = np.array([unknown.spread for unknown in self._unknowns])
        jacobian *= sigmas
        information = (jacobian.T * weights / (1 + (residuals / MAX_Z_SCORE) ** 2)) @ jacobian
        self._matrix = np.linalg.inv(information + np.eye(len(sigmas))) * np.outer(sigmas, sigmas)

    def get_standard_error(self, unknown: Unknown) -> float:
        index = self._unknowns.index(unknown)
        return float(np.sqrt(self._matrix[index, index]))

    def propagate(self, unknowns: Sequence[Unknown], function: Callable[[], Array]) -> Array:
        """The standard error of each element of `function()`, which depends on `unknowns`."""
        jacobian = _linearised([Evidence(unknowns, function)], self._unknowns)[1]
        return np.asarray(np.sqrt(((jacobian @ self._matrix) * jacobian).sum(axis=1)))

    def constrain(self, unknowns: Sequence[Unknown], sigma: float) -> bool:
        """Narrows the priors to `sigma` if no unknown differs significantly from its prior mean."""
        consistent = all(
            abs(unknown.departure) < MAX_Z_SCORE * np.hypot(self.get_standard_error(unknown), sigma)
            for unknown in unknowns
        )
        for unknown in unknowns if consistent else ():
            unknown.spread = sigma
        return consistent


def _linearised(evidence: Sequence[Evidence], unknowns: list[Unknown]) -> tuple[Array, ...]:
    misses, slopes, weights = [], [], []
    for each in evidence:
        now = each.misses()
        block = np.zeros((len(now), len(unknowns)))
        for unknown in each.unknowns:
            value = unknown.value
            unknown.value += NUDGE
            block[:, unknowns.index(unknown)] = (each.misses() - now) / NUDGE
            unknown.value = value
        misses.append(now)
        slopes.append(block)
        weights.append(np.broadcast_to(each.weights, len(now)))
    return np.concatenate(misses), np.vstack(slopes), np.concatenate(weights)
