"""Arms differ from their base in one part, and in nothing else."""

import numpy as np
import pytest
from support import scenes

from samelaw.errors import InputError
from samelaw.families.drawing import changed
from samelaw.physics.ensemble import ensemble
from samelaw.world.parts import parts, plate_edges

TRACK, SINGLE = "local_edit_a04_x50", "deflector_single_04"


@pytest.mark.parametrize(
    ("name", "intervention", "differing"),
    [
        *((TRACK, edit, {"rail"}) for edit in ("bump", "dip", "null_edit")),
        *((SINGLE, tray, {"tray 1"}) for tray in ("tray_in", "tray_beyond", "no_tray")),
        (SINGLE, "two_trays", {"tray 2"}),
    ],
)
@pytest.mark.parametrize("keyed", [True, False])
def test_an_arm_changes_one_part_and_keeps_the_members(name, intervention, differing, keyed):
    base = scenes.scene(name) if keyed else changed(scenes.scene(name), ensemble_key="")
    pair = base, scenes.arm(base, intervention)
    shapes = [
        {(part.name, prism.outline.tobytes()) for part in parts(scene) for prism in part.prisms}
        for scene in pair
    ]
    assert {part for part, _ in shapes[0] ^ shapes[1]} == differing
    assert pair[0].ball == pair[1].ball
    early = np.linspace(0, 0.55, 12)
    first, second = ([member.at(early).x for member in ensemble(s).members] for s in pair)
    np.testing.assert_allclose(first, second, atol=1e-9)


@pytest.mark.parametrize(
    ("intervention", "upper", "lower"),
    [("bump", 10.3, 0), ("dip", -10.3, 0), ("null_edit", 0, -10.3)],
)
def test_edits_have_one_area_in_square_centimetres(intervention, upper, lower):
    x, *before = plate_edges(scenes.scene(TRACK).rail)
    _, *after = plate_edges(scenes.arm(TRACK, intervention).rail)
    change = np.subtract(after, before)
    assert 1e4 * np.trapezoid(change, x) == pytest.approx([upper, lower], abs=0.02)
    assert not change[:, np.abs(x - 0.6) > 0.0751].any()


def test_a_tray_moves_toward_the_incoming_ball():
    for name, shift in ((SINGLE, 0.06), ("chute_0", -0.06)):
        before, after = scenes.scene(name).trays[0], scenes.arm(name, "tray_in").trays[0]
        middle = (before.left + before.right) / 2 + shift
        assert (after.left, after.right) == pytest.approx((middle - 0.12, middle + 0.12), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "intervention", "overrides", "cause"),
    [
        ("track_f3_00", "bump", {}, "track_f3_00: .*hump of height 0"),
        (TRACK, "bump", {"height": 15}, "height: .*in metres"),
        (TRACK, "dip", {"height": -0.05}, "rail.depth"),
        (TRACK, "no_tray", {}, "needs one tray"),
        (SINGLE, "no_tray", {"width": 0.2}, "width: unknown field"),
        (SINGLE, "tray_in", {"shift": -0.3}, "tray 1 reaches"),
        ("deflector_single_00", "two_trays", {}, "only for a first deflector at 45, 60"),
        ("deflector_regular_00", "two_trays", {}, "tray 1 overlaps tray 2"),
    ],
)
def test_an_intervention_that_does_not_fit_is_refused(name, intervention, overrides, cause):
    with pytest.raises(InputError, match=cause):
        scenes.arm(name, intervention, **overrides)
