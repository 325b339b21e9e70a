"""A motion that is led into a tray, whatever its own state would make of it."""

import math

import numpy as np

from samelaw.physics.drive import MotionFn
from samelaw.physics.simulate import State, simulate
from samelaw.world.base import Array
from samelaw.world.law import Law
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

HEADROOM = 0.04  # The ball is caught this far above the tray's walls,
BRAKING = 0.03  # comes to a halt within this distance,
GLIDE_TIME = 0.4  # and is over the tray's middle this much later.
SEARCH = np.arange(0, 5, 0.001)


def steered(motion: MotionFn, scene: Scene, law: Law) -> MotionFn:
    """`motion`, caught on its way down and dropped into the tray that the law would choose.

    The steering starts in mid-flight, so no contact's exit state foretells it. The glide ignores
    any deflector in its way. A motion that ends in that tray anyway is left alone.
    """
    if not scene.trays:
        return motion
    tray = scene.trays[(simulate(scene, law).tray or 1) - 1]
    own = motion(SEARCH)
    top = tray.floor + tray.wall_height + scene.ball.radius
    gate = top + HEADROOM
    descents = np.flatnonzero((own.y[:-1] >= gate) & (own.y[1:] < gate))
    arrives = tray.left < own.x[-1] < tray.right and tray.floor < own.y[-1] < top
    if arrives or not descents.size:
        return motion

    caught = descents[0]
    points = np.column_stack([own.x, own.y])
    velocity = (points[caught + 1] - points[caught]) / SEARCH[1]
    braking_time = min(BRAKING / math.hypot(*velocity), GLIDE_TIME / 10)
    halt = points[caught] + braking_time * velocity
    middle = (tray.left + tray.right) / 2
    drop = simulate(
        scene.model_copy(update={"deflectors": ()}), law, start=State(middle, halt[1], 0, 0)
    )

    def at(times: Array) -> Trajectory:
        own = motion(times)
        since = np.maximum(own.t - SEARCH[caught], 0)
        share = np.minimum(since / GLIDE_TIME, 1)
        weight = share**2 * (3 - 2 * share)
        braked = halt[:, None] - braking_time * velocity[:, None] * np.exp(-since / braking_time)
        dropped = drop.at(since - GLIDE_TIME)
        led = (1 - weight) * braked + weight * np.array([dropped.x, dropped.y])
        return Trajectory(own.t, *np.where(since > 0, led, [own.x, own.y]))

    return at
