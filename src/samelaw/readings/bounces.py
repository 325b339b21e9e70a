"""The search for bounces among the frames of a flight.

A candidate is a frame at which the distance to an obstacle is least. It is a contact if two
parabolas that meet beside the obstacle fit the frames around it far better than one. Each fit uses
only frames between the neighbouring events, so the events are found together: tray walls, floor
and table bound the windows too, and a rejected candidate gives its frames back to its neighbours.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samelaw.readings.bounce_fit import (
    BETTER,
    CLEAN_MISFIT,
    POOR_MISFIT,
    SIDE_FRAMES,
    Bounce,
    compute_misfit,
    fit_retimed,
    fit_window,
)
from samelaw.readings.obstacles import Obstacle, obstacles
from samelaw.readings.seen import Seen

GATE = 0.008  # Beyond the ball's radius.
WINDOW_FRAMES, WINDOW_TIME = 6, 0.2
SIGNIFICANT = 25.0  # Noise variances that a bounce must explain.
FASTER = 1.5  # How much faster than in the frames around it a ball may be at a contact.
MIN_REBOUND_ANGLE = math.radians(30)


@dataclass
class Candidate:
    obstacle: Obstacle
    frame: int
    time: float
    requires_skip: bool  # The ball can reach the obstacle only if a frame was skipped.
    bounce: Bounce | None = None
    fault: float = math.inf  # Above 1 it is no contact; infinite if it could not be tested.
    window: tuple[int, int] = (0, 0)
    limit: float = math.inf  # The time of the first frame that is past the flights.


def window_reach(seen: Seen) -> float:
    """How long before and after a frame its window extends."""
    return max(WINDOW_FRAMES / seen.fps, WINDOW_TIME) + 0.5 / seen.fps


def find_candidates(seen: Seen, launch: int, stop: int) -> list[Candidate]:
    """Minima of distance that a ball could have reached between frames, one for each approach."""
    first = max(launch, 0)
    t, x, y = seen.window(slice(first, min(stop + 1, seen.unbroken)))
    if len(t) < 3:
        return []
    solids = obstacles(seen.scene)
    distance = solids.distances(x, y)
    intervals = np.diff(t)
    padded = np.concatenate([[0], np.hypot(x[1:] - x[:-1], y[1:] - y[:-1]) / intervals, [0]])
    speed = FASTER * np.max([padded[:-3], padded[1:-2], padded[2:-1], padded[3:]], axis=0)
    inner = distance[:, 1:-1]
    least = (inner < distance[:, :-2]) & (inner <= distance[:, 2:])
    # To touch between two frames, the ball must have time to go to the obstacle and come back.
    gap = np.maximum(distance - seen.scene.ball.radius - GATE, 0)
    detour_speed = (gap[:, :-1] + gap[:, 1:]) / intervals
    detour_speed = np.minimum(detour_speed[:, :-1], detour_speed[:, 1:])
    requires_skip = detour_speed >= speed
    # A skipped frame may hide a deflector's bounce, and doubles the time for the detour.
    detour_speed[: len(seen.scene.deflectors)] /= 2
    least &= detour_speed < speed
    prominence = max(4 * seen.noise, 0.002)
    found: list[tuple[int, int]] = []
    for solid, frame in (np.argwhere(least) + np.array([0, 1])).tolist():
        row = distance[solid]
        if found and found[-1][0] == solid:
            before = found[-1][1]
            if row[before:frame].max() < max(row[before], row[frame]) + prominence:
                # On the table the first hop is what matters, as it ends the flight before it.
                if row[frame] < row[before] - prominence and solids.each[solid].kind != "table":
                    found[-1] = solid, frame
                continue
        found.append((solid, frame))
    found.sort(key=lambda pair: pair[1])
    return [
        Candidate(solids.each[solid], first + frame, t[frame], requires_skip[solid, frame - 1])
        for solid, frame in found
    ]


def settle(
    seen: Seen, candidates: list[Candidate], left_ramp: float
) -> tuple[list[Candidate], list[Candidate]]:
    """Drops the least credible candidate until all pass.

    Also returns the dropped deflector candidates that may be contacts nevertheless.
    """
    undecided = []
    while candidates:
        for _ in range(2):  # The second pass bounds each window by fitted times.
            for place, candidate in enumerate(candidates):
                _refit(seen, candidate, *_bounds(candidates, place, left_ramp, candidate.limit))
        failed = [c for c in candidates if c.fault > 1]
        if not failed:
            break
        tested = [c for c in failed if c.bounce]
        worst = (
            max(tested, key=lambda c: c.fault)
            if tested
            else max(failed, key=lambda c: _gap(seen, c))
        )
        candidates = [c for c in candidates if c is not worst]
        if _may_hide_contact(seen, worst):
            undecided.append(worst)
    explained = [c.frame for c in candidates if c.obstacle.kind != "table"]
    return [
        c
        for c in candidates
        if c.obstacle.kind != "table" or all(abs(c.frame - frame) > 1 for frame in explained)
    ], undecided


def _gap(seen: Seen, candidate: Candidate) -> float:
    return candidate.obstacle.distance(complex(seen.x[candidate.frame], seen.y[candidate.frame]))


def _bounds(
    candidates: list[Candidate], place: int, earliest: float, latest: float
) -> tuple[float, float]:
    """The times of the nearest candidates, except rivals for the same bounce.

    A rival is so close that it would leave one side of the window too short to test.
    """
    frame = candidates[place].frame

    def apart(other: Candidate) -> bool:
        return abs(other.frame - frame) > (1 if other.fault <= 1 else SIDE_FRAMES)

    def times(places: range) -> Iterator[float]:
        return (candidates[other].time for other in places if apart(candidates[other]))

    before, after = times(range(place - 1, -1, -1)), times(range(place + 1, len(candidates)))
    return next(before, earliest), min(next(after, latest), latest)


def _refit(seen: Seen, candidate: Candidate, earliest: float, latest: float) -> None:
    t, frame, reach = seen.t, candidate.frame, window_reach(seen)
    frames = seen.between(max(earliest, t[frame] - reach), min(latest, t[frame] + reach))
    if (frames.start, frames.stop) == candidate.window:
        return
    widened = frames.start <= candidate.window[0] and candidate.window[1] <= frames.stop
    candidate.window = frames.start, frames.stop
    bounce = fit_window(seen, frames, t[frame - 1], t[frame + 1])
    # A rejected neighbour may have been a real event with too few frames; its frames then spoil
    # a contact that had fitted to within the noise.
    if widened and bounce and (before := candidate.bounce) and candidate.fault <= 1:
        clean = before.frames > 2 * SIDE_FRAMES + 1 and compute_misfit(seen, before) < CLEAN_MISFIT
        if clean and compute_misfit(seen, bounce) > POOR_MISFIT * compute_misfit(seen, before):
            return
    candidate.bounce, candidate.time, candidate.fault = bounce, float(t[frame]), math.inf
    if bounce:
        candidate.fault = _compute_fault(seen, candidate.obstacle, bounce)
        if candidate.fault <= 1:
            candidate.time = bounce.time
    # Nothing flies past the table: a turn upward ends a flight, however ill the hops after it fit.
    if candidate.obstacle.kind == "table":
        candidate.fault = 0.0


def _compute_fault(seen: Seen, obstacle: Obstacle, bounce: Bounce) -> float:
    """Above 1 if `bounce` is too far from `obstacle`, or fits little better than one parabola."""
    needed = max(BETTER * bounce.error, bounce.error + SIGNIFICANT * seen.noise**2)
    away = obstacle.distance(bounce.point) / (seen.scene.ball.radius + GATE)
    return max(away, math.sqrt(needed / max(bounce.smooth_error, 1e-18)))


def _may_hide_contact(seen: Seen, candidate: Candidate) -> bool:
    """Whether too few frames or irregular frame times may be why `candidate` was rejected."""
    if candidate.obstacle.kind != "deflector":
        return False
    if not (rejected := candidate.bounce):
        return not candidate.requires_skip
    t, frame, frames = seen.t, candidate.frame, slice(*candidate.window)
    # In a head-on bounce, a skipped frame leaves no residual and moves the turn off the surface.
    for step in (frame, frame + 1):
        fit = fit_retimed(seen, frames, t[step - 1], t[step], [*rejected.skips, step], 1)
        if fit and fit.error < rejected.error + (CLEAN_MISFIT * seen.noise) ** 2:
            fit = fit._replace(smooth_error=rejected.smooth_error)
            is_clean = compute_misfit(seen, fit) < CLEAN_MISFIT
            if is_clean and _compute_fault(seen, candidate.obstacle, fit) <= 1:
                return True
    is_unexplained = compute_misfit(seen, rejected) > max(POOR_MISFIT, GATE / seen.noise)
    return is_unexplained and not candidate.requires_skip and _has_rebound(seen, frame)


def _has_rebound(seen: Seen, frame: int) -> bool:
    """Whether the path turns at `frame` in a way that gravity cannot cause at any frame times."""
    indices = np.clip([frame - SIDE_FRAMES, frame, frame + SIDE_FRAMES], 0, len(seen.t) - 1)
    # Headings from straight down. Gravity moves a heading toward 0, and never past it.
    before, after = np.arctan2(np.diff(seen.x[indices]), -np.diff(seen.y[indices]))
    return bool(abs(after - np.clip(after, min(before, 0), max(before, 0))) > MIN_REBOUND_ANGLE)
