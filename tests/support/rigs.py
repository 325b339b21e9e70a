"""Small scenes with known motions, built from the paper's figures alone."""

import math

import numpy as np

from samelaw.physics.simulate import simulate
from samelaw.world.profile import Bend, Line, Wave
from samelaw.world.scene import Deflector, Rail, Scene
from samelaw.world.trajectory import Trajectory

PIXEL = 1.3119 / 1280  # Metres, in the ball's plane of a first frame.


def rail_scene(*profile, span=(0.1, 1.1), release_x=0.11, stop_x=1.08, family="track"):
    rail = Rail(span=span, release_x=release_x, stop_x=stop_x, profile=profile)
    return Scene(name="rig", family=family, rail=rail)


def straight(slope=0.1, **rail):
    return rail_scene(Line(x=0.1, y=0.46, slope=-slope), **rail)


def wavy(frequency=3.0, amplitude=0.015, slope=0.06):
    """A track that starts at a crest."""
    phase = math.acos(slope / (amplitude * math.tau * frequency))
    wave = Wave(x=0.1, amplitude=amplitude, frequency=frequency, phase=phase)
    return rail_scene(Line(x=0.1, y=0.46 - amplitude * math.sin(phase), slope=-slope), wave)


def launch(**parts):
    """A descent of 25° and 0.15 m less the bend, which ends in a level lip at x = 0.647."""
    slope = math.tan(math.radians(25))
    profile = Line(x=0.616, y=0.567, slope=-slope), Bend(x=0.616, slope=slope, width=0.0035)
    scene = rail_scene(
        *profile, span=(0.48, 0.647), release_x=0.5063, stop_x=None, family="deflector"
    )
    return scene.model_copy(update=parts)


def single_deflector(angle_deg, drop):
    """The ball meets the deflector's middle when its centre is `drop` below the lip."""
    lip = simulate(launch()).first("lip")
    contact = np.array([lip.x + lip.outgoing[0] * math.sqrt(2 * drop / 9.81), lip.y - drop])
    centre = contact - 0.025 * Deflector(centre=(0, 0), angle_deg=angle_deg).normal
    return launch(deflectors=(Deflector(centre=tuple(centre), angle_deg=angle_deg),))


def with_noise(trajectory, sigma, seed):
    dx, dy = np.random.default_rng(seed).normal(0, sigma, (2, len(trajectory.t)))
    return Trajectory(trajectory.t, trajectory.x + dx, trajectory.y + dy)
