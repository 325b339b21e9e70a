"""The flat pieces that a scene's parts are glued from, laid out for cutting."""

import math
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from samelaw.world.base import Array
from samelaw.world.parts import Prism, box, parts
from samelaw.world.scene import Scene

MM = 1000.0
SPACER_LENGTH = 20.0
SPACER_SPACING = 250.0
BED_WIDTH = 600.0  # Rows are this wide, unless a piece is wider.
GAP = 8.0
TEXT_HEIGHT = 4.0


@dataclass(frozen=True, eq=False)
class Piece:
    """A closed, counter-clockwise outline, to be cut from a sheet `thickness` thick."""

    name: str
    outline: Array
    thickness: float
    material: str

    @property
    def stock(self) -> str:
        return f"{round(self.thickness, 1):g} mm {self.material}"

    @property
    def size(self) -> Array:
        return np.asarray(np.ptp(self.outline, axis=0))

    @property
    def label(self) -> str:
        return f"{self.name} ({self.stock})"

    @property
    def label_place(self) -> Array:
        """The start of a baseline under the piece, where engraving does not mark it."""
        return np.asarray(self.outline.min(axis=0) - [0, 1.5 * TEXT_HEIGHT])


def pieces(scene: Scene) -> list[Piece]:
    """Every piece, in rows that each hold one stock."""
    every = parts(scene)
    cut = [_piece(f"{part.name}: {p.name}", p) for part in every for p in part.prisms]
    return _laid_out(cut + _spacers(every[0].name, *every[0].prisms[:2]))


def _piece(name: str, prism: Prism) -> Piece:
    outline, depth = MM * prism.outline, MM * (prism.front - prism.back)
    if len(outline) > 4:
        return Piece(name, _without_straights(outline), depth, prism.material)
    # A block is cut with its smallest dimension as the sheet's thickness.
    sides = math.dist(outline[0], outline[1]), math.dist(outline[1], outline[2])
    thickness, height, width = sorted([*sides, depth])
    return Piece(name, box(0, width, 0, height), thickness, prism.material)


def _without_straights(outline: Array) -> Array:
    corners = outline @ np.array([1, 1j])
    turns = np.angle((np.roll(corners, -1) - corners) / (corners - np.roll(corners, 1)))
    return np.asarray(outline[np.abs(turns) > 1e-9])


def _spacers(rail: str, far: Prism, near: Prism) -> list[Piece]:
    """Strips that lie flat along the lower edge: behind the far plate, and between the plates."""
    count = max(2, round(MM * np.ptp(far.outline[:, 0]) / SPACER_SPACING) + 1)
    widths = {"stand-off": MM * far.back, "spacer": MM * (near.back - far.front)}
    return [
        Piece(
            f"{rail}: {name}",
            box(0, SPACER_LENGTH, 0, width),
            MM * (far.front - far.back),
            "acrylic",
        )
        for name, width in widths.items()
        for _ in range(count)
        if width > 0.5
    ]


def _laid_out(cut: list[Piece]) -> list[Piece]:
    width = max(BED_WIDTH, *(piece.size[0] + 2 * GAP for piece in cut))
    ordered = sorted(cut, key=lambda piece: (piece.stock, -piece.size[1].round(3)))
    placed, bottom = [], 2 * GAP
    for _, same_stock in groupby(ordered, key=lambda piece: piece.stock):
        left, height = GAP, 0.0
        for piece in same_stock:
            room = max(piece.size[0], 0.7 * TEXT_HEIGHT * len(piece.label))
            if left > GAP and left + room > width - GAP:
                left, bottom, height = GAP, bottom + height + 2 * GAP, 0.0
            outline = piece.outline - piece.outline.min(axis=0) + [left, bottom]
            placed.append(replace(piece, outline=outline))
            left, height = left + room + GAP, max(height, piece.size[1])
        bottom += height + 4 * GAP
    return placed
