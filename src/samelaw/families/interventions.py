"""Interventions: each changes one part of a base scene and keeps its colour and its ensemble."""

import math
from typing import Literal

from samelaw.errors import InputError
from samelaw.families.drawing import changed
from samelaw.families.rails import with_rail
from samelaw.families.rules import resized
from samelaw.physics.simulate import simulate
from samelaw.world.base import Frozen, validated
from samelaw.world.law import Law
from samelaw.world.profile import Hump
from samelaw.world.scene import Scene, Tray
from samelaw.world.scene_file import checked
from samelaw.world.units import Length, Offset

ANGLE_MATCH_DEG = 0.5


class Edit(Frozen):
    """`height` is positive upward. The ball never touches the plates' `lower` edge."""

    height: Offset
    edge: Literal["upper", "lower"] = "upper"


class AtAngle(Frozen):
    """A length that depends on the angle of the base scene's first deflector."""

    angle_deg: float
    value: Offset


class ShiftedTray(Frozen):
    """`shift` is from the landing point, positive toward the incoming ball."""

    width: Length
    shift: Offset | tuple[AtAngle, ...]


class SecondTray(Frozen):
    width: Length | tuple[AtAngle, ...]


def edit(scene: Scene, law: Law, **parameters: object) -> Scene:
    """Adds a hump at the site that the base scene marks with a hump of height 0."""
    design = validated(Edit, parameters, "edit")
    profile = list(scene.rail.profile)
    sites = [term for term in profile if isinstance(term, Hump) and term.height == 0]
    if len(sites) != 1:
        raise InputError(f"{scene.name}: an edit needs one hump of height 0 to mark its site")
    hump = sites[0].model_copy(update={"height": design.height})
    if design.edge == "lower":
        return _arm(with_rail(scene, lower=(*scene.rail.lower, hump)))
    profile[profile.index(sites[0])] = hump
    return _arm(with_rail(scene, profile=profile))


def shift_tray(scene: Scene, law: Law, **parameters: object) -> Scene:
    """Moves and resizes the tray."""
    design = validated(ShiftedTray, parameters, "shift_tray")
    tray, shift = _only_tray(scene), _for_scene(design.shift, scene, "shift")
    landing = simulate(scene, law).first("tray_floor")
    if not landing:
        raise InputError(f"{scene.name}: the ball misses the tray, so there is no landing point")
    middle = landing.x - math.copysign(1, landing.incoming[0]) * shift
    trays = (resized(tray, design.width, middle),)
    return _arm(changed(scene, trays=trays, design=(*scene.design, ("tray_shift", shift))))


def add_tray(scene: Scene, law: Law, **parameters: object) -> Scene:
    """Puts a second tray under the lip, and gives both the same width."""
    design = validated(SecondTray, parameters, "add_tray")
    tray, width = _only_tray(scene), _for_scene(design.width, scene, "width")
    if width <= 0:
        raise InputError(f"add_tray: width must be greater than 0, not {width:g}")
    trays = (resized(tray, width), resized(tray, width, scene.rail.end_x))
    return _arm(changed(scene, trays=trays))


def remove_tray(scene: Scene, law: Law, **parameters: object) -> Scene:
    """Takes the tray away. `design` keeps where it stood: `tray_left`, `tray_right`."""
    validated(Frozen, parameters, "remove_tray")
    tray = _only_tray(scene)
    stood = (("tray_left", tray.left), ("tray_right", tray.right))
    return _arm(changed(scene, trays=(), design=(*scene.design, *stood)))


def _only_tray(scene: Scene) -> Tray:
    if len(scene.trays) != 1:
        raise InputError(f"{scene.name}: this intervention needs one tray, not {len(scene.trays)}")
    return scene.trays[0]


def _for_scene(setting: float | tuple[AtAngle, ...], scene: Scene, name: str) -> float:
    if not isinstance(setting, tuple):
        return setting
    for entry in setting:
        if (
            scene.deflectors
            and abs(scene.deflectors[0].angle_deg - entry.angle_deg) < ANGLE_MATCH_DEG
        ):
            return entry.value
    angles = ", ".join(f"{entry.angle_deg:g}" for entry in setting)
    raise InputError(
        f"{scene.name}: {name} is given only for a first deflector at {angles} degrees"
    )


def _arm(scene: Scene) -> Scene:
    """Pins the ensemble, which a scene without a key would lose with its name."""
    return checked(changed(scene, ensemble_key=scene.members_key), scene.name)
