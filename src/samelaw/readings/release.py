"""Whether the ball was released before the first frame, as when leading frames are trimmed."""

import re

import numpy as np

from samelaw.readings.seen import Seen
from samelaw.world.base import Array
from samelaw.world.path import MARGIN

FIT_DISTANCE, MIN_FIT_FRAMES, MAX_FIT_FRAMES = 0.01, 3, 5
MIN_DISPLACEMENT = 0.001  # Metres. A smaller one may be the tracker's bias.
# Readings that count from the start of the clip, or need the ball's first 5 mm.
CLOCK_READINGS = re.compile(
    r"(first_motion|arrival|edit|front|climb|lip|first_contact|tray)_time|contact_time_c\d+"
    r"|arrival_share|tray_time_share|tray_tempo"
)


def is_accelerating_from_release(t: Array, s: Array) -> bool:
    """Whether the arc lengths `s`, extrapolated backward, come to rest near the release point.

    The first frame's offset is then real travel. A tracker's bias would leave the ball at rest in
    that frame.
    """
    if len(s) < MIN_FIT_FRAMES or s[0] <= 0:
        return False
    count = max(np.count_nonzero(s[:MAX_FIT_FRAMES] < s[0] + FIT_DISTANCE), MIN_FIT_FRAMES)
    _, speed, half_acceleration = np.polynomial.polynomial.polyfit(t[:count] - t[0], s[:count], 2)
    # Travel since rest is speed² / (2 × acceleration). A curved rail changes the acceleration.
    expected_square = 4 * half_acceleration * s[0]
    return bool(speed > 0 and expected_square / 4 < speed**2 < 2 * expected_square)


def starts_after_release(seen: Seen) -> bool:
    """Whether the ball is already under way in the clip's first frame."""
    if len(seen.t) < MIN_FIT_FRAMES or seen.t[0] > seen.start:
        return False
    arc, noise = seen.along_rail[0], 3 * seen.noise
    if arc[0] > MARGIN + noise:
        return bool(
            np.hypot(seen.x[1] - seen.x[0], seen.y[1] - seen.y[0]) > MIN_DISPLACEMENT + noise
        )
    return bool(arc[0] > MIN_DISPLACEMENT + noise) and is_accelerating_from_release(seen.t, arc)
