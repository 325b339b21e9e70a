"""A photograph whose scale is ambiguous needs the board's width, which also corrects a crop."""

from dataclasses import replace

import numpy as np
import pytest
from support import builds, scenes

from samelaw.errors import InputError
from samelaw.photo.measure import measure
from samelaw.world.scene import Scene

LENGTH_FIELDS = {"x", "y", "amplitude", "width", "span", "release_x", "stop_x"}
LENGTH_FIELDS |= {"centre", "length", "left", "right", "floor"}
slow = pytest.mark.slow


def scale_parts(design, factor):
    """`design` with every part as a cut file scaled by `factor` gives it."""

    def scale_field(name, value):
        if name in LENGTH_FIELDS and value is not None:
            return np.multiply(value, factor).tolist()
        if isinstance(value, dict):
            return {key: scale_field(key, item) for key, item in value.items()}
        if isinstance(value, tuple):
            return [scale_field(name, item) for item in value]
        return value / factor if name == "frequency" else value

    fields = design.model_dump()
    return Scene(
        **fields | {key: scale_field(key, fields[key]) for key in ("rail", "deflectors", "trays")}
    )


def save_photograph(built, path):
    shot = builds.shot(built, 0)
    return builds.save(builds.picture(built, shot), shot, path)


def assert_width_is_required(path, design, built):
    with pytest.raises(InputError, match="--board-width-mm"):
        measure(path, design, "built")
    measured = measure(path, design, "built", board_width_mm=built.board_width_mm)
    builds.assert_recovered(measured.scene, built)


@pytest.mark.parametrize("name", ["track_f3_00", pytest.param("deflector_single_02", marks=slow)])
def test_parts_cut_3_percent_small_on_a_rough_board_need_its_width(name, tmp_path):
    design = scenes.scene(name)
    built = builds.build(scale_parts(design, 0.97), 2)
    assert_width_is_required(save_photograph(built, tmp_path / "a.jpg"), design, built)


@slow
@pytest.mark.parametrize("name", ["track_f3_00", "deflector_single_02"])
@pytest.mark.parametrize(("part_scale", "board_scale"), [(1, 1), (0.98, 1), (1, 0.99)])
def test_a_board_of_the_designs_size_confirms_the_scale(name, part_scale, board_scale, tmp_path):
    design = scenes.scene(name)
    built = replace(
        builds.build(scale_parts(design, part_scale), 2, rough=0),
        size=board_scale * np.array([design.board.width, design.board.height]),
        squares=board_scale * design.board.white_squares,
    )
    path = save_photograph(built, tmp_path / "a.jpg")
    if part_scale == board_scale:
        builds.assert_recovered(measure(path, design, "built").scene, built)
    else:
        assert_width_is_required(path, design, built)


@pytest.mark.parametrize(
    ("name", "seed", "offset_fractions"),
    [
        ("track_f3_00", 0, (0, 0)),
        pytest.param("track_f3_00", 0, (1, 0.5), marks=slow),
        pytest.param("deflector_irregular_00", 9, (0, 1), marks=slow),
    ],
)
def test_an_off_centre_crop_needs_the_width(photographed, name, seed, offset_fractions, tmp_path):
    made = photographed(name, seed)
    pixels = builds.crop_image(made.pixels, made.built, made.shot, *offset_fractions)
    path = builds.save(pixels, made.shot, tmp_path / "crop.jpg")
    assert_width_is_required(path, made.design, made.built)


@pytest.mark.parametrize("width", [0, -1166, 1.166, 116.6, 11660, float("nan")])
def test_an_implausible_width_is_rejected(width, tmp_path):
    with pytest.raises(InputError, match="between 840 and 1800 millimetres"):
        measure(tmp_path / "a.jpg", scenes.scene("chute_0"), "built", board_width_mm=width)
