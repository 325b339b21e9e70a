"""What the law does on a built scene: is it stable, and does it stay in the design's band?"""

from typing import NamedTuple

import numpy as np

from samelaw.physics.ensemble import ensemble
from samelaw.physics.motion import Motion
from samelaw.physics.simulate import rail_fault, simulate
from samelaw.world.law import Law
from samelaw.world.scene import Scene

# The least shares of the ensemble, as for the paper's own scenes.
LEAST_ARRIVING, LEAST_IN_ORDER, LEAST_IN_TRAY = 62 / 64, 0.9, 0.8
NEARLY = 0.01
SLACK = 0.001  # Metres along the rail: the measurement's own error.


class Finding(NamedTuple):
    holds: bool
    detail: str


def stability(built: Scene, design: Scene, law: Law) -> Finding:
    """Whether the built scene's ensemble shares the outcome of the design's physical motion."""
    if fault := rail_fault(built, law):
        return Finding(False, fault)
    members, nominal = ensemble(built, law).members, simulate(design, law)
    if design.rail.stop_x is not None:
        arrives = bool(nominal.first("stop"))
        alike = [bool(member.first("stop")) == arrives for member in members]
        shares = [
            ("reach the stop" if arrives else "fall short of the stop", alike, LEAST_ARRIVING)
        ]
    else:
        order = [member.contact_order == nominal.contact_order for member in members]
        tray = [member.tray == nominal.tray for member in members]
        ending = "rest in the tray" if nominal.tray else "miss the trays, as designed"
        shares = [("keep the design's order of contacts", order, LEAST_IN_ORDER)]
        shares = shares * bool(design.deflectors) + [(ending, tray, LEAST_IN_TRAY)]
    return Finding(
        all(np.mean(alike) >= least for _, alike, least in shares),
        ", ".join(f"{sum(alike)} of {len(alike)} members {text}" for text, alike, _ in shares),
    )


def nominal_band(built: Scene, design: Scene, law: Law) -> Finding:
    """Whether the built scene's physical motion keeps the timing of the design's ensemble.

    Timing is compared, not position: a rail that hangs 50 mm higher gives the same run.
    """
    motion, nominal = simulate(built, law), simulate(design, law)
    members = ensemble(design, law).members
    if design.rail.stop_x is not None:
        return _along_the_rail(motion, nominal, members)
    if motion.contact_order != nominal.contact_order:
        return Finding(False, "the contacts do not come in the design's order")
    alike = [_times(each) for each in members if each.contact_order == nominal.contact_order]
    faults = []
    for event, time in sorted(_times(motion).items()):
        times = [each[event] for each in (_times(nominal), *alike) if event in each]
        if times and not min(times) <= time <= max(times):
            beyond = 1000 * max(min(times) - time, time - max(times))
            faults.append(
                f"{event} is {beyond:.1f} ms too {'late' if time > max(times) else 'early'}"
            )
    return Finding(not faults, ", ".join(faults) or "every contact comes within the members' times")


def _times(motion: Motion) -> dict[str, float]:
    """When each deflector is first struck, or without any, when the ball comes down."""
    contacts = [event for event in motion.events if event.kind == "deflector"]
    if contacts:
        return {f"contact {event.index}": event.time for event in reversed(contacts)}
    landing = motion.first("tray_floor", "table")
    return {"the landing": landing.time} if landing else {}


def _along_the_rail(motion: Motion, nominal: Motion, members: tuple[Motion, ...]) -> Finding:
    ends = [each.first("stop", "turn") for each in (motion, nominal)]
    own, designed = (end.time if end else motion.duration for end in ends)
    # Runs differ in length, so they are compared only as far as both get.
    furthest = np.fmin(motion.arc(np.array([own])), nominal.arc(np.array([designed]))) - NEARLY
    # A member that never starts would stretch the band over every slow run.
    running = [each for each in members if each.first("stop") or not nominal.first("stop")]
    times = np.linspace(0, own, 200)
    arcs = np.minimum([each.arc(times) for each in (motion, nominal, *running)], furthest)
    low, high = np.nanmin(arcs[1:], axis=0) - SLACK, np.nanmax(arcs[1:], axis=0) + SLACK
    outside = float(np.mean(~((low <= arcs[0]) & (arcs[0] <= high))))
    if furthest[0] <= 0:
        return Finding(False, "the ball does not get going")
    detail = f"the run takes {own:.2f} s, against the design's {designed:.2f} s"
    return Finding(not outside, f"for {outside:.0%} of its time; " * bool(outside) + detail)
