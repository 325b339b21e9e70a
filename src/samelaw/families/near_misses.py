"""A deflector whose end lies just off the ball's free flight, and a control that lies on it."""

from functools import partial

import numpy as np
from pydantic import Field

from samelaw.families.deflectors import Tilt
from samelaw.families.drawing import first_accepted, require
from samelaw.families.launch import PLATE, RADIUS, LaunchDesign, leaving, placed, tangent
from samelaw.families.rules import check_buildable, check_clear
from samelaw.families.variation import draw_variant, validate_design
from samelaw.physics.ensemble import ensemble
from samelaw.world.law import Law
from samelaw.world.scene import Ball, Colour, Deflector, Rail, Scene, Tray
from samelaw.world.units import Length, Size


class NearMisses(LaunchDesign):
    """`above` and `below` list gaps between ball and deflector, `drop` under the lip."""

    angle_deg: Tilt
    drop: Size
    above: tuple[Size, ...] = Field(max_length=100)
    below: tuple[Size, ...] = Field(max_length=100)
    tray_width: Length
    colour: Colour


def near_miss(key: str, law: Law, **parameters: object) -> list[Scene]:
    """The misses, which share one flight and one tray, and then the hit.

    `design` has each miss's `clearance`, and its `side`: 1 above the flight, -1 below it.
    """

    def draw_scenes(design: NearMisses, offset: complex) -> list[Scene]:
        draw = partial(_candidates, design, law, design.build_ramp(offset))
        return first_accepted(key, "near_miss", draw, 20)

    nominal = validate_design(NearMisses, parameters, key, "near_miss")
    return draw_variant(nominal, key, "near_miss", draw_scenes)


def _candidates(design: NearMisses, law: Law, ramp: Rail, _: object, members: str) -> list[Scene]:
    launch = leaving(ramp, law)
    passing = launch.down_to(launch.position.imag - design.drop)

    def scene(name: str, deflector: Deflector, tray: Tray, gap: float, side: int) -> Scene:
        built = Scene(
            name=f"near_miss_{name}",
            family="near_miss",
            level="miss" if side else "hit",
            ensemble_key=members,
            design=(("clearance", gap), ("side", side)),
            ball=Ball(colour=design.colour),
            rail=ramp,
            deflectors=(deflector,),
            trays=(tray,),
        )
        check_buildable(built)
        order = () if side else (1,)
        require(
            all(member.contact_order == order for member in ensemble(built, law).members),
            f"a member {'touches' if side else 'misses'} the deflector of {built.name}",
        )
        check_clear(built, law, 0.0)
        return built

    corner = complex(PLATE.length, PLATE.thickness) / 2
    corners = np.array([corner, -corner, corner.conjugate(), -corner.conjugate()])
    corners *= tangent(design.angle_deg)
    scenes = []
    for word, side, gaps in (("above", 1, design.above), ("below", -1, design.below)):
        outward = side * 1j * passing.velocity / abs(passing.velocity)
        nearest = complex(corners[(corners / outward).real.argmin()])
        for gap in gaps:
            plate = placed(passing.position + (RADIUS + gap) * outward - nearest, design.angle_deg)
            name = f"{word}_{1000 * gap:g}".replace(".", "p")
            scenes.append(scene(name, plate, launch.tray(design.tray_width), gap, side))
    tray = passing.bounced(design.angle_deg).tray(design.tray_width)
    return [*scenes, scene("hit", passing.deflector(design.angle_deg, 0.0), tray, 0.0, 0)]
