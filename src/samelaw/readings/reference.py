"""The physical motion of a scene, in the forms that readings compare against."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, takewhile
from typing import Final

import numpy as np

from samelaw._ext.fits import fit_retiming
from samelaw.physics.simulate import Motion, simulate
from samelaw.readings.result import NoValue
from samelaw.readings.run import Run
from samelaw.world.base import Array
from samelaw.world.law import Law
from samelaw.world.path import MARGIN
from samelaw.world.scene import Scene

DURATION = 20.0
SAMPLES = 1024
HALT_SIGMAS = 3.0
LANDINGS: Final = ("tray_floor", "table")
LEAST_TRAVEL = 0.05
START_STRETCHES = (0.16, 0.08, 0.04)  # Metres from the release point, longest first.
LEAST_START_FRAMES, START_MISFIT = 5, 2.5  # The misfit is in noise variances a frame.


@dataclass(frozen=True, eq=False)
class Reference:
    """`s` is the arc length at even times `t`, until the ball first stops, turns or leaves."""

    motion: Motion
    t: Array
    s: Array

    def time_at(self, arc: float) -> float:
        return float(np.interp(arc, self.s, self.t))

    @cached_property
    def speed(self) -> Array:
        return np.append(0, (self.s[1:] - self.s[:-1]) / (self.t[1:] - self.t[:-1]))

    @cached_property
    def flights(self) -> Array:
        """The times between the lip, each new deflector and the landing."""
        events = takewhile(lambda event: event.kind not in LANDINGS, self.motion.events)
        visits = groupby(events, lambda event: (event.kind, event.index))
        times = [next(same).time for (kind, _), same in visits if kind in ("lip", "deflector")]
        landing = self.motion.first(*LANDINGS)
        return np.diff([*times, landing.time if landing else DURATION])


@lru_cache(maxsize=512)
def reference(scene: Scene, law: Law) -> Reference:
    motion = simulate(scene, law, DURATION)
    t = np.linspace(0, motion.events[0].time if motion.events else DURATION, SAMPLES) * (1 - 1e-9)
    return Reference(motion, t, np.nan_to_num(motion.arc(t)))


@dataclass(frozen=True)
class Timing:
    """The stretch that a run shares with the physical motion, from first motion onward.

    `error` is the tempo's relative standard error, and `lead` the video time that the physical
    motion, at this tempo, takes from release to first motion.
    """

    first_motion: float
    end_time: float
    end_arc: float
    tempo: float
    error: float
    lead: float

    def physical_time(self, t: Array) -> Array:
        return (t - self.first_motion + self.lead) / self.tempo


def timing(run: Run, physical: Reference, noise: float) -> Timing:
    first_motion = run.first_motion
    # A small offset of the first frame is the tracker's; a large one is a start further along.
    start = MARGIN + (run.origin if run.origin > MARGIN else 0)
    stops_short = physical.s[-1] < run.finish
    end_arc = min(run.furthest, float(physical.s[-1]) - stops_short * MARGIN)

    if end_arc - start < LEAST_TRAVEL:
        raise NoValue("the ball shares less than 50 mm of the rail with the physical motion")
    end_time = run.time_at(end_arc)
    if not run.last and end_arc == run.furthest:
        # If the ball halts on the way, noise alone decides which resting frame is the furthest.
        frame = int((run.s >= run.s.max() - HALT_SIGMAS * noise).argmax())
        end_time, end_arc = float(run.t[frame]), min(float(run.smooth[frame]), end_arc)
    begins = physical.time_at(start)
    tempo = (end_time - first_motion) / (physical.time_at(end_arc) - begins)
    if tempo <= 0:
        raise NoValue("the ball covers the rail between two frames")
    start_speed = MARGIN / (
        physical.time_at(start + MARGIN / 2) - physical.time_at(start - MARGIN / 2)
    )
    error = noise * tempo / start_speed
    for stretch in START_STRETCHES if start == MARGIN else ():
        if stretch < end_arc and (fitted := _fitted_start(run, physical, noise, stretch)):
            tempo *= (end_time - fitted[0]) / (end_time - first_motion)
            first_motion, error = fitted
            break
    error /= end_time - first_motion
    return Timing(first_motion, end_time, end_arc, tempo, error, begins * tempo)


def _fitted_start(
    run: Run, physical: Reference, noise: float, stretch: float
) -> tuple[float, float] | None:
    """First motion and its standard error, if the law at some tempo fits `stretch` within noise.

    The ball passes 5 mm so slowly that a pixel there would move the gain by several percent.
    """
    first_motion, begins = run.first_motion, physical.time_at(MARGIN)
    stop = int((run.smooth >= stretch).argmax())
    frames = slice(run.t.searchsorted(first_motion), stop + 1)
    lag, arc = run.t[frames] - first_motion, run.s[frames] - run.origin
    if len(lag) < LEAST_START_FRAMES:
        return None
    # The physical time is offset + rate × lag.
    guess = begins, (physical.time_at(arc[-1]) - begins) / lag[-1]
    offset, rate, error, variance = fit_retiming(
        lag, arc, *guess, physical.s, physical.speed, physical.t[1]
    )
    fits = error <= START_MISFIT * (len(lag) - 2) * noise**2
    if not (fits and abs(begins - offset) < rate * lag[-1]):
        return None
    return first_motion + (begins - offset) / rate, noise * math.sqrt(variance) / rate
