from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from support.pictures import DRAFT, RIG, centroid, linear, pixel_centres, steady, still

from samelaw.errors import InputError
from samelaw.render.canvas import letterboxed
from samelaw.render.look import Lens
from samelaw.render.still import Still
from samelaw.render.video import render_video, video_frames
from samelaw.world.camera import Camera, letterbox, transform
from samelaw.world.parts import parts
from samelaw.world.path import release_point
from samelaw.world.scene import Ball
from samelaw.world.trajectory import Trajectory

TILTED = Camera(position=(0.9, 0.5, 1.7), rotation_deg=(-6, 11, 3))
HUE_WINDOWS = {"orange": (-5, 40), "green": (105, 157), "blue": (200, 244), "magenta": (300, 345)}
ROLLING = steady(release_point(RIG), (0.9, -0.09))
CLIP = {"fps": 24, "frames": 10, "size": (832, 480)}


def frames(motion, scene=RIG, picture=None, **settings):
    settings = {"fps": 24, "frames": 1} | settings
    return list(video_frames(scene, picture or still(RIG), motion, **settings))


def coverage(scene, motion, **settings):
    """The ball's matte in the last frame, from how much it hides of a far, plain background."""
    surfaces = np.zeros((5, 720, 1280), np.int16)
    surfaces[:2], surfaces[2] = -30000, 255
    look = DRAFT.model_copy(update={"lens": Lens(exposure=1e-6)})
    grey = np.full((720, 1280, 3), 190, np.uint8)
    shown = frames(motion, scene, Still(look, grey, grey, surfaces), **settings)[-1]
    return 1 - linear(shown[..., 1]) / linear(np.array(190))


def outline(scene, point):
    """Pixels on the circle along which the camera's rays graze the ball."""
    camera, radius = scene.camera, scene.ball.radius
    axis = np.array([*point, scene.ball.z]) - camera.position
    sine = radius / np.linalg.norm(axis)
    sideways = np.linalg.svd(axis[None])[2][1:]
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) @ sideways
    points = camera.position + axis * (1 - sine**2) + radius * np.sqrt(1 - sine**2) * circle
    return np.array([camera.project(point[:2], point[2]) for point in points], np.float32)


def saturated(picture):
    return np.ptp(picture, axis=-1) > 50


def decoded(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


@pytest.mark.parametrize("camera", [Camera(), TILTED])
@pytest.mark.parametrize("radius", [0.02, 0.03])
def test_the_ball_has_the_exact_perspective_outline(camera, radius):
    scene = RIG.model_copy(update={"camera": camera, "ball": Ball(radius=radius, z=radius + 0.008)})
    for point in np.random.default_rng(0).uniform([0.1, 0.1], [1.1, 0.6], (5, 2)):
        matte, exact = coverage(scene, steady(point)), cv2.moments(outline(scene, point))
        centre = np.array([exact["m10"], exact["m01"]]) / exact["m00"]
        assert centroid(matte) == pytest.approx(centre, abs=0.02)
        assert matte.sum() == pytest.approx(exact["m00"], rel=0.004)


@pytest.mark.parametrize(("shutter", "speed"), [(None, 2.0), (1 / 48, 1.0), (0, 2.0)])
def test_blur_is_centred_on_the_frame_time_and_as_long_as_the_shutter(shutter, speed):
    settings = {} if shutter is None else {"shutter": shutter}
    moving = coverage(RIG, steady((0.6 - speed / 24, 0.3), (speed, 0)), frames=2, **settings)
    resting = coverage(RIG, steady((0.6, 0.3)))
    assert centroid(moving) == pytest.approx(centroid(resting), abs=0.03)
    x = pixel_centres(moving.shape)[..., 0] - centroid(resting)[0]
    spread = np.average(x**2, weights=moving) - np.average(x**2, weights=resting)
    length = speed * settings.get("shutter", 1 / 240) * 1280 / 1.3119
    assert spread == pytest.approx(length**2 / 12, rel=0.06, abs=0.01)


@pytest.mark.parametrize(
    ("point", "hiding"),
    [
        ((0.3, 0.512), "near plate"),
        ((0.3, 0.485), "near plate"),
        ((0.4, 0.113), "front lip"),
        ((0.79, 0.323), "front lip"),
    ],
    ids=["low on the rail", "through the rail", "low in the tray", "on a deflector"],
)
def test_what_stands_in_front_hides_the_ball(point, hiding):
    shown = saturated(frames(steady(point))[0])
    disc = cv2.fillPoly(np.zeros((720, 1280), np.uint8), [outline(RIG, point).astype(int)], 1)
    rows, columns = np.nonzero(cv2.erode(disc, np.ones((4, 4))))
    pixels = np.column_stack([columns, rows]) + 0.5
    aside = np.linalg.norm(
        transform(np.linalg.inv(RIG.camera.homography(0.037)), pixels) - point, axis=1
    )
    surface = RIG.ball.z + np.sqrt(np.maximum(RIG.ball.radius**2 - aside**2, 0))
    hidden, doubtful = np.zeros((2, len(pixels)), bool)
    for prism in (prism for part in parts(RIG) for prism in part.prisms):
        face = RIG.camera.project(prism.outline, prism.front).astype(np.float32)
        inside = np.array([cv2.pointPolygonTest(face, tuple(pixel), True) for pixel in pixels])
        doubtful |= (inside > -2.5) & (surface < prism.front + 0.004)
        hidden |= (inside > 1) & (surface < prism.front - 0.004) & (prism.name == hiding)
    assert hidden.sum() > 3 and (~doubtful).sum() > 100
    assert not shown[rows, columns][hidden].any()
    assert shown[rows, columns][~doubtful].all()


def test_the_table_hides_a_ball_that_sinks_into_it():
    empty = still(RIG).empty
    resting, sunk, under = (
        (cv2.absdiff(frames(steady((0.6, y)))[0], empty).max(axis=-1) > 40).sum()
        for y in (0.02, 0.0, -0.03)
    )
    assert resting > 1100 and 0.4 * resting < sunk < 0.75 * resting and under == 0


def test_the_shadow_lies_on_the_line_from_the_lamp_through_the_ball():
    point, picture = np.array([1.0, 0.5]), still(RIG)
    frame = frames(steady(point))[0]
    lamp = DRAFT.light.position(RIG.board)
    shadow = point - (lamp[:2] - point) * RIG.ball.z / (lamp[2] - RIG.ball.z)
    passed = linear(frame[..., 1]) / linear(picture.empty[..., 1])
    for where, expected in ((shadow, 1 - DRAFT.light.share), (point + 1.3 * (point - shadow), 1)):
        column, row = RIG.camera.project(where).astype(int)
        assert passed[row, column] == pytest.approx(expected, abs=0.13)


@pytest.mark.parametrize("colour", HUE_WINDOWS)
def test_the_ball_keeps_inside_the_papers_hue_window(colour):
    scene = RIG.model_copy(update={"ball": Ball(colour=colour)})
    for point in (0.15, 0.6), (1.1, 0.15), release_point(RIG):
        frame = frames(steady(point), scene)[0][:630, 70:1210]
        hue = cv2.cvtColor(frame.astype(np.float32), cv2.COLOR_RGB2HSV)[saturated(frame), 0]
        low, high = HUE_WINDOWS[colour]
        assert len(hue) > 900 and low + 4 < hue.min() and hue.max() < high - 4


@pytest.mark.parametrize("size", [(1280, 720), (832, 480), (641, 641), (1920, 1080), (1000, 300)])
def test_frames_are_the_letterboxed_full_frames_and_start_with_the_first_frame(size):
    full, fitted = frames(ROLLING, frames=4), frames(ROLLING, frames=4, size=size)
    assert np.array_equal(full[0], still(RIG).first_frame)
    for whole, frame in zip(full, fitted, strict=True):
        assert np.array_equal(frame, letterboxed(whole, size))
    left, top, width, height = letterbox(size)
    method = cv2.INTER_AREA if width < 1280 else cv2.INTER_LINEAR
    expected = np.zeros_like(fitted[0])
    expected[top : top + height, left : left + width] = cv2.resize(
        full[0], (width, height), interpolation=method
    )
    assert cv2.absdiff(fitted[0], expected).max() <= 1


def test_a_ball_may_go_anywhere_and_leaves_no_trace():
    random = np.random.default_rng(1)
    places = random.uniform([-0.15, -0.1], [1.35, 0.8], (40, 2))
    places[[5, 12, 20, 30, 39]] = [
        [np.nan] * 2,
        [1e300, 0],
        [0.5, np.inf],
        [0.5, -50],
        [np.nan] * 2,
    ]

    def jumping(t):
        return Trajectory(t, *places[np.rint(24 * t).astype(int)].T)

    shown = frames(jumping, frames=40, size=(416, 240))
    empty = letterboxed(still(RIG).empty, (416, 240))
    for index in (5, 12, 20, 30, 39):
        assert np.array_equal(shown[index], empty)
    for index in (7, 25, 38):
        assert np.array_equal(shown[index], frames(steady(places[index]), size=(416, 240))[0])


@pytest.mark.parametrize("fps", [16, 30000 / 1001])
def test_the_file_is_tagged_timed_and_close_to_its_frames(tmp_path, fps):
    clip = CLIP | {"fps": fps}
    render_video(RIG, still(RIG), ROLLING, tmp_path / "clip.mp4", **clip)
    stored = decoded(tmp_path / "clip.mp4")
    assert [frame.time for frame in stored] == pytest.approx(np.arange(10) / fps)
    assert (stored[0].colorspace, stored[0].color_range) == (1, 1)  # BT.709, limited.
    for frame, exact in zip(stored, frames(ROLLING, **clip), strict=True):
        planes = frame.to_ndarray().astype(float)
        luma = exact @ [0.2126, 0.7152, 0.0722]
        red = cv2.resize((exact[..., 0] - luma) / 1.5748, (416, 240), interpolation=cv2.INTER_AREA)
        blue = cv2.resize((exact[..., 2] - luma) / 1.8556, (416, 240), interpolation=cv2.INTER_AREA)
        chroma = (planes[480:].reshape(2, 240, 416) - 128) * 255 / 224
        assert np.sqrt(np.mean(((planes[:480] - 16) * 255 / 219 - luma) ** 2)) < 1.5
        assert np.sqrt(np.mean((chroma - [blue, red])[:, red > 30] ** 2)) < 3.5


def test_noise_has_its_spread_and_follows_its_seed(tmp_path):
    def clip(name, **settings):
        render_video(RIG, still(RIG), ROLLING, tmp_path / name, **CLIP, crf=4, **settings)
        return (tmp_path / name).read_bytes()

    assert clip("a.mp4", noise=3, seed=1) == clip("b.mp4", noise=3, seed=1)
    assert clip("c.mp4", noise=3, seed=2) != clip("b.mp4", noise=3, seed=1)
    board = np.array(
        [frame.to_ndarray()[250:330, 100:400] for frame in decoded(tmp_path / "a.mp4")]
    )
    assert board.std(axis=0, ddof=1).mean() == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": (833, 480)}, "even width"),
        ({"size": (0, 480)}, "each side"),
        ({"fps": 0}, "fps must"),
        ({"frames": 0}, "frames from 1"),
        ({"shutter": 240}, "in seconds"),
        ({"crf": 60}, "crf must"),
        ({"out": "clip.nonsense"}, "cannot write"),
        ({"out": "clip.webm"}, "cannot write"),
        ({"out": "absent/clip.mp4"}, "cannot write"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        render_video(RIG, still(RIG), ROLLING, **CLIP | {"out": "clip.mp4"} | settings)
    assert not list(tmp_path.iterdir())


def test_a_still_of_the_wrong_shape_never_reaches_the_kernel():
    for shape in (np.s_[:, :100], np.s_[:100]):
        with pytest.raises(ValueError, match="first frame's size"):
            frames(ROLLING, picture=replace(still(RIG), empty=still(RIG).empty[shape].copy()))
