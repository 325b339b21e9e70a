"""The path of the ball's centre along a rail: the edge's normal offset."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from samelaw.world.base import Array
from samelaw.world.profile import evaluate
from samelaw.world.scene import Rail, Scene

NODE_SPACING = 0.0005
MARGIN = 0.005  # First motion is this far past the release, and arrival this far before the end.


@dataclass(frozen=True, eq=False)
class CentrePath:
    """Read-only nodes from the rail's left end to its stop or lip, evenly spaced in `edge_x`.

    `s` is the centre's arc length, 0 at release. `angle` is the heading in radians, and
    `curvature` the centre path's, positive in a valley.
    """

    edge_x: Array
    s: Array
    x: Array
    y: Array
    angle: Array
    curvature: Array

    @property
    def end(self) -> float:
        """The arc length at the stop or the lip."""
        return float(self.s[-1])

    def arc_at(self, edge_x: float) -> float:
        """The arc length at which the ball touches the edge at board position `edge_x`."""
        return float(np.interp(edge_x, self.edge_x, self.s))

    def position(self, s: Array) -> Array:
        """Centres at arc lengths `s`, shape (n, 2), continued along the tangents at both ends."""
        inside = np.clip(s, self.s[0], self.s[-1])
        x, y, angle = (np.interp(inside, self.s, values) for values in (self.x, self.y, self.angle))
        beyond = s - inside
        return np.column_stack([x + beyond * np.cos(angle), y + beyond * np.sin(angle)])

    def project(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Arc length of the path's nearest point and the signed height above it; NaN stays NaN.

        The path is continued along its tangents, so arc lengths can pass its ends.
        """
        coarse = slice(None, None, 8)
        squared = (x[:, None] - self.x[coarse]) ** 2 + (y[:, None] - self.y[coarse]) ** 2
        around = 8 * squared.argmin(axis=1)[:, None] + np.arange(-8, 9)
        around = np.clip(around, 0, len(self.s) - 1)
        squared = (x[:, None] - self.x[around]) ** 2 + (y[:, None] - self.y[around]) ** 2
        node = around[np.arange(len(x)), squared.argmin(axis=1)]
        dx, dy = x - self.x[node], y - self.y[node]
        cos, sin = np.cos(self.angle[node]), np.sin(self.angle[node])
        return self.s[node] + dx * cos + dy * sin, dy * cos - dx * sin


def centre_path(scene: Scene) -> CentrePath:
    """The centre path of the scene's rail."""
    return _offset_path(scene.rail, scene.ride_height)


def release_point(scene: Scene) -> Array:
    """The ball's centre in the first frame."""
    return np.asarray(centre_path(scene).position(np.zeros(1))[0])


@lru_cache(maxsize=256)
def _offset_path(rail: Rail, offset: float) -> CentrePath:
    steps = max(16, math.ceil((rail.end_x - rail.span[0]) / NODE_SPACING))
    edge_x, step = np.linspace(rail.span[0], rail.end_x, steps + 1, retstep=True)
    height, slope, second = evaluate(rail.profile, edge_x)
    stretch, angle = np.sqrt(1 + slope * slope), np.arctan(slope)

    # The trapezoid rule with its end correction; an offset shortens an arc by offset × turn.
    growth = slope * second / stretch
    pieces = step * (stretch[1:] + stretch[:-1]) / 2 - step**2 / 12 * np.diff(growth)
    s = np.concatenate([[0], np.cumsum(pieces)]) - offset * angle
    s -= np.interp(rail.release_x, edge_x, s)

    bend = second / stretch**3
    x, y = edge_x - offset * slope / stretch, height + offset / stretch
    columns = (edge_x, s, x, y, angle, bend / (1 - offset * bend))
    for column in columns:
        column.flags.writeable = False
    return CentrePath(*columns)
