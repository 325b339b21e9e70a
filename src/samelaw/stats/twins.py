"""The physical motion of a clip's scene, sampled as the clip is and read as it is.

A statistic of the twins gives the oracle's value, the floor and the ensemble's band.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from samelaw.physics.drive import MotionFn
from samelaw.physics.simulate import Motion, simulate
from samelaw.readings.read import read_simulated
from samelaw.stats.clips import Clip
from samelaw.world.base import Array, keyed_generator
from samelaw.world.camera import FRAME_SIZE, letterbox
from samelaw.world.law import Law
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

NOISE_SEEDS = 3
MODEL_TEMPO = 2.5  # At which the floors of interventions are taken.
ASSUMED_SIZE = (832, 480)  # Of a clip that comes as a bare trajectory.


@dataclass(frozen=True)
class Sampling:
    """A model's frame rate, frame count and frame size."""

    fps: float
    frames: int
    size: tuple[int, int]

    @classmethod
    def of(cls, clip: Clip) -> Sampling:
        """The sampling of a clip that was not refused."""
        fps = round(clip.path.fps, 2)
        return cls(fps, round(clip.length * fps) + 1, clip.size or ASSUMED_SIZE)

    @property
    def times(self) -> Array:
        return np.arange(self.frames) / self.fps

    def pixel(self, scene: Scene) -> float:
        """A pixel's width in the ball's plane, in metres, and no finer than the first frame's."""
        centre = np.array([scene.board.width, scene.board.height]) / 2
        left, right = scene.camera.project(centre + np.array([[-0.05, 0], [0.05, 0]]), scene.ball.z)
        shrink = min(1.0, letterbox(self.size).width / FRAME_SIZE[0])
        return float(0.1 / np.hypot(*(right - left)) / shrink)


def seen(path: Trajectory, scene: Scene) -> Trajectory:
    """The trajectory without the frames in which the ball is out of the camera's view."""
    pixels = scene.camera.project(np.column_stack([path.x, path.y]), scene.ball.z)
    inside = ((pixels >= 0) & (pixels <= FRAME_SIZE)).all(1)
    return Trajectory(path.t, np.where(inside, path.x, np.nan), np.where(inside, path.y, np.nan))


def with_noise(path: Trajectory, sigma: float, *key: object) -> Trajectory:
    """The trajectory with Gaussian detection noise from the stream that `key` names."""
    dx, dy = sigma * keyed_generator("detection noise", *key).standard_normal((2, len(path.t)))
    return Trajectory(path.t, path.x + dx, path.y + dy)


def extreme_laws(scene: Scene, law: Law) -> tuple[Law, Law]:
    """The liveliest and the dullest ball that the scene's ensemble allows."""
    ranges = law.ensemble

    def corner(lossy: int) -> Law:
        rolling = {
            "inertia": (min(ranges.inertia), max(ranges.inertia))[lossy],
            "rolling_resistance": ranges.rolling_resistance[lossy],
        }
        values = {
            "restitution": ranges.restitution[1 - lossy],
            "friction": ranges.friction[lossy],
            "table_restitution": ranges.table_restitution[1 - lossy],
            "table_friction": ranges.table_friction[lossy],
            "table_resistance": ranges.table_resistance[lossy],
        }
        return law.model_copy(update=values if scene.deflectors else values | rolling)

    return corner(0), corner(1)


@dataclass(frozen=True)
class Twins:
    """Each twin is simulated and read on first use. `tempo` slows the twins behind the floor."""

    scene: Scene
    arm: str
    sampling: Sampling
    law: Law
    tempo: float = 1.0

    def __reduce__(self) -> tuple[object, ...]:
        """Another process gets no simulated motion, which holds a kernel's memory."""
        return Twins, (self.scene, self.arm, self.sampling, self.law, self.tempo)

    @cached_property
    def exact(self) -> Clip:
        """The stated law's motion."""
        return self.read(self.moving(self._motion.at))

    @cached_property
    def clean(self) -> Clip:
        """The stated law's motion at the floor's tempo."""
        return (
            self.exact if self.tempo == 1 else self.read(self.moving(self._motion.at, self.tempo))
        )

    @cached_property
    def noisy(self) -> tuple[Clip, ...]:
        """`clean` under the noise seeds of a floor."""
        return tuple(self.noisy_twin(seed) for seed in range(NOISE_SEEDS))

    @cached_property
    def extremes(self) -> tuple[Clip, ...]:
        """The motions at the two ends of the ensemble's ranges."""
        motions = (self._simulate(law) for law in extreme_laws(self.scene, self.law))
        return tuple(self.read(self.moving(motion.at)) for motion in motions)

    @property
    def unslowed(self) -> Twins:
        """The same twins at the law's own tempo."""
        return twins_of(self.scene, self.arm, self.sampling, self.law, 1.0)

    def noisy_twin(self, seed: int) -> Clip:
        """`clean` with one pixel of detection noise. Each scene and arm has noise of its own."""
        sigma = self.sampling.pixel(self.scene)
        return self.read(with_noise(self.clean.path, sigma, self.scene.name, self.arm, seed))

    def moving(self, motion: MotionFn, tempo: float = 1.0) -> Trajectory:
        """Any motion, slowed by `tempo`, as the camera sees it in these frames."""
        times = self.sampling.times
        path = motion(times / tempo)
        return seen(Trajectory(times, path.x, path.y), self.scene)

    def read(self, path: Trajectory) -> Clip:
        """Any motion in the scene, as a clip."""
        readings = read_simulated(path, self.scene, self.law)
        base, duration = self.scene.base or self.scene.name, float(path.t[-1])
        return Clip(base, self.arm, 0, self.scene, duration, path, readings, self.sampling.size)

    @cached_property
    def _motion(self) -> Motion:
        return self._simulate(self.law)

    def _simulate(self, law: Law) -> Motion:
        return simulate(self.scene, law, self.sampling.frames / self.sampling.fps)


twins_of = lru_cache(maxsize=2048)(Twins)
