"""Rules of motion along a rail: the law, and what a model might follow in its place.

Rates and times are the video's. Speeds are the law's own, so a slower tempo lowers them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from samelaw.physics.drive import Drive, gaussian
from samelaw.world.base import Array, Frozen
from samelaw.world.law import Law
from samelaw.world.path import centre_path
from samelaw.world.profile import Blend, Term, Wave, evaluate
from samelaw.world.scene import Scene

# The track family's mean speed. It is not taken from the rail at hand, because the motion would
# then depend on parts that the ball has not reached.
PREFERRED_SPEED = 0.55
MATCHED_FREQUENCY = 3.0  # Per metre. Here a `slope_gain` of 1 moves v² as much as the law does.
TARGET_FLOOR = 0.2  # The least target speed, as a share of the preferred one.
CREEP = 0.02  # Metres a second; starts a rule whose speed would be zero at the release point.

Speed = Annotated[float, Field(gt=0, le=5)]
Rate = Annotated[float, Field(gt=0, le=50)]
Seconds = Annotated[float, Field(ge=0.02, le=2)]


class StatedLaw(Frozen):
    """The law itself, at any tempo."""

    name: Literal["law"] = "law"

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        return _gravity(scene, law)


class Spatial(Frozen):
    """The law on a slope that is blurred by a Gaussian of `width` metres."""

    name: Literal["spatial"] = "spatial"
    width: float = Field(default=0.04, ge=0.001, le=0.5)

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        gravity, edge_x = _gravity(scene, law), centre_path(scene).edge_x
        weights = gaussian(self.width / (edge_x[1] - edge_x[0]))
        padded = np.pad(gravity.push, len(weights) // 2, mode="reflect", reflect_type="odd")
        return replace(gravity, push=np.convolve(padded, weights, mode="valid"))


class Temporal(Frozen):
    """The law's s(t), blurred by a Gaussian of `smoothing` seconds."""

    name: Literal["temporal"] = "temporal"
    smoothing: Seconds = 0.2

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        return replace(_gravity(scene, law), smoothing=self.smoothing / tempo)


class Lag(Frozen):
    """The ball feels the slope on which it was `lag` seconds ago."""

    name: Literal["lag"] = "lag"
    lag: Seconds = 0.1

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        return replace(_gravity(scene, law), lag=self.lag / tempo)


class Cruise(Frozen):
    """Gravity acts, and the speed relaxes to a preferred one at `rate` per second."""

    name: Literal["cruise"] = "cruise"
    rate: Rate = 5.0
    speed: Speed = PREFERRED_SPEED

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        gravity, rate = _gravity(scene, law), self.rate * tempo
        return replace(gravity, push=gravity.push + rate * self.speed, rate=rate)


class FirstOrder(Frozen):
    """The slope sets the speed at once. With `slope_gain` 0 the speed is constant."""

    name: Literal["first_order"] = "first_order"
    slope_gain: float = Field(default=1.0, ge=0, le=10)
    speed: Speed = PREFERRED_SPEED

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        return Drive(pace=_slope_target(scene, law, self.speed, self.slope_gain), speed=1.0)


class Curvature(Frozen):
    """The law's speed over 1 + `length` × |the curvature of the centre's path|."""

    name: Literal["curvature"] = "curvature"
    length: float = Field(default=0.06, gt=0, le=1)

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        curvature = np.abs(centre_path(scene).curvature)
        return replace(_gravity(scene, law), pace=1 / (1 + self.length * curvature))


class SmoothedCruise(Frozen):
    """A cruise whose s(t) is blurred by a Gaussian of `smoothing` seconds."""

    name: Literal["smoothed_cruise"] = "smoothed_cruise"
    rate: Rate = 2.0
    smoothing: Seconds = 0.2
    speed: Speed = PREFERRED_SPEED

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        cruise = Cruise(rate=self.rate, speed=self.speed).drive(scene, law, tempo)
        return replace(cruise, smoothing=self.smoothing / tempo)


class SlopeTarget(Frozen):
    """Without gravity, the speed relaxes within `time_constant` to one that the slope sets."""

    name: Literal["slope_target"] = "slope_target"
    time_constant: Seconds = 0.2
    slope_gain: float = Field(default=0.6, ge=0, le=10)
    speed: Speed = PREFERRED_SPEED

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        rate = tempo / self.time_constant
        return Drive(push=rate * _slope_target(scene, law, self.speed, self.slope_gain), rate=rate)


class Saturating(Frozen):
    """The speed relaxes within `time_constant` to limit × tanh(the law's speed there / limit)."""

    name: Literal["saturating"] = "saturating"
    time_constant: Seconds = 0.1
    limit: Speed = 0.6

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        lawful = np.sqrt(np.maximum(_squared_speed(scene, law) + CREEP**2, 0))
        rate = tempo / self.time_constant
        return Drive(push=rate * self.limit * np.tanh(lawful / self.limit), rate=rate)


class PhaseLead(Frozen):
    """The law's v²(s), with its response to each drawn wave advanced by `lead_deg`.

    This is a known error to test readings with, not a candidate. Without waves it is the law.
    """

    name: Literal["phase_lead"] = "phase_lead"
    lead_deg: float = Field(default=90.0, ge=-360, le=360)

    def drive(self, scene: Scene, law: Law, tempo: float) -> Drive:
        drawn, edge_x = scene.rail.profile, centre_path(scene).edge_x
        felt = _advanced(drawn, math.radians(self.lead_deg))
        if felt == drawn:
            return _gravity(scene, law)
        rise = evaluate(felt, edge_x)[0] - evaluate(drawn, edge_x)[0]
        squared = _squared_speed(scene, law) - 2 * law.rail_gravity(scene) * rise
        return Drive(pace=np.sqrt(np.maximum(squared, CREEP**2)), speed=1.0)


Mechanism = Annotated[
    StatedLaw
    | Spatial
    | Temporal
    | Lag
    | Cruise
    | FirstOrder
    | Curvature
    | SmoothedCruise
    | SlopeTarget
    | Saturating
    | PhaseLead,
    Field(discriminator="name"),
]


def _gravity(scene: Scene, law: Law) -> Drive:
    angle, pull = centre_path(scene).angle, law.rail_gravity(scene)
    return Drive(push=-pull * np.sin(angle), drag=pull * law.rolling_resistance * np.cos(angle))


def _squared_speed(scene: Scene, law: Law) -> Array:
    """Of the law's first pass over each node; negative where the ball cannot be."""
    path = centre_path(scene)
    spent = path.y + law.rolling_resistance * path.x
    return np.asarray(2 * law.rail_gravity(scene) * (np.interp(0.0, path.s, spent) - spent))


def _slope_target(scene: Scene, law: Law, speed: float, gain: float) -> Array:
    """v* − gain β₀ sin θ, kept above a floor."""
    response = law.rail_gravity(scene) / (speed * math.tau * MATCHED_FREQUENCY)
    target = speed - gain * response * np.sin(centre_path(scene).angle)
    return np.maximum(target, TARGET_FLOOR * speed)


def _advanced(terms: Sequence[Term], lead: float) -> tuple[Term, ...]:
    def advanced(term: Term) -> Term:
        if isinstance(term, Wave):
            return term.model_copy(update={"phase": term.phase + lead})
        if isinstance(term, Blend):
            return term.model_copy(update={"into": _advanced(term.into, lead)})
        return term

    return tuple(map(advanced, terms))
