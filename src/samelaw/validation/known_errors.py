"""Motions built with a known error must read as that error (the paper's Tables C.3 and A.7)."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from samelaw.physics.controls import Control
from samelaw.physics.rules import FirstOrder, PhaseLead
from samelaw.validation.check import Check, near
from samelaw.validation.trials import Outcome, Trial, median
from samelaw.world.scene import Scene

SECTION = "Known errors"
MOTIONS = {
    "constant speed": Control(mechanism=FirstOrder(slope_gain=0)),
    "30° lead": Control(mechanism=PhaseLead(lead_deg=30)),
    "90° lead": Control(mechanism=PhaseLead(lead_deg=90)),
    "slowed 2×": Control(tempo=2),
    "restitution 0.3": Control(restitution=0.3),
    "transparent deflector": Control(transparent=(2,)),
}


class Expectation(NamedTuple):
    """`floor` is the paper's for the reading at 24 fps and 832 × 480."""

    motion: str
    level: str
    reading: str
    paper: str
    truth: float
    floor: float


EXPECTATIONS = [
    Expectation("constant speed", "f3", "gain_f3", "0.02", 0, 0.11),
    Expectation("constant speed", "straight", "exponent", "1.00", 1, 0.04),
    Expectation("30° lead", "f3", "phase_deg_f3", "–", 30, 7.5),
    Expectation("90° lead", "f3", "phase_deg_f3", "86", 90, 7.5),
    Expectation("slowed 2×", "f3", "tempo", "1.98", 2, 0.08),
    Expectation("slowed 2×", "f3", "gain_f3", "1.03", 1, 0.11),
    Expectation("slowed 2×", "f3", "phase_deg_f3", "1", 0, 7.5),
    Expectation("slowed 2×", "straight", "exponent", "1.99", 2, 0.04),
    Expectation("slowed 2×", "regular", "restitution", "0.848 to 0.853", 0.85, 0.06),
    Expectation("restitution 0.3", "regular", "restitution", "0.300 to 0.304", 0.3, 0.06),
    Expectation("transparent deflector", "regular", "order_correct", "0", 0, 0.01),
]


def error_trials(stills: Mapping[Scene, Path]) -> list[Trial]:
    wanted = dict.fromkeys((each.motion, each.level) for each in EXPECTATIONS)
    return [
        Trial(scene, still, motion, MOTIONS[motion])
        for motion, level in wanted
        for scene, still in stills.items()
        if scene.level == level
    ]


def error_checks(outcomes: Sequence[Outcome]) -> Iterator[Check]:
    for motion, level, reading, paper, truth, floor in EXPECTATIONS:
        cell = [o for o in outcomes if (o.trial.motion, o.trial.scene.level) == (motion, level)]
        yield near(SECTION, f"{motion}: {reading}", paper, median(cell, reading), truth, floor)
