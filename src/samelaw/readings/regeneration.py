"""Where a regenerated motion lies, seen from its source: toward physics, or the model's own.

Motions have one row a frame, at the same times. Only frames in which all show the ball count.
A reading is None where the motions that it tells apart are too alike.
"""

from itertools import combinations

import numpy as np

from samelaw.world.base import Array
from samelaw.world.trajectory import Trajectory

LEAST_FRAMES = 8
LEAST_APART = 0.01  # Metres, RMS: five times the tracker's floor.
OWN_VERSION = 0.5  # The κ from which an output has become the model's own version.


def pull(output: Trajectory, source: Trajectory, goal: Trajectory) -> float | None:
    """0 on the source and 1 on the goal: λ if that is the physical motion, κ if the model's own."""
    shares = split(output, source, goal)
    return shares[0] if shares else None


def split(output: Trajectory, source: Trajectory, *goals: Trajectory) -> list[float] | None:
    """The multiples of each goal's direction from the source that add up nearest to the output."""
    offsets = _offsets(source, output, *goals)
    if offsets is None:
        return None
    shares, _, _, spreads = np.linalg.lstsq(offsets[1:].T, offsets[0])
    return list(map(float, shares)) if spreads.min() >= LEAST_APART else None


def distance(one: Trajectory, other: Trajectory) -> float | None:
    """RMS, in metres."""
    offsets = _offsets(one, other)
    return None if offsets is None else float(np.linalg.norm(offsets))


def distance_ratio(output: Trajectory, origin: Trajectory, goal: Trajectory) -> float | None:
    """The output's distance from the origin, over the goal's."""
    offsets = _offsets(origin, output, goal)
    if offsets is None:
        return None
    moved, apart = np.linalg.norm(offsets, axis=1)
    return float(moved / apart) if apart >= LEAST_APART else None


def nearest(output: Trajectory, *candidates: Trajectory) -> int | None:
    """The place of the candidate at the least distance from the output."""
    offsets = _offsets(output, *candidates)
    if offsets is None:
        return None
    apart = min(np.linalg.norm(one - other) for one, other in combinations(offsets, 2))
    return int(np.linalg.norm(offsets, axis=1).argmin()) if apart >= LEAST_APART else None


def _offsets(origin: Trajectory, *others: Trajectory) -> Array | None:
    """A row for each of `others`, scaled so that its norm is the RMS distance from the origin."""
    points = np.array([[each.x, each.y] for each in (origin, *others)])
    shown = points[..., np.isfinite(points).all(axis=(0, 1))]
    frames = shown.shape[-1]
    if frames < LEAST_FRAMES:
        return None
    return np.asarray((shown[1:] - shown[0]).reshape(len(others), -1) / np.sqrt(frames))
