"""Synthetic photographs are measured, and held to the truth that made them."""

import io
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from scipy.spatial.transform import Rotation
from support import builds, scenes, traced
from support.builds import assert_recovered
from support.studies import samelaw

from samelaw import api
from samelaw.errors import InputError
from samelaw.photo.files import BuiltFiles
from samelaw.photo.image import load_photograph
from samelaw.photo.measure import measure
from samelaw.world.scene_file import load_scene, save_scene

TRACK, DEFLECTORS = ("track_f3_00", 0), ("deflector_irregular_00", 9)
slow = pytest.mark.slow


def measure_build(path, built, design=None):
    return measure(path, design or built.design, "built", board_width_mm=built.board_width_mm)


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        TRACK,
        DEFLECTORS,
        *(
            pytest.param(name, seed, marks=slow)
            for seed, name in enumerate(
                [
                    *("track_straight_03", "track_f4_02", "track_broadband_01"),
                    *("deflector_single_02", "deflector_single_06", "deflector_regular_01"),
                    *("barrier_1p050", "shared_front_03", "near_miss_hit"),
                ],
                100,
            )
        ),
    ],
)
def test_a_rough_build_is_recovered(photographed, name, seed):
    made = photographed(name, seed)
    assert_recovered(load_scene(made.out), made.built)
    assert load_scene(made.out) == made.measured.scene


@slow
@pytest.mark.parametrize(("name", "seed"), [("track_f4_00", 6), ("deflector_irregular_00", 1)])
def test_a_path_traced_photograph_is_recovered(name, seed, tmp_path):
    design = scenes.scene(name)
    built = traced.photograph(design, seed, tmp_path / "traced.jpg")
    assert_recovered(measure_build(tmp_path / "traced.jpg", built).scene, built)


@slow
@pytest.mark.parametrize(
    ("file", "size", "orientation", "focal"),
    [
        ("a.HEIC", (4032, 3024), 6, True),
        ("b.jpg", (8064, 6048), 3, True),
        ("c.jpeg", (4032, 2268), 8, True),
        ("d.jpg", (2048, 1536), 1, False),
    ],
)
def test_files_as_phones_save_them(file, size, orientation, focal, tmp_path):
    design = scenes.scene("track_f3_01")
    built = builds.build(design, 20)
    drawn = (4032, 3024) if size[0] > 4032 else size  # Four pixels share a lens at 48 megapixels.
    shot = builds.shot(built, 20, drawn, span=1.6)
    pixels = cv2.resize(builds.picture(built, shot), size)
    path = builds.save(pixels, shot, tmp_path / file, orientation, focal)
    assert_recovered(measure_build(path, built).scene, built)


@slow
def test_a_rail_alone_fixes_the_principal_point(tmp_path):
    """Without the board's width, this build's principal point drifts and costs 7 mm."""
    shot = builds.shot(built := builds.build(scenes.scene("track_f3_03"), 8009), 8009)
    path = builds.save(builds.picture(built, shot), shot, tmp_path / "a.jpg")
    assert_recovered(measure_build(path, built).scene, built)


def test_a_colour_profile_is_applied(tmp_path):
    """The profile is sRGB's with its red and blue primaries swapped."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"####").replace(b"bXYZ", b"rXYZ").replace(b"####", b"bXYZ")
    Image.new("RGB", (400, 3), (200, 90, 20)).save(tmp_path / "p.png", icc_profile=swapped)
    assert load_photograph(tmp_path / "p.png").pixels[0, 0] == pytest.approx((20, 90, 200), abs=2)


def test_the_first_frame_is_what_the_scenes_camera_sees(photographed):
    made = photographed(*TRACK)
    frame = np.asarray(Image.open(BuiltFiles.beside(made.out).first_frame).convert("L"), float)
    assert frame.shape == (720, 1280)
    for square in made.measured.scene.camera.project(made.built.squares):
        left, top = (square.min(axis=0) - 4).astype(int)
        right, bottom = (square.max(axis=0) + 5).astype(int)
        light = frame[top:bottom, left:right] ** 2.2
        rows, columns = np.indices(light.shape) + 0.5
        weights = light - np.median(light[[0, -1]])
        seen = left + np.average(columns, weights=weights), top + np.average(rows, weights=weights)
        assert seen == pytest.approx(square.mean(axis=0), abs=0.5)


def test_nothing_written_carries_the_photographs_metadata(photographed):
    made = photographed(*TRACK)
    assert b"Testphone" in made.image.read_bytes()
    for path in BuiltFiles.beside(made.out):
        assert b"Testphone" not in path.read_bytes()
        if path.suffix != ".yaml":
            with Image.open(path) as image:
                assert not image.getexif()


def test_the_command_reports_departures_and_keeps_the_design(photographed, tmp_path, capsys):
    made = photographed(*DEFLECTORS)
    save_scene(made.design, design := tmp_path / "rig.design.yaml")
    design.write_text(text := "# Mine.\n" + design.read_text())
    arguments = "photo", made.image, "--scene", design, "-o", tmp_path / "rig.yaml"
    assert samelaw(*arguments) == 2
    assert "--board-width-mm" in capsys.readouterr().err and not (tmp_path / "rig.yaml").exists()
    assert samelaw(*arguments, "--board-width-mm", str(made.built.board_width_mm)) == 0
    assert design.read_text() == text
    lines = {line[:12].strip(): line[12:] for line in capsys.readouterr().out.splitlines()}
    turned = float(lines["deflector 2"].split("turned ")[1].split("°")[0])
    true = made.built.plates[1][2] - made.design.deflectors[1].angle_deg
    assert turned == pytest.approx(true, abs=0.3)
    assert f"positions ±{made.measured.uncertainty.position_mm:.1f} mm" in lines["uncertainty"]
    assert "members rest in the tray" in lines["stable"] and "outside" in lines["nominal band"]


@pytest.mark.parametrize(
    ("image", "out", "message"),
    [
        ("a.jpg", "design.yaml", "this is the design"),
        ("b.overlay.jpg", "b.yaml", "this is the photograph"),
        ("a.jpg", "a.jpg", "name it like"),
        ("a.jpg", "/", "name it like"),
        ("a.jpg", "other.yaml", "would be lost"),
        ("a.jpg", "params.yaml", "would be lost"),
        ("a.jpg", "rig.yaml", "rig.design.yaml: .* would be lost"),
    ],
)
def test_no_input_is_overwritten(image, out, message, tmp_path):
    for name in ("design.yaml", "other.yaml", "rig.design.yaml"):
        save_scene(
            scenes.scene("chute_0").model_copy(update={"ensemble_key": None}), tmp_path / name
        )
    (tmp_path / "params.yaml").write_text("subjects: []\n")
    (tmp_path / image).write_bytes(b"precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        api.photo(tmp_path / image, tmp_path / "design.yaml", tmp_path / out)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_earlier_result_is_replaced_unless_it_was_annotated(photographed, tmp_path):
    made = photographed(*TRACK)
    shutil.copytree(made.out.parent, tmp_path, dirs_exist_ok=True)
    files = BuiltFiles.beside(tmp_path / made.out.name)
    assert files.writable(made.image, None) == files._asdict()
    files.scene.write_text("# Checked with a tape.\n" + files.scene.read_text())
    with pytest.raises(InputError, match="would be lost"):
        files.writable(made.image, None)


def _encoded(size, kind="JPEG", mode="RGB"):
    Image.new(mode, size).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a JPEG"),
        (lambda: _encoded((640, 480))[:900], "damaged"),
        (lambda: _encoded((12000, 9000), "PNG", "1"), "80 megapixels"),
        (lambda: _encoded((1, 1)), "0 of the 4 marker strips"),
    ],
)
def test_a_file_that_is_no_photograph_is_refused(content, message, tmp_path):
    (tmp_path / "a.jpg").write_bytes(content())
    with pytest.raises(InputError, match=message):
        api.photo(tmp_path / "a.jpg", scenes.scene("chute_0"), tmp_path / "out" / "a.yaml")
    assert not (tmp_path / "out").exists()


def _covered(made, left, bottom, right, top, z=0.0, colour=(45, 45, 45)):
    corners = made.shot.project(builds.rectangle(left, bottom, right, top), z)
    return cv2.fillPoly(made.pixels.copy(), [corners.astype(np.int32)], colour)


def _retaken(made, built=None, **changes):
    built = built or made.built
    return builds.picture(built, builds.shot(built, made.shot.seed, (2016, 1512), **changes))


def _from_aside(made):
    rotation = Rotation.from_euler("y", 22, degrees=True).as_matrix()
    eye = np.append(made.built.size / 2, 0) + made.shot.eye[2] * rotation[:, 2]
    return _retaken(made, rotation=rotation, eye=eye)


FAULTS = {
    "3 of the 4 marker strips": lambda made: _covered(made, 0, 0, 0.13, 0.07),
    "on its side": lambda made: np.rot90(made.pixels),
    "pixels wide": lambda made: builds.resize_image(made.pixels, 560),
    "blurred": lambda made: cv2.blur(made.pixels, (19, 19)),
    "upper edge is not found": lambda made: _covered(made, -0.2, 0.718, 1.4, 0.9),
    "no ball is found": lambda made: _retaken(
        made, replace(made.built, ball=np.array([9.0, 9, 0]))
    ),
    "does not rest on the rail": lambda made: _retaken(
        made, replace(made.built, ball=made.built.ball + np.array([0, 0.008, 0]))
    ),
    "something white": lambda made: _covered(made, 0.5, 0.15, 0.56, 0.2, colour=(220, 220, 220)),
    "overexposed": lambda made: builds.picture(
        made.built, replace(made.shot, blur=1.3), exposure=3
    ),
    "aside": _from_aside,
}


@pytest.mark.parametrize(
    "message", [pytest.param(each, marks=[slow] * (n > 3)) for n, each in enumerate(FAULTS)]
)
def test_a_photograph_that_cannot_be_measured_says_why(photographed, message, tmp_path):
    made = photographed(*TRACK)
    Image.fromarray(FAULTS[message](made)).save(tmp_path / "a.jpg", quality=92)
    with pytest.raises(InputError, match=message):
        measure_build(tmp_path / "a.jpg", made.built)


@slow
@pytest.mark.parametrize(
    ("taken", "named"),
    [
        (TRACK, "track_f4_00"),
        (TRACK, "track_straight_00"),
        (TRACK, "track_broadband_00"),
        (TRACK, "deflector_single_00"),
        (DEFLECTORS, "track_f3_00"),
        (DEFLECTORS, "deflector_single_04"),
    ],
)
def test_a_photograph_of_another_scene_is_refused(photographed, taken, named):
    made = photographed(*taken)
    with pytest.raises(InputError, match=r"the scene that was built|the design lacks"):
        measure_build(made.image, made.built, scenes.scene(named))
