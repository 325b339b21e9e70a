"""A scene and a law as the tables that the kernel reads."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from samelaw._ext.stage import Stage
from samelaw.errors import InputError
from samelaw.physics.motion import KINDS, Kind
from samelaw.world.base import Array
from samelaw.world.law import Law
from samelaw.world.parts import parts
from samelaw.world.path import CentrePath, centre_path
from samelaw.world.scene import Scene

TABLE = np.array([[-1e4, -1.0], [1e4, -1.0], [1e4, 0.0], [-1e4, 0.0]])

# Lips are absent: they stand beside the ball's plane.
SOLIDS: dict[str, Kind] = {
    "plate": "deflector",
    "felt": "tray_floor",
    "floor": "tray_wall",
    "left wall": "tray_wall",
    "right wall": "tray_wall",
    "stop": "rail_body",
}

# The law's field for each of the kernel's columns; hard parts have no rolling resistance.
LAW_COLUMNS = (
    *("gravity", "inertia", "rolling_resistance", "end_brush"),
    *("restitution", "friction", None),
    *("tray_restitution", "tray_friction", "tray_resistance"),
    *("wall_restitution", "wall_friction", None),
    *("table_restitution", "table_friction", "table_resistance"),
    *("wall_restitution", "wall_friction", None),
)


def law_row(law: Law) -> Array:
    return np.array([getattr(law, field) if field else 0.0 for field in LAW_COLUMNS])


def rolling_spin(scene: Scene, speed: float) -> float:
    """The spin in the board's plane of a ball that rolls along the rail, rightward, at `speed`.

    The plates' step tilts the axis of rolling, so this is a little less than speed / r_eff.
    """
    return -speed * scene.ride_height / scene.rolling_radius**2


def followable_path(scene: Scene) -> CentrePath:
    """The scene's centre path, if it never folds back on itself."""
    path = centre_path(scene)
    if not ((np.diff(path.s) > 0) & (np.diff(path.x) > 0)).all():
        raise InputError(f"{scene.name}: rail.profile has a valley that is tighter than the ball")
    return path


@lru_cache(maxsize=256)
def stage_of(scene: Scene) -> Stage:
    path = followable_path(scene)
    heading = np.cos(path.angle), np.sin(path.angle)
    return Stage(
        np.column_stack([path.s, path.x, path.y, *heading, path.curvature]),
        np.array([_box(*body) for body in _bodies(scene)]),
        scene.rail.stop_x is not None,
        scene.ball.radius,
        scene.rolling_radius,
        rolling_spin(scene, 1.0),
    )


def _bodies(scene: Scene) -> Iterator[tuple[Kind, int, Array]]:
    yield "table", 0, TABLE
    for part in parts(scene):
        number = 0 if part.kind == "rail" else int(part.name.split()[-1])
        for prism in part.prisms:
            if prism.name in SOLIDS:
                yield SOLIDS[prism.name], number, prism.outline
            elif prism.name == "far plate":
                # The outline's first half is the lower edge; its chord is a box of no width.
                left, right = 0, len(prism.outline) // 2 - 1
                yield "rail_body", number, prism.outline[[left, right, right, left]]


def _box(kind: Kind, number: int, corners: Array) -> list[float]:
    (x0, y0), (x1, y1), (x2, y2), _ = corners.tolist()
    length, width = math.hypot(x1 - x0, y1 - y0), math.hypot(x2 - x1, y2 - y1)
    centre, heading = ((x0 + x2) / 2, (y0 + y2) / 2), ((x1 - x0) / length, (y1 - y0) / length)
    return [KINDS.index(kind), *centre, *heading, length / 2, width / 2, number]
