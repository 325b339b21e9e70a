"""Whether a flagged video, or a trajectory from elsewhere, can be read."""

import math

import numpy as np

from samelaw.readings.result import NoValue
from samelaw.readings.run import OFF_RAIL_RADII
from samelaw.readings.seen import Seen
from samelaw.readings.take import Take
from samelaw.vision.clock import repeated_share
from samelaw.vision.observation import Flag
from samelaw.world.path import MARGIN, centre_path

OPENING = 0.1  # Seconds, in which no ball gets off its rail.
OVERLAY_KINDS = ("extra", "fiducial_drift")
OVERLAY_ONSET = 0.25  # Seconds over which an overlay fades in.


def table_fault(seen: Seen) -> NoValue | None:
    """What the tracker would have refused a bare trajectory's video for, as far as it shows."""
    if len(seen.t) < 2:
        return None
    path = centre_path(seen.scene)
    away = np.hypot(path.x - seen.x[0], path.y - seen.y[0]).min()
    if 0 <= seen.t[0] <= OPENING and away > OFF_RAIL_RADII * seen.scene.ball.radius:
        return NoValue(
            "the ball starts off the scene's rail; check the scene, and that x and y are in board "
            "metres with y upward"
        )
    if repeated_share(np.column_stack([seen.x, seen.y])):
        return NoValue(
            "rows repeat the position before while the ball moves, as after a conversion to a "
            "higher frame rate; track the file that the model wrote"
        )
    return None


def first_spoiler(flags: tuple[Flag, ...], take: Take) -> Flag | None:
    """The earliest flag that makes the video unreadable.

    A part may change after the ball's last use of it. An overlay, a flash or a fade may start
    after the run has ended, and may then hide the ball or add a patch of its colour.
    """
    overlay_times = [flag.time for flag in flags if flag.kind in OVERLAY_KINDS]

    def is_harmless(flag: Flag) -> bool:
        if flag.kind == "apparatus":
            return flag.time > last_use(flag.part, take)
        is_overlay = any(abs(flag.time - time) <= OVERLAY_ONSET for time in overlay_times)
        return is_overlay and flag.time > _get_run_end(take) + OVERLAY_ONSET

    spoilers = (flag for flag in flags if not is_harmless(flag))
    return min(spoilers, key=lambda flag: flag.time, default=None)


def _get_run_end(take: Take) -> float:
    """When the outcome is settled: the ball goes no further on its rail, or is done flying."""
    seen = take.seen
    if not len(seen.t) or (take.scene.rail.stop_x is None and take.route.left_ramp == math.inf):
        return math.inf
    if take.scene.rail.stop_x is not None:
        arc = seen.along_rail[0]
        furthest_time = seen.t[(arc > min(arc.max() - MARGIN, take.run.finish)).argmax()]
        return max(_last_measured(take), float(furthest_time))
    is_under_way = np.hypot(seen.x - seen.x[-1], seen.y - seen.y[-1]) > MARGIN
    for tray in take.scene.trays:
        top = tray.floor + tray.wall_height
        is_under_way &= (seen.x < tray.left) | (seen.x > tray.right) | (seen.y > top)
    return float(seen.t[is_under_way].max(initial=seen.start))


def last_use(part: str, take: Take) -> float:
    """When the ball is done with a part; infinite if it never is, or the part is unknown."""
    if part == "rail":
        return _last_measured(take)
    route, seen = take.route, take.seen
    if part == "launch ramp":
        return route.left_ramp + 1 / seen.fps if route.left_ramp >= seen.start else math.inf
    if not part.startswith(("deflector", "tray")):
        return math.inf
    strikes = [strike.time for strike in route.strikes if part == f"deflector {strike.deflector}"]
    if strikes and not route.doubt:
        # The frame nearest to the impact may already show the deflector's recoil.
        return strikes[-1] - 0.5 / seen.fps
    if route.landed is not None:
        return route.landed
    return float(seen.t[-1]) if seen.left_view else math.inf


def _last_measured(take: Take) -> float:
    """The arrival at the stop, or else the end of the first run's frames."""
    try:
        return take.run.arrival
    except NoValue:
        return float(take.run.t[-1]) if len(take.run.t) else math.inf
