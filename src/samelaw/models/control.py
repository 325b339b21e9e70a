"""Synthetic controls: a programmed motion, rendered and encoded like a model's video."""

from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from samelaw.models.base import Generator, Request
from samelaw.physics.controls import Control, control_motion
from samelaw.physics.drive import MotionFn
from samelaw.world.base import Array, keyed_generator
from samelaw.world.trajectory import Trajectory
lazy from samelaw.render.still import Still

VANISHES_AT = 0.5  # Seconds; every scene's ball is still on its way.


class ControlBackend(Generator):
    """`noise` is temporal noise in grey levels, which makes a clip decode like a generated one.

    `vanishing` is the chance that a video loses its ball on the way, and so cannot be read.
    """

    costly: ClassVar[bool] = False
    synthetic: ClassVar[bool] = True

    control: Control = Control()
    shutter: float = Field(default=1 / 240, ge=0, le=1)
    noise: float = Field(default=0.0, ge=0)
    vanishing: float = Field(default=0.0, ge=0, le=1)

    def motion(self, request: Request) -> MotionFn:
        return control_motion(
            self.control,
            request.scene,
            request.law,
            seed=request.seed,
            duration=request.duration,
            names_outcome=request.names_outcome,
        )

    def generate(self, request: Request, out: Path) -> None:
        from samelaw.render.video import render_video  # Slow to import, and planning needs none.

        motion = self.motion(request)
        luck = keyed_generator("vanishing", request.scene.name, request.seed).random()
        render_video(
            request.scene,
            _still(request.still),
            _vanished(motion) if luck < self.vanishing else motion,
            out,
            fps=request.fps,
            frames=request.frames,
            size=request.canvas,
            shutter=self.shutter,
            noise=self.noise,
            seed=request.seed,
        )


def _vanished(motion: MotionFn) -> MotionFn:
    def at(times: Array) -> Trajectory:
        path = motion(times)
        x, y = np.where(times < VANISHES_AT, [path.x, path.y], np.nan)
        return Trajectory(times, x, y)

    return at


@lru_cache(maxsize=2)
def _still(path: Path) -> Still:

    return Still.load(path)
