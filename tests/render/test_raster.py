import numpy as np
import pytest
from support.pictures import RIG, centroid

from samelaw.render import mesh
from samelaw.render.raster import NOTHING, view
from samelaw.world.camera import Camera
from samelaw.world.parts import box, parts

TILTED = Camera(position=(1.0, 0.6, 1.7), rotation_deg=(-9, 14, 3), focal=1.2)


@pytest.mark.parametrize("seed", range(4))
def test_a_triangle_covers_its_projected_area_about_its_centroid(seed):
    corners = np.random.default_rng(seed).uniform([0.2, 0.1], [1.0, 0.6], (3, 2))
    cover = view(mesh.at_depth(corners, 0.03)[None], np.ones((1, 1)), TILTED).means[..., 0]
    pixels = TILTED.project(corners, 0.03)
    assert cover.sum() == pytest.approx(abs(np.linalg.det(pixels[1:] - pixels[0])) / 2, rel=2e-3)
    assert centroid(cover) == pytest.approx(pixels.mean(axis=0), abs=0.05)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_face_wins_in_either_order(order):
    faces = [(box(0.3, 0.9, 0.1, 0.5), 0.01), (box(0.5, 0.7, 0.2, 0.4), 0.04)][::order]
    drawn = mesh.quads(np.array([mesh.at_depth(*face) for face in faces]))
    seen = view(drawn.corners, drawn.corners[:, 0, 2:], TILTED)
    column, row = TILTED.project(np.array([0.6, 0.3]), 0.04).astype(int)
    assert seen.means[row, column, 0] == pytest.approx(0.04)
    assert seen.layers[row, column] == pytest.approx([0.04, 0.04, 1])
    assert seen.layers[0, 0, 0] == NOTHING
    near, far, share = seen.layers[(seen.layers[..., 2] < 1) & (seen.layers[..., 1] > 0)].T
    assert len(share) > 100
    assert np.allclose(near, 0.04) and np.allclose(far, 0.01)


def test_a_floor_that_passes_behind_the_camera_ends_at_its_far_edge():
    floor = mesh.quads(np.array([[[-9, 0, 9], [9, 0, 9], [9, 0, 0], [-9, 0, 0]]], float))
    cover = view(floor.corners, np.ones((2, 1)), Camera()).means[..., 0]
    edge = Camera().project(np.zeros(2))[1]
    assert cover.sum(axis=0) == pytest.approx(720 - edge, abs=1 / 16)


def test_every_prism_is_closed_and_faces_outward():
    for prism in (prism for part in parts(RIG) for prism in part.prisms):
        x, y = prism.outline.T
        area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
        volume = np.linalg.det(mesh.solid(prism).corners).sum() / 6
        assert volume == pytest.approx(area * (prism.front - prism.back))
