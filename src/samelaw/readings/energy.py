"""Ramps and barriers: how high the ball climbs, and whether it crosses."""

import numpy as np

from samelaw._ext.fits import fit_parabola, local_cubic
from samelaw.readings.edits import humps_of
from samelaw.readings.result import Found, NoValue, attempt, single
from samelaw.readings.run import FILTER_BIAS, LONGEST_GAP, OFF_RAIL_RADII
from samelaw.readings.seen import UPWARD_BIAS
from samelaw.readings.take import Take
from samelaw.world.base import Array
from samelaw.world.path import MARGIN
from samelaw.world.profile import Hump
from samelaw.world.scene import Scene

RETURN = 0.010
STILL_CLIMBING, LAST_STRETCH = 0.002, 0.5
PEAK_WINDOW = 0.12
VALLEY_DEPTH = 1e-4  # A flat ascent is all valley, which then starts this close to its level.
PASS = 0.020


def ramp(take: Take) -> Found:
    return attempt(["height_ratio", "above_release", "climb", "climb_time"], _climb, take)


def valley_time(take: Take) -> float:
    y = take.path.y
    return take.run.time_at(take.path.s[(y < y.min() + VALLEY_DEPTH).argmax()])


def _climb(take: Take) -> Found:
    seen, path, run = take.seen, take.path, take.run
    entered = valley_time(take)
    t, x, y = seen.window(slice(seen.unbroken))
    # A ball may leave the rail at the top and go on rising, so the rail's frames are not enough.
    first = min(int(t.searchsorted(entered)), len(t) - 1)
    half = 2 if seen.noise < FILTER_BIAS else run.half
    arc = local_cubic(t, seen.along_rail[0][: len(t)], half)[0, first:]
    back = np.maximum.accumulate(arc) - arc > RETURN + seen.noise
    end = first + (int(back.argmax()) + 1 if back.any() else len(arc))
    ahead = local_cubic(t, x, half)[0, first:end].max()

    # A ball drawn into or above a steep ascent meets the stop by one measure before the other.
    if arc[: end - first].max() >= path.end - MARGIN or ahead >= path.x[-1] - MARGIN:
        climb = "top_stop"
    elif back.any():
        climb = "turned_back"
    elif t[-1] < seen.end - LONGEST_GAP:
        raise NoValue(f"the ball is lost at {t[-1]:.2f} s, before its climb has ended")
    else:
        recent = t[first:] >= t[-1] - LAST_STRETCH
        elapsed = t[first:][recent] - t[first:][recent].mean()
        spread = float(elapsed @ elapsed)
        gain = LAST_STRETCH * (elapsed @ arc[recent])
        doubt = LAST_STRETCH * 3 * seen.noise * spread**0.5
        climb = "still_climbing" if gain >= max(STILL_CLIMBING * spread, doubt) else "stopped"

    valley = float(path.y.min())
    release = float(np.interp(0.0, path.s, path.y))
    if run.origin <= MARGIN:
        release += (y[0] - release) * seen.first_frame_trust(UPWARD_BIAS)
    if min(path.y[-1], release) - valley < MARGIN:
        flat = NoValue("the rail has no ascent to climb")
        return {"height_ratio": flat, "above_release": flat, "climb": climb, "climb_time": flat}
    level = local_cubic(t, y, half)[0]
    top = first + int(level[first:end].argmax())
    if np.diff(t[max(top - 1, 0) : top + 2]).max(initial=0) > LONGEST_GAP:
        raise NoValue("the ball is not seen at the top of its climb")
    # Frames that noise could have made the highest belong to the top too.
    lower = np.concatenate([[-1], np.flatnonzero(level < level[top] - 4 * seen.noise), [len(t)]])
    near = np.abs(t - t[top]) <= max(PEAK_WINDOW, 1.01 / seen.fps)
    near[lower[lower < top][-1] + 1 : lower[lower > top][0]] = True
    time, height = _peak(t[near], y[near], t[top])
    ratio = (height - valley) / (release - valley)
    return {"height_ratio": ratio, "above_release": ratio > 1, "climb": climb, "climb_time": time}


def _peak(t: Array, y: Array, around: float) -> tuple[float, float]:
    """The top of a parabola through the frames around the highest one."""
    _, height, _, rise, bend, _ = fit_parabola(t, y, y, around)
    reach = t - around
    delay = min(max(rise / bend, reach[0]), reach[-1]) if bend > 0 else 0.0
    return around + delay, height + rise * delay - bend * delay**2 / 2


def barrier_of(scene: Scene) -> Hump | None:
    """The highest hump."""
    return max(humps_of(scene), key=lambda hump: hump.height, default=None)


def barrier_arcs(take: Take) -> tuple[float, float]:
    """The arc lengths of the hump's foot and crest."""
    hump = barrier_of(take.scene)
    if not hump:
        raise NoValue("the rail has no hump to be its barrier")
    return take.path.arc_at(hump.x - hump.width / 2), take.path.arc_at(hump.x)


def barrier(take: Take) -> Found:
    def speed(place: int) -> float:
        if place and not passed(take):
            raise NoValue("the ball does not pass the crest")
        arc = barrier_arcs(take)[place]
        run = take.run
        return float(np.interp(run.time_at(arc), run.t, run.speed))

    def ratio() -> float:
        if speed(0) <= 0:
            raise NoValue("the ball is at rest at the foot")
        return speed(1) / speed(0)

    return {
        "barrier_passed": single(lambda: passed(take)),
        "foot_speed": single(lambda: speed(0)),
        "crest_speed": single(lambda: speed(1)),
        "crest_speed_ratio": single(ratio),
    }


def passed(take: Take) -> bool:
    """A later attempt counts, and so does a ball that flies over; one that goes under does not."""
    seen, (foot, crest) = take.seen, barrier_arcs(take)
    arc, height = (column[: seen.unbroken] for column in seen.along_rail)
    arc = arc[height > -OFF_RAIL_RADII * take.scene.ball.radius]
    if not (arc >= foot).any():
        raise NoValue("the ball does not reach the barrier")
    if arc.max() >= crest + PASS:
        return True
    lost = seen.t[seen.unbroken - 1]
    if lost < seen.end - LONGEST_GAP and arc[-1] > arc.max() - RETURN:
        raise NoValue(f"the ball is lost on the barrier at {lost:.2f} s")
    return False
