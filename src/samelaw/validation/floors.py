"""Our floors beside the paper's Tables C.5 and C.6."""

from collections.abc import Callable, Sequence
from functools import partial

from samelaw.stats.floors import deflector_floors, track_floors
from samelaw.validation.check import Check, at_most
from samelaw.world.scene import Scene

SECTION = "Floors"
ALLOWANCE = 1.3

TRACK_READINGS = ("gain", "phase_deg", "harmonic_ratio", "relaxation_rate", "kinematic_gain")
# By rate and level: the floors of TRACK_READINGS, then the lowest balanced accuracy.
TRACKS = {
    16: {
        "f3": (0.09, 6.8, 0.21, 0.09, 0.049, 0.81),
        "f4": (0.08, 4.5, 0.16, 0.09, 0.038, 0.93),
        "broadband": (0.23, 14.1, 0.23, 0.18, 0.028, 0.84),
    },
    24: {
        "f3": (0.11, 7.5, 0.15, 0.06, 0.027, 0.86),
        "f4": (0.07, 5.6, 0.15, 0.08, 0.026, 0.90),
        "broadband": (0.17, 8.8, 0.15, 0.13, 0.040, 0.88),
    },
    30: {
        "f3": (0.06, 6.0, 0.13, 0.05, 0.059, 0.86),
        "f4": (0.04, 4.1, 0.10, 0.05, 0.032, 0.94),
        "broadband": (0.15, 9.8, 0.19, 0.07, 0.036, 0.79),
    },
}
STRAIGHT_EXPONENTS, STRAIGHT_RATE = (1.96, 2.02), 0.06
# By rate and size: the largest residual, the largest 90th percentile, the restitution's range.
DEFLECTORS = {
    (16, (1280, 720)): (4.8, 2.9, 0.83, 0.88),
    (16, (832, 480)): (8.6, 4.2, 0.81, 0.89),
    (24, (1280, 720)): (2.8, 2.1, 0.82, 0.89),
    (24, (832, 480)): (4.3, 3.2, 0.68, 0.91),
    (30, (1280, 720)): (3.0, 1.5, 0.81, 0.88),
    (30, (832, 480)): (4.4, 2.3, 0.79, 0.90),
}


def floor_jobs(
    tracks: Sequence[Scene], deflectors: Sequence[Scene]
) -> list[Callable[[], list[Check]]]:
    """Independent pieces of work that together give every floor's check."""
    return [
        *(partial(track_checks, tracks, fps) for fps in TRACKS),
        *(partial(deflector_checks, deflectors, fps, size) for fps, size in DEFLECTORS),
    ]


def track_checks(scenes: Sequence[Scene], fps: int) -> list[Check]:
    table = track_floors(scenes, fps)
    straight = table["straight"]
    spread = straight["highest_exponent"] - straight["lowest_exponent"]
    pairs = {
        "straight: exponent's range": (spread, STRAIGHT_EXPONENTS[1] - STRAIGHT_EXPONENTS[0]),
        "straight: relaxation_rate": (straight["relaxation_rate"], STRAIGHT_RATE),
    }
    for level, (*floors, accuracy) in TRACKS[fps].items():
        for name, floor in zip(TRACK_READINGS, floors, strict=True):
            pairs[f"{level}: {name}"] = table[level][name], floor
        worst = table[level]["lowest_balanced_accuracy"]
        pairs[f"{level}: 1 − lowest balanced_accuracy"] = 1 - worst, 1 - accuracy
    return _checks(f"{fps} fps", pairs)


def deflector_checks(scenes: Sequence[Scene], fps: int, size: tuple[int, int]) -> list[Check]:
    found = deflector_floors(scenes, fps, size)
    largest, p90, lowest, highest = DEFLECTORS[fps, size]
    spread = found["highest_restitution"] - found["lowest_restitution"]
    pairs = {
        "share of wrong orders": (1 - found["order_correct"], 0.0),
        "largest residual_deg": (found["largest_residual_deg"], largest),
        "largest p90 of residual_deg": (found["largest_p90_residual_deg"], p90),
        "restitution's range": (spread, highest - lowest),
    }
    return _checks(f"{fps} fps, {size[0]}×{size[1]}", pairs)


def _checks(setting: str, pairs: dict[str, tuple[float, float]]) -> list[Check]:
    return [
        at_most(SECTION, f"{setting}, {name}", f"{paper:.3g}", ours, ALLOWANCE * paper)
        for name, (ours, paper) in pairs.items()
    ]
