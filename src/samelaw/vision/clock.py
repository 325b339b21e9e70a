"""Frame times from a file's timestamps, with the container's rounding undone."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samelaw.world.base import Array

USUAL_RATES = (5, 6, 8, 10, 12, 15, 16, 20, 24, 25, 30, 32, 48, 50, 60, 120)
COARSEST_TICK = 0.01  # GIF's. A container with a longer tick counts whole frames.
STALL, STRIDE = 0.0004, 0.005  # Metres between two frames.
LEAST_STALLS, LEAST_STALL_SHARE = 5, 0.14  # Converting 25 fps to 30 repeats one frame in six.


class Clock(NamedTuple):
    """`counts` holds the frame periods between timestamps, or None if the rate varies.

    `rivals` are other usual rates that the file would have stored in the same way.
    """

    fps: float
    counts: NDArray[np.int64] | None
    rivals: tuple[float, ...] = ()


def read_clock(stamps: Array, tick: float, declared_fps: float | None = None) -> Clock:
    """The rate behind increasing `stamps`, which were rounded to multiples of `tick` seconds.

    Writers of WebP and GIF round each frame's duration, so 24 fps is stored as 41 ms or 40 ms.
    The rate is the declared or nearest usual one that would have been stored so.
    """
    steps = np.diff(stamps)
    tick = tick if tick <= COARSEST_TICK else 0.0
    shortest = np.sort(steps)[len(steps) // 10]
    single = steps[steps < 1.6 * shortest]
    period = float(single.mean())
    counts = np.maximum(np.round(steps / period), 1).astype(np.int64)
    if np.any(np.abs(steps - counts * period) > 1.01 * tick * counts + 1e-6):
        return Clock(float(len(steps) / steps.sum()), None)

    if np.ptp(single) < tick / 2:
        low, high = period - 0.501 * tick, period + 0.999 * tick
    else:
        period = float(steps.sum() / counts.sum())
        low, high = period + np.array([-1.5, 1.5]) * tick / len(single)
    if declared_fps is not None and low <= 1 / declared_fps <= high:
        return Clock(declared_fps, counts)
    rates = [float(rate) for rate in USUAL_RATES if low <= 1 / rate <= high]
    rates.sort(key=lambda rate: abs(1 / rate - period))
    return Clock(rates[0], counts, tuple(rates[1:])) if rates else Clock(1 / period, counts)


def repeated_share(centres: Array) -> float:
    """The share of frames that repeat the one before while the ball moves, if that is a habit.

    A converter raises a frame rate so. The ball then halts and leaps at times that are not its own.
    """
    steps = np.nan_to_num(np.linalg.norm(np.diff(centres, axis=0), axis=1), nan=STALL)
    around = sliding_window_view(np.pad(steps > STRIDE, 4), 9)
    moving = around[:, :4].any(axis=1) & around[:, 5:].any(axis=1)
    stalls = np.count_nonzero(moving & (steps < STALL))
    habit = stalls >= max(LEAST_STALLS, LEAST_STALL_SHARE * np.count_nonzero(moving))
    return float(stalls / np.count_nonzero(moving)) if habit else 0.0
