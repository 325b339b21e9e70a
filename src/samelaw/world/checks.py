"""Checks that a scene could be built: parts on the board, apart, and a rail the ball can follow."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from samelaw.world.base import Array
from samelaw.world.parts import parts, plate_edges
from samelaw.world.path import centre_path, release_point
from samelaw.world.profile import Blend, Term, Wave, evaluate
from samelaw.world.scene import Scene

SLACK = 1e-4  # Parts may touch.
MAX_ALL_TERMS = 256
MAX_SLOPE = 20.0
RADIAN_TILTS = (0.17, 1.58)  # 10 to 90 degrees.


def geometry_fault(scene: Scene) -> str | None:
    """What makes the scene impossible to build, or None."""
    return _rail_fault(scene) or _depth_fault(scene) or _layout_fault(scene)


def angle_fault(scene: Scene) -> str | None:
    """An angle that looks typed in the wrong unit, or None."""
    for field, term in _terms(scene):
        if isinstance(term, Wave) and abs(term.phase) > math.tau + 0.01:
            return (
                f"{field}.phase: {term.phase:g} is beyond ±2π; phases are in radians "
                f"({term.phase:g} degrees is {math.radians(term.phase):.6g})"
            )
    tilts = [deflector.angle_deg for deflector in scene.deflectors if deflector.angle_deg]
    if tilts and all(RADIAN_TILTS[0] <= abs(tilt) <= RADIAN_TILTS[1] for tilt in tilts):
        return (
            f"deflectors: angle_deg {tilts[0]:g} looks like radians, which would be "
            f"{math.degrees(tilts[0]):.4g} degrees; if the plate is nearly level, add 180"
        )
    return None


def _terms(scene: Scene) -> Iterator[tuple[str, Term]]:
    """Every term of the rail, also those inside blends, with its field's name."""

    def within(field: str, terms: Sequence[Term]) -> Iterator[tuple[str, Term]]:
        for index, term in enumerate(terms):
            yield f"{field}[{index}]", term
            if isinstance(term, Blend):
                yield from within(f"{field}[{index}].into", term.into)

    yield from within("rail.profile", scene.rail.profile)
    yield from within("rail.lower", scene.rail.lower)


def _rail_fault(scene: Scene) -> str | None:
    if (count := sum(1 for _ in _terms(scene))) > MAX_ALL_TERMS:
        return f"rail: {count} terms is beyond the limit of {MAX_ALL_TERMS}; use a points term"
    x = np.linspace(*scene.rail.span, 2001)
    for field, terms in (("profile", scene.rail.profile), ("lower", scene.rail.lower)):
        with np.errstate(all="ignore"):
            jet = evaluate(terms, x)
        steep = np.flatnonzero(~(np.isfinite(jet).all(0) & (np.abs(jet[1]) < MAX_SLOPE)))
        if steep.size:
            return (
                f"rail.{field}: near x = {x[steep[0]]:.3f} the slope is beyond the limit of "
                f"{MAX_SLOPE:g}; a slope is rise over run, not degrees or per cent"
            )
    path = centre_path(scene)
    folded = np.flatnonzero(np.diff(path.s) <= 0)
    if folded.size:
        return (
            f"rail.profile: near x = {path.edge_x[folded[0]]:.3f} the valley is tighter than the "
            "ball, which cannot follow it"
        )
    x, edge, lower = plate_edges(scene.rail)
    thin = np.flatnonzero(edge - abs(scene.rail.step) / 2 <= lower)
    if thin.size:
        return f"rail.depth: near x = {x[thin[0]]:.3f} the profile cuts through the plates"
    return None


def _depth_fault(scene: Scene) -> str | None:
    if scene.ball.z < scene.ball.radius - SLACK:
        return "ball.z: less than ball.radius, so the ball would reach into the board"
    if min(prism.back for prism in parts(scene)[0].prisms) < -SLACK:
        return "the far plate reaches into the board; raise ball.z, or lower rail.thickness"
    return None


def _layout_fault(scene: Scene) -> str | None:
    for index, corners in enumerate(scene.board.white_squares @ np.array([1, 1j])):
        sides = np.roll(corners, -1) - corners
        if ((np.roll(sides, -1) * sides.conj()).imag <= 0).any():
            return f"board.markers[{index}]: list the square's four corners counter-clockwise"
    outlines = {part.name: [prism.outline for prism in part.prisms] for part in parts(scene)}
    around = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ball = release_point(scene) + scene.ball.radius * np.c_[np.cos(around), np.sin(around)]
    size = np.array([scene.board.width, scene.board.height])
    for name, shapes in (outlines | {"the ball": [ball]}).items():
        points = np.vstack(shapes)
        x, y = points[np.maximum(-points, points - size).argmax() // 2]
        if min(x, y, size[0] - x, size[1] - y) < -SLACK:
            return f"{name} reaches ({x:.3f}, {y:.3f}), off the {size[0]:g} × {size[1]:g} m board"

    solids = [(name, list(map(_Shape.of, shapes))) for name, shapes in outlines.items()]
    markers = "a corner marker", list(map(_Shape.of, scene.board.white_squares))
    pairs = [*combinations([*solids, markers], 2)]
    pairs += [(("the ball", [_Shape.of(ball)]), solid) for solid in solids[1:]]
    for (first, these), (second, those) in pairs:
        if any(one.overlaps(other) for one in these for other in those):
            return f"{first} overlaps {second}"
    return None


class _Shape(NamedTuple):
    """An outline and its bounding box, which settles nearly every pair."""

    outline: Array
    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def of(cls, outline: Array) -> Self:
        x, y = outline.T
        return cls(outline, x.min(), x.max(), y.min(), y.max())

    def overlaps(self, other: Self) -> bool:
        across = self.left < other.right and other.left < self.right
        upward = self.bottom < other.top and other.bottom < self.top
        return across and upward and _overlap(self.outline, other.outline)


def _overlap(first: Array, second: Array) -> bool:
    """Whether `first` reaches into `second`, which must be convex, or surrounds it."""
    sides = np.roll(second, -1, axis=0) - second
    inward = np.c_[-sides[:, 1], sides[:, 0]] / np.hypot(*sides.T)[:, None]
    start = first @ inward.T - (second * inward).sum(1) - SLACK
    end = np.roll(start, -1, axis=0)
    # Clip each side of `first` against every half-plane of `second`.
    crossing = np.divide(start, start - end, out=np.zeros_like(start), where=start != end)
    enters = np.where(start < 0, np.where(end < 0, 2, crossing), 0).max(1)
    leaves = np.where(end < 0, crossing, 1).min(1)
    if (enters < leaves).any():
        return True
    spokes = (first - second.mean(0)) @ np.array([1, 1j])
    return bool(abs(np.angle(np.roll(spokes, -1) * spokes.conj()).sum()) > np.pi)
