"""The ball's route from the launch ramp to a tray's floor: what it strikes, when and how."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from samelaw.readings.bounce_fit import SIDE_FRAMES, Bounce
from samelaw.readings.bounces import GATE, Candidate, find_candidates, settle, window_reach
from samelaw.readings.flight import LEAST_FRAMES, Flight, fit_flight
from samelaw.readings.obstacles import Obstacle
from samelaw.readings.run import OFF_RAIL_RADII
from samelaw.readings.seen import Seen, seen_frames
from samelaw.world.base import Array
from samelaw.world.path import centre_path
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

SHORTEST_FLIGHT = 0.2
LEAST_APPROACH = 0.03
HOP_HEIGHT, HOP_TIME = 0.04, 0.2  # The most that a ball rebounds from a tray's felt.


@dataclass(frozen=True, eq=False)
class Contact:
    """A fitted bounce off deflector number `deflector`. Vectors have shape (2,).

    `point` is the ball's centre, `normal` points from the surface to it, and `gravity` is the
    downward acceleration of the flights on both sides. Unless `resolved`, the ball touched but
    its velocities say nothing about a contact law: it hardly approached, or flew no parabolas.
    """

    deflector: int
    time: float
    point: Array
    incoming: Array
    outgoing: Array
    normal: Array
    gravity: float
    resolved: bool

    @property
    def flight(self) -> Flight:
        """The flight that starts here."""
        return Flight(self.time, complex(*self.point), complex(*self.outgoing), self.gravity)


@dataclass(frozen=True, eq=False)
class Route:
    """`left_ramp` is the time of the last frame on the launch ramp: infinite if the ball stays.

    `strikes` has every deflector contact, repeats too. `landed` is the time of the first
    tray-floor event, and `events` those of all that ends a flight, in order. `doubt` says why
    a contact may have been missed, from `doubt_from` onward.
    """

    left_ramp: float
    strikes: tuple[Contact, ...] = ()
    landed: float | None = None
    events: tuple[float, ...] = ()
    doubt_from: float = math.inf
    doubt: str = ""

    @property
    def visits(self) -> list[list[Contact]]:
        """The strikes, with adjacent ones on the same deflector together."""
        return [list(same) for _, same in groupby(self.strikes, lambda strike: strike.deflector)]

    @property
    def order(self) -> list[int]:
        return [visit[0].deflector for visit in self.visits]

    def flight_end(self, time: float) -> float:
        """The first event after `time`."""
        return next((event for event in self.events if event > time), math.inf)

    def flight_start(self, time: float) -> float:
        return max([self.left_ramp, *(event for event in self.events if event < time)])


def find_contacts(trajectory: Trajectory, scene: Scene) -> list[Contact]:
    """The first strike at each place of the contact order."""
    return [visit[0] for visit in trace_route(seen_frames(trajectory, scene)).visits]


def law_exit(
    incoming: Array, normal: Array, restitution: float, friction: float = 0.0, inertia: float = 0.4
) -> Array:
    """The velocity after a contact of a ball without spin. Vectors have shape (..., 2)."""
    approach = np.sum(incoming * normal, axis=-1, keepdims=True)
    sliding = incoming - approach * normal
    speed = np.maximum(np.linalg.norm(sliding, axis=-1, keepdims=True), 1e-12)
    lost = np.minimum(
        friction * (1 + restitution) * np.abs(approach) / speed, inertia / (1 + inertia)
    )
    return np.asarray(sliding * (1 - lost) - restitution * approach * normal)


def trace_route(seen: Seen) -> Route:
    launch = int(np.append(_on_ramp(seen), False).argmin()) - 1
    if launch >= len(seen.t) - 1:
        since, why = _unseen(seen, launch, len(seen.t))
        return Route(math.inf, doubt_from=since, doubt=why)
    left_ramp = float(seen.t[launch]) if launch >= 0 else seen.start - 1
    low, grounded = _down_in_tray(seen, launch)
    candidates = find_candidates(seen, launch, min(low, seen.unbroken))
    for c in candidates:
        # After a deflector just above the tray, a frame that may be in mid-hop is better than none.
        needed = min(c.frame + SIDE_FRAMES, grounded) + 1 if c.obstacle.kind == "deflector" else 0
        if (stop := min(max(low, needed), seen.unbroken)) < len(seen.t):
            c.limit = float(seen.t[stop])
    candidates, undecided = settle(seen, candidates, left_ramp)

    floor = next((c for c in candidates if c.obstacle.kind == "floor"), None)
    landed = None
    if floor:
        candidates, landed = candidates[: candidates.index(floor)], floor.time
    elif grounded < len(seen.t):
        landed = _landing_time(
            seen, candidates[-1] if candidates else None, left_ramp, low, grounded
        )
    strikes = tuple(
        _contact(seen, c.obstacle, c.bounce)
        for c in candidates
        if c.bounce and c.obstacle.kind == "deflector"
    )
    end = math.inf if landed is None else landed
    doubt = _unseen(seen, launch, int(seen.t.searchsorted(end)))
    struck = {strike.deflector for strike in strikes}
    for c in undecided:
        if c.time < end and c.obstacle.number not in struck:
            why = (
                f"the ball turns near deflector {c.obstacle.number}, where skipped or irregular "
                "frames may hide a contact"
                if c.bounce
                else f"too few frames show the ball's pass by deflector {c.obstacle.number}"
            )
            doubt = min(doubt, (c.time, why))
    events = [*(c.time for c in candidates), end]
    if seen.unbroken < len(seen.t):
        jump = float(seen.t[seen.unbroken])
        events.append(jump)
        # A ball that is put back on the ramp has ended its first run; any other jump hides a route.
        if seen.t[seen.unbroken - 1] < end and not _on_ramp(seen)[seen.unbroken]:
            doubt = min(doubt, (jump, f"the ball jumps to another place at {jump:.2f} s"))
    return Route(left_ramp, strikes, landed, tuple(sorted(events)), *doubt)


def _on_ramp(seen: Seen) -> np.typing.NDArray[np.bool_]:
    """Frames in which the ball has neither passed the lip nor gone well clear of the ramp."""
    arc, height = seen.along_rail
    near = np.abs(height) <= OFF_RAIL_RADII * seen.scene.ball.radius
    return near & (arc <= centre_path(seen.scene).end)


def _above_rest(seen: Seen) -> Array:
    """The ball's height over its resting height in the tray under it; infinite elsewhere."""
    above = np.full(len(seen.t), np.inf)
    for tray in seen.scene.trays:
        inside = (seen.x > tray.left) & (seen.x < tray.right) & (seen.y > tray.floor)
        above[inside] = np.minimum(above, seen.y - tray.floor - seen.scene.ball.radius)[inside]
    return above


def _down_in_tray(seen: Seen, launch: int) -> tuple[int, int]:
    """The first frame that may come after the landing, and the first on a tray's floor.

    At a low frame rate they differ: the first frames after the landing show the ball in mid-hop.
    Both are the number of frames if the ball is never on a floor.
    """
    above = _above_rest(seen)
    above[: launch + 1] = np.inf
    low = grounded = int(np.append(above <= GATE, True).argmax())
    while (
        0 < low <= grounded < len(above)
        and above[low - 1] < HOP_HEIGHT
        and seen.t[grounded] - seen.t[low - 1] < HOP_TIME
    ):
        low -= 1
    return low, grounded


def _landing_time(
    seen: Seen, last: Candidate | None, left_ramp: float, low: int, grounded: int
) -> float:
    """Where the last flight meets the floor, or else when the ball is first seen there."""
    seen_at, since = float(seen.t[grounded]), last.time if last else left_ramp
    frames = seen.between(max(since, seen.t[low] - window_reach(seen)), seen.t[low])
    if frames.stop - frames.start >= LEAST_FRAMES:
        flight = fit_flight(seen, frames, float(seen.t[low - 1]))
    elif last and (bounce := last.bounce):
        flight = Flight(bounce.time, bounce.point, bounce.outgoing, bounce.gravity)
    else:
        return seen_at
    rest = seen.y[grounded] - _above_rest(seen)[grounded]
    meets = flight.time + max(flight.delay_down_to(rest), 0)
    return meets if meets < seen_at + 1 / seen.fps else seen_at


def _contact(seen: Seen, obstacle: Obstacle, bounce: Bounce) -> Contact:
    normal = obstacle.normal(bounce.point, bounce.incoming)
    approach = -(bounce.incoming / normal).real
    misfit = math.sqrt(bounce.error / bounce.frames)
    resolved = (
        approach > max(LEAST_APPROACH, seen.noise * seen.fps) and misfit < seen.scene.ball.radius
    )
    point, incoming, outgoing, outward = (
        np.array([vector.real, vector.imag])
        for vector in (bounce.point, bounce.incoming, bounce.outgoing, normal)
    )
    return Contact(
        obstacle.number, bounce.time, point, incoming, outgoing, outward, bounce.gravity, resolved
    )


def _unseen(seen: Seen, launch: int, landing: int) -> tuple[float, str]:
    """The first gap between frames that is long enough to hide a contact: its start, and words."""
    t = seen.t[max(launch, 0) : landing + 1]
    if launch < 0:
        t = np.append(seen.start, t)
    if landing >= len(seen.t) and not seen.left_view:
        t = np.append(t, seen.end)
    gaps = np.flatnonzero(t[1:] - t[:-1] > SHORTEST_FLIGHT + 1e-6)
    if not gaps.size:
        return math.inf, ""
    start, end = t[gaps[0] : gaps[0] + 2]
    return start, f"the ball is not seen from {start:.2f} to {end:.2f} s"
