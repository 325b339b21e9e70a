"""One line of a summary, and the rule that gives it a verdict."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["agrees", "differs", "undecided", ""]
ROUNDING = 1e-9
PROMPT_REWRITTEN = "confounded: the service rewrote prompts"


@dataclass(frozen=True)
class Row:
    """One statistic of one reading, in one cell and arm. What does not apply is None.

    `low` and `high` bound the 95% interval that holds for small samples and carries the verdict;
    the paper's bootstrap stands beside it. `oracle` is the same statistic of the physical motion
    on the same scenes. The band is `oracle` ± `floor`, widened to what the ensemble allows.
    A `statistic` that ends in `_difference` is the arm minus the reference arm. Shares run from 0
    to 1. An angle's intervals and band surround its value, so they may pass ±180°.

    `estimable` counts the videos or pairs behind the value and `scenes` their scenes. The other
    denominators count the cell's videos; `intact` is None if all are bare trajectories.
    """

    experiment: str
    cell: str
    arm: str
    reading: str
    statistic: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    bootstrap_low: float | None = None
    bootstrap_high: float | None = None
    resultant: float | None = None
    oracle: float | None = None
    floor: float | None = None
    band_low: float | None = None
    band_high: float | None = None
    verdict: Verdict = ""
    note: str = ""
    videos: int = 0
    refused: int = 0
    intact: int | None = None
    readable: int = 0
    trackable: int = 0
    reached: int = 0
    estimable: int = 0
    scenes: int = 0

    @property
    def key(self) -> tuple[str, str, str, str, str]:
        """What tells the row from a subject's other rows."""
        return self.experiment, self.cell, self.arm, self.reading, self.statistic

    @property
    def is_difference(self) -> bool:
        return self.statistic.endswith("_difference")


def verdict(interval: tuple[float, float] | None, band: tuple[float, float]) -> Verdict:
    """Agrees if the interval lies within the band, differs if wholly outside, else undecided."""
    if interval is None:
        return "undecided"
    low, high = band[0] - ROUNDING, band[1] + ROUNDING
    if low <= interval[0] and interval[1] <= high:
        return "agrees"
    return "differs" if interval[1] < low or interval[0] > high else "undecided"
