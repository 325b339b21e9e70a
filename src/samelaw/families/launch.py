"""The launch ramp, and parabolas along which deflectors and trays are placed.

Placing is done in closed form, for frictionless deflectors; the simulator judges the result.
Points and velocities are complex numbers, x + iy.
"""

import cmath
import math
from dataclasses import dataclass
from functools import lru_cache

from samelaw.families.drawing import require, stored
from samelaw.families.rails import translate_rail
from samelaw.families.rules import event_of
from samelaw.families.variation import FamilyDesign
from samelaw.physics.simulate import simulate
from samelaw.world.law import Law
from samelaw.world.profile import Bend, Line
from samelaw.world.scene import Ball, Deflector, Rail, Scene, Tray
from samelaw.world.units import Size

# A 25° descent that rounds into a level lip. Its plates are a shallow strip, so that a ball
# thrown back by a deflector passes under them.
LEVELLING = Bend(x=0.615998, slope=0.466308, width=0.003457)
LAUNCH_RAMP = Rail(
    span=(0.48, 0.647076),
    release_x=0.506263,
    profile=(Line(x=LEVELLING.x, y=0.566924, slope=-LEVELLING.slope), LEVELLING),
    lower=(LEVELLING,),
    depth=0.016,
)
RADIUS = Ball().radius
PLATE = Deflector(centre=(0, 0), angle_deg=0)
REACH = RADIUS + PLATE.thickness / 2  # From a deflector's middle plane to a ball that touches it.
TRAY_FLOOR = 0.1


class LaunchDesign(FamilyDesign):
    """`run_up` is the horizontal distance from the release point to the launch ramp's bend."""

    run_up: Size = stored(LEVELLING.x - LAUNCH_RAMP.release_x)

    def build_ramp(self, offset: complex) -> Rail:
        """The launch ramp with this `run_up`, translated by `offset`."""
        release_x = stored(LEVELLING.x - self.run_up)
        left, lip = LAUNCH_RAMP.span
        span = stored(left + release_x - LAUNCH_RAMP.release_x), lip
        ramp = LAUNCH_RAMP.model_copy(update={"span": span, "release_x": release_x})
        return translate_rail(ramp, offset)


@dataclass(frozen=True)
class Flight:
    """The ball's centre and velocity at one moment of free flight."""

    position: complex
    velocity: complex
    law: Law

    def after(self, time: float) -> Flight:
        gained = -1j * self.law.gravity * time
        position = self.position + (self.velocity + gained / 2) * time
        return Flight(position, self.velocity + gained, self.law)

    def down_to(self, height: float) -> Flight:
        """The moment at which the centre descends through `height`."""
        rise, gravity = self.velocity.imag, self.law.gravity
        squared = rise**2 + 2 * gravity * (self.position.imag - height)
        require(squared >= 0, "the ball does not rise to the next part")
        return self.after((rise + math.sqrt(squared)) / gravity)

    def bounced(self, angle_deg: float) -> Flight:
        """Just after a contact with the upper face of a deflector."""
        along = tangent(angle_deg)
        local = self.velocity / along
        require(local.imag < 0, "a deflector faces away from the ball")
        velocity = along * complex(local.real, -self.law.restitution * local.imag)
        return Flight(self.position, velocity, self.law)

    def deflector(self, angle_deg: float, slide: float) -> Deflector:
        """The deflector that the ball touches now, `slide` to the right of its middle."""
        return placed(self.position - complex(slide, REACH) * tangent(angle_deg), angle_deg)

    def landing(self, floor: float = TRAY_FLOOR) -> float:
        return self.down_to(floor + RADIUS).position.real

    def tray(self, width: float, floor: float = TRAY_FLOOR) -> Tray:
        """A tray centred where the ball lands."""
        middle = self.landing(floor)
        return Tray(left=stored(middle - width / 2), right=stored(middle + width / 2), floor=floor)


@lru_cache(maxsize=16)
def leaving(rail: Rail, law: Law) -> Flight:
    """The ball as it leaves the rail's lip."""
    motion = simulate(Scene(name="launch", family="deflector", rail=rail), law)
    lip = event_of(motion, "lip", "the ball does not reach the lip")
    return Flight(complex(lip.x, lip.y), complex(*lip.outgoing), law)


def placed(centre: complex, angle_deg: float) -> Deflector:
    return Deflector(centre=(stored(centre.real), stored(centre.imag)), angle_deg=angle_deg)


def tangent(angle_deg: float) -> complex:
    return cmath.rect(1, math.radians(angle_deg))
