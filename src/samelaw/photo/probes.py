"""Places probes on the edges that the camera can see, and measures where those edges are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw.photo.bodies import Body
from samelaw.photo.edges import EdgeFinder
from samelaw.photo.image import sampled
from samelaw.photo.lens import Lens
from samelaw.photo.tones import Tones
from samelaw.photo.unknowns import Evidence
from samelaw.render.film import Picture
from samelaw.render.mesh import at_depth, unit
from samelaw.vision.outline import fill
from samelaw.world.base import Array
from samelaw.world.parts import Prism

BOARD, HIDDEN = 0, 255  # In a map of faces. A prism's sides have an odd number, its front the next.
SPACING = 0.003
PER_SIDE = (20, 150)  # A plate's short end sets the scale, so it gets probes enough.
COARSE = 0.005  # A longer reach can span a side face.
MAX_LOCAL_SCAN = 0.01
CORNER = 0.0012  # Probes keep this far from a corner.
DOUBT = 0.0002  # Of one probe on an edge against the board.
INNER_ERROR_RATIO = 2.5  # Between two white faces, where glints and shadows mislead.
SHARED, SHARING = 0.4, 30  # This part of a doubt is common to so many probes along an edge.
BLUR_ERROR_RATIO = 0.4  # The standard error of a probe over the blur, where that exceeds DOUBT.
PART_FLOOR = 0.08  # A face in shadow is lighter than the board by this share of white's lead.


@dataclass(frozen=True, eq=False)
class Probes:
    """Points on a body's edges: how far round which outline, and whether on its back face.

    Each prism has four sides, which `side` numbers through.
    """

    body: Body
    side: NDArray[np.intp]
    place: Array
    at_back: NDArray[np.bool_]

    def points(self, ahead: float = 0.0) -> Array:
        """In space, under the present values of the unknowns."""
        points = np.empty((len(self.place), 3))
        for index, prism in enumerate(self.body.prisms()):
            own, count = self.side // 4 == index, len(prism.outline)
            for axis in (0, 1):
                around = np.append(prism.outline[:, axis], prism.outline[0, axis])
                points[own, axis] = np.interp(self.place[own] + ahead, np.arange(count + 1), around)
            points[own, 2] = np.where(self.at_back[own], prism.back, prism.front)
        return points

    def lines(self, lens: Lens) -> tuple[Array, Array]:
        """Pixels, and the outward normals there."""
        pixels = lens.project(self.points())
        along = unit(lens.project(self.points(ahead=1e-3)) - pixels)
        return pixels, along[:, ::-1] * [-1, 1]

    def where(self, chosen: NDArray[np.bool_]) -> Probes:
        return Probes(self.body, self.side[chosen], self.place[chosen], self.at_back[chosen])


@dataclass(frozen=True, eq=False)
class Sightings:
    """Where the probes' edges are in the photograph: NaN if not found. `doubt` is in pixels.

    `outer` ones lie against the board.
    """

    probes: Probes
    pixels: Array
    normals: Array
    doubt: Array
    outer: NDArray[np.bool_]

    def misses(self, lens: Lens) -> Array:
        """How many pixels the model's edges lie outside the photograph's."""
        return np.asarray(
            ((lens.project(self.probes.points()) - self.pixels) * self.normals).sum(1)
        )

    def evidence(self, lens: Lens) -> Evidence:
        found = np.isfinite(self.pixels[:, 0])
        unknowns = [*lens.unknowns, *self.probes.body.unknowns]
        edges = (2 * self.probes.side + self.probes.at_back)[found]
        weights = 1 / (1 + SHARED**2 * np.minimum(np.bincount(edges)[edges], SHARING))
        return Evidence(unknowns, lambda: (self.misses(lens) / self.doubt)[found], weights)


def around(body: Body) -> Probes:
    """Probes round every face of the body, seen or not."""
    sides, places, backs = [], [], []
    for index, prism in enumerate(body.prisms()):
        count = len(prism.outline)
        closed = np.vstack([prism.outline, prism.outline[:1]])
        arc = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(closed, axis=0).T))])
        corners = arc[[0, count // 2 - 1, count // 2, count - 1, count]]
        for side, (start, end) in enumerate(pairwise(corners), 4 * index):
            number = int(np.clip((end - start) / SPACING, *PER_SIDE)) * (end - start > 3 * CORNER)
            along = np.linspace(start + CORNER, end - CORNER, number)
            for at_back in {False, prism.back < prism.front}:
                sides.append(np.full(number, side))
                places.append(np.interp(along, arc, np.arange(count + 1)))
                backs.append(np.full(number, at_back))
    return Probes(body, np.concatenate(sides), np.concatenate(places), np.concatenate(backs))


def face_map(prisms: Sequence[Prism], lens: Lens) -> Picture:
    """Which face each pixel shows. Prisms overlap in depth, so they are painted slab by slab."""
    faces = np.zeros(lens.size[::-1], np.uint8)
    depths = sorted({z for prism in prisms for z in (prism.back, prism.front)})
    for low, high in [(depths[0], depths[0]), *pairwise(depths)]:
        within = [(n, p) for n, p in enumerate(prisms) if p.back <= low and high <= p.front]
        fronts = []
        for number, prism in within:
            back, front = (lens.project(at_depth(prism.outline, z)) for z in (low, high))
            if len(back) == 4:
                hull = cv2.convexHull(np.vstack([back, front]).astype(np.float32))
                back = np.asarray(hull, np.float64).reshape(-1, 2)
            side = 1 + 2 * (number % 127)
            fill(faces, back, side)
            fronts.append((front, side + (high == prism.front)))
        for front, face in fronts:
            fill(faces, front, face)
    return faces


@dataclass(frozen=True, eq=False)
class Surveyor:
    """Measures edges in one photograph. White spreads over black by `bleed` pixels.

    The real outlines differ from the model's by about `model_error` metres.
    """

    lens: Lens
    finder: EdgeFinder
    tones: Tones
    model_error: float
    bleed: float = 0.0

    @property
    def edge_error(self) -> float:
        """The standard error of one probe on an edge against the board, in metres."""
        blur_error = BLUR_ERROR_RATIO * self.finder.blur * self.lens.pixel
        return math.hypot(max(DOUBT, blur_error), self.model_error)

    @property
    def tolerance(self) -> float:
        """The largest residual of an inlier, in metres."""
        return 5 * self.edge_error

    def board(self, panel: Body, inward: float, outward: float) -> Sightings:
        """The board's edges, looked for so many metres either way. It is the darker side."""
        probes = around(panel)
        pixels, normals = probes.lines(self.lens)
        every = np.ones(len(pixels)) / self.lens.pixel
        lines = pixels, -normals, outward * every, inward * every
        # A long scan crosses other edges in the room. A short one may cross a lit chamfer.
        is_long = outward > MAX_LOCAL_SCAN
        offsets = -(
            self.finder.outermost(*lines, 0.0) if is_long else self.finder.strongest(*lines)
        )
        found = pixels + (offsets + self.bleed)[:, None] * normals
        return Sightings(probes, found, normals, 2 * self.edge_error * every, every > 0)

    def white(self, body: Body, faces: Picture, reach: float, inner: bool) -> Sightings:
        """A white body's edges against the board and, with `inner`, those between its faces."""
        probes, pixel, finder = around(body), self.lens.pixel, self.finder
        pixels, normals = probes.lines(self.lens)
        reach = max(reach / pixel, 0.6 * finder.resolution)
        steps = np.arange(1.25, 2 * reach + finder.resolution, 0.5)
        inside, depth = _run(faces, pixels, -normals, steps)
        beyond, room = _run(faces, pixels, normals, steps)
        outer = (beyond == BOARD) & (inside != BOARD)
        # On a front face's edge the face inside has an even number.
        between = ~outer & ~probes.at_back & (inside % 2 == 0) & (inside != beyond) & inner
        usable = outer | between & (depth > finder.resolution) & (inside != BOARD)
        usable &= (room > finder.resolution) & (inside != HIDDEN) & (beyond != HIDDEN)
        pixels, normals, depth, room = (each[usable] for each in (pixels, normals, depth, room))
        outer = outer[usable]
        offsets = np.full(len(pixels), np.nan)
        outward, inward = np.minimum(reach, room / 2), np.minimum(reach, depth / 2)
        # A side face can be too dark to show. Its far edge must not settle on the front face's.
        far = outer & probes.at_back[usable] & (depth > finder.resolution)
        if outer.any():
            floor = self.tones.level(pixels[outer], PART_FLOOR)
            behind = np.where(far & inner, inward, reach)
            lines = pixels[outer], normals[outer], behind[outer], outward[outer]
            offsets[outer] = finder.outermost(*lines, floor) - self.bleed
        if not outer.all():
            offsets[~outer] = finder.strongest(
                *(a[~outer] for a in (pixels, normals, inward, outward))
            )
        # A sliver of a face merges with the next, and the edge shows somewhere across it.
        sliver = np.where(depth < finder.resolution, depth, 0.0)
        doubt = np.hypot(np.where(outer, 1, INNER_ERROR_RATIO) * self.edge_error / pixel, sliver)
        doubt[far & (reach * pixel > COARSE)] *= 3
        found = pixels + (offsets + sliver / 3)[:, None] * normals
        return Sightings(probes.where(usable), found, normals, doubt, outer)


def _run(faces: Picture, pixels: Array, directions: Array, steps: Array) -> tuple[Array, Array]:
    """The face next to each pixel in a direction, and for how many pixels it goes on."""
    met = sampled(faces, pixels[:, None] + steps[:, None] * directions[:, None], cv2.INTER_NEAREST)
    other = met != met[:, :1]
    return met[:, 0], np.where(other.any(axis=1), steps[other.argmax(axis=1)], steps[-1])
