"""Deflector layouts: single, regular and irregular, and pairs in permuted order."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from samelaw.families.drawing import (
    Bounds,
    Count,
    cycled_ball,
    first_accepted,
    require,
    stored,
)
from samelaw.families.launch import REACH, Flight, LaunchDesign, leaving
from samelaw.families.rules import DeflectorRules, with_fitted_tray
from samelaw.families.variation import draw_variant, validate_design
from samelaw.world.base import Frozen
from samelaw.world.law import Law
from samelaw.world.scene import Deflector, Rail, Scene, Tray
from samelaw.world.units import Offset, Size

Tilt = Annotated[float, Field(gt=0, lt=90)]
SIGNS = (1, -1, 1)


class Single(Frozen):
    """`drop` is the fall of the ball's centre from the lip to the contact."""

    angle_deg: Tilt
    drop: Size


class Singles(Frozen):
    """Each contact gives two scenes, whose deflectors are slid by up to `slide`."""

    contacts: tuple[Single, ...]
    slide: Offset


class Regular(Frozen):
    """`spacing` is the height between the deflectors' middles."""

    angle_deg: Tilt
    first_drop: Bounds
    spacing: Bounds
    slide: Offset


class Spacing(Frozen):
    """Three deflectors at random distances along the ball's path."""

    first_drop: Bounds
    flight_time: Bounds
    slide: Offset


class Irregular(Spacing):
    angle_deg: Bounds
    mean_angle_deg: Bounds


class Deflectors(LaunchDesign):
    """`count` is the number of regular layouts, and of the irregular ones paired with them."""

    count: Count
    single: Singles
    regular: Regular
    irregular: Irregular
    rules: DeflectorRules


class Permuted(Spacing, LaunchDesign):
    angles_deg: tuple[tuple[Tilt, Tilt, Tilt], ...]
    rules: DeflectorRules


def deflector(key: str, law: Law, **parameters: object) -> list[Scene]:
    """Single deflectors, regular layouts, and irregular layouts that end in the same trays."""

    def draw_singles(pair: int, design: Deflectors, offset: complex) -> list[Scene]:
        draw = partial(_single_pair, design, law, design.build_ramp(offset), pair)
        return first_accepted(key, f"deflector_single_{2 * pair:02d}", draw, 100)

    def draw_layouts(index: int, design: Deflectors, offset: complex) -> tuple[Scene, Scene]:
        ramp = design.build_ramp(offset)
        draw = partial(_regular, design, law, ramp, index)
        regular = first_accepted(key, f"deflector_regular_{index:02d}", draw)
        draw = partial(_irregular, design, law, ramp, index, regular.trays[0])
        return regular, first_accepted(key, f"deflector_irregular_{index:02d}", draw, 10_000)

    nominal = validate_design(Deflectors, parameters, key, "deflector")
    singles, regulars, irregulars = [], [], []
    for pair in range(len(nominal.single.contacts)):
        name = f"deflector_single_{2 * pair:02d}"
        singles += draw_variant(nominal, key, name, partial(draw_singles, pair))
    for index in range(nominal.count):
        name = f"deflector_regular_{index:02d}"
        regular, irregular = draw_variant(nominal, key, name, partial(draw_layouts, index))
        regulars.append(regular)
        irregulars.append(irregular)
    return singles + regulars + irregulars


def permuted(key: str, law: Law, **parameters: object) -> list[Scene]:
    """For magnitudes a, b and c, the layouts (+a, -b, +c) and (+a, -c, +b)."""

    def draw_pair(pair: int, design: Permuted, offset: complex) -> list[Scene]:
        a, b, c = design.angles_deg[pair]
        scenes = []
        for order, angles in (("abc", (a, -b, c)), ("acb", (a, -c, b))):
            name = f"permuted_{pair:02d}_{order}"
            draw = partial(_permuted, design, law, design.build_ramp(offset), name, pair, angles)
            scenes.append(first_accepted(key, name, draw, 5000))
        return scenes

    nominal = validate_design(Permuted, parameters, key, "permuted")
    return [
        scene
        for pair in range(len(nominal.angles_deg))
        for scene in draw_variant(nominal, key, f"permuted_{pair:02d}", partial(draw_pair, pair))
    ]


def _single_pair(
    design: Deflectors,
    law: Law,
    ramp: Rail,
    pair: int,
    generator: np.random.Generator,
    members: str,
) -> list[Scene]:
    angle, slide = design.single.contacts[pair].angle_deg, design.single.slide
    launch = leaving(ramp, law)
    contact = launch.down_to(launch.position.imag - design.single.contacts[pair].drop)
    tray = contact.bounced(angle).tray(design.rules.tray_widths[0])
    scenes = [
        _scene(
            "single",
            index,
            f"{members}/{index}",
            ramp,
            [contact.deflector(angle, generator.uniform(-slide, slide))],
            tray,
            angle_deg=angle,
        )
        for index in (2 * pair, 2 * pair + 1)
    ]
    return with_fitted_tray(scenes, law, design.rules)


def _regular(
    design: Deflectors,
    law: Law,
    ramp: Rail,
    index: int,
    generator: np.random.Generator,
    members: str,
) -> Scene:
    level, flight = design.regular, leaving(ramp, law)
    first = flight.position.imag - generator.uniform(*level.first_drop)
    spacing = generator.uniform(*level.spacing)
    slides = generator.uniform(-level.slide, level.slide, 3)
    # How far a contact lies above its deflector's middle.
    tilt = math.radians(level.angle_deg)
    lifts = slides * SIGNS * math.sin(tilt) + REACH * math.cos(tilt)
    deflectors = []
    for place, sign in enumerate(SIGNS):
        flight = flight.down_to(first - lifts[0] - place * spacing + lifts[place])
        deflectors.append(flight.deflector(sign * level.angle_deg, slides[place]))
        flight = _thrown_up(flight, sign * level.angle_deg)
    tray = flight.tray(design.rules.tray_widths[0])
    scene = _scene("regular", index, members, ramp, deflectors, tray, pair=index, spacing=spacing)
    return with_fitted_tray([scene], law, design.rules)[0]


def _irregular(
    design: Deflectors,
    law: Law,
    ramp: Rail,
    index: int,
    tray: Tray,
    generator: np.random.Generator,
    members: str,
) -> Scene:
    from scipy.optimize import brentq  # Slow to import, and no other layout needs it.

    level = design.irregular
    magnitudes = generator.uniform(*level.angle_deg, 3).round(3)
    low, high = level.mean_angle_deg
    require(low <= magnitudes.mean() <= high, "the mean angle is outside mean_angle_deg")
    angles = (magnitudes * SIGNS).tolist()
    contacts = _first_two_contacts(level, law, ramp, angles, generator)
    second = _thrown_up(contacts[1], angles[1])

    def overshoot(time: float) -> float:
        return second.after(time).bounced(angles[2]).landing() - (tray.left + tray.right) / 2

    # The third contact is put where it sends the ball to the middle of the regular layout's tray.
    times = np.linspace(*level.flight_time, 5).tolist()
    first_side = overshoot(times[0]) > 0
    crossed = next((time for time in times[1:] if (overshoot(time) > 0) != first_side), None)
    require(crossed is not None, "no third contact sends the ball to the regular layout's tray")
    contacts.append(second.after(brentq(overshoot, times[0], crossed or 0.0)))
    _thrown_up(contacts[2], angles[2])
    deflectors = _slid(contacts, angles, level.slide, generator)
    scene = _scene("irregular", index, members, ramp, deflectors, tray, pair=index)
    return with_fitted_tray([scene], law, design.rules)[0]


def _permuted(
    design: Permuted,
    law: Law,
    ramp: Rail,
    name: str,
    pair: int,
    angles: Sequence[float],
    generator: np.random.Generator,
    members: str,
) -> Scene:
    contacts = _first_two_contacts(design, law, ramp, angles, generator)
    second = _thrown_up(contacts[1], angles[1])
    contacts.append(second.after(generator.uniform(*design.flight_time)))
    scene = Scene(
        name=name,
        family="permuted",
        level="permuted",
        ensemble_key=members,
        design=(("pair", pair),),
        ball=cycled_ball(pair),
        rail=ramp,
        deflectors=tuple(_slid(contacts, angles, design.slide, generator)),
        trays=(_thrown_up(contacts[2], angles[2]).tray(design.rules.tray_widths[0]),),
    )
    return with_fitted_tray([scene], law, design.rules)[0]


def _first_two_contacts(
    spacing: Spacing, law: Law, ramp: Rail, angles: Sequence[float], generator: np.random.Generator
) -> list[Flight]:
    launch = leaving(ramp, law)
    first = launch.down_to(launch.position.imag - generator.uniform(*spacing.first_drop))
    return [first, _thrown_up(first, angles[0]).after(generator.uniform(*spacing.flight_time))]


def _thrown_up(contact: Flight, angle_deg: float) -> Flight:
    flight = contact.bounced(angle_deg)
    require(flight.velocity.imag > 0, "a contact does not throw the ball upward")
    return flight


def _slid(
    contacts: list[Flight], angles: Sequence[float], slide: float, generator: np.random.Generator
) -> list[Deflector]:
    return [
        contact.deflector(angle, generator.uniform(-slide, slide))
        for contact, angle in zip(contacts, angles, strict=True)
    ]


def _scene(
    level: str,
    index: int,
    members: str,
    ramp: Rail,
    deflectors: list[Deflector],
    tray: Tray,
    **design: float,
) -> Scene:
    return Scene(
        name=f"deflector_{level}_{index:02d}",
        family="deflector",
        level=level,
        ensemble_key=members,
        design=tuple((name, stored(value)) for name, value in design.items()),
        ball=cycled_ball(index),
        rail=ramp,
        deflectors=tuple(deflectors),
        trays=(tray,),
    )
