"""Readings of a ball that leaves a lip: its launch, its contacts and its near misses."""

import math

import numpy as np

from samelaw.readings.bounce_fit import SIDE_FRAMES, fit_between
from samelaw.readings.bounces import window_reach
from samelaw.readings.contacts import Contact, law_exit
from samelaw.readings.flight import Flight, direction_deg, fit_flight
from samelaw.readings.obstacles import obstacles
from samelaw.readings.result import Found, NoValue, attempt, single
from samelaw.readings.take import Take
from samelaw.world.path import MARGIN

LAUNCH_FRAMES = 12
FLIGHT_FRAMES = 2.5
LEAST_LAUNCH_SPEED = 0.02
NORMAL_RANGE, TANGENTIAL_RANGE = (0.0, 1.2), (-1.0, 1.0)
LEAST_OBLIQUITY = 0.2  # The sine of the angle of incidence below which e_t is noise.
CONTACT_READINGS = (
    "residual_deg",
    "restitution",
    "tangential_restitution",
    "contact_gravity",
    "exit_deg",
)


def launch(take: Take) -> Found:
    def direction() -> float:
        lip_time(take)
        velocity = launch_flight(take).velocity
        if abs(velocity) < max(LEAST_LAUNCH_SPEED, take.seen.noise * take.seen.fps):
            raise NoValue("the ball leaves the lip too slowly to have a direction")
        return direction_deg(velocity)

    return {
        "first_motion_time": single(lambda: take.run.first_motion),
        "lip_time": single(lambda: lip_time(take)),
        "launch_tempo": single(lambda: launch_tempo(take)),
        "launch_exit_deg": single(direction),
    }


def launch_tempo(take: Take) -> float:
    if not take.run.last:
        raise NoValue("the ball does not roll to the lip")
    return take.timing.tempo


def lip_time(take: Take) -> float:
    """When the ball's centre passes the lip, or it drops off within 5 mm of it."""
    seen, left = take.seen, take.route.left_ramp
    if not take.run.last or left == math.inf:
        raise NoValue("the ball does not leave the ramp by its lip")
    arrival, frame = take.run.arrival, int(seen.t.searchsorted(left))
    arc = seen.along_rail[0][frame : frame + 2]
    if arc[1] <= take.path.end:
        return max(left, arrival)
    start, behind = (arrival, take.path.end - MARGIN) if arrival > left else (left, arc[0])
    return float(np.interp(take.path.end, [behind, arc[1]], [start, seen.t[frame + 1]]))


def launch_flight(take: Take) -> Flight:
    """The first flight at its start, wherever the ball leaves the ramp."""
    route = take.route
    if route.left_ramp == math.inf:
        raise NoValue("the ball does not leave the launch ramp")
    frames = take.seen.between(route.left_ramp, route.flight_end(route.left_ramp))
    frames = slice(frames.start, min(frames.stop, frames.start + LAUNCH_FRAMES))
    flight = fit_flight(take.seen, frames, route.left_ramp)
    if not take.run.last or flight.velocity.real <= 0:
        return flight
    to_lip = (take.path.x[-1] - flight.point.real) / flight.velocity.real
    return flight.after(min(max(to_lip, 0), take.seen.t[frames.start] - route.left_ramp))


def contact_order(take: Take) -> list[int]:
    if take.route.doubt:
        raise NoValue(take.route.doubt)
    tempo = single(lambda: launch_tempo(take))
    frames = take.physical.flights * take.seen.fps * (tempo if isinstance(tempo, float) else 1)
    if (frames[:-1] < FLIGHT_FRAMES).any() or (frames < SIDE_FRAMES).any():
        raise NoValue("at this frame rate and tempo, a flight has too few frames to show a contact")
    return take.route.order


def contacts(take: Take) -> Found:
    visits = take.route.visits
    physical = list(take.physical.motion.contact_order)
    found: Found = {
        "contact_order": single(lambda: contact_order(take)),
        "contact_count": single(lambda: len(contact_order(take))),
        "order_correct": single(lambda: contact_order(take) == physical),
    }
    for place in range(1, max(len(take.scene.deflectors), 1) + 1):
        names = ("contact_time", *CONTACT_READINGS)
        if place > len(visits):
            reason = (
                f"the ball makes no contact number {place}" if visits else "no contact is found"
            )
            readings: Found = dict.fromkeys(names, NoValue(take.route.doubt or reason))
        elif visits[place - 1][0].time > take.route.doubt_from:
            readings = dict.fromkeys(names, NoValue(take.route.doubt))
        else:
            first = visits[place - 1][0]
            readings = {"contact_time": first.time} | attempt(
                CONTACT_READINGS, _bounce, take, first
            )
        if place == 1:
            found["first_contact_time"] = readings["contact_time"]
            found |= {name: readings[name] for name in CONTACT_READINGS}
        found |= {f"{name}_c{place}": value for name, value in readings.items()}
    return found


def _bounce(take: Take, contact: Contact) -> Found:
    if not contact.resolved:
        raise NoValue("the ball grazes the deflector, or does not fly in parabolas around it")
    law = take.law
    expected = law_exit(
        contact.incoming, contact.normal, law.restitution, law.friction, law.inertia
    )
    # Divided by the normal, a velocity's real part is normal and its imaginary part tangential.
    normal, outgoing = complex(*contact.normal), complex(*contact.outgoing)
    before, after = complex(*contact.incoming) / normal, outgoing / normal
    found: Found = {
        "residual_deg": abs(direction_deg(outgoing * complex(*expected).conjugate())),
        "restitution": min(max(-after.real / before.real, NORMAL_RANGE[0]), NORMAL_RANGE[1]),
        "tangential_restitution": NoValue("the ball strikes almost square on"),
        "contact_gravity": contact.gravity,
        "exit_deg": direction_deg(outgoing) % 360,
    }
    if abs(before.imag) >= LEAST_OBLIQUITY * abs(before):
        kept = after.imag / before.imag
        found["tangential_restitution"] = min(max(kept, TANGENTIAL_RANGE[0]), TANGENTIAL_RANGE[1])
    if abs(outgoing) < max(LEAST_LAUNCH_SPEED, take.seen.noise * take.seen.fps):
        found["residual_deg"] = found["exit_deg"] = NoValue("the ball stops dead at the contact")
    return found


def near_miss(take: Take) -> Found:
    touched = single(lambda: bool(take.route.strikes or contact_order(take)))
    return {"touched": touched} | attempt(["clearance", "deflection_deg"], _closest_approach, take)


def _closest_approach(take: Take) -> Found:
    seen, route, count = take.seen, take.route, len(take.scene.deflectors)
    if route.strikes:
        turn = complex(*route.strikes[0].outgoing) * complex(*route.strikes[0].incoming).conjugate()
        return {"clearance": 0.0, "deflection_deg": abs(direction_deg(turn))}
    contact_order(take)
    ends = route.flight_end(route.left_ramp)
    t, x, y = seen.window(seen.between(route.left_ramp, ends))
    if not (count and len(t)):
        raise NoValue("the ball flies past no deflector")
    solids = obstacles(take.scene)
    nearest = t[solids.distances(x, y)[:count].min(axis=0).argmin()]
    reach = window_reach(seen)
    frames = seen.between(max(route.left_ramp, nearest - reach), min(ends, nearest + reach))
    flight = fit_flight(seen, frames, nearest)
    delays = np.linspace(max(t[0] - nearest, -1 / seen.fps), 1 / seen.fps, 129)
    points = flight.point + delays * (flight.velocity - 0.5j * flight.gravity * delays)
    distance = solids.distances(points.real, points.imag)[:count].min(axis=0)
    time = nearest + delays[distance.argmin()]
    bounce = fit_between(seen, frames, time, time)
    return {
        "clearance": max(distance.min() - take.scene.ball.radius, 0.0),
        "deflection_deg": abs(direction_deg(bounce.outgoing * bounce.incoming.conjugate()))
        if bounce
        else NoValue("fewer than 2 frames show the flight on one side of the closest approach"),
    }
