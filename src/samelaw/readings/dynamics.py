"""Laws of motion fitted to the arc length itself, with no differentiation."""

from functools import lru_cache

import numpy as np

from samelaw._ext.fits import fit_power_law, fit_relaxation
from samelaw.readings.result import Found, NoValue
from samelaw.readings.take import Take
from samelaw.world.base import Array
from samelaw.world.path import MARGIN, CentrePath

LEAST_FRAMES, LEAST_TRAVEL = 10, 0.2
WORST_MISFIT = 0.04  # RMS, as a share of the distance travelled.
RATES, POWERS = (-5.0, 200.0), (0.1, 6.0)
INSTANT = 50.0  # Per second. Faster relaxations are over within a frame, and all look alike.
CRUISE_RATE = 4.0
FLAT_WAVE = 1e-3
BRAKING, SLOWER = 0.03, 1.1  # Metres, and how much longer they take than those before.


def exponent(take: Take) -> Found:
    """p of s = s₀ + c (t − t₀)^p."""
    t, s, low, high = _fitted_frames(take, take.timing.end_time)
    begins = take.timing.first_motion - take.timing.lead / 2
    p = np.array([take.run.origin, begins, (s[-1] - s[0]) / (t[-1] - begins) ** 1.5, 1.5])
    error = fit_power_law(t, s, p, np.array([[*low, 0, POWERS[0]], [*high, np.inf, POWERS[1]]]))
    _require_fit(error, s, "power law")
    if not POWERS[0] < p[3] < POWERS[1]:
        raise NoValue("no power of time between 0.1 and 6 fits the run")
    return {"exponent": p[3]}


def relaxation(take: Take) -> Found:
    """b and g_w of s̈ = a_c − g_w W(s) − b ṡ, where W is the undulating part of sin θ.

    The fit starts from the physical motion and from a cruise, since it has more than one minimum.
    """
    t, s, low, high = _fitted_frames(take, _before_braking(take))
    timing, path = take.timing, take.path
    wave, descent, undulates = _undulation(path)
    gravity = take.law.rail_gravity(take.scene) / timing.tempo**2
    pace = (timing.end_arc - s[0]) / (timing.end_time - timing.first_motion)
    drive = gravity * (descent - take.law.rolling_resistance)
    starts = np.array(
        [
            [s[0], timing.first_motion - timing.lead, drive, gravity, 0],
            [s[0], timing.first_motion - 0.1, CRUISE_RATE * pace, gravity / 2, CRUISE_RATE],
        ]
    )
    bounds = np.array([[*low, -np.inf, -np.inf, RATES[0]], [*high, np.inf, np.inf, RATES[1]]])
    least, best = np.inf, starts[0]
    for p in starts:
        error = fit_relaxation(t, s, p, bounds, wave, path.s[0], path.end)
        if error < least:
            least, best = error, p
        if least < 2 * len(t) * take.seen.noise**2:
            break
    _require_fit(least, s, "relaxation law")
    return {
        "relaxation_rate": best[4],
        "wave_gravity": best[3] if undulates else NoValue("the rail does not undulate"),
    }


def _before_braking(take: Take) -> float:
    """Generators ease the ball into its end, which the law of relaxation has no term for."""
    run, timing = take.run, take.timing
    marks = timing.end_arc - BRAKING * np.array([2, 1])
    early, late = np.interp(marks, np.maximum.accumulate(run.smooth), run.t).tolist()
    return late if timing.end_time - late > SLOWER * (late - early) else timing.end_time


def _fitted_frames(take: Take, until: float) -> tuple[Array, Array, list[float], list[float]]:
    """Frames up to a time, and bounds on s₀ and t₀.

    Frames are added long before the start, since the scene says where the ball rested: as many
    as that knowledge is worth against the clip's noise.
    """
    run, timing = take.run, take.timing
    count = run.t.searchsorted(until, "right")
    moving = count - run.t.searchsorted(timing.first_motion)
    if moving < LEAST_FRAMES or timing.end_arc - run.origin < LEAST_TRAVEL:
        raise NoValue("the run is shorter than 10 frames or 0.2 m")
    if run.origin > MARGIN:
        raise NoValue("the ball is not seen at its release point")
    earliest = timing.first_motion - 2 * timing.lead - 1
    resting = min(round(1 / take.seen.first_frame_trust()), int(count))
    t = np.append(np.full(resting, min(earliest, run.t[0]) - 1), run.t[:count])
    s = np.append(np.full(resting, run.origin), run.s[:count])
    return t, s, [-4 * MARGIN, earliest], [4 * MARGIN, (timing.first_motion + timing.end_time) / 2]


def _require_fit(error: float, s: Array, law: str) -> None:
    if not error / len(s) < (WORST_MISFIT * (s[-1] - s[0])) ** 2:
        raise NoValue(f"the {law} misses the run by more than 4% of its length")


@lru_cache(maxsize=256)
def _undulation(path: CentrePath) -> tuple[Array, float, bool]:
    """W at evenly spaced arc lengths, the mean of −sin θ, and whether W is more than rounding."""
    sine = np.sin(np.interp(np.linspace(path.s[0], path.end, len(path.s)), path.s, path.angle))
    undulates = bool(sine.std() > FLAT_WAVE)
    return (sine - sine.mean()) * undulates, -float(sine.mean()), undulates
