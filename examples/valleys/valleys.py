"""A study's own family and reading: a ball that swings in a valley, and the time of one swing."""

import math

import numpy as np

from samelaw.families.rails import with_stop
from samelaw.readings.read import NoValue, register
from samelaw.world.law import Law
from samelaw.world.profile import Bend, Line
from samelaw.world.scene import Rail, Scene
from samelaw.world.trajectory import Trajectory

MARGIN = 0.02  # Metres. A shorter way back is not yet a turn.


def valley(key: str, law: Law, angles_deg: list[float]) -> list[Scene]:
    """A symmetric valley for each angle. A family with random draws seeds them with `key`."""
    scenes = []
    for angle in angles_deg:
        slope = round(math.tan(math.radians(angle)), 6)
        profile = Line(x=0.6, y=0.2, slope=-slope), Bend(x=0.6, slope=2 * slope, width=0.03)
        rail = Rail(span=(0.25, 0.95), release_x=0.35, profile=profile)
        scenes.append(with_stop(Scene(name=f"valley_{angle:02g}", family="valley", rail=rail)))
    return scenes


def swing(trajectory: Trajectory, scene: Scene, law: Law) -> dict[str, float | NoValue]:
    """When the ball first turns back, in seconds."""
    t, x = trajectory.t[trajectory.visible], trajectory.x[trajectory.visible]
    returned = np.flatnonzero(np.maximum.accumulate(x) - x > MARGIN)
    if not returned.size:
        return {"swing_time": NoValue("the ball never turns back")}
    return {"swing_time": float(t[x[: returned[0]].argmax()])}


register("valley", swing)
