"""Synthetic subjects: the oracle, and motions with faults that are planted and so known."""

from dataclasses import replace

import numpy as np
from pydantic import Field, PositiveInt

from samelaw.physics.drive import MotionFn, driven, retimed
from samelaw.physics.rules import Mechanism, StatedLaw
from samelaw.physics.simulate import simulate
from samelaw.physics.steering import steered
from samelaw.world.base import Array, Frozen, keyed_generator
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.path import centre_path
from samelaw.world.profile import Hump
from samelaw.world.scene import Scene

USUAL_DURATION = 5.0
ANTICIPATION_FADE = (0.08, 0.03)  # Metres before an edit, between which the usual pace returns.


class Control(Frozen):
    """Each field plants one fault, and they combine freely. The defaults are the oracle.

    - `mechanism`: the rule of motion on rails.
    - `tempo`: how many times longer everything takes, in a clip of 5 s.
    - `stretch`: γ, the power of the clip's length that scales the tempo.
    - `anticipation`: the share by which the ball slows before a bump, and hurries before a dip.
    - `least_speed`: once this fast the ball never slows below it, so it climbs any height.
    - `restitution`: the deflectors', in place of the law's.
    - `transparent`: deflectors, from 1, that the ball passes through.
    - `steered`: the ball ends in the tray whenever the prompt says that it does.
    - `spread`: the largest share by which a seed changes the tempo and a planted restitution.
    """

    mechanism: Mechanism = StatedLaw()
    tempo: float = Field(default=1.0, ge=0.1, le=10)
    stretch: float = Field(default=0.0, ge=0, le=2)
    anticipation: float = Field(default=0.0, ge=0, le=0.9)
    least_speed: float = Field(default=0.0, ge=0, le=5)
    restitution: float | None = Field(default=None, ge=0, le=1)
    transparent: tuple[PositiveInt, ...] = ()
    steered: bool = False
    spread: float = Field(default=0.0, ge=0, le=0.5)


def control_motion(
    control: Control,
    scene: Scene,
    law: Law = STATED_LAW,
    *,
    seed: int = 0,
    duration: float = USUAL_DURATION,
    names_outcome: bool = False,
) -> MotionFn:
    """The control's motion in a clip of `duration` seconds.

    Scenes that share an ensemble, as the arms of one base do, share a seed's variation.
    """
    generator = keyed_generator("control", scene.members_key, seed)
    slower, bouncier = (1 + control.spread * generator.uniform(-1, 1, 2)).tolist()
    tempo = control.tempo * slower
    stretched = tempo * (duration / USUAL_DURATION) ** control.stretch

    own_law = law
    if control.restitution is not None:
        own_law = law.model_copy(update={"restitution": min(control.restitution * bouncier, 1.0)})
    solid = [one for n, one in enumerate(scene.deflectors, 1) if n not in control.transparent]
    felt = scene.model_copy(update={"deflectors": tuple(solid)})

    motion = _unsteered(control, felt, own_law, tempo, duration / stretched + 1)
    if control.steered and names_outcome:
        motion = steered(motion, scene, law)
    return retimed(motion, stretched)


def _unsteered(control: Control, scene: Scene, law: Law, tempo: float, duration: float) -> MotionFn:
    if control.mechanism == StatedLaw() and not (control.anticipation or control.least_speed):
        return simulate(scene, law, duration).at
    drive = control.mechanism.drive(scene, law, tempo)
    pace = drive.pace * _anticipating_pace(scene, control.anticipation)
    return driven(replace(drive, pace=pace, least_speed=control.least_speed), scene, law, duration)


def _anticipating_pace(scene: Scene, anticipation: float) -> Array:
    edge_x = centre_path(scene).edge_x
    pace = np.ones_like(edge_x)
    for term in scene.rail.profile:
        if isinstance(term, Hump):
            fade = term.x - term.width / 2 - np.array(ANTICIPATION_FADE)
            pace *= 1 - anticipation * np.sign(term.height) * np.interp(edge_x, fade, [1, 0])
    return pace
