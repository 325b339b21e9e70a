"""Ramp pairs, barriers and chutes: series that share one colour and one ensemble."""

import cmath
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from samelaw.errors import InputError
from samelaw.families.drawing import Rejected, changed, require, stored
from samelaw.families.launch import leaving
from samelaw.families.rails import STOP_INSET, released_at, translate_rail, with_rail, with_stop
from samelaw.families.rules import check_buildable, check_clear
from samelaw.families.variation import FamilyDesign, draw_variant, validate_design
from samelaw.physics.simulate import simulate
from samelaw.world.base import Frozen, validated
from samelaw.world.law import Law
from samelaw.world.path import centre_path
from samelaw.world.profile import Arc, Bend, Hump, Line
from samelaw.world.scene import Ball, Colour, Rail, Scene
from samelaw.world.units import Length, Point, Position, Size

LEFT, RIGHT = 0.15, 1.05
RAMP_RIGHT = 1.08
DESCENT_DEG = 20.0
BEHIND_RELEASE = 0.03  # A chute's rail goes on this far behind the ball.

Steepness = Annotated[float, Field(ge=0, le=70)]


class Ascent(Frozen):
    """`stop_ratio` is the stop's height over the release height; without it the rail runs on."""

    angle_deg: Steepness
    stop_ratio: float | None = Field(default=None, gt=0)


class Ramps(FamilyDesign):
    """Heights are the ball centre's, above the lowest point of its path."""

    release_height: Size
    descent_deg: Annotated[Steepness, Field(ge=10)] = DESCENT_DEG
    ascents: tuple[Ascent, ...]
    colour: Colour


class Barriers(FamilyDesign):
    """`ratios` are the humps' heights over the release height.

    `scale` multiplies `release_height`, `width` and the distance to the hump. Rolling resistance
    then takes the same share of the energy, so each ratio keeps its outcome.
    """

    release_height: Size
    width: Length
    scale: float = Field(default=1.0, ge=0.5, le=2)
    ratios: tuple[Annotated[float, Field(gt=0, le=5)], ...]
    colour: Colour


class Chutes(FamilyDesign):
    """The centre's path: a straight descent, a `transition`, and an arc of `arc_length`."""

    exit_point: Point
    exit_angle_deg: float = Field(ge=-60, le=30)
    exit_speed: float = Field(gt=0, le=3)
    descent_deg: Annotated[Steepness, Field(ge=10)]
    transition: Size
    arc_length: Size
    curvatures: tuple[Annotated[float, Field(ge=-20, le=20)], ...]
    tray_floor: Position
    tray_width: Length
    colour: Colour


def ramp(key: str, law: Law, **parameters: object) -> list[Scene]:
    """One descent and release height, and an ascent for each angle."""
    design = validate_design(Ramps, parameters, key, "ramp")
    return draw_variant(design, key, "ramp", partial(_build_ramps, key))


def _build_ramps(key: str, design: Ramps, offset: complex) -> list[Scene]:
    descent = math.tan(math.radians(design.descent_deg))
    stop_ratios = {ascent.angle_deg: ascent.stop_ratio for ascent in design.ascents}

    def build(scene: Scene, angle_deg: float) -> Scene:
        turn = Bend(x=0.35, slope=stored(descent + math.tan(math.radians(angle_deg))), width=0.012)
        scene = with_rail(scene, profile=(Line(x=0.35, y=0.16, slope=stored(-descent)), turn))
        path = centre_path(with_rail(scene, span=(LEFT, scene.board.width)))
        valley = int(path.y.argmin())
        end_x = RAMP_RIGHT
        if ratio := stop_ratios[angle_deg]:
            height = path.y[valley] + ratio * design.release_height
            require(path.y[-1] > height, "the ascent does not rise to stop_ratio")
            end = np.interp(height, path.y[valley:], path.s[valley:]) + STOP_INSET
            end_x = stored(np.interp(end, path.s, path.edge_x))
        scene = with_rail(scene, span=(LEFT, end_x))
        scene = with_stop(released_at(scene, path.y[valley] + design.release_height))
        return changed(scene, rail=translate_rail(scene.rail, offset))

    angles = [ascent.angle_deg for ascent in design.ascents]
    return _series(key, "ramp", design.colour, "angle_deg", angles, "{:02g}", build)


def barrier(key: str, law: Law, **parameters: object) -> list[Scene]:
    """One descent into a flat valley, and a hump for each height."""
    design = validate_design(Barriers, parameters, key, "barrier")
    return draw_variant(design, key, "barrier", partial(_build_barriers, key))


def _build_barriers(key: str, design: Barriers, offset: complex) -> list[Scene]:
    floor, descent = 0.2, math.tan(math.radians(DESCENT_DEG))
    release_height = design.scale * design.release_height
    width = design.width if design.scale == 1 else stored(design.scale * design.width)
    crest_x = stored(0.42 + 0.23 * design.scale)

    def build(scene: Scene, ratio: float) -> Scene:
        profile = (
            Line(x=0.42, y=floor, slope=stored(-descent)),
            Bend(x=0.42, slope=stored(descent), width=0.015),
            Hump(x=crest_x, width=width, height=stored(ratio * release_height)),
        )
        scene = with_rail(scene, profile=profile)
        scene = with_stop(released_at(scene, floor + scene.ride_height + release_height))
        return changed(scene, rail=translate_rail(scene.rail, offset))

    return _series(key, "barrier", design.colour, "barrier_ratio", design.ratios, "{:.3f}", build)


def chute(key: str, law: Law, **parameters: object) -> list[Scene]:
    """Chutes that differ in their last curvature and yet let the ball go in one state."""
    design = validate_design(Chutes, parameters, key, "chute")
    return draw_variant(design, key, "chute", partial(_build_chutes, key, law))


def _build_chutes(key: str, law: Law, design: Chutes, offset: complex) -> list[Scene]:
    exit_x, exit_y = design.exit_point

    def build(scene: Scene, curvature: float) -> Scene:
        profile = _chute_profile(design, curvature, scene.ride_height)
        lip = profile[0].x
        scene = with_rail(scene, span=(lip - 1, lip), release_x=lip - 1, profile=profile)
        # The energy balance: v² = 2 g_eff (fall - c_r run).
        incline = law.rolling_resistance
        head = design.exit_speed**2 / (2 * law.rail_gravity(scene))
        scene = released_at(scene, exit_y + incline * exit_x + head, incline)
        scene = with_rail(scene, span=(stored(scene.rail.release_x - BEHIND_RELEASE), lip))
        scene = changed(scene, rail=translate_rail(scene.rail, offset))
        tray = leaving(scene.rail, law).tray(design.tray_width, design.tray_floor)
        scene = changed(scene, trays=(tray,))
        require(simulate(scene, law).min_normal_force > 0, "the ball lifts off the chute")
        check_clear(scene, law, 0.0)
        return scene

    return _series(key, "chute", design.colour, "curvature", design.curvatures, "{:g}", build)


def _chute_profile(design: Chutes, curvature: float, ride_height: float) -> tuple[Arc, Arc, Line]:
    """Each arc runs on along its tangents, so the line takes their shared one away again."""
    exit_angle = math.radians(design.exit_angle_deg)
    joint_angle = exit_angle - curvature * design.arc_length
    exit_point = complex(*design.exit_point)
    turn = exit_angle - joint_angle
    chord = design.arc_length * float(np.sinc(turn / math.tau))
    joint = exit_point - cmath.rect(chord, joint_angle + turn / 2)

    def edge_arc(centre: complex, start: float, end: float, length: float) -> Arc:
        point = centre - 1j * cmath.rect(ride_height, end)
        length += ride_height * (end - start)
        fields = {
            "x": point.real,
            "y": point.imag,
            "angle_deg": math.degrees(end),
            "curvature": (end - start) / length,
            "length": length,
        }
        return validated(Arc, {name: stored(v) for name, v in fields.items()}, "chute family")

    last = edge_arc(exit_point, joint_angle, exit_angle, design.arc_length)
    first = edge_arc(joint, -math.radians(design.descent_deg), joint_angle, design.transition)
    return last, first, Line(x=first.x, y=-first.y, slope=stored(-math.tan(joint_angle)))


def _series(
    key: str,
    family: str,
    colour: Colour,
    varied: str,
    values: Iterable[float],
    label: str,
    build: Callable[[Scene, float], Scene],
) -> list[Scene]:
    """A scene for each value, built from a blank one and named by `label`: -0.5 is `m0p5`."""
    scenes: list[Scene] = []
    for value in values:
        blank = Scene(
            name=f"{family}_{label.format(value).replace('.', 'p').replace('-', 'm')}",
            family=family,
            level=family,
            ensemble_key=f"{key}/{family}",
            design=((varied, value),),
            ball=Ball(colour=colour),
            rail=Rail(span=(LEFT, RIGHT), release_x=LEFT, profile=(Line(x=0, y=0, slope=0),)),
        )
        try:
            require(all(blank.name != scene.name for scene in scenes), "two scenes have this name")
            scenes.append(build(blank, value))
            check_buildable(scenes[-1])
        except Rejected as rejection:
            raise InputError(f"{blank.name}: {rejection}") from None
    return scenes
