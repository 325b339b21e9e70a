"""Small scenes written out in full, and their stills under the draft look, traced once."""

from functools import cache
from pathlib import Path

import numpy as np
import yaml

from samelaw.render.look import Look
from samelaw.render.still import trace_backdrop, trace_still
from samelaw.world.profile import Line
from samelaw.world.scene import Deflector, Rail, Scene, Tray
from samelaw.world.trajectory import Trajectory

LOOKS = Path(__file__).parents[2] / "conf" / "render"
DRAFT = Look(**yaml.safe_load((LOOKS / "draft.yaml").read_text(encoding="utf-8")))

RIG = Scene(
    name="rig",
    family="deflector",
    rail=Rail(span=(0.1, 0.6), release_x=0.13, profile=(Line(x=0.1, y=0.52, slope=-0.1),)),
    deflectors=(Deflector(centre=(0.8, 0.3), angle_deg=30),),
    trays=(Tray(left=0.3, right=0.5),),
)

backdrop = cache(trace_backdrop)


@cache
def still(scene, look=DRAFT):
    return trace_still(scene, look, backdrop(scene.board, scene.camera, look))


def steady(start, velocity=(0.0, 0.0)):
    """Motion at a constant velocity."""
    return lambda t: Trajectory(t, *(np.array(start) + np.outer(t, velocity)).T)


def linear(picture):
    """sRGB levels as linear light, by the standard's formula."""
    value = picture / 255
    return np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)


def pixel_centres(shape):
    """(x, y) of each pixel's centre, shape (rows, columns, 2)."""
    return np.moveaxis(np.indices(shape[:2])[::-1], 0, -1) + 0.5


def centroid(weights):
    return np.tensordot(weights, pixel_centres(weights.shape), 2) / weights.sum()
