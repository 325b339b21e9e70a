"""Procedural surfaces: factors around 1 on a grid in metres, the same for every scene."""

import cv2
import numpy as np

from samelaw.render.film import Floats, blurred
from samelaw.world.base import keyed_generator

TEXEL = 0.001


def paint(shape: tuple[int, int], wear: float) -> Floats:
    """Rolled matte paint, wiped and scuffed with use."""
    wiped = _noise("wipes", shape, 9, 120) * np.maximum(_noise("wiped", shape, 170, 200), 0)
    marks = (
        0.05 * _noise("clouds", shape, 140, 170)
        + 0.018 * _noise("mottle", shape, 22, 26)
        + 0.016 * _noise("roller", shape, 260, 30)
        + 0.028 * _noise("stipple", shape, 2.2, 2.2)
        + 0.022 * wiped
        + _scuffs(shape)
    )
    return np.asarray(np.exp(wear * marks), np.float32)


def plaster(shape: tuple[int, int], wear: float) -> Floats:
    marks = (
        0.018 * _noise("trowel", shape, 130, 90)
        + 0.007 * _noise("float", shape, 20, 20)
        + 0.026 * _noise("sand", shape, 3.5, 4.5)
    )
    return np.asarray(np.exp(wear * marks), np.float32)


def polish(shape: tuple[int, int], wear: float) -> Floats:
    """What the room's reflection and handling do to white acrylic."""
    down, across = (np.arange(count, dtype=np.float32) for count in shape)
    bands = (across + 0.55 * down[:, None]) / 83
    reflection = 0.022 * np.tanh(2.5 * np.sin(bands) + 1.8 * np.sin(2.3 * bands + 1))
    marks = 0.009 * _noise("smudges", shape, 24, 38) + 0.005 * _noise("haze", shape, 3, 7)
    return np.asarray(1 + reflection + wear * (marks - 0.12 * _scuffs(shape)), np.float32)


def oak(shape: tuple[int, int], wear: float) -> Floats:
    """Staves that run along the rows, with their figure, pores and joints; shape (*shape, 3)."""
    stave_width = 85
    rows = np.arange(shape[0])
    stave = rows // stave_width
    tone, shift = keyed_generator("staves").uniform(-1, 1, (2, stave[-1] + 1)).astype(np.float32)
    rings = rows.astype(np.float32)[:, None] / 26 + 1.3 * _noise("figure", shape, 60, 420)
    rings += 9 * shift[stave, None]
    darkness = (
        0.36 * (rings % 1) ** 3
        + 0.13 * tone[stave, None]
        + 0.11 * _noise("streaks", shape, 22, 260)
        + 0.09 * _noise("pores", shape, 3, 14)
        + 0.35 * (rows % stave_width < 2)[:, None]
        + 0.04 * wear * _noise("stains", shape, 70, 90)
        - 0.08
    )
    return np.asarray(np.exp(-darkness[..., None] * [0.85, 1.0, 1.15]), np.float32)


def _noise(name: str, shape: tuple[int, int], down: float, across: float) -> Floats:
    """Smooth noise of about unit spread, with features `down` by `across` texels."""
    knots = keyed_generator("texture", name).random(
        (int(shape[0] / down) + 3, int(shape[1] / across) + 3), np.float32
    )
    smooth = cv2.resize(4 * knots - 2, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)
    return np.asarray(smooth[: shape[0], : shape[1]], np.float32)


def _scuffs(shape: tuple[int, int]) -> Floats:
    """Faint curved scratches and specks of dust, too dim to pass for a part."""
    random = keyed_generator("scuffs")
    marks = np.zeros(shape, np.uint8)
    steps = np.linspace(-1, 1, 12)[:, None]
    for longest, count, strongest in ((70, 60, 80), (8, 90, 130), (0.5, 260, 255)):
        for _ in range(round(count * marks.size / 1e6)):
            along = random.uniform(-longest, longest, 2) * [1, 0.6]
            bow = random.uniform(-0.15, 0.15) * along[::-1] * [-1, 1]
            curve = random.uniform(0, shape[::-1]) + steps * along + steps**2 * bow
            strength = strongest * random.uniform(0.3, 1) ** 2
            cv2.polylines(
                marks, [(16 * curve).astype(np.int32)], False, strength, 1, cv2.LINE_AA, 4
            )
    return blurred(np.asarray(marks / 255, np.float32), 0.5)
