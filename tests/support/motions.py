"""Trajectories as a tracker would give them, and readings of them."""

import numpy as np

from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.world.law import STATED_LAW
from samelaw.world.path import centre_path
from samelaw.world.trajectory import Trajectory, frame_times

RATES = (16, 24, 30)
PIXEL = 0.00158  # One pixel of an 832 × 480 frame, in the ball's plane.


def physical(scene, fps=24, *, tempo=1.0, delay=0.0, duration=5.0, law=STATED_LAW, times=None):
    t = frame_times(fps, duration) if times is None else times
    exact = simulate(scene, law).at((t - delay) / tempo)
    return Trajectory(t, exact.x, exact.y)


def along_rail(scene, t, s):
    """A ball at arc lengths `s`, held at the stop."""
    path = centre_path(scene)
    return Trajectory(t, *path.position(np.minimum(s, path.end)).T.copy())


def noisy(trajectory, sigma, generator):
    dx, dy = generator.normal(0, sigma, (2, len(trajectory.t)))
    return Trajectory(trajectory.t, trajectory.x + dx, trajectory.y + dy)


def hidden(trajectory, start, end):
    """Without a ball from `start` to `end` seconds."""
    blank = np.where((trajectory.t >= start) & (trajectory.t <= end), np.nan, 0)
    return Trajectory(trajectory.t, trajectory.x + blank, trajectory.y + blank)


def rows(trajectory, keep):
    return Trajectory(trajectory.t[keep], trajectory.x[keep], trajectory.y[keep])


def sample(scenes, fps, sigma, repeats, *, intervals=False, **motion):
    """The values read from noisy copies of each scene's physical motion."""
    generator = np.random.default_rng(fps)
    return [
        read_clip(noisy(exact, sigma, generator), scene, intervals=intervals).values
        for scene in scenes
        for exact in [physical(scene, fps, **motion)] * repeats
    ]


def column(values, prefix):
    """Every value whose name starts with `prefix`; None becomes NaN."""
    found = [value for each in values for name, value in each.items() if name.startswith(prefix)]
    assert found, prefix
    return np.array(found, float)
