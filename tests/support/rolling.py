"""The law on a rail, integrated by SciPy in the contact point's x, straight from the profile."""

import math

import numpy as np
from scipy.integrate import solve_ivp

from samelaw.world.profile import Line, Wave, evaluate


def _derivatives(profile):
    """A function for h' and h''; in plain floats for a track, so that timing it is fair."""
    if not all(isinstance(term, Line | Wave) for term in profile):
        return lambda x: evaluate(profile, np.array([x]))[1:, 0]
    slope = sum(term.slope for term in profile if isinstance(term, Line))
    waves = [
        (term.amplitude, math.tau * term.frequency, term.x, term.phase)
        for term in profile
        if isinstance(term, Wave)
    ]

    def derivatives(x):
        first, second = slope, 0.0
        for amplitude, rate, origin, phase in waves:
            angle = rate * (x - origin) + phase
            first += amplitude * rate * math.cos(angle)
            second -= amplitude * rate * rate * math.sin(angle)
        return first, second

    return derivatives


def scipy_rollout(scene, law, rtol, release_x=None, times=None):
    """Times, and arc lengths travelled, up to the rail's end or the first turn."""
    derivatives, offset = _derivatives(scene.rail.profile), scene.ride_height
    pull, resistance, end_x = law.rail_gravity(scene), law.rolling_resistance, scene.rail.end_x

    def rates(_, state):
        x, speed, _ = state
        first, second = derivatives(x)
        stretch = math.hypot(1, first)
        advance = speed / (stretch - offset * second / stretch**2)
        return advance, -pull * (first + resistance) / stretch, speed

    def ends(_, state):
        return min(end_x - state[0], state[1] + 1e-12)

    ends.terminal = True
    times = np.arange(121) / 24 if times is None else times
    start = (scene.rail.release_x if release_x is None else release_x, 0, 0)
    solved = solve_ivp(
        rates, (0, times[-1]), start, "DOP853", times, events=ends, rtol=rtol, atol=rtol / 100
    )
    return solved.t, solved.y[2]
