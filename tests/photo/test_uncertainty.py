"""Low-resolution photographs and custom parts: the stated uncertainty covers the true error."""

from dataclasses import replace

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import builds

from samelaw import api
from samelaw.photo.measure import measure
from samelaw.world.profile import Wave
from samelaw.world.scene_file import load_scene

TRACK, DEFLECTORS = ("track_f3_00", 0), ("deflector_irregular_00", 9)
PUBLISHED_BOARD_WIDTH_MM = 1166  # Section A.9 of the paper.
slow = pytest.mark.slow


def measure_pixels(pixels, made, path):
    Image.fromarray(pixels).save(path, quality=85)
    return measure(path, made.design, "built", board_width_mm=made.built.board_width_mm)


@pytest.mark.parametrize(
    ("build", "width"),
    [
        (TRACK, 960),
        (DEFLECTORS, 960),
        pytest.param(TRACK, 800, marks=slow),
        pytest.param(DEFLECTORS, 800, marks=slow),
    ],
)
def test_the_uncertainty_grows_at_low_resolution(photographed, build, width, tmp_path):
    made = photographed(*build)
    measured = measure_pixels(builds.resize_image(made.pixels, width), made, tmp_path / "a.jpg")
    for result in (made.measured, measured):
        ratios = builds.compute_error_ratios(result, made.built)
        assert 0.1 < max(ratios.values()) < 1, ratios
    assert made.measured.uncertainty.position_mm < measured.uncertainty.position_mm < 5


@slow
def test_enlarging_a_photograph_does_not_reduce_the_uncertainty(photographed, tmp_path):
    made = photographed(*TRACK)
    small = builds.resize_image(made.pixels, 960)
    enlarged = np.asarray(Image.fromarray(small).resize(made.shot.size, Image.Resampling.BICUBIC))
    expected, actual = (
        measure_pixels(pixels, made, tmp_path / "a.png").uncertainty for pixels in (small, enlarged)
    )
    assert actual.position_mm == pytest.approx(expected.position_mm, rel=0.15)


def customize_prism(prism):
    """Thickens the tray's floor, slants the ramp's left end and mounts the rest on spacers."""
    outline = prism.outline.copy()
    if prism.name in ("floor", "left wall", "right wall"):
        outline[:2, 1] -= 0.012
    if prism.name in ("far plate", "near plate"):
        outline[0] += 12 * (outline[0] - outline[1])
        outline[1 : len(outline) // 2] = np.linspace(
            outline[0], outline[len(outline) // 2 - 1], len(outline) // 2
        )[1:]
    return replace(prism, outline=outline, back=prism.back or 0.005)


@slow
def test_custom_parts_are_measured_within_the_uncertainty(photographed, tmp_path):
    made = photographed(*DEFLECTORS)
    built = replace(made.built, prisms=list(map(customize_prism, made.built.prisms)))
    pixels = builds.resize_image(builds.picture(built, made.shot), 1280)
    measured = measure_pixels(pixels, made, tmp_path / "a.jpg")
    assert "custom" in measured.departures["outlines"]
    assert "outlines" not in made.measured.departures
    ratios = builds.compute_error_ratios(measured, built)
    assert max(ratios.values()) < 1, ratios


@pytest.mark.parametrize(
    ("name", "width"),
    [
        ("F2_R3_02", 960),
        *(pytest.param(name, 960, marks=slow) for name in ("F1_f3_02", "F2_R2_02")),
        *(pytest.param(name, 1920, marks=slow) for name in ("F1_f3_02", "F2_R2_02", "F2_R3_02")),
    ],
)
def test_the_published_photographs_match_their_scene_files(published, name, width, tmp_path):
    index = pd.read_csv(published / "videos/index.csv")
    video = index.video[index.scene == f"{name}_photo"].iloc[0]
    with av.open(published / "page" / video) as container:
        image = next(container.decode(video=0)).to_image()
    image.resize((width, width * 9 // 16), Image.Resampling.LANCZOS).save(tmp_path / "a.png")
    measured = api.photo(
        tmp_path / "a.png",
        published / f"videos/scenes/{name}.yaml",
        tmp_path / "built.yaml",
        board_width_mm=PUBLISHED_BOARD_WIDTH_MM,
    )
    actual, expected = measured.scene, load_scene(published / f"videos/scenes/{name}_photo.yaml")
    for plate, expected_plate in zip(actual.deflectors, expected.deflectors, strict=True):
        assert plate.angle_deg == pytest.approx(expected_plate.angle_deg, abs=1)
        tolerance = measured.uncertainty.position_mm / 1000
        assert plate.centre == pytest.approx(expected_plate.centre, abs=tolerance)
    amplitudes, expected_amplitudes = (
        [term.amplitude for term in scene.rail.profile if isinstance(term, Wave)]
        for scene in (actual, expected)
    )
    assert amplitudes == pytest.approx(expected_amplitudes, rel=0.05)
