"""Recognises a frame rate conversion from the ball's positions and chroma.

Generators also repeat, skip and blur frames, so only a converter's exact period counts.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samelaw.vision.clock import USUAL_RATES
from samelaw.world.base import Array

MIN_STEP = 0.002  # Metres between frames. Tracking noise hides the timing of a slower ball.
MIN_STRAIGHTNESS = 0.93  # Chord over path length. Three steps below it contain a bounce.
BOUNCE_FREE_STRAIGHTNESS = 0.98  # Above this, an outlier is a skip and not a glancing bounce.
POSITION_NOISE, TIMING_NOISE = 0.0002, 0.03  # In metres, and in frame periods.
OUTLIER_COST, MAX_OUTLIER_PENALTY = 3.0, 30.0  # The penalty is that of two unexplained skips.
# A conversion must lower the loss by this much, and by this fraction of the loss in its own uneven
# windows and in the outliers that remain.
MIN_EVIDENCE, MIN_EXPLAINED_FRACTION = 6.0, 0.5
# Above STRONG_EVIDENCE, a window that exceeds INLIER_COST under both timings counts as a bounce.
STRONG_EVIDENCE, INLIER_COST = 10.0, 2.0
MIN_REPEAT_EVIDENCE = 12.0  # A ball that rebounds to its last position resembles a repeated frame.

# Frames per cycle of a blend, such as 2 for 16 to 32 fps. Video autoencoders blur at 4 and 8.
BLEND_PERIODS = (2, 3, 5, 6)
MIN_BLEND_STEP = 0.008
MIN_BLEND_CYCLE_COUNT, MIN_BLEND_CYCLE_FRACTION = 5, 0.85
MAX_BLENDED_CHROMA = 0.9  # Relative to the unblended frame of the same cycle.


class Resampling(NamedTuple):
    """Each frame of the clip shows frame `source_indices[frame]` of a source at `source_fps`."""

    source_fps: int
    source_indices: NDArray[np.int64]


def detect_resampling(centres: Array, fps: float) -> Resampling | None:
    """The conversion by dropped or repeated frames that explains the ball's uneven steps, if any.

    `centres` has one row of board metres per frame. Under the right frame times, any four
    consecutive positions between bounces lie on a parabola.
    """
    if len(centres) < 4:
        return None
    windows: NDArray[np.complex128] = sliding_window_view(centres @ [1, 1j], 4)
    lengths = np.abs(np.diff(windows)).sum(axis=1)
    chords = np.abs(windows[:, 3] - windows[:, 0])
    frames = np.flatnonzero(chords > np.maximum(MIN_STRAIGHTNESS * lengths, 3 * MIN_STEP))
    is_straight = chords[frames] > BOUNCE_FREE_STRAIGHTNESS * lengths[frames]
    scaled = windows[frames] / (POSITION_NOISE + TIMING_NOISE * lengths[frames, None] / 3)
    uniform_costs = _compute_costs(scaled, np.arange(4)[None])
    if not (uniform_costs > OUTLIER_COST).any():
        return None

    best, max_evidence = None, MIN_EVIDENCE
    for source_fps in USUAL_RATES:
        numerator, period = Fraction(source_fps, round(fps)).as_integer_ratio()
        if period == 1 or not 2 / 3 <= numerator / period < 4:
            continue
        times = (np.arange(period)[:, None] + np.arange(4)) * numerator // period
        is_uneven = np.diff(times, 2).any(axis=1)
        # A column for each phase of the converter's rounding.
        positions = (frames[:, None] + np.arange(period)) % period
        costs = np.take_along_axis(_compute_costs(scaled, times), positions, axis=1)
        evidence = (uniform_costs - costs).sum(axis=0)
        phase = evidence.argmax()
        if numerator < period and evidence[phase] < MIN_REPEAT_EVIDENCE:
            continue
        is_explicable = is_uneven[positions[:, phase]]
        if evidence[phase] > STRONG_EVIDENCE:
            is_explicable &= np.minimum(costs[:, phase], uniform_costs[:, 0]) < INLIER_COST
        explicable = uniform_costs[is_explicable].sum()
        outlier_costs = costs[is_straight & (costs[:, phase] > OUTLIER_COST), phase]
        unexplained = min(float(outlier_costs.sum()), MAX_OUTLIER_PENALTY)
        if evidence[phase] > max(max_evidence, MIN_EXPLAINED_FRACTION * (explicable + unexplained)):
            indices = (np.arange(len(centres)) + phase) * numerator // period
            best, max_evidence = Resampling(source_fps, indices - indices[0]), evidence[phase]
    return best


def _compute_costs(windows: NDArray[np.complex128], times: NDArray[np.int64]) -> Array:
    """The Cauchy loss of a parabola through each of `windows` (rows) at each of `times` (columns).

    The residual is the third divided difference, scaled to allow two equal times.
    """
    a, b, c = times[:, [[1, 0, 0, 0], [2, 2, 1, 1], [3, 3, 3, 2]]].swapaxes(0, 1)
    weights = (b - a) * (c - a) * (c - b) * [-1, 1, -1, 1]
    residuals = windows @ (weights / np.linalg.norm(weights, axis=1, keepdims=True)).T
    return np.asarray(np.log1p(np.abs(residuals) ** 2))


def detect_blend_period(patches: Array) -> int | None:
    """The period, in frames, at which a fast ball fades into ghosts, as after frame blending.

    `patches` has one row per frame: the x and y of the ball's patch in board metres, and its mean
    chroma. A frame without a patch has NaN.
    """
    chroma = np.nan_to_num(patches[:, 2])
    if np.count_nonzero(chroma[1:] < MAX_BLENDED_CHROMA**0.5 * chroma[:-1]) < MIN_BLEND_CYCLE_COUNT:
        return None  # Each cycle has a drop in chroma, in one step or two.
    for period in BLEND_PERIODS:
        for phase in range(period):
            starts = np.arange(phase, len(patches) - period, period)
            travel = np.hypot(*(patches[starts + period, :2] - patches[starts, :2]).T)
            starts = starts[travel > period * MIN_BLEND_STEP]
            unblended = np.minimum(chroma[starts], chroma[starts + period])
            is_faded = chroma[starts + period // 2] < MAX_BLENDED_CHROMA * unblended
            if len(starts) >= MIN_BLEND_CYCLE_COUNT and is_faded.mean() >= MIN_BLEND_CYCLE_FRACTION:
                return period
    return None
