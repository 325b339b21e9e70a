"""Readings of a ball that runs along a track to its stop."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from samelaw.readings import dynamics
from samelaw.readings.response import (
    MOVING_SPEED,
    Frames,
    Response,
    fit_response,
    require_cycles,
    transfer_readings,
    usable_frames,
)
from samelaw.readings.result import Found, NoValue, attempt, single
from samelaw.readings.run import OFF_RAIL_RADII
from samelaw.readings.take import Take
from samelaw.world.profile import Blend, Line, Term, Wave

LEAST_CYCLES = 1.5
SECTION_CYCLES = 1.0
BACK_CLEARANCE = 0.02  # The back section starts this far past the blend.
UNSURE_ACCELERATION = 0.06
LEAST_UNDULATION = 0.001


def pace(take: Take) -> Found:
    """Timing, and whether the ball stays on the rail: what every family with a stop has."""
    seen = take.seen
    return {
        "first_motion_time": single(lambda: take.run.first_motion),
        "tempo": single(lambda: take.timing.tempo),
        "arrival_time": single(lambda: take.run.arrival),
        "arrival_share": single(lambda: (take.run.arrival - seen.start) / (seen.end - seen.start)),
        "on_track_share": single(lambda: _on_track_share(take)),
    }


def track(take: Take) -> Found:
    drawn = sorted({wave.frequency for wave in _waves(take.scene.rail.profile)})
    usable = cache(lambda: usable_frames(take))

    @cache
    def response() -> Response:
        frames = usable()
        doubled = [2 * frequency for frequency in drawn if 2 * frequency not in drawn]
        # Harmonics are nuisance terms, so a short run is still read without them.
        room = len(frames) >= 2 * len(drawn + doubled) + 6
        return fit_response(take, frames, drawn + room * doubled, degree=2)

    @cache
    def component(frequency: float) -> Response:
        ends = [take.run.origin, take.timing.end_arc]
        start, end = np.interp(ends, take.path.s, take.path.edge_x)
        require_cycles(take, usable(), frequency, end - start, LEAST_CYCLES)
        return response()

    def transfer(frequency: float, gain: str, phase: str) -> Found:
        return transfer_readings(take, component(frequency), frequency, gain, phase)

    def harmonic(frequency: float, names: list[str]) -> Found:
        values = [component(frequency).harmonic(frequency)]
        values += response().harmonic_interval(frequency) if take.intervals else ()
        return dict(zip(names, values, strict=True))

    def trend() -> Found:
        return _trend(take, component(drawn[0]) if drawn else response())

    found: Found = {}
    for frequency in drawn:
        names = [f"gain_f{frequency:g}", f"phase_deg_f{frequency:g}"]
        found |= attempt(take.with_intervals(*names), transfer, frequency, *names)
        if 2 * frequency not in drawn:
            names = take.with_intervals(f"harmonic_ratio_f{frequency:g}")
            found |= attempt(names, harmonic, frequency, names)
    found |= attempt(take.with_intervals("trend_ratio", "trend_gravity"), trend)
    found["time_gravity"] = single(lambda: _time_gravity(take))
    if all(isinstance(term, Line) for term in take.scene.rail.profile):
        found |= attempt(["exponent"], dynamics.exponent, take)
    else:
        found["exponent"] = NoValue("the exponent is read on straight tracks only")
    found |= attempt(["relaxation_rate", "wave_gravity"], dynamics.relaxation, take)
    found["balanced_accuracy"] = single(lambda: _balanced_accuracy(take, usable()))
    found["kinematic_gain"] = single(lambda: _kinematic_gain(take))
    return found


def shared_front(take: Take) -> Found:
    """Gain and phase before and after the blend.

    A section holds little more than one cycle, so it gets a linear trend and no harmonic.
    """

    def section(name: str) -> Found:
        blend, front, back = _sections(take)
        if name == "front":
            frequency, left, right = front.frequency, take.scene.rail.release_x, blend.span[0]
        else:
            frequency, left, right = back.frequency, blend.span[1] + BACK_CLEARANCE, math.inf
        frames = usable_frames(take)
        x = np.interp(take.run.smooth[frames], take.path.s, take.path.edge_x)
        frames = frames[(x >= left) & (x <= right)]
        reached = float(np.interp(take.timing.end_arc, take.path.s, take.path.edge_x))
        require_cycles(take, frames, frequency, min(right, reached) - left, SECTION_CYCLES)
        response = fit_response(take, frames, [frequency], degree=1)
        return transfer_readings(take, response, frequency, f"{name}_gain", f"{name}_phase_deg")

    def drawn_phase() -> float:
        angle = _sections(take)[2].angle(np.array([take.scene.rail.span[0]]))
        return math.degrees(math.remainder(angle[0], math.tau))

    found: Found = {
        "front_time": single(lambda: front_time(take)),
        "back_drawn_phase_deg": single(drawn_phase),
    }
    for name in ("front", "back"):
        found |= attempt(take.with_intervals(f"{name}_gain", f"{name}_phase_deg"), section, name)
    return found


def front_time(take: Take) -> float:
    return take.run.time_at(take.path.arc_at(_sections(take)[0].span[0]))


def _waves(terms: Iterable[Term]) -> list[Wave]:
    return [term for term in terms if isinstance(term, Wave) and term.amplitude]


def _sections(take: Take) -> tuple[Blend, Wave, Wave]:
    profile = take.scene.rail.profile
    for place, term in enumerate(profile):
        if isinstance(term, Blend) and _waves(profile[:place]) and _waves(term.into):
            return term, _waves(profile[:place])[0], _waves(term.into)[0]
    raise NoValue("the rail has no blend from one wave into another")


def _time_gravity(take: Take) -> float:
    return take.law.rail_gravity(take.scene) / take.timing.tempo**2


def _trend(take: Take, response: Response) -> Found:
    if take.timing.end_arc - take.run.origin < dynamics.LEAST_TRAVEL:
        raise NoValue("the run is shorter than 0.2 m")
    ratio, gravity = response.trend_ratio(), _time_gravity(take)
    values = [ratio, ratio * gravity]
    if take.intervals:
        values += response.trend_interval(with_tempo=True)
        values += [end * gravity for end in response.trend_interval(with_tempo=False)]
    return dict(zip(take.with_intervals("trend_ratio", "trend_gravity"), values, strict=True))


def _on_track_share(take: Take) -> float:
    height = take.seen.along_rail[1]
    if not len(height):
        raise NoValue("the ball is never seen")
    return np.count_nonzero(np.abs(height) <= take.scene.ball.radius / 2) / len(height)


def _balanced_accuracy(take: Take, frames: Frames) -> float:
    run = take.run
    frames = frames[run.speed[frames] > MOVING_SPEED]
    downhill = np.interp(run.smooth[frames], take.path.s, take.path.angle) < 0
    acceleration = run.acceleration[frames]
    score = np.where(
        np.abs(acceleration) < UNSURE_ACCELERATION, 0.5, (acceleration > 0) == downhill
    )
    falling = np.count_nonzero(downhill)
    if min(falling, len(frames) - falling) < 2:
        raise NoValue("the run has too few frames uphill or downhill")
    return (
        float(score[downhill].sum() / falling + score[~downhill].sum() / (len(frames) - falling))
        / 2
    )


def _kinematic_gain(take: Take) -> float:
    """Unlike the readings of speed, this keeps the frames in which the ball is off the rail.

    Timing plays no part, so it also takes those on the rail after the ball has left the stop.
    """
    seen, (arc, height) = take.seen, take.seen.along_rail
    frames = seen.t < take.timing.end_time
    if take.run.last:
        reach = OFF_RAIL_RADII * take.scene.ball.radius
        rolling_back = (arc < take.run.finish) & (np.abs(height) <= reach)
        frames[: seen.unbroken] |= rolling_back[: seen.unbroken]
    x, y = seen.x[frames], seen.y[frames]
    if len(x) < dynamics.LEAST_FRAMES:
        raise NoValue("the run is shorter than 10 frames")
    exact = np.interp(arc[frames], take.path.s, take.path.y)
    x, exact = x - x.sum() / len(x), exact - exact.sum() / len(x)
    exact -= x * (x @ exact) / (x @ x)
    if exact @ exact < len(x) * LEAST_UNDULATION**2:
        raise NoValue("the rail does not undulate along the run")
    return float(exact @ y / (exact @ exact))
