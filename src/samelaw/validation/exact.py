"""Exact renders must read as the stated law (the paper's section C.3)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from samelaw.validation.check import Check, at_most, every, near
from samelaw.validation.trials import Outcome, Trial, median
from samelaw.world.law import STATED_LAW
from samelaw.world.profile import Wave
from samelaw.world.scene import Scene

SECTION = "Exact renders"
RATES = [((832, 480), 16), ((832, 480), 24), ((832, 480), 30)]
# The other canvases and rates of the paper's models (Table E.1).
CANVASES = [((832, 448), 24), ((864, 480), 24), ((864, 496), 24), ((854, 480), 30)]

# The paper's figure, the law's value, and how far from it a level's median may lie.
LIMITS = {
    "gain": ("1.02 to 1.10", 1.0, 0.02),
    "phase_deg": ("within 2.5", 0.0, 1.0),
    "tempo": ("1.000 to 1.004", 1.0, 0.004),
    "restitution": ("0.848 to 0.852", STATED_LAW.restitution, 0.005),
}


def exact_trials(stills: Mapping[Scene, Path], *, every_canvas: bool) -> list[Trial]:
    formats = RATES + CANVASES if every_canvas else RATES
    return [
        Trial(scene, still, size=size, fps=fps)
        for scene, still in stills.items()
        for size, fps in formats
    ]


def exact_checks(outcomes: Sequence[Outcome]) -> Iterator[Check]:
    """Medians are taken for each level, canvas and rate, and the worst of them is shown."""
    for family, paper in (("track", "1.3 to 2.4"), ("deflector", "2.1 to 2.2")):
        worst = max(each.error for each in outcomes if each.trial.scene.family == family)
        yield at_most(SECTION, f"position error, worst {family} (mm RMS)", paper, 1e3 * worst, 0.6)
    values = [each.readings.values for each in outcomes]
    yield every(
        SECTION, "videos without a flag", "all", [each["intact"] is True for each in values]
    )
    orders = [each["order_correct"] is True for each in values if "order_correct" in each]
    yield every(SECTION, "contact orders right", "all", orders)

    cells: dict[object, list[Outcome]] = {}
    for outcome in outcomes:
        trial = outcome.trial
        cells.setdefault((trial.scene.level, trial.size, trial.fps), []).append(outcome)
    for name, (paper, truth, within) in LIMITS.items():
        medians = [
            median(cell, reading)
            for cell in cells.values()
            for reading in _readings(name, cell[0].trial.scene)
        ]
        worst = max(medians, key=lambda value: (math.isnan(value), abs(value - truth)))
        yield near(SECTION, f"{name}, worst median of a level", paper, worst, truth, within)


def _readings(name: str, scene: Scene) -> list[str]:
    if name in ("gain", "phase_deg"):
        waves = [term for term in scene.rail.profile if isinstance(term, Wave)]
        return [f"{name}_f{wave.frequency:g}" for wave in waves]
    return [name] if (name == "restitution") == bool(scene.deflectors) else []
