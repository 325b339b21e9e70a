"""Frames whose exposure spans a bounce. Their streak is bent, and its middle is off the path."""

import numpy as np
from numpy.typing import NDArray

from samelaw.world.base import Array

MOST_BIAS = 0.003


def smeared(centres: Array, shutter: float) -> NDArray[np.bool_]:
    """Which of the `centres`, one a frame, a bounce has displaced by more than MOST_BIAS.

    `shutter` is the exposure's share of the time between frames. The two frames around a bounce
    share its kick in their second differences, the nearer one taking more. Gravity is in all.
    """
    bends = np.diff(np.pad(centres, ((2, 2), (0, 0)), constant_values=np.nan), 2, axis=0)
    before, here, after = bends[:-2], bends[1:-1], bends[2:]
    kick = np.linalg.norm([here + before - 2 * after, here + after - 2 * before], axis=2).max(0)
    delay = np.linalg.norm(after - before, axis=1) / np.maximum(kick, 1e-9)
    return np.asarray(kick * np.maximum(shutter / 2 - delay, 0) ** 2 > 2 * shutter * MOST_BIAS)
