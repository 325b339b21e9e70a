"""A known motion through the whole chain: rendered, encoded, tracked and read."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from samelaw.physics.controls import Control, control_motion
from samelaw.readings.read import Readings, read_clip
from samelaw.render.still import Still
from samelaw.render.video import render_video
from samelaw.vision.track import track_video
from samelaw.world.law import STATED_LAW
from samelaw.world.scene import Scene
from samelaw.world.trajectory import frame_times

DURATION = 5.0


@dataclass(frozen=True)
class Trial:
    """`still` is the file of the scene's still, and `motion` names the `control`."""

    scene: Scene
    still: Path
    motion: str = "exact"
    control: Control = Control()  # noqa: RUF009  It is frozen.
    size: tuple[int, int] = (832, 480)
    fps: float = 24

    def run(self) -> Outcome:
        motion = control_motion(
            self.control, self.scene, STATED_LAW, seed=0, duration=DURATION, names_outcome=False
        )
        frames = len(frame_times(self.fps, DURATION))
        with TemporaryDirectory() as folder:
            video, still = Path(folder) / "trial.mp4", Still.load(self.still)
            render_video(
                self.scene, still, motion, video, fps=self.fps, frames=frames, size=self.size
            )
            observation = track_video(video, self.scene)
        seen = observation.trajectory
        truth = motion(seen.t)
        squared = ((seen.x - truth.x) ** 2 + (seen.y - truth.y) ** 2)[seen.visible]
        error = math.sqrt(squared.mean()) if squared.size else math.inf
        return Outcome(self, error, read_clip(observation, self.scene, intervals=False))


@dataclass(frozen=True)
class Outcome:
    """`error` is the RMS distance between the tracked and the true centre, in metres."""

    trial: Trial
    error: float
    readings: Readings


def median(outcomes: Iterable[Outcome], reading: str) -> float:
    """NaN unless every outcome has the reading."""
    values = [outcome.readings.values.get(reading) for outcome in outcomes]
    return float(np.median(np.array(values, dtype=float))) if values else math.nan
