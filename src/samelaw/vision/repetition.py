"""Recognises frames that a saver appended to a clip: a loop, or the clip played in reverse.

A generator that repeats the event never retraces it to within tracking noise.
"""

import numpy as np

from samelaw.world.base import Array

MAX_RMS_DISTANCE = 0.001  # Metres between the ball in a frame and in its copy.
MIN_EXTENT = 0.05  # A ball that covers less of the board matches itself at any lag.
MIN_FRAME_COUNT = 8


def count_original_frames(centres: Array) -> int:
    """The number of frames before a loop or a reversed copy starts; otherwise, of all frames.

    `centres` has one row of board metres per frame.
    """
    points = centres @ [1, 1j]
    points = points[: _find_loop_length(points)]
    # A saver may drop the first frame, the last or both from the reversed copy.
    for index_sum in (len(points) - 1, len(points), len(points) - 2):
        indices = np.arange(1, index_sum // 2)
        if _is_copy(points[indices], points[index_sum - indices]):
            return index_sum // 2 + 1
    return len(points)


def _find_loop_length(points: np.ndarray) -> int:
    """The shortest length that the whole clip repeats, give or take a frame at its end."""
    for length in range(MIN_FRAME_COUNT, len(points) // 2 + 2):
        if (len(points) + 1) % length <= 2 and _is_copy(points[:-length], points[length:]):
            return length
    return len(points)


def _is_copy(original: np.ndarray, copy: np.ndarray) -> bool:
    is_visible = np.isfinite(original + copy)
    original, copy = original[is_visible], copy[is_visible]
    return bool(
        len(original) >= MIN_FRAME_COUNT
        and np.abs(original - original[0]).max() > MIN_EXTENT
        and np.mean(np.abs(original - copy) ** 2) < MAX_RMS_DISTANCE**2
    )
