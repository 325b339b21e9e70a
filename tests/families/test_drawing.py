"""The drawn families: their rules, measured afresh, and their dependence on the key."""

import hashlib
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from support import scenes
from support.motions import physical

from samelaw.errors import InputError
from samelaw.families.drawing import Rejected, changed
from samelaw.families.levels import level_of
from samelaw.families.rules import check_clear
from samelaw.physics.ensemble import ensemble
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.world.checks import geometry_fault
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.profile import evaluate
from samelaw.world.scene import Deflector, Scene
from samelaw.world.scene_file import load_scene, save_scene, scene_text

KEYS = ["samelaw", "other", *(pytest.param(f"k{n}", marks=pytest.mark.slow) for n in range(24))]


def everything():
    return [scene for family in scenes.FAMILIES for scene in scenes.family(family)]


def test_the_default_key_gives_the_same_scenes_everywhere():
    """A change of digest changes every study's scenes, and must be meant."""
    text = "".join(scene.name + scene_text(scene) for scene in everything())
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "a57ff66072e25669"


def test_the_design_has_the_papers_cells():
    assert Counter(scene.level for scene in everything()) == {
        **dict.fromkeys(["straight", "f3", "f4", "broadband"], 10),
        **dict.fromkeys(["single", "regular", "irregular"], 8),
        **{"local_edit": 12, "shared_front": 12, "ramp": 5, "barrier": 6, "chute": 4},
        **{"miss": 3, "hit": 1, "permuted": 6},
    }
    assert len({scene.name for scene in everything()}) == 113
    for family, each in (("track", 10), ("deflector", 6)):
        assert [*Counter(scene.ball.colour for scene in scenes.family(family)).values()] == [
            each
        ] * 4


def test_every_scene_can_be_built_and_survives_its_file(tmp_path):
    for scene in everything():
        assert geometry_fault(scene) is None
        save_scene(scene, tmp_path / f"{scene.name}.yaml")
        assert load_scene(tmp_path / f"{scene.name}.yaml") == scene


@pytest.mark.parametrize("key", KEYS)
def test_tracks_meet_their_rules(key):
    families = (scenes.family(name, key) for name in ("track", "shared_front", "local_edit"))
    for scene in chain(*families):
        left, release = scene.rail.span[0], scene.rail.release_x
        x = np.array([left, release - 0.0002, release])
        height, slope, second = evaluate(scene.rail.profile, x)
        assert height[0] == pytest.approx(0.46, abs=2e-6) or key != "samelaw"
        assert scene.level == "straight" or (abs(slope[0]) < 1e-4 and second[0] < 0)
        assert release >= round(left + 0.01, 6) and slope[2] <= -0.025
        assert release == round(left + 0.01, 6) or slope[1] > -0.025

        motion = simulate(scene)
        arrival = motion.first("stop").time
        assert 1.62 <= arrival <= 2.15 and motion.min_normal_force >= 0.3
        path = motion.at(np.arange(0, arrival, 0.005))
        speeds = np.hypot(np.diff(path.x), np.diff(path.y)) / 0.005
        assert speeds[path.x[:-1] > left + 0.16].min() > 0.25
        assert sum(bool(member.first("stop")) for member in ensemble(scene).members) >= 62


@pytest.mark.parametrize("key", KEYS)
def test_layouts_meet_their_rules(key):
    layouts = scenes.family("deflector", key)
    for scene in [*layouts, *scenes.family("permuted", key)]:
        motion, tray = simulate(scene), scene.trays[0]
        count = len(scene.deflectors)
        _, *contacts, landing = motion.events[: count + 2]
        assert [(e.kind, e.index) for e in contacts] == [("deflector", n + 1) for n in range(count)]
        assert landing.kind == "tray_floor" and motion.tray == 1
        assert landing.x == pytest.approx((tray.left + tray.right) / 2, abs=2e-4)
        assert round(tray.right - tray.left, 5) in (0.2, 0.3)
        for contact, plate in zip(contacts, scene.deflectors, strict=True):
            assert abs((np.array([contact.x, contact.y]) - plate.centre) @ plate.tangent) < 0.0251
            assert count == 1 or contact.outgoing[1] > 0
        flights = np.diff([contact.time for contact in contacts])
        assert all(flights >= (0.19 if scene.level == "regular" else 0.2199))
        assert all(flights <= 0.4)
        members = ensemble(scene).members
        assert sum(member.contact_order == motion.contact_order for member in members) >= 58
        assert sum(member.tray == 1 for member in members) >= 52

    times = np.linspace(0, 3, 61)
    for first, second in zip(layouts[0:8:2], layouts[1:8:2], strict=True):
        assert first.deflectors != second.deflectors and first.trays == second.trays
        np.testing.assert_allclose(simulate(first).at(times).x, simulate(second).at(times).x, 1e-3)
    for regular, irregular in zip(layouts[8:16], layouts[16:], strict=True):
        assert [plate.angle_deg for plate in regular.deflectors] == [45, -45, 45]
        drops = -np.diff([plate.centre[1] for plate in regular.deflectors])
        assert drops[0] == pytest.approx(drops[1], abs=1e-5) and 0.119 <= drops[0] <= 0.161
        angles = np.array([plate.angle_deg for plate in irregular.deflectors]) * [1, -1, 1]
        assert angles.min() >= 20 and angles.max() <= 60 and 43.1 <= angles.mean() <= 49.2
        middles = [(s.trays[0].left + s.trays[0].right) / 2 for s in (regular, irregular)]
        assert middles[0] == pytest.approx(middles[1], abs=2e-6)


@pytest.mark.parametrize("family", ["track", "deflector"])
def test_a_scene_depends_on_the_key_and_not_on_the_count(family):
    assert set(scenes.draw(family, count=2)) < set(scenes.family(family))
    assert set(scenes.draw(family, "other", count=2)) < set(scenes.family(family, "other"))
    shapes = {(scene.rail, scene.deflectors) for scene in scenes.family(family)}
    assert not shapes & {(s.rail, s.deflectors) for s in scenes.draw(family, "fresh", count=2)}


def test_layouts_follow_another_law():
    law = Law(restitution=0.8, ensemble={"restitution": (0.76, 0.84)})
    for scene in scenes.draw("deflector", law=law, count=1):
        middle = (scene.trays[0].left + scene.trays[0].right) / 2
        assert simulate(scene, law).first("tray_floor").x == pytest.approx(middle, abs=2e-4)


def test_layouts_drawn_with_end_brush_are_read_correctly_with_solid_ends():
    """Existing studies keep these two scenes, which the default law no longer draws."""
    stored = set(scenes.draw("deflector", law=Law(end_brush=0.006))) - {*scenes.family("deflector")}
    assert {scene.name for scene in stored} == {"deflector_regular_07", "deflector_irregular_07"}
    for scene in stored:
        assert simulate(scene).contact_order == (1, 2, 3) and simulate(scene).tray == 1
        values = read_clip(physical(scene, law=Law(end_brush=0.006)), scene).values
        assert values["order_correct"]
        assert values["restitution"] == pytest.approx(0.85, abs=0.01)
        assert values["tray_tempo"] == pytest.approx(1, abs=0.01)


def test_a_flight_that_grazes_a_part_is_rejected():
    scene = scenes.scene("near_miss_above_10")
    check_clear(scene, STATED_LAW, 0.009)
    with pytest.raises(Rejected, match="too close to deflector 1"):
        check_clear(scene, STATED_LAW, 0.011)
    steep = changed(scene, deflectors=(Deflector(centre=(0.8, 0.37), angle_deg=-30),))
    with pytest.raises(Rejected, match="beyond the board"):
        check_clear(steep, STATED_LAW, 0.0)


FRONT = {"frequency": 3, "amplitude": 0.001, "slope": 0.06, "blend": [0.4, 0.5]}


@pytest.mark.parametrize(
    ("family", "overrides", "cause"),
    [
        ("track", {"count": -1}, "track family: count"),
        ("track", {"cuont": 3}, "cuont: unknown field"),
        ("track", {"levels": {"a": {"slope": [0.2, 0.1]}}}, "levels.a.slope: .*low to high"),
        ("track", {"levels": {"a": {"slope": [0.1, 0.1], "amplitude": 15}}}, "in metres"),
        ("track", {"levels": {"a": {"slope": [0, 0.01]}}}, "track_a_00: none of .*too flat"),
        ("deflector", {"single": {"contacts": [{"angle_deg": 80, "drop": 0.4}], "slide": 0}}, "00"),
        ("shared_front", {"front": FRONT}, "too steep for the wave to have a crest"),
        ("local_edit", {"slopes": [0.3]}, "local_edit_a30_x42: .*rules"),
        ("ramp", {"release_height": 0.3}, "ramp_60: .*release height"),
        ("ramp", {"ascents": [{"angle_deg": 0}] * 2}, "ramp_00: two scenes"),
        ("barrier", {"width": 0.03}, "barrier_0p700: .*cannot follow"),
        ("barrier", {"ratios": [0.7, 0.7001]}, "barrier_0p700: two scenes"),
        ("chute", {"curvatures": [-14]}, "chute_m14: "),
        ("near_miss", {"above": [0.001]}, "a member touches"),
    ],
)
def test_a_design_that_cannot_be_drawn_is_refused(family, overrides, cause):
    with pytest.raises(InputError, match=cause):
        scenes.draw(family, **overrides)


def test_a_level_is_recovered_from_the_geometry():
    for scene in [*scenes.family("track"), *scenes.family("deflector"), *scenes.family("ramp")]:
        assert level_of(changed(scene, level="")) == scene.level
    edited = scenes.scene("local_edit_a06_x42").rail
    assert level_of(Scene(name="own", family="track", rail=edited)) == "free_form"
    assert level_of(Scene(name="own", family="track", level="mine", rail=edited)) == "mine"
