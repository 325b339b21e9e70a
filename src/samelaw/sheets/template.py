"""The placement template: an overview, the marker strips, and the board at 1:1 in tiles."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from reportlab.lib.pagesizes import A4, LETTER, landscape
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from samelaw.sheets.pieces import MM, pieces
from samelaw.world.base import Array
from samelaw.world.parts import box, parts
from samelaw.world.path import release_point
from samelaw.world.scene import Scene

PAPERS = {"a4": landscape(A4), "letter": landscape(LETTER)}
TILE = np.array([250.0, 175.0])  # With its overlap it is printable on either paper.
OVERLAP = 4.0
GRID = 50
BORDER = 5.0  # Of black round a strip, so that its white squares have printed edges.
FULL_SIZE = "Print at 100%, not scaled to fit."
STEPS = (
    "Trim the tiles at their dashed frames, tape them up, and lay them on the board.",
    "Prick through each part's corners, take the paper off, and glue the parts on.",
    "A rail is stand-offs, far plate, spacers, near plate, with all lower edges flush.",
    "Deflectors, trays and the stop stand on the board on their cut edges.",
    "A front lip is flush with its part's front, and a back lip {back:.1f} mm from the board.",
    "Stick on the marker strips of page 2, and put the board upright on a level table.",
)


def write_template(scene: Scene, path: Path, paper: str = "a4") -> None:
    canvas = Canvas(str(path), pagesize=PAPERS[paper], invariant=True)
    canvas.setTitle(f"{scene.name}: placement template")
    canvas.setViewerPreference("PrintScaling", "None")
    corner = (np.array(PAPERS[paper]) / mm - TILE) / 2
    columns, rows = np.ceil(MM * np.array([scene.board.width, scene.board.height]) / TILE - 1e-9)
    tiles = {
        f"{chr(ord('A') + row)}{column + 1}": TILE * [column, row]
        for row, column in product(range(int(rows)), range(int(columns)))
    }
    with _page(canvas, corner, f"{scene.name}: overview, not to scale"):
        _overview(canvas, scene, tiles)
    with _page(canvas, corner, f"{scene.name}: marker strips. Print on matte paper. {FULL_SIZE}"):
        _strips(canvas, scene)
    for name, origin in tiles.items():
        with _page(canvas, corner, f"{scene.name}: tile {name}. {FULL_SIZE}"):
            _tile(canvas, scene, origin)
    canvas.save()


@contextmanager
def _page(canvas: Canvas, corner: Array, heading: str) -> Iterator[None]:
    """A page in millimetres from the lower left corner of a tile."""
    canvas.scale(mm, mm)
    canvas.translate(*corner)
    canvas.setLineWidth(0.2)
    _text(canvas, 0, TILE[1] + OVERLAP + 2, heading, 3.5)
    yield
    canvas.showPage()


def _text(canvas: Canvas, x: float, y: float, text: str, size: float, grey: float = 0.0) -> None:
    canvas.setFillGray(grey)
    canvas.setFont("Helvetica", size)
    canvas.drawString(x, y, text)


def _polygon(canvas: Canvas, points: Array, grey: float | None = None) -> None:
    """An outline, or with `grey` a filled shape without one."""
    path = canvas.beginPath()
    first, *rest = points.tolist()
    path.moveTo(*first)
    for point in rest:
        path.lineTo(*point)
    path.close()
    canvas.setFillGray(grey or 0)
    canvas.drawPath(path, stroke=grey is None, fill=grey is not None)


def _ruler(canvas: Canvas) -> None:
    y = -OVERLAP - 5
    canvas.lines([(0, y, 100, y), *((x, y, x, y + 2) for x in range(0, 101, 10))])
    _text(canvas, 103, y, "This line must measure 100 mm.", 3)


def _strip(canvas: Canvas, squares: Array) -> None:
    """White squares on a black ground."""
    (left, bottom), (right, top) = squares.min(axis=(0, 1)), squares.max(axis=(0, 1))
    _polygon(canvas, box(left - BORDER, right + BORDER, bottom - BORDER, top + BORDER), 0.0)
    for square in squares:
        _polygon(canvas, square, 1.0)


def _paired_squares(scene: Scene) -> list[Array]:
    squares = MM * scene.board.white_squares
    return [squares[index : index + 2] for index in range(0, len(squares), 2)]


def _board(canvas: Canvas, scene: Scene, text_size: float) -> None:
    """The board in millimetres: outline, strips, parts and the ball at its release point."""
    _polygon(canvas, MM * box(0, scene.board.width, 0, scene.board.height))
    for squares in _paired_squares(scene):
        _strip(canvas, squares)
    for part in parts(scene):
        for prism in part.prisms:
            _polygon(canvas, MM * prism.outline, 0.92)
        for prism in part.prisms:
            _polygon(canvas, MM * prism.outline)
        corners = MM * np.vstack([prism.outline for prism in part.prisms])
        x, y = corners[corners[:, 1].argmin()]
        _text(canvas, x, y - 1.5 * text_size, part.name, text_size)
    x, y = MM * release_point(scene)
    radius = MM * scene.ball.radius
    canvas.circle(x, y, radius)
    canvas.lines([(x - 3, y, x + 3, y), (x, y - 3, x, y + 3)])
    _text(canvas, x + radius + 2, y + radius / 2, f"{scene.ball.colour} ball", text_size)


def _tile(canvas: Canvas, scene: Scene, origin: Array) -> None:
    _ruler(canvas)
    canvas.saveState()
    clip = canvas.beginPath()
    clip.rect(-OVERLAP, -OVERLAP, *(TILE + 2 * OVERLAP))
    canvas.clipPath(clip, stroke=False)
    canvas.translate(*-origin)
    width, height = MM * scene.board.width, MM * scene.board.height
    xs, ys = (range(0, math.floor(side) + 1, GRID) for side in (width, height))
    canvas.setStrokeGray(0.75)
    canvas.lines([*((x, 0, x, height) for x in xs), *((0, y, width, y) for y in ys)])
    for x, y in product(xs, ys):
        if (np.abs([x, y] - origin - TILE / 2) <= TILE / 2).all():
            _text(canvas, x + 1, y + 1, f"{x}, {y}", 2.2, 0.5)
    canvas.setStrokeGray(0)
    _board(canvas, scene, 4)
    canvas.restoreState()
    canvas.setDash(2, 2)
    canvas.rect(0, 0, *TILE)


def _strips(canvas: Canvas, scene: Scene) -> None:
    _ruler(canvas)
    _text(
        canvas,
        0,
        TILE[1] - 8,
        "Cut out each strip, keeping its black border and no white rim.",
        3.5,
    )
    for number, squares in enumerate(_paired_squares(scene)[:4]):
        row, column = divmod(number, 2)
        place = np.array([15 + 120 * column, 40 + 65 * row])
        _strip(canvas, squares - squares.min(axis=(0, 1)) + place)


def _overview(canvas: Canvas, scene: Scene, tiles: dict[str, Array]) -> None:
    extent = np.max(list(tiles.values()), axis=0) + TILE
    scale = float((np.array([160, 115]) / extent).min())
    canvas.saveState()
    canvas.translate(0, TILE[1] - scale * extent[1])
    canvas.scale(scale, scale)
    canvas.setLineWidth(0.12 / scale)
    canvas.setStrokeGray(0.7)
    for name, origin in tiles.items():
        canvas.rect(*origin, *TILE)
        x, y = origin + TILE * [0.44, 0.45]
        _text(canvas, x, y, name, 3 / scale, 0.7)
    canvas.setStrokeGray(0)
    _board(canvas, scene, 2.2 / scale)
    canvas.restoreState()

    board = f"Board: matte black, {MM * scene.board.width:.0f} × {MM * scene.board.height:.0f} mm."
    ball = f"Ball: {scene.ball.colour}, {2 * MM * scene.ball.radius:.0f} mm. Parts: opaque white."
    lips = [p.back for part in parts(scene) for p in part.prisms if p.name == "back lip"]
    steps = [
        step.format(back=MM * min(lips, default=0)) for step in STEPS if lips or "{" not in step
    ]
    lines = [f"{board} {ball}", "", *(f"{n}. {step}" for n, step in enumerate(steps, 1))]
    for row, line in enumerate(lines):
        _text(canvas, 0, 50 - 6 * row, line, 3.6)
    counts = Counter(
        f"{piece.name}, {piece.size[0]:.1f} × {piece.size[1]:.1f}, {piece.stock}"
        for piece in sorted(pieces(scene), key=lambda piece: piece.name)
    )
    spacing = min(5.0, TILE[1] / (len(counts) + 1))
    for row, (line, count) in enumerate(counts.items(), 1):
        _text(canvas, 167, TILE[1] - spacing * row, f"{count} × {line}", 0.58 * spacing)
