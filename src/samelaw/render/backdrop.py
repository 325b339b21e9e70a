"""The empty set: the board with its markers and feet, on a table before a wall."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from samelaw.errors import InputError
from samelaw.render import mesh, textures
from samelaw.render.archive import read_archive, write_archive
from samelaw.render.film import Floats, blurred, resized
from samelaw.render.look import Look
from samelaw.render.mesh import Triangles
from samelaw.render.raster import grid, rays, view
from samelaw.render.tracer import BOARD_AS_TRACED, Tracer
from samelaw.world.base import Array, validated
from samelaw.world.camera import FRAME_SIZE, Camera
from samelaw.world.parts import Prism, box
from samelaw.world.scene import Board

BOARD_THICKNESS = 0.018
WALL = -0.3
TABLE_FRONT = 0.55
ROOM = 8.0  # Half the width of the wall and the table.
PAPER = 0.8  # The reflectance of the markers' white squares, and of the ink between them.
INK = 0.007
SHEEN = 0.016  # The board's reflectance toward the lamp's mirror direction.
WALL_DEFOCUS = 0.8  # Pixels.


@dataclass(frozen=True, eq=False)
class Backdrop:
    """`radiance` is the finished picture's, and `light` the traced one's before any texture.

    `polish` multiplies the parts' radiance. `layers` are a View's, and `facing`
    is the part of each pixel's normal that lies along z.
    """

    board: Board
    camera: Camera
    look: Look
    radiance: Floats
    light: Floats
    polish: Floats
    layers: Floats
    facing: Floats

    def save(self, path: Path | str) -> None:
        header = {name: getattr(self, name).model_dump() for name in ("board", "camera", "look")}
        arrays = {name: getattr(self, name).astype(np.float16) for name in _PLANES}
        write_archive(path, "backdrop", header, arrays)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        header, arrays = read_archive(path, "backdrop")
        return cls(
            validated(Board, header["board"], str(path)),
            validated(Camera, header["camera"], str(path)),
            validated(Look, header["look"], str(path)),
            *(arrays[name].astype(np.float32) for name in _PLANES),
        )


_PLANES = ("radiance", "light", "polish", "layers", "facing")


def room_solids(board: Board) -> dict[str, Triangles]:
    """The set by material. The feet lie flat, so that a ball can roll across the table."""
    return {
        "board": mesh.solid(_panel(board)),
        "wall": mesh.solid(_block(-ROOM, ROOM, -ROOM, ROOM, WALL - 0.1, WALL)),
        "table": mesh.solid(_block(-ROOM, ROOM, -0.04, 0, WALL, TABLE_FRONT)),
        "steel": mesh.joined(mesh.solid(prism) for foot in _feet(board) for prism in foot),
    }


def trace_backdrop(board: Board, camera: Camera, look: Look, workers: int = 1) -> Backdrop:
    """Traces the empty set, which every scene with this board, camera and look shares."""
    if camera.position[2] < 0.1 or camera.position[1] <= 0 or camera.rotation[2, 2] < 0.2:
        raise InputError("camera: it must be above the table, before the board and facing it")
    solids = room_solids(board)
    finishes = _finishes(board, look)
    drawn = [mesh.joined([solids[name], *finishes.get(name, [])]) for name in solids]
    every = mesh.joined(drawn)
    which = np.repeat(np.eye(len(drawn)), [len(piece.gain) for piece in drawn], axis=0)

    step = look.sampling.room_step
    tracer = Tracer(solids, board, camera, look, workers)
    noisy = tracer.trace(look.sampling.room, step)
    shares = view(every.corners, which, camera, step).means
    values = np.column_stack([which * every.gain[:, None], np.abs(every.normals[:, 2])])
    seen = view(every.corners, values, camera)

    radiance = np.zeros((*FRAME_SIZE[::-1], 3), np.float32)
    light = np.zeros_like(noisy)
    for index, name in enumerate(solids):
        if not seen.means[..., index].any():
            continue
        # Each surface is denoised alone, so that none bleeds into its neighbour.
        threshold = min(np.float32(0.999), np.float32(shares[..., index].max()))
        own = tracer.denoised(noisy, shares[..., index] >= threshold)
        light += shares[..., index, None] * own
        surface = resized(own, FRAME_SIZE)
        if name == "board":
            surface = _painted(surface / BOARD_AS_TRACED[0], board, camera, look)
        elif name == "wall":
            surface *= blurred(_laid(textures.plaster, _upright(WALL), camera, look), WALL_DEFOCUS)
        elif name == "table":
            plane = np.array([[1, 0, -0.4], [0, 0, 0], [0, 1, WALL]])
            surface *= _laid(textures.oak, plane, camera, look, supersample=2)
        else:
            surface *= _laid(textures.paint, _upright(0.1), camera, look) ** 2
        radiance += seen.means[..., index, None] * surface

    light = resized(light, grid(look.sampling.shadow_step))
    polish = _laid(textures.polish, _upright(0.04), camera, look)
    planes = radiance, light, polish, seen.layers, seen.means[..., -1]
    # Rounded as the file rounds them, so that a stored backdrop gives the same stills.
    return Backdrop(board, camera, look, *(p.astype(np.float16).astype(np.float32) for p in planes))


def _painted(white: Floats, board: Board, camera: Camera, look: Look) -> Floats:
    """The board's radiance, from that of a white surface in its place."""
    marks = _laid(textures.paint, _upright(0), camera, look)
    reflectance = marks * np.array(look.materials.board, np.float32)
    reflectance += marks**2 * _sheen(board, camera, look)

    squares = board.white_squares
    inked = squares[:0]
    if board.markers is None:
        # The strips alternate white and black toward the middle of the board.
        inward = np.sign(board.width / 2 - squares[:, :1, :1])
        inked = squares + inward * (squares[:, 1:2] - squares[:, :1])
    printed = mesh.quads(mesh.at_depth(np.concatenate([squares, inked]), 0.0))
    tones = np.repeat([[1, PAPER], [1, INK]], [2 * len(squares), 2 * len(inked)], axis=0)
    cover = view(printed.corners, tones, camera).means
    return np.asarray(
        white * (reflectance * (1 - cover[..., :1]) + cover[..., 1:] * marks**0.15), np.float32
    )


def _sheen(board: Board, camera: Camera, look: Look) -> Floats:
    """The broad gloss of matte paint, strongest where the board mirrors the lamp."""
    width, height = grid(16)
    pixels = np.stack([*np.meshgrid(np.arange(width), np.arange(height)), np.ones((height, width))])
    ray = (pixels.transpose(1, 2, 0) + np.array([0.5, 0.5, 0])) @ rays(camera, 16).T
    point = camera.position - ray * camera.position[2] / np.minimum(ray[..., 2:], -1e-3)
    to_lamp = look.light.position(board) - point
    halfway = mesh.unit(mesh.unit(to_lamp) - mesh.unit(ray))
    lobe = SHEEN * look.light.share * np.exp(12 * (halfway[..., 2] ** 2 - 1))
    return resized(lobe.astype(np.float32), FRAME_SIZE)[..., None]


def _upright(z: float) -> Array:
    return np.diag([1.0, 1.0, z])


def _laid(
    texture: Callable[[tuple[int, int], float], Floats],
    plane: Array,
    camera: Camera,
    look: Look,
    supersample: int = 1,
) -> Floats:
    """A texture as the camera sees it, mirrored without end on the `plane` (u, v, 1) to space."""
    from_eye = plane - np.outer(camera.position, [0, 0, 1])
    to_pixels = np.linalg.inv(rays(camera)) @ from_eye @ np.diag([*2 * [textures.TEXEL], 1])
    finer = np.array([[1, 0, -0.5], [0, supersample, -0.5], [0, 0, 1]])
    size = FRAME_SIZE[0], supersample * FRAME_SIZE[1]
    texels = texture((700, 1400), look.materials.wear)
    image = cv2.warpPerspective(texels, finer @ to_pixels, size, borderMode=cv2.BORDER_REFLECT)
    image = cv2.resize(image, FRAME_SIZE, interpolation=cv2.INTER_AREA)
    return np.atleast_3d(np.asarray(image, np.float32))


def _finishes(board: Board, look: Look) -> dict[str, list[Triangles]]:
    steel = []
    for sole, upright in _feet(board):
        steel += [mesh.rim(prism, look.light, 0.001, 1.6, 1.3) for prism in (sole, upright)]
        middle = upright.outline.mean(axis=0)
        steel += [
            mesh.screw(middle + np.array([side, 0.002]), upright.front, look.light, 0.0036, 2.2)
            for side in (-0.011, 0.011)
        ]
    return {"board": [mesh.rim(_panel(board), look.light, 0.0016, 1.9, 1.3)], "steel": steel}


def _panel(board: Board) -> Prism:
    return _block(0, board.width, 0, board.height, -BOARD_THICKNESS, 0)


def _feet(board: Board) -> list[tuple[Prism, Prism]]:
    """Two steel angle brackets, each a sole and an upright."""
    return [
        (
            _block(x - 0.022, x + 0.022, 0, 0.003, 0.003, 0.1),
            _block(x - 0.022, x + 0.022, 0, 0.026, 0, 0.003),
        )
        for x in (0.19 * board.width, 0.81 * board.width)
    ]


def _block(
    left: float, right: float, bottom: float, top: float, back: float, front: float
) -> Prism:
    return Prism("block", box(left, right, bottom, top), back, front)
