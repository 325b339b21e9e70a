"""The readings that show a video's playback speed. They are compared as ratios to physics."""

import numpy as np

from samelaw.world.base import Array

TEMPO_FLOOR = 0.08  # The paper's floor for the tempo (Table C.1).
# Each reading's minimum floor, relative to its physical value. Apparent gravity is g / tempo².
RELATIVE_FLOORS = {
    "tempo": TEMPO_FLOOR,
    "launch_tempo": TEMPO_FLOOR,
    "contact_gravity": (1 - TEMPO_FLOOR) ** -2 - 1,
}
MIN_RATIO = 0.01  # A fitted gravity can be zero or negative.


def compute_ratio_distances(departures: Array, physical: float) -> Array:
    """Distances from `physical` on a log scale, so that half and double speed are equally far.

    They are in the reading's unit, and equal `abs(departures)` to first order.
    """
    return np.asarray(physical * np.abs(np.log(np.maximum(1 + departures / physical, MIN_RATIO))))
