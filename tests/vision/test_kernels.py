"""The kernels on odd sizes, padded rows and NaNs. A checked build turns overruns into errors."""

import numpy as np
import pytest
from scipy import ndimage

from samelaw._ext.tracking_ball import gather_chroma, gather_luma
from samelaw._ext.tracking_blobs import find_blobs
from samelaw._ext.tracking_disc import fit_disc
from samelaw._ext.tracking_edges import find_edges, fit_motion, outline_change
from samelaw.vision.disc import FIRST_SPREAD
from samelaw.vision.outline import side_probes

# A function that cannot raise reports an overrun as an unraisable exception.
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
SHAPES = [(1, 1), (2, 7), (23, 5), (37, 61)]
WILD = [np.nan, np.inf, -np.inf, 0, 1e300, -1e9, 1e-300]


def planes(random, rows, columns):
    """Views into wider arrays, as a decoder gives them."""
    return [
        random.integers(0, 256, (scale * rows + 3, scale * columns + 5), np.uint8)[2:-1, 1:-4]
        for scale in (2, 1, 1)
    ]


def spoilt(random, values, share=0.15):
    values = np.array(values, float)
    return np.where(random.random(values.shape) < share, random.choice(WILD, values.shape), values)


@pytest.mark.parametrize("shape", SHAPES)
def test_blobs_are_the_connected_components(shape):
    random = np.random.default_rng(1)
    luma, u, v = planes(random, *shape)
    tall = random.random(((shape[0] + 1) // 2, shape[1])) < 0.25
    coloured = tall.repeat(2, axis=0)[: shape[0]]
    luma[:], u[:], v[:] = 40, np.where(coloured, 200, 128), 128
    labels, count = ndimage.label(coloured, np.ones((3, 3)))
    areas = sorted(area for area in np.bincount(labels.ravel())[1:] if area >= 4)

    zeros, blobs = np.zeros(shape, np.uint8), np.empty((8, 10))
    scratch = np.empty(shape[0], np.uint8), zeros.copy(), np.empty((zeros.size, 2), np.intc)
    count = find_blobs(luma, u, v, zeros, zeros, (1.0, 0.0, 0.0), 20, 64, 128, *scratch, blobs)
    assert sorted(blobs[:count, 1]) == areas[-8:]


@pytest.mark.parametrize("shape", [*SHAPES, (90, 70)])
def test_edges_survive_wild_geometry(shape):
    random = np.random.default_rng(2)
    square = side_probes(0.03 * np.array([[1.0, 1], [3, 1], [3, 3], [1, 3]]))
    for _ in range(200):
        luma = planes(random, *shape)[0]
        view = spoilt(random, np.diag([*random.uniform(-100, 1500, 2), 1]), 0.03)
        probes, edges = spoilt(random, square, 0.03), np.empty((len(square), 4))
        reach, black, white = spoilt(random, [0.012, 30, 220])
        found = find_edges(luma, view, probes, edges, reach, black, white, (np.nan, 0.0, 1.0))
        assert found == np.count_nonzero(np.isfinite(edges[:, 0]))
        assert not np.any(np.abs(edges[:, 0]) > 0.04)
        step = np.empty(3)
        fit_motion(probes[:, 1:4].copy(), edges, np.ones(3), np.zeros(3), 0.003, step)
        share, *_ = outline_change(probes, edges, tuple(step), np.zeros((len(probes), 2)))
        assert isinstance(share, float)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_disc_fit_survives_wild_geometry(shape):
    random = np.random.default_rng(3)
    zeros = np.zeros(shape, np.uint8)
    usual = [0, 0, 0, 0, 0, 0.3, 0, 0.16, 60, 0, 0, 0, 0, 0]
    for _ in range(100):
        frame = planes(random, *shape)
        centre = tuple(spoilt(random, random.uniform(-3, 3 + np.array(shape[::-1]))))
        to_radii = tuple(spoilt(random, [0.16, 0, 0, -0.16], 0.05))
        disc = spoilt(random, usual, 0.03)
        cells, pixels = np.empty((2, random.integers(0, 400), 4), np.float32)
        count = gather_chroma(
            *frame, zeros.view(np.int8), zeros, (1.0, 0.0, 0.0), (1.0, 900.0, 50.0), 1.0,
            centre, to_radii, tuple(disc[5:7]), 1.5, True, cells,
        )  # fmt: skip
        assert count <= min(len(cells), zeros.size)
        assert gather_luma(frame[0], cells[:count], centre, to_radii, disc, 200, 0, pixels) <= len(
            pixels
        )
        fitted = disc.copy()
        _, error = fit_disc(cells[:count], disc, FIRST_SPREAD, fitted)
        assert not error < 1 or np.isfinite(fitted[:2]).all()
