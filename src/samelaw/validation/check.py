"""One line of the validation: our figure, the paper's, and the limit that ours is held to."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    section: str
    name: str
    paper: str
    ours: str
    limit: str
    passed: bool


def near(section: str, name: str, paper: str, ours: float, truth: float, within: float) -> Check:
    """Passes if `ours` is within `within` of `truth`. A missing value, which is NaN, fails."""
    digits = max(0, 1 - math.floor(math.log10(within)))
    text = f"{round(ours, digits) + 0.0:.{digits}f}"
    return Check(section, name, paper, text, f"{truth:g} ± {within:g}", abs(ours - truth) <= within)


def at_most(section: str, name: str, paper: str, ours: float, limit: float) -> Check:
    return Check(section, name, paper, f"{ours:.3g}", f"≤ {limit:.3g}", ours <= limit)


def every(section: str, name: str, paper: str, outcomes: list[bool]) -> Check:
    counted = f"{sum(outcomes)} of {len(outcomes)}"
    return Check(section, name, paper, counted, "all", bool(outcomes) and all(outcomes))
