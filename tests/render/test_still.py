import multiprocessing
import zipfile

import cv2
import numpy as np
import pytest
import yaml
from support.pictures import DRAFT, LOOKS, RIG, backdrop, centroid, linear, pixel_centres, still

from samelaw.errors import InputError
from samelaw.render import archive
from samelaw.render.apparatus import apparatus
from samelaw.render.backdrop import room_solids
from samelaw.render.film import tone_tables
from samelaw.render.look import Lens, Light, Look
from samelaw.render.raster import view
from samelaw.render.still import Backdrop, Still, trace_backdrop, trace_still
from samelaw.render.tracer import Tracer
from samelaw.world.camera import Camera
from samelaw.world.parts import box, parts
from samelaw.world.profile import Hump
from samelaw.world.scene import Ball, Board, Deflector, Tray

EMPTY_SET = RIG.board, RIG.camera, DRAFT
MARKERS = [box(x, x + 0.04, y, y + 0.04) for x in (0.03, 0.9) for y in (0.05, 0.57)]
MEASURED = RIG.model_copy(
    update={
        "board": Board(width=1.0, height=0.64, markers=np.array(MARKERS).tolist()),
        "camera": Camera(position=(0.8, 0.55, 1.8), rotation_deg=(-7, 9, 2), focal=1.3),
    }
)
RELIT = DRAFT.model_copy(update={"light": Light(azimuth_deg=40, elevation_deg=25, size=0.4)})
HUMP = Hump(x=0.42, width=0.1, height=0.015)


def patch(picture, point, z=0.0, camera=RIG.camera, half=2):
    column, row = camera.project(np.array(point), z).astype(int)
    return picture[row - half : row + half + 1, column - half : column + half + 1].astype(float)


def silhouette(scene):
    """The parts' outline, from their prisms' faces at eight times the resolution."""
    fine = np.zeros((720 * 8, 1280 * 8), np.uint8)
    for prism in (prism for part in parts(scene) for prism in part.prisms):
        for z in np.linspace(prism.back, prism.front, 40):
            outline = 8 * scene.camera.project(prism.outline, z) - 0.5
            cv2.fillPoly(fine, [np.rint(16 * outline).astype(np.int32)], 255, shift=4)
    return cv2.resize(fine, (1280, 720), interpolation=cv2.INTER_AREA) / 255


def test_the_default_yaml_is_the_default_look():
    settings = yaml.safe_load((LOOKS / "default.yaml").read_text(encoding="utf-8"))
    assert settings == Look().model_dump(mode="json")


def test_every_level_survives_a_trip_through_linear_light():
    levels, radiances = tone_tables()
    steps = (radiances * len(levels) / 2).astype(int)
    assert levels[steps].tolist() == list(range(256))
    assert radiances[:200] == pytest.approx(linear(np.arange(200)), abs=2e-4)


@pytest.mark.parametrize(("scene", "look"), [(RIG, DRAFT), (MEASURED, RELIT)])
def test_parts_lie_where_the_world_puts_them(scene, look):
    depth, expected = still(scene, look).surfaces[0], silhouette(scene)
    above_the_feet = np.s_[:570]
    assert (depth[expected > 0.3] > 0).all()
    assert (depth[above_the_feet][expected[above_the_feet] == 0] > 0).sum() < 20


@pytest.mark.parametrize(("scene", "look"), [(RIG, DRAFT), (MEASURED, RELIT)])
def test_markers_lie_within_a_twentieth_of_a_pixel(scene, look):
    white = linear(still(scene, look).empty[..., 1])
    for square in scene.board.white_squares:
        corners = scene.camera.project(square)
        moments = cv2.moments(corners.astype(np.float32))
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        left, top = (corners.min(axis=0) - 4).astype(int)
        right, bottom = (corners.max(axis=0) + 5).astype(int)
        crop = white[top:bottom, left:right]
        # Clipped on both sides, so that neither texture nor fall-off moves the centroid.
        cover = np.clip(crop / np.percentile(crop, 70), 0.1, 0.9) - 0.1
        assert centroid(cover) + np.array([left, top]) == pytest.approx(centre, abs=0.05)


def test_the_tracer_and_the_rasteriser_share_a_camera():
    solid = apparatus(MEASURED, DRAFT.light).solid
    lamp_only = DRAFT.model_copy(update={"light": Light(share=1, azimuth_deg=9, elevation_deg=7)})
    traced = Tracer({"acrylic": solid}, MEASURED.board, MEASURED.camera, lamp_only).trace(4, 2)
    cover = view(solid.corners, np.ones((len(solid.gain), 1)), MEASURED.camera, 2).means[..., 0]
    assert (traced[cover == 1, 1] > 0).mean() > 0.99
    assert (traced[cover == 0, 1] > 0).sum() < 0.005 * cover.sum()


def test_parts_are_white_and_the_board_is_dark():
    picture = still(RIG).empty
    _, saturation, value = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2HSV))
    inside = silhouette(RIG)
    assert np.median(value[inside == 1]) > 200 and value[inside == 1].max() < 255
    assert saturation[inside == 1].max() < 0.25 * 255
    board = np.s_[90:630, 75:1205]
    assert value[board][cv2.dilate(inside, np.ones((7, 7)))[board] == 0].max() < 70


def test_the_two_plates_separate():
    far, near = (prism.front for prism in parts(RIG)[0].prisms)
    for x in (0.25, 0.4, 0.55):
        edge = 0.52 - 0.1 * (x - 0.1)
        far_level = patch(still(RIG).empty, (x, edge + 0.001), far, half=0).mean()
        near_level = patch(still(RIG).empty, (x, edge - 0.012), near).mean()
        assert 160 < far_level < near_level - 20


@pytest.mark.parametrize(("scene", "look", "side"), [(RIG, DRAFT, 1), (MEASURED, RELIT, -1)])
def test_shadows_fall_away_from_the_lamp(scene, look, side):
    shaded, lit = (
        linear(patch(still(scene, look).empty, (0.4 + offset, 0.074), camera=scene.camera)).mean()
        for offset in (side * 0.115, -side * 0.125)
    )
    assert shaded < 0.7 * lit


def changed(**fields):
    return RIG.model_copy(update=fields)


def edited(**fields):
    return changed(rail=RIG.rail.model_copy(update=fields))


@pytest.mark.parametrize(
    ("arm", "area"),
    [
        (edited(profile=(*RIG.rail.profile, HUMP)), (0.37, 0.47, 0.45, 0.51)),
        (edited(lower=(HUMP.model_copy(update={"height": -0.015}),)), (0.37, 0.47, 0.44, 0.5)),
        (changed(trays=(Tray(left=0.36, right=0.56),)), (0.295, 0.565, 0.09, 0.14)),
        (changed(trays=(*RIG.trays, Tray(left=0.8, right=1.0))), (0.795, 1.005, 0.09, 0.14)),
        (changed(deflectors=()), (0.745, 0.855, 0.265, 0.34)),
        (
            changed(deflectors=(Deflector(centre=(0.8, 0.3), angle_deg=32),)),
            (0.745, 0.855, 0.265, 0.34),
        ),
    ],
    ids=["bump", "lower edge", "moved", "added", "removed", "turned"],
)
def test_an_arm_is_bit_identical_away_from_its_change_and_shadow(arm, area):
    base = still(RIG)
    patched = trace_still(arm, DRAFT, backdrop(*EMPTY_SET), (RIG, base))
    left, right, bottom, top = area
    # The shadow falls up to 45 mm right and down; penumbra and feather add 55 mm.
    corners = np.array([[left - 0.055, top + 0.055], [right + 0.1, bottom - 0.1]])
    low, high = RIG.camera.project(corners)
    pixels = pixel_centres(base.empty.shape)
    away = ((pixels < low) | (pixels > high)).any(axis=-1)
    assert np.array_equal(patched.first_frame[away], base.first_frame[away])
    assert np.array_equal(patched.surfaces[:, away], base.surfaces[:, away])

    alone = still(arm)
    assert np.array_equal(patched.surfaces[:3], alone.surfaces[:3])
    assert (cv2.absdiff(alone.first_frame, base.first_frame) > 60).sum() > 100
    assert cv2.blur(cv2.absdiff(alone.first_frame, patched.first_frame), (5, 5)).max() < 16


def test_an_arm_with_another_ball_changes_only_the_ball():
    arm = changed(ball=Ball(colour="green"))
    patched = trace_still(arm, DRAFT, backdrop(*EMPTY_SET), (RIG, still(RIG)))
    assert np.array_equal(patched.empty, still(RIG).empty)
    assert 800 < (patched.first_frame != still(RIG).first_frame).any(axis=-1).sum() < 1600


def test_files_round_trip_and_repeat_to_the_byte(tmp_path):
    trace_backdrop(*EMPTY_SET, workers=2).save(tmp_path / "set")
    trace_still(RIG, DRAFT, Backdrop.load(tmp_path / "set")).save(tmp_path / "again")
    still(RIG).save(tmp_path / "still")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "still").read_bytes()
    assert (tmp_path / "still").stat().st_size < 1.5e6
    loaded = Still.load(tmp_path / "still")
    assert loaded.look == DRAFT
    for name in ("first_frame", "empty", "surfaces"):
        assert np.array_equal(getattr(loaded, name), getattr(still(RIG), name))


@pytest.mark.filterwarnings("ignore:.*is multi-threaded, use of fork:DeprecationWarning")
def test_a_process_forked_after_tracing_can_trace():
    scenery = trace_backdrop(*EMPTY_SET, workers=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        traced = pool.apply_async(trace_still, (RIG, DRAFT, scenery)).get(timeout=120)
    assert np.array_equal(traced.first_frame, still(RIG).first_frame)


def test_wrong_files_are_named(tmp_path, monkeypatch):
    still(RIG).save(tmp_path / "still")
    (tmp_path / "cut").write_bytes((tmp_path / "still").read_bytes()[:5000])
    zipfile.ZipFile(tmp_path / "bare", "w").close()
    for name in ("cut", "bare", "absent"):
        with pytest.raises(InputError, match=f"{name}: not a readable still"):
            Still.load(tmp_path / name)
    with pytest.raises(InputError, match="a still of format 1, where a backdrop"):
        Backdrop.load(tmp_path / "still")
    monkeypatch.setattr(archive, "FORMAT", 2)
    with pytest.raises(InputError, match="format 2 is needed"):
        Still.load(tmp_path / "still")


def test_mismatched_settings_are_refused():
    with pytest.raises(InputError, match="rig: the backdrop is for another"):
        trace_still(RIG, RELIT, backdrop(*EMPTY_SET))
    with pytest.raises(InputError, match="its base rig has another"):
        trace_still(RIG, DRAFT, backdrop(*EMPTY_SET), (MEASURED, still(RIG)))
    with pytest.raises(InputError, match="camera: it must be"):
        trace_backdrop(RIG.board, Camera(rotation_deg=(0, 180, 0)), DRAFT)


@pytest.mark.slow
@pytest.mark.parametrize(
    "camera",
    [
        Camera(focal=12),
        Camera(focal=0.2),
        Camera(position=(2.4, 1.6, 0.6), rotation_deg=(-35, 55, 0)),
    ],
    ids=["no part in view", "tiny board", "grazing"],
)
def test_extreme_cameras_give_a_finite_picture(camera):
    assert np.isfinite(backdrop(RIG.board, camera, DRAFT).radiance).all()
    assert still(changed(camera=camera)).first_frame.mean() > 15


@pytest.mark.slow
def test_the_default_look_matches_a_long_trace_and_has_no_grain():
    look = Look(lens=Lens(exposure=0.5, softness=0, glare=0, vignette=0))
    look = look.model_copy(update={"materials": look.materials.model_copy(update={"wear": 0})})
    scenery = backdrop(RIG.board, RIG.camera, look)
    ours = linear(still(RIG, look).empty)[..., 1] / 0.5 / scenery.polish[..., 0]
    solid, drawn = apparatus(RIG, look.light)
    unfinished = np.isclose(view(drawn.corners, drawn.gain[:, None], RIG.camera).means[..., 0], 1)
    fronts = unfinished & (still(RIG, look).surfaces[4] == 255)
    tracer = Tracer(room_solids(RIG.board) | {"acrylic": solid}, RIG.board, RIG.camera, look)
    error = ours[fronts] / tracer.trace(144, wanted=fronts)[fronts, 1] - 1
    print(f"bias {error.mean():.4f}, spread {error.std():.4f}")
    assert abs(error.mean()) < 0.02 and error.std() < 0.04

    levels = still(RIG, look).empty[..., 1].astype(np.float32)
    interior = cv2.erode(fronts.astype(np.uint8), np.ones((7, 7))) > 0
    grain = (levels - cv2.blur(levels, (5, 5)))[interior].std()
    print(f"grain {grain:.2f}")
    assert grain < 0.6
