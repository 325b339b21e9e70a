"""Fits two parabolas that meet to a window of frames, some of which may be skipped or repeated."""

import math
from typing import NamedTuple

import numpy as np

from samelaw._ext.fits import fit_bounce, fit_parabola
from samelaw.readings.seen import Seen
from samelaw.world.base import Array

BETTER = 4.0  # In squared error: twice as good in RMS.
SIDE_FRAMES = 2
BOUNCE_PARAMETERS = 8
CLEAN_MISFIT, POOR_MISFIT = 2.0, 5.0  # In standard deviations of the noise.
# Extra duration of an irregular step, in frame periods: a skipped frame, a repeated frame, and the
# steps of a conversion that takes one or two, or two or three, source frames per frame.
STEP_OFFSETS = (1, -1, -1 / 2, 1 / 2, -1 / 3)
MAX_IRREGULAR_STEP_COUNT = 3
MAX_CUT_FRAME_COUNT = 5


class Bounce(NamedTuple):
    """A bounce model fitted around a frame, and one parabola fitted to the same frames."""

    time: float
    point: complex
    incoming: complex
    outgoing: complex
    gravity: float
    error: float
    smooth_error: float
    frames: int
    skips: tuple[int, ...] = ()  # The frame indices that the fit takes to follow a skipped frame.


def fit_between(seen: Seen, frames: slice, earliest: float, latest: float) -> Bounce | None:
    """The best bounce between two times; None without two frames on each side of it."""
    return _fit_points(*seen.window(frames), earliest, latest)


def _fit_points(t: Array, x: Array, y: Array, earliest: float, latest: float) -> Bounce | None:
    if len(t) <= 2 * SIDE_FRAMES:
        return None
    earliest, latest = max(earliest, t[SIDE_FRAMES - 1]), min(latest, t[-SIDE_FRAMES])
    if earliest > latest:
        return None
    time, px, py, ux, uy, vx, vy, gravity, error = fit_bounce(t, x, y, earliest, latest)
    smooth = fit_parabola(t, x, y, time)[-1]
    vectors = complex(px, py), complex(ux, uy), complex(vx, vy)
    return Bounce(time, *vectors, gravity, error, smooth, len(t))


def compute_misfit(seen: Seen, bounce: Bounce) -> float:
    return math.sqrt(bounce.error / (2 * bounce.frames - BOUNCE_PARAMETERS)) / seen.noise


def fit_window(seen: Seen, frames: slice, earliest: float, latest: float) -> Bounce | None:
    """The whole window's fit, unless it is poor and dropping outer frames leaves only noise.

    Then something that no obstacle explains, such as a swerve in mid-air, lies in those frames.
    """
    whole = fit_between(seen, frames, earliest, latest)
    if not whole:
        return None
    if compute_misfit(seen, whole) < CLEAN_MISFIT:
        return _refit_smooth_path(seen, frames, whole)
    whole = _fit_irregular_steps(seen, frames, earliest, latest, whole)
    if compute_misfit(seen, whole) < POOR_MISFIT:
        return whole
    for cut in range(1, min(whole.frames - 2 * SIDE_FRAMES, MAX_CUT_FRAME_COUNT + 1)):
        for part in (
            slice(frames.start, frames.stop - cut),
            slice(frames.start + cut, frames.stop),
        ):
            bounce = fit_between(seen, part, earliest, latest)
            if bounce and compute_misfit(seen, bounce) < CLEAN_MISFIT:
                return _refit_smooth_path(seen, part, bounce)
    return whole


def _refit_smooth_path(seen: Seen, frames: slice, bounce: Bounce) -> Bounce:
    """Allows `smooth_error` one irregular step, which can mimic a bounce near a window's end."""
    t, x, y = seen.window(frames)
    if t[SIDE_FRAMES] < bounce.time < t[-SIDE_FRAMES - 1]:
        return bounce
    errors = (
        fit_parabola(t + (t >= step_time) * offset / seen.fps, x, y, bounce.time)[-1]
        for step_time in t[1:]
        for offset in STEP_OFFSETS
    )
    return bounce._replace(smooth_error=min(bounce.smooth_error, *errors))


def _fit_irregular_steps(
    seen: Seen, frames: slice, earliest: float, latest: float, regular: Bounce
) -> Bounce:
    """The fit with a few steps lengthened or shortened alike, or `regular` if it is no better.

    Each irregular step must divide the squared error by BETTER.
    """
    max_count = min((regular.frames - 2 * SIDE_FRAMES) // 2, MAX_IRREGULAR_STEP_COUNT)
    noise_error = seen.noise**2 * (2 * regular.frames - BOUNCE_PARAMETERS)
    best, min_cost = regular, regular.error
    for offset in STEP_OFFSETS:
        steps: list[int] = []
        for count in range(1, max_count + 1):
            if noise_error * BETTER**count >= min_cost:
                break
            fits = {
                step: fit_retimed(seen, frames, earliest, latest, [*steps, step], offset) or regular
                for step in range(frames.start + 1, frames.stop)
                if step not in steps
            }
            step, bounce = min(fits.items(), key=lambda item: item[1].error)
            steps.append(step)
            if (cost := max(bounce.error, noise_error) * BETTER**count) < min_cost:
                best, min_cost = bounce, cost
    # Within one step, the time keeps the paper's definition, which takes frame times as given.
    if seen.t.searchsorted(best.time) == seen.t.searchsorted(regular.time):
        best = best._replace(time=regular.time)
    return best._replace(smooth_error=min(best.smooth_error, regular.smooth_error))


def fit_retimed(
    seen: Seen, frames: slice, earliest: float, latest: float, steps: list[int], offset: float
) -> Bounce | None:
    """`fit_between` with `offset` frame periods added before each frame index in `steps`.

    `earliest`, `latest` and the returned time are on the clip's own clock.
    """
    t, x, y = seen.window(frames)
    counts = np.searchsorted(sorted(steps), np.arange(frames.start, frames.stop), "right")
    times = t + counts * offset / seen.fps
    gaps = np.diff([frames.start, *sorted(steps), frames.stop])
    if len(steps) > 1 and gaps.max() <= gaps[1:-1].min() + 1:
        # Evenly spaced steps are a cadence, in which the mean step lasts one frame period.
        times = t[0] + (times - t[0]) * (t[-1] - t[0]) / (times[-1] - t[0])
    start, stop = np.interp([earliest, latest], t, times)
    # If a repeated frame adjoins the candidate, the bounce may lie one frame further away.
    margin = max(latest - earliest - (stop - start), 0)
    bounce = _fit_points(times, x, y, start - margin, stop + margin)
    skips = tuple(steps) if offset == 1 else ()
    return bounce and bounce._replace(time=float(np.interp(bounce.time, times, t)), skips=skips)
