"""Profiles, the centre path, parts and the camera against closed forms, SciPy and OpenCV."""

import math

import cv2
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

from samelaw.world.base import keyed_generator
from samelaw.world.camera import Camera, letterbox, transform
from samelaw.world.checks import geometry_fault
from samelaw.world.law import STATED_LAW
from samelaw.world.parts import parts
from samelaw.world.path import centre_path, release_point
from samelaw.world.profile import Arc, Bend, Blend, Hump, Line, Points, Wave, evaluate
from samelaw.world.scene import Board, Deflector, Rail, Scene

X = np.linspace(0.1003, 1.0997, 331)
LINE = Line(x=0.1, y=0.45, slope=-0.06)
WAVE = Wave(x=0.1, amplitude=0.015, frequency=3, phase=1.3)
FADE = np.clip((X - 0.4) / 0.2, 0, 1)
KNOTS = np.linspace(0.1, 1.1, 9)
HEIGHTS = {
    "line": ([LINE], 0.45 - 0.06 * (X - 0.1)),
    "wave": ([WAVE], 0.015 * np.sin(6 * np.pi * (X - 0.1) + 1.3)),
    "bend": ([Bend(x=0.5, slope=0.4, width=0.02)], 0.008 * np.log1p(np.exp((X - 0.5) / 0.02))),
    "hump": (
        [Hump(x=0.5, width=0.2, height=0.03)],
        0.03 * np.maximum(1 - ((X - 0.5) / 0.1) ** 2, 0) ** 3,
    ),
    "arc": (
        [Arc(x=1.1, y=0.2, angle_deg=0, curvature=0.5, length=2)],
        2.2 - np.sqrt(4 - (X - 1.1) ** 2),
    ),
    "points": ([Points(points=list(zip(KNOTS, 0.2 * KNOTS**3, strict=True)))], 0.2 * X**3),
    "blend": (
        [Blend(span=(0.4, 0.6), into=[LINE])],
        (0.456 - 0.06 * X) * (35 * FADE**4 - 84 * FADE**5 + 70 * FADE**6 - 20 * FADE**7),
    ),
}


def scene_of(*profile, **fields):
    rail = Rail(span=(0.1, 1.1), release_x=0.11, stop_x=1.08, profile=profile)
    return Scene(name="test", family="track", rail=rail, **fields)


@pytest.mark.parametrize("kind", HEIGHTS)
def test_a_term_has_its_formula_and_its_derivatives(kind):
    terms, heights = HEIGHTS[kind]
    jet = evaluate(terms, X)
    np.testing.assert_allclose(jet[0], heights, atol=1e-12)
    differences = (evaluate(terms, X + 1e-7) - evaluate(terms, X - 1e-7)) / 2e-7
    np.testing.assert_allclose(jet[1:], differences[:2], atol=1e-4)


def test_the_ball_has_the_papers_radii_and_inertia():
    scene = scene_of(LINE)
    assert scene.rolling_radius == pytest.approx(0.0155, abs=1e-5)
    assert scene.ride_height == pytest.approx(0.0147, abs=1e-5)
    assert STATED_LAW.rail_gravity(scene) == pytest.approx(9.81 * 3 / 5)


def test_the_centre_path_keeps_its_distance_and_has_the_length_of_a_quadrature():
    scene = scene_of(LINE, WAVE)
    path, offset = centre_path(scene), scene.ride_height
    edge_x = np.linspace(0.05, 1.15, 40_001)
    edge = edge_x + 1j * evaluate([LINE, WAVE], edge_x)[0]
    gaps = np.abs((path.x + 1j * path.y)[::50, None] - edge).min(1)
    np.testing.assert_allclose(gaps, offset, atol=1e-7)

    def growth(x):
        _, slope, second = evaluate([LINE, WAVE], np.array([x]))[:, 0]
        return math.hypot(1, slope) - offset * second / (1 + slope**2)

    assert path.end == pytest.approx(quad(growth, 0.11, 1.08)[0], abs=1e-8)
    turning = np.gradient(path.angle, path.s)
    np.testing.assert_allclose(path.curvature[1:-1], turning[1:-1], atol=1e-3)


def test_projection_undoes_placing_also_beyond_the_ends():
    path = centre_path(scene_of(LINE, WAVE))
    s = np.linspace(-0.05, path.end + 0.05, 200)
    angle = np.interp(s, path.s, path.angle)
    x, y = (path.position(s) + 0.004 * np.c_[-np.sin(angle), np.cos(angle)]).T
    x[5] = s[5] = np.nan
    arc, height = path.project(x, y)
    np.testing.assert_allclose(arc, s, atol=1e-5)
    np.testing.assert_allclose(height, 0 * s + 0.004, atol=1e-6)


def test_the_ball_touches_both_plates_and_the_stop():
    scene = scene_of(Line(x=0, y=0.4, slope=0))
    far, near, stop = parts(scene)[0].prisms
    x, y = release_point(scene)
    assert x == pytest.approx(0.11)
    for plate, inner in ((far, far.front), (near, near.back)):
        assert math.hypot(y - plate.outline[:, 1].max(), scene.ball.z - inner) == pytest.approx(
            0.02
        )
    assert stop.outline[:, 0].min() == pytest.approx(1.08 + 0.02)


def test_overlap_agrees_with_a_linear_programme():
    generator, verdicts = np.random.default_rng(1), []
    for _ in range(60):
        plates = [
            Deflector(centre=generator.uniform(0.2, 0.3, 2), angle_deg=generator.uniform(-90, 90))
            for _ in range(2)
        ]
        # A plate with its lips spans ±60 mm along, and -5 to 10 mm across. Find the deepest point.
        sides = [
            (*normal, 1, reach + normal @ plate.centre)
            for plate in plates
            for normal, reach in zip(
                (plate.tangent, -plate.tangent, plate.normal, -plate.normal),
                (0.06, 0.06, 0.01, 0.005),
                strict=True,
            )
        ]
        rows = np.array(sides)
        depth = -linprog([0, 0, -1], rows[:, :3], rows[:, 3], bounds=(None, None)).fun
        if abs(depth) > 2e-4:
            fault = geometry_fault(scene_of(LINE, deflectors=plates))
            assert fault == ("deflector 1 overlaps deflector 2" if depth > 0 else None)
            verdicts.append(depth > 0)
    assert 10 < sum(verdicts) < len(verdicts) - 10


def test_a_plate_hidden_inside_the_rail_overlaps_it():
    small = Deflector(centre=(0.6, 0.4), angle_deg=0, length=0.01, thickness=0.004)
    assert geometry_fault(scene_of(LINE, deflectors=[small])) == "rail overlaps deflector 1"


def test_measured_markers_must_run_counter_clockwise():
    squares = Board().white_squares
    assert geometry_fault(scene_of(LINE, board=Board(markers=squares.tolist()))) is None
    reversed_board = Board(markers=squares[:, ::-1].tolist())
    assert "markers[0]" in geometry_fault(scene_of(LINE, board=reversed_board))


def test_the_frame_spans_the_papers_width_in_the_balls_plane():
    corners = transform(np.linalg.inv(Camera().homography(0.0279)), np.array([[0, 720], [1280, 0]]))
    np.testing.assert_allclose(corners[1] - corners[0], [1.3119, 0.73795], atol=5e-5)
    np.testing.assert_allclose(corners.mean(0), [0.6, 0.3375])


def test_a_turned_camera_projects_as_opencv_does():
    camera = Camera(position=(0.5, 0.4, 1.7), rotation_deg=(3, -5, 2), focal=1.2)
    turn = Rotation.from_euler("xyz", camera.rotation_deg, degrees=True).as_matrix()
    to_opencv = np.diag([1, -1, -1]) @ turn.T
    lens = np.array([[1536.0, 0, 640], [0, 1536, 360], [0, 0, 1]])
    points = np.c_[np.random.default_rng(2).random((9, 2)), np.full(9, 0.03)]
    pose = cv2.Rodrigues(to_opencv)[0], -to_opencv @ camera.position
    expected = cv2.projectPoints(points, *pose, lens, None)[0][:, 0]
    np.testing.assert_allclose(camera.project(points[:, :2], 0.03), expected, atol=1e-5)


def test_letterboxes():
    assert letterbox((832, 480)) == (0, 6, 832, 468)
    assert letterbox((1000, 360)) == (180, 0, 640, 360)
    corner = transform(letterbox((832, 480)).homography, np.array([1280, 720]))
    np.testing.assert_allclose(corner, [832, 474])


def test_a_key_names_one_stream():
    first = keyed_generator("ab", 1).random()
    assert first == keyed_generator("ab", 1).random()
    assert first != keyed_generator("a", "b1").random()
