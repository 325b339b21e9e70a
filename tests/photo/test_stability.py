import pytest
from support import scenes

from samelaw.photo.stability import nominal_band, stability
from samelaw.physics.simulate import simulate
from samelaw.world.law import STATED_LAW
from samelaw.world.profile import Line


def with_line(scene, y=0.0, slope=0.0):
    profile = (*scene.rail.profile, Line(x=scene.rail.span[0], y=y, slope=slope))
    return scene.model_copy(update={"rail": scene.rail.model_copy(update={"profile": profile})})


@pytest.mark.parametrize("name", ["track_f3_00", "deflector_regular_00", "ramp_30", "chute_4"])
def test_a_perfect_build_is_stable_and_inside_the_band(name):
    design = scenes.scene(name)
    assert stability(design, design, STATED_LAW).holds
    assert nominal_band(design, design, STATED_LAW).holds


def test_a_track_may_hang_higher_but_not_steeper():
    design = scenes.scene("track_straight_00")
    assert nominal_band(with_line(design, y=0.05), design, STATED_LAW).holds
    steeper = with_line(design, slope=-0.024)
    assert stability(steeper, design, STATED_LAW).holds
    assert not nominal_band(steeper, design, STATED_LAW).holds


def test_a_track_whose_ball_never_starts_is_not_stable():
    design = scenes.scene("track_straight_00")
    uphill = with_line(design, slope=0.15)
    holds, detail = stability(uphill, design, STATED_LAW)
    assert not holds and "never starts" in detail
    assert not nominal_band(uphill, design, STATED_LAW).holds


def test_a_lower_deflector_is_struck_late():
    design = scenes.scene("deflector_single_02")
    [plate] = design.deflectors
    lower = plate.model_copy(update={"centre": (plate.centre[0] + 0.03, plate.centre[1] - 0.09)})
    holds, detail = nominal_band(
        design.model_copy(update={"deflectors": (lower,)}), design, STATED_LAW
    )
    assert not holds and "contact 1" in detail and "late" in detail


@pytest.mark.parametrize(
    ("shift", "tilt", "stable"), [(0, 2, True), (0, -2, True), (0.25, 0, False)]
)
def test_a_tray_may_tilt_but_must_catch_the_ball(shift, tilt, stable):
    design = scenes.scene("deflector_regular_00")
    [tray] = design.trays
    changes = {"left": tray.left + shift, "right": tray.right + shift, "tilt_deg": tilt}
    built = design.model_copy(update={"trays": (tray.model_copy(update=changes),)})
    assert stability(built, design, STATED_LAW).holds == stable
    assert (simulate(built).tray == 1) == stable
