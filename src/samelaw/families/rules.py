"""The rules that a scene must meet to enter a study. Each check rejects or returns quietly."""

from itertools import pairwise

import numpy as np
from pydantic import Field

from samelaw.families.drawing import Bounds, Rejected, Share, changed, require, stored
from samelaw.physics.ensemble import ensemble
from samelaw.physics.motion import Event, Kind, Motion
from samelaw.physics.simulate import simulate
from samelaw.world.base import Array, Frozen
from samelaw.world.checks import geometry_fault
from samelaw.world.law import Law
from samelaw.world.parts import parts
from samelaw.world.scene import Scene, Tray
from samelaw.world.units import Length, Offset

SAMPLE_STEP = 0.002  # Seconds.
AT_RELEASE = 0.02  # A ball that ends within this arc of its start never got going.


class TrackRules(Frozen):
    """`min_speed` holds from `min_speed_beyond` past the track's left end."""

    transit_time: Bounds
    min_normal_force: float = Field(ge=0)
    min_speed: float = Field(ge=0)
    min_speed_beyond: Length
    min_arriving: Share


class DeflectorRules(Frozen):
    """`end_margin` is in ball radii. The first of `tray_widths` that catches enough is used."""

    end_margin: float = Field(ge=0)
    flight_time: Bounds
    last_contact_before: float = Field(gt=0)
    min_clearance: Offset
    min_in_order: Share
    min_in_tray: Share
    tray_widths: tuple[Length, ...] = Field(min_length=1)


def check_buildable(scene: Scene) -> None:
    fault = geometry_fault(scene)
    require(fault is None, str(fault))


def check_track(scene: Scene, law: Law, rules: TrackRules) -> None:
    motion = simulate(scene, law)
    transit = event_of(motion, "stop", "the ball does not reach the stop").time
    low, high = rules.transit_time
    require(low <= transit <= high, "the transit time is outside rules.transit_time")
    require(
        motion.min_normal_force >= rules.min_normal_force,
        "the normal force falls below rules.min_normal_force",
    )
    times = np.arange(0, transit, SAMPLE_STEP)
    beyond = times[motion.at(times).x >= scene.rail.span[0] + rules.min_speed_beyond]
    speeds = np.hypot(*motion.velocity(beyond).T)
    require((speeds >= rules.min_speed).all(), "the speed falls below rules.min_speed")
    check_buildable(scene)

    members = ensemble(scene, law).members
    short = [member for member in members if not member.first("stop")]
    require(
        len(members) - len(short) >= rules.min_arriving * len(members),
        "fewer members than rules.min_arriving reach the stop",
    )
    moved = [np.abs(member.arc(2 * times)).max() for member in short]
    require(all(arc < AT_RELEASE for arc in moved), "a member is stranded along the track")


def event_of(motion: Motion, kind: Kind, otherwise: str) -> Event:
    """The motion's first event of a kind; rejects a motion that has none."""
    if event := motion.first(kind):
        return event
    raise Rejected(otherwise)


def with_fitted_tray(scenes: list[Scene], law: Law, rules: DeflectorRules) -> list[Scene]:
    """Checks deflector scenes that share a tray, and gives them the first width that suits all."""
    for width in rules.tray_widths:
        fitted = [changed(scene, trays=(resized(scene.trays[0], width),)) for scene in scenes]
        for scene in fitted:
            check_route(scene, law, rules)
        if all(_caught_share(scene, law, rules) >= rules.min_in_tray for scene in fitted):
            break
    else:
        raise Rejected("fewer members than rules.min_in_tray rest in the tray")
    for scene in fitted:
        check_clear(scene, law, rules.min_clearance)
        check_buildable(scene)
    return fitted


def resized(tray: Tray, width: float, middle: float | None = None) -> Tray:
    """The tray with another inner width and, if one is given, another middle."""
    if middle is None:
        middle = (tray.left + tray.right) / 2
    return tray.model_copy(
        update={"left": stored(middle - width / 2), "right": stored(middle + width / 2)}
    )


def check_route(scene: Scene, law: Law, rules: DeflectorRules) -> None:
    """The ball strikes each deflector once, in the drawn order, and comes to rest in the tray."""
    motion = simulate(scene, law.model_copy(update={"end_brush": 0.0}))  # Every touch counts.
    contacts = [event for event in motion.events if event.kind == "deflector"]
    require(
        len(contacts) == len(scene.deflectors) and motion.contact_order == _drawn_order(scene),
        "the ball does not strike each deflector once, in order",
    )
    for contact, deflector in zip(contacts, scene.deflectors, strict=True):
        along = (np.array([contact.x, contact.y]) - deflector.centre) @ deflector.tangent
        require(
            deflector.length / 2 - abs(along) >= rules.end_margin * scene.ball.radius,
            "a contact is within rules.end_margin of a deflector's end",
        )
    shortest, longest = rules.flight_time
    times = [contact.time for contact in contacts]
    require(
        all(shortest <= flight <= longest for flight in np.diff(times)),
        "a flight between contacts is outside rules.flight_time",
    )
    require(
        all(time < rules.last_contact_before for time in times),
        "a contact comes after rules.last_contact_before",
    )
    require(motion.tray == 1, "the ball does not come to rest in the tray")


def _drawn_order(scene: Scene) -> tuple[int, ...]:
    return tuple(range(1, len(scene.deflectors) + 1))


def _caught_share(scene: Scene, law: Law, rules: DeflectorRules) -> float:
    """The share of the ensemble that ends in the tray; rejects one that loses the order."""
    members = ensemble(scene, law).members
    in_order = np.mean([member.contact_order == _drawn_order(scene) for member in members])
    require(in_order >= rules.min_in_order, "fewer members than rules.min_in_order keep the order")
    return float(np.mean([member.tray == 1 for member in members]))


def check_clear(scene: Scene, law: Law, clearance: float) -> None:
    """From lip to landing, the ball stays over the board and off all but the parts it strikes."""
    motion, radius = simulate(scene, law), scene.ball.radius
    size = np.array([scene.board.width, scene.board.height])
    ends = []
    for event in motion.events:
        if event.kind == "lip":
            ends.append((event.time, "launch ramp"))
        elif event.kind == "deflector":
            ends.append((event.time, f"deflector {event.index}"))
        elif event.kind in ("tray_floor", "table"):
            ends.append((event.time, ""))
            break
    obstacles = [
        (part.name, prism.outline)
        for part in parts(scene)
        for prism in part.prisms
        if prism.name.endswith(("plate", "wall"))
    ]
    for (start, left), (end, struck) in pairwise(ends):
        flight = motion.at(np.arange(start, end, SAMPLE_STEP))
        points = np.column_stack([flight.x, flight.y])
        inside = (points >= radius) & (points <= size - radius)
        require(inside.all(), "the ball flies beyond the board")
        for name, outline in obstacles:
            require(
                name in (left, struck) or _distance(points, outline) >= radius + clearance,
                f"the ball flies too close to {name}",
            )


def _distance(points: Array, outline: Array) -> float:
    """The least distance from any of `points` to a closed outline."""
    corners = outline @ np.array([1, 1j])
    sides = np.roll(corners, -1) - corners
    offsets = (points @ np.array([1, 1j]))[:, None] - corners
    along = np.clip((offsets / sides).real, 0, 1)
    return float(np.abs(offsets - along * sides).min())
