"""Learns each part's outline from the first frame, then follows it as a rigid body."""

import math
from array import array

import numpy as np

from samelaw._ext.tracking_edges import find_edges, fit_motion, outline_change
from samelaw.vision.board import Board, inverse, translation
from samelaw.vision.decode import Plane
from samelaw.vision.outline import (
    AGAINST_PLATE,
    BEYOND,
    CONTRAST,
    LENGTH,
    MAX_OUTLINE_OFFSET,
    NORMAL,
    OFFSET,
    POINT,
    STRENGTH,
    Outline,
)
from samelaw.world.base import Array
from samelaw.world.camera import transform
from samelaw.world.profile import Wave
from samelaw.world.scene import Scene

Circle = tuple[float, float, float]

# The paper's limits (D.1).
MOST_SHIFT = 0.005
MOST_TURN = math.radians(2)
AREA_RANGE = (0.6, 1.4)

REACH = 0.0135
LEAST_FOUND = 0.35  # A part with fewer of its edges has gone.
FAINT_INNER_EDGE, CLEAR_INNER_EDGE = 0.04, 0.08  # Contrast between the rail's two plates.
CLIPPED = 232  # Luma from which overexposure can make the two plates one white.
STIFFNESS = np.array([0.1, 0.1, 1e-5])


class Body:
    """One rail plate, deflector or tray, measured against its own edges in the first frame."""

    def __init__(self, outline: Outline, scene: Scene) -> None:
        self.part, self.label = outline.part, outline.label
        self.outline = outline
        self._origin = outline.probes[:, POINT].mean(axis=0)
        self._plane = scene.camera.homography(outline.z) @ translation(*self._origin)
        self._probes = outline.probes.copy()
        self._probes[:, POINT] -= self._origin
        self._place(0.0, 0.0, 0.0)
        self._step = np.zeros(3)
        self.shifts, self.turns = array("f"), array("f")

    def learn_outline(self, luma: Plane, board: Board, ball: Circle) -> Array:
        """Takes this frame's edges as the body's reference, and returns their errors.

        An error is a probe's distance from the scene's edge, as `find_mismatch` takes it.
        """
        inner, slack, probes = self.outline.inner, self.outline.slack, self._probes
        view, edges = board.warp @ self._plane, np.empty((len(probes), 4))
        # An outer edge may be the front face's or any face's behind it.
        middle = np.where(inner, 0, slack / 2)
        probes[:, POINT] += middle[:, None] * probes[:, NORMAL]
        probes[inner, CONTRAST], probes[inner, BEYOND] = FAINT_INNER_EDGE, AGAINST_PLATE
        find_edges(luma, view, probes, edges, REACH + 0.003, board.black, board.white, ball)
        if (is_missing := ~inner & (edges[:, STRENGTH] == 0)).any():
            distant = edges[is_missing]
            arguments = (MAX_OUTLINE_OFFSET, board.black, board.white, ball)
            find_edges(luma, view, probes[is_missing], distant, *arguments)
            edges[is_missing] = np.where(np.isnan(distant[:, :1]), edges[is_missing], distant)
        offset = edges[:, OFFSET]
        errors = np.sign(offset) * np.maximum(np.abs(offset) - middle, 0)
        errors[edges[:, STRENGTH] == 0] = np.inf

        firm = np.where(inner, np.abs(offset) < 0.002, np.isfinite(errors))
        firm &= ~inner | (edges[:, STRENGTH] > FAINT_INNER_EDGE)
        probes[:, POINT] += np.nan_to_num(offset)[:, None] * probes[:, NORMAL]
        probes[:, CONTRAST] = np.where(inner, 2, 1) * edges[:, STRENGTH]
        self._area = _area(probes, self.outline)
        probes[inner, LENGTH] = 0  # Compression can erase a stretch of these.
        self._plates_differ = np.mean(inner & (edges[:, STRENGTH] > CLEAR_INNER_EDGE)) > 0.2
        self._probes = probes = probes[firm]
        (x, y), (nx, ny) = probes[:, POINT].T, probes[:, NORMAL].T
        self._design = np.column_stack([nx, ny, x * ny - y * nx])
        self._edges, self._totals = np.empty((len(probes), 4)), np.zeros((len(probes), 2))
        return errors

    def follow(self, luma: Plane, board: Board, ball: Circle) -> tuple[float, str] | None:
        """Measures one frame. A breach of the rule comes as a size to rank it by, and words."""
        probes, edges = self._probes, self._edges
        for _ in range(4):
            posed, home = self._placement
            find_edges(
                luma, board.warp.dot(posed), probes, edges, REACH, board.black, board.white, ball
            )
            moved, _ = fit_motion(self._design, edges, STIFFNESS, home, 0.003, self._step)
            along, across, turned = self._step.tolist()
            (x, y, turn), cos, sin = self._pose, math.cos(self._pose[2]), math.sin(self._pose[2])
            x, y = x + cos * along - sin * across, y + sin * along + cos * across
            turn += turned
            if moved < 0.001:
                break
            self._place(x, y, turn)
        found, inner, gained, furthest = outline_change(probes, edges, (x, y, turn), self._totals)
        if math.isnan(found):
            return None
        if found < LEAST_FOUND:
            self._place(0.0, 0.0, 0.0)
            return 1.0, f"{self.label} disappears or jumps from its place"
        shift, area = math.hypot(x, y), 1 + gained / self._area
        self.shifts.append(shift)
        self.turns.append(abs(turn))
        changes = []
        if shift > MOST_SHIFT:
            changes.append(f"shifts by {_millimetres(shift)}")
        if abs(turn) > MOST_TURN:
            changes.append(f"turns by {math.degrees(abs(turn)):.1f}°")
        if not AREA_RANGE[0] <= area <= AREA_RANGE[1]:
            changes.append(f"changes its area by {area - 1:+.0%}")
        if furthest > MOST_SHIFT and (not changes or furthest == math.inf):
            changes.append(f"moves its outline by {_millimetres(furthest)}")
        # A near plate that rises by the rail's step leaves the silhouette as it was.
        if not changes and inner < 0.1 and self._plates_differ and board.white < CLIPPED:
            changes.append("rises and covers the far plate")
        if not changes:
            return None
        size = 1 + max(shift / MOST_SHIFT, abs(turn) / MOST_TURN, min(furthest / MOST_SHIFT, 1))
        return size, f"{self.label} {' and '.join(changes)}"

    def _place(self, x: float, y: float, turn: float) -> None:
        """Puts the probes at a pose, and notes the step that would take them home."""
        cos, sin = math.cos(turn), math.sin(turn)
        self._pose = (x, y, turn)
        self._placement = (
            self._plane @ np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]]),
            np.array([-cos * x - sin * y, sin * x - cos * y, -turn]),
        )

    def distance(self, pixel: Array, warp: Array) -> float:
        """Metres from a point of the picture to the body's outline, as last seen."""
        x, y, turn = self._pose
        point = transform(inverse(warp @ self._plane), pixel) - (x, y)
        own = complex(*point) * complex(math.cos(turn), -math.sin(turn))
        gaps = self._probes[:, POINT] - (own.real, own.imag)
        return float(np.min(np.hypot(*gaps.T), initial=np.inf))

    def amplitude_ratio(self, waves: list[Wave]) -> float:
        """The drawn undulation of this top edge over the clip, against the first frame's."""
        seen = self._totals[:, 1] > 0
        x = self._probes[seen, 0] + self._origin[0]
        rise = self._totals[seen, 0] / self._totals[seen, 1] / self._probes[seen, 3]
        undulation = np.sum([wave.jet(x)[0] for wave in waves], axis=0)
        design = np.column_stack([undulation, x, np.ones_like(x)])
        return 1 + float(np.linalg.lstsq(design, rise)[0][0])


def _area(probes: Array, outline: Outline) -> float:
    """The white area within the outer edges. A rail plate's open outline has none to compare."""
    if outline.label != outline.part:
        return math.inf
    return float(np.sum(probes[:, POINT] * probes[:, NORMAL] * probes[:, LENGTH, None]) / 2)


def _millimetres(length: float) -> str:
    return f"{length * 1000:.1f} mm" if math.isfinite(length) else f"over {REACH * 1000:.0f} mm"


def drawn_geometry(bodies: list[Body], scene: Scene) -> dict[str, float]:
    """The rail's amplitude ratio, and the largest of the deflectors' median turns and shifts."""
    drawn = {}
    waves = [term for term in scene.rail.profile if isinstance(term, Wave) and term.amplitude]
    if waves and scene.rail.profile[-1].kind == "wave" and bodies[0].shifts:
        drawn["drawn_amplitude_ratio"] = bodies[0].amplitude_ratio(waves)
    deflectors = [body for body in bodies if body.part.startswith("deflector") and body.shifts]
    if deflectors:
        turn = max(np.median(body.turns) for body in deflectors)
        drawn["drawn_angle_change_deg"] = math.degrees(turn)
        drawn["drawn_shift"] = float(max(np.median(body.shifts) for body in deflectors))
    return drawn
