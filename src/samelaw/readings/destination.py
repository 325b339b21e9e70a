"""Where the ball lands and ends, and where the law would take it from its own state."""

import math
from functools import cache, lru_cache

import numpy as np

from samelaw.physics.simulate import State, rolling_spin, simulate
from samelaw.readings.bounces import window_reach
from samelaw.readings.catalogue import ROLLOUT_SUFFIXES
from samelaw.readings.contacts import Route, trace_route
from samelaw.readings.deflector import contact_order, launch_flight, launch_tempo
from samelaw.readings.flight import LEAST_FRAMES, Flight, fit_flight
from samelaw.readings.reference import reference
from samelaw.readings.result import Found, NoValue, attempt, single
from samelaw.readings.run import LONGEST_GAP
from samelaw.readings.seen import Seen, seen_frames
from samelaw.readings.take import Take
from samelaw.world.law import Law
from samelaw.world.path import MARGIN
from samelaw.world.scene import Scene, Tray

LAST_STRETCH = 0.3
BELOW_FLOOR, ABOVE_WALLS = 0.01, 0.02
RESTING_SPEED, RESTING_SPREAD = 0.02, 0.003
LANDING_HEIGHT = 0.05
USUAL_FLOOR: float = Tray.model_fields["floor"].default
ROLLOUT_TIME = 5.0
LEAST_GRAVITY = 0.02  # Of the law's; a weaker one is too unsure to rescale by.


def destination(take: Take) -> Found:
    seen, route = take.seen, take.route
    tray, state, place = _ending(seen)
    physical = take.physical.motion

    def tray_time() -> float:
        if route.landed is None:
            raise NoValue("the ball is not seen to reach a tray's floor")
        before = seen.t[max(int(seen.t.searchsorted(route.landed)) - 1, 0)]
        if route.landed - before > LONGEST_GAP or before == route.landed:
            raise NoValue("the ball is not seen on its way into the tray")
        return route.landed

    def physical_tray_time() -> float:
        landing = physical.first("tray_floor")
        if not landing:
            raise NoValue("the physical motion reaches no tray")
        return landing.time - take.physical.time_at(MARGIN)

    def complete() -> bool:
        if tray or state == "at_rest":
            return True
        return take.run.first_motion + launch_tempo(take) * physical_tray_time() <= seen.end

    landing = cache(lambda: _landing_x(seen, route))
    tray_kind = "physical_tray" if tray == physical.tray else "other_tray"
    unrested = NoValue(f"the ball is {state.replace('_', ' ')} at the end")
    return {
        "in_tray": bool(tray),
        "tray": tray,
        "destination": tray_kind if tray else "elsewhere",
        "tray_time": single(tray_time),
        "tray_time_share": single(lambda: (tray_time() - seen.start) / (seen.end - seen.start)),
        "tray_tempo": single(lambda: (tray_time() - take.run.first_motion) / physical_tray_time()),
        "landing_x": single(landing),
        "landing_offset": single(lambda: landing() - _physical_landing_x(take.scene, take.law)),
        "end_state": state,
        "stop_x": place.real if state == "at_rest" else unrested,
        "stop_y": place.imag if state == "at_rest" else unrested,
        "complete": single(complete),
    }


def _ending(seen: Seen) -> tuple[int, str, complex]:
    """The tray, or 0, the state and the median position over the last 0.3 s.

    If a flash or an overlay hides a ball that was in a tray or at rest, that outcome stands.
    """
    if len(seen.t) and seen.t[-1] < seen.end and not seen.left_view:
        tray, state, position = _get_ending_at(seen, float(seen.t[-1]))
        if tray or state == "at_rest":
            return tray, state, position
    return _get_ending_at(seen, seen.end)


def _get_ending_at(seen: Seen, end_time: float) -> tuple[int, str, complex]:
    stretch = max(LAST_STRETCH, 1.5 / seen.fps)
    t, x, y = seen.window(seen.between(end_time - stretch, math.inf))
    if len(t) < min(math.ceil(stretch * seen.fps - 1e-6), seen.frames) / 2:
        return 0, "out_of_view", 0j
    place = complex(*np.sort([x, y])[:, [(len(t) - 1) // 2, len(t) // 2]].sum(axis=1) / 2)
    elapsed, away = t - t.sum() / len(t), x + 1j * y - place
    spread = math.sqrt(elapsed @ elapsed)
    slow = abs(elapsed @ away) <= spread * max(RESTING_SPEED * spread, 4 * seen.noise)
    still = np.vdot(away, away).real <= len(t) * (RESTING_SPREAD + 3 * seen.noise) ** 2
    state = "at_rest" if slow and still and len(t) > 1 else "moving"
    for number, tray in enumerate(seen.scene.trays, 1):
        low, high = tray.floor - BELOW_FLOOR, tray.floor + tray.wall_height + ABOVE_WALLS
        # The last frame must agree, since a table may end early as the ball falls past the tray.
        stays = tray.left <= x[-1] <= tray.right and y[-1] >= low
        if stays and tray.left <= place.real <= tray.right and low <= place.imag <= high:
            return number, state, place
    return 0, state, place


def _landing_x(seen: Seen, route: Route) -> float:
    """The first descent after the last deflector, since a route may dip lower on its way."""
    floor = seen.scene.trays[0].floor if seen.scene.trays else USUAL_FLOOR
    level = floor + seen.scene.ball.radius + LANDING_HEIGHT
    since = route.strikes[-1].time if route.strikes else route.left_ramp
    t, x, y = seen.window(slice(seen.unbroken))
    descents = np.flatnonzero((y[:-1] > level) & (y[1:] <= level) & (t[:-1] >= since))
    if not descents.size or (route.landed is not None and t[descents[0]] > route.landed):
        raise NoValue("the ball is not seen to descend through the landing height")
    above = int(descents[0])
    step = t[above + 1] - t[above]
    if step > LONGEST_GAP:
        raise NoValue(f"the ball is not seen from {t[above]:.2f} to {t[above + 1]:.2f} s")
    # The next frame may come after the bounce, so only frames well above the floor are flight.
    low = above + 1 + int(np.append(y[above + 1 :] < level - LANDING_HEIGHT / 4, True).argmax())
    reach = window_reach(seen)
    frames = seen.between(
        max(route.flight_start(t[above]), t[above] - reach),
        min(route.flight_end(t[above]), t[above] + reach, t[low] if low < len(t) else math.inf),
    )
    flight = route.strikes[-1].flight.after(t[above] - since) if route.strikes else None
    if frames.stop - frames.start >= LEAST_FRAMES:
        flight = fit_flight(seen, frames, t[above])
    if flight and -step <= (delay := flight.delay_down_to(level)) <= 2 * step:
        return flight.after(delay).point.real
    return float(np.interp(level, y[[above + 1, above]], x[[above + 1, above]]))


@lru_cache(maxsize=256)
def _physical_landing_x(scene: Scene, law: Law) -> float:
    seen = seen_frames(reference(scene, law).motion.at(np.arange(0, ROLLOUT_TIME, 1 / 60)), scene)
    try:
        return _landing_x(seen, trace_route(seen))
    except NoValue:
        raise NoValue("the physical motion does not descend through the landing height") from None


def rollouts(take: Take) -> Found:
    """The destination counterfactual, from the exit of the last correct contact or the launch."""
    exit_state = cache(lambda: _last_correct_exit(take))

    def rolled(suffix: str, names: list[str]) -> Found:
        flight, scale = exit_state(), 1.0
        if suffix == "_later":
            delay = 2 / take.seen.fps
            if take.route.flight_end(flight.time) <= flight.time + delay:
                raise NoValue("the flight lasts less than two frames")
            flight = flight.after(delay)
        elif suffix == "_gravity":
            if flight.gravity < LEAST_GRAVITY * take.law.gravity:
                raise NoValue("the ball shows almost no downward acceleration")
            scale = math.sqrt(take.law.gravity / flight.gravity)
        elif suffix == "_tempo":
            scale = launch_tempo(take)
        point, velocity = flight.point, scale * flight.velocity
        start = State(point.real, point.imag, velocity.real, velocity.imag, scale * spin)
        tray = simulate(take.scene, take.law, ROLLOUT_TIME, start).tray or 0
        return dict(zip(names, (bool(tray), tray), strict=True))

    # Spin cannot be seen, so the ball has that of rolling at its own speed at the lip.
    lip = take.physical.motion.first("lip")
    tempo = single(lambda: launch_tempo(take))
    spin = (
        rolling_spin(take.scene, math.hypot(*lip.incoming) / tempo)
        if lip and isinstance(tempo, float)
        else 0.0
    )
    found: Found = {}
    for suffix in ROLLOUT_SUFFIXES:
        names = [f"rollout_in_tray{suffix}", f"rollout_tray{suffix}"]
        found |= attempt(names, rolled, suffix, names)
    return found


def _last_correct_exit(take: Take) -> Flight:
    pairs = zip(contact_order(take), take.physical.motion.contact_order, strict=False)
    correct = [*(struck == due for struck, due in pairs), False].index(False)
    if not correct:
        return launch_flight(take)
    return take.route.visits[correct - 1][-1].flight
