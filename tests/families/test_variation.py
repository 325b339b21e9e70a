"""A new key changes every scene's geometry, and keeps what each design holds matched."""

import math
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from support import scenes, subjects

from samelaw.errors import InputError
from samelaw.families.regeneration import VERSIONS, source_motion
from samelaw.physics.ensemble import ensemble
from samelaw.physics.simulate import simulate
from samelaw.stats.twins import seen
from samelaw.world.checks import geometry_fault
from samelaw.world.law import STATED_LAW
from samelaw.world.parts import plate_edges
from samelaw.world.path import centre_path, release_point
from samelaw.world.profile import evaluate
from samelaw.world.trajectory import frame_times

NOMINAL_KEY = scenes.PAPER["key"]
QUICK_KEYS = ["other", "fresh"]
KEYS = [*QUICK_KEYS, *(pytest.param(f"k{index}", marks=pytest.mark.slow) for index in range(24))]


@cache
def draw_all_scenes(key):
    """Every scene of every experiment, arms and regeneration sources included, by name."""
    drawn = {s.name: s for family in scenes.PAPER["families"] for s in scenes.family(family, key)}
    for experiment in ("local_edits", "shifted_trays", "two_trays", "no_tray"):
        for base in subjects.bases(experiment):
            for arm in subjects.DESIGNS[experiment].arms:
                scene = subjects.apply_arm(experiment, drawn[base.name], arm)
                drawn[scene.name] = scene
    return drawn


def sample_landmarks(scene):
    """The ball, points of the rail's edge, and the ends of each deflector and tray, as x + iy."""
    x = np.linspace(*scene.rail.span, 41)
    points = [complex(*release_point(scene)), *(x + 1j * evaluate(scene.rail.profile, x)[0])]
    for plate in scene.deflectors:
        ends = (plate.centre + side * plate.length / 2 * plate.tangent for side in (-1, 1))
        points += [complex(*end) for end in ends]
    points += [complex(x, tray.floor) for tray in scene.trays for x in (tray.left, tray.right)]
    return np.array(points)


def compute_min_distance(first_key, second_key):
    """The largest landmark distance of the closest two scenes, whatever their names, in metres."""
    first, second = (
        [sample_landmarks(scene) for scene in draw_all_scenes(key).values()]
        for key in (first_key, second_key)
    )
    return min(np.abs(a - b).max() for a in first for b in second if len(a) == len(b))


@pytest.mark.parametrize("key", KEYS)
def test_a_key_keeps_the_labels_and_moves_every_scene_off_the_nominal_design(key):
    nominal, varied = draw_all_scenes(NOMINAL_KEY), draw_all_scenes(key)
    assert list(varied) == list(nominal) and len(varied) == 167
    for name, scene in varied.items():
        assert (scene.level, scene.ball) == (nominal[name].level, nominal[name].ball)
        assert geometry_fault(scene) is None
    assert compute_min_distance(NOMINAL_KEY, key) >= 0.01


def test_two_keys_share_no_geometry():
    assert compute_min_distance(*QUICK_KEYS) > 0.005


def test_a_variant_is_more_than_a_translation():
    for first, second in combinations([NOMINAL_KEY, *QUICK_KEYS], 2):
        for name, scene in draw_all_scenes(first).items():
            shifts = sample_landmarks(scene) - sample_landmarks(draw_all_scenes(second)[name])
            assert np.abs(shifts[:, None] - shifts).max() > 0.001, name


@pytest.mark.parametrize("key", KEYS)
def test_edits_and_shared_fronts_coincide_before_they_diverge(key):
    drawn = draw_all_scenes(key)
    for family in ("local_edit", "shared_front"):
        rails = [scene.rail for scene in scenes.family(family, key)]
        assert len({(rail.span, rail.release_x) for rail in rails}) == 1
        x = np.linspace(*rails[0].span, 201)
        spread = np.ptp([evaluate(rail.profile, x)[0] for rail in rails], axis=0)
        front_length = scenes.PAPER["families"][family]["front"]["blend"][0]
        assert spread[x < x[0] + front_length].max() < 1e-9 and spread.max() > 0.015
    for base in scenes.family("local_edit", key):
        x, edge, _ = plate_edges(base.rail)
        site = base.rail.span[0] + dict(base.design)["site"]
        for arm, height in (("bump", 0.015), ("dip", -0.015), ("null_edit", 0)):
            scene = drawn[f"{base.name}_{arm}"]
            change = plate_edges(scene.rail)[1] - edge
            assert np.interp(site, x, change) == pytest.approx(height, abs=1e-4)
            assert not change[np.abs(x - site) > 0.0751].any()
            assert simulate(scene).first("stop") and simulate(scene).min_normal_force > 0


@pytest.mark.parametrize("key", KEYS)
def test_ramps_share_a_release_and_turn_the_ball_back(key):
    *ascents, level = ramps = scenes.family("ramp", key)
    heights = [release_point(scene)[1] - centre_path(scene).y.min() for scene in ramps]
    assert np.ptp(heights) < 1e-5
    for scene in ascents:
        path, turn = centre_path(scene), simulate(scene).first("turn", "stop")
        assert math.degrees(path.angle[-1]) == pytest.approx(dict(scene.design)["angle_deg"], 0.03)
        assert turn.kind == "turn" and 0.92 < (turn.y - path.y.min()) / heights[0] < 0.99
        assert not any(member.first("stop") for member in ensemble(scene).members)
    assert simulate(level).first("turn", "stop").kind == "stop"


@pytest.mark.parametrize("key", KEYS)
def test_barriers_keep_their_ratios_and_outcomes(key):
    for scene in scenes.family("barrier", key):
        ratio, path = dict(scene.design)["barrier_ratio"], centre_path(scene)
        floor = path.y[-1]
        crest = path.y[path.x > scene.rail.profile[1].x + 0.05].max()
        assert (crest - floor) / (release_point(scene)[1] - floor) == pytest.approx(ratio, abs=1e-3)
        motion = simulate(scene)
        assert motion.first("turn", "stop").kind == ("stop" if ratio < 1 else "turn")
        assert motion.min_normal_force > 0


@pytest.mark.parametrize("key", KEYS)
def test_chutes_share_an_exit_state_and_a_landing(key):
    states = []
    for scene in scenes.family("chute", key):
        motion, path = simulate(scene), centre_path(scene)
        lip = motion.first("lip")
        states.append([lip.x, lip.y, *lip.outgoing, motion.first("tray_floor").x])
        curvature = np.interp(path.end - 0.03, path.s, path.curvature)
        assert curvature == pytest.approx(dict(scene.design)["curvature"], abs=1e-3)
    assert np.ptp(states, axis=0).max() < 2e-5


@pytest.mark.parametrize("key", KEYS)
def test_near_misses_keep_their_clearances(key):
    *misses, hit = scenes.family("near_miss", key)
    assert len({(scene.rail, scene.trays) for scene in misses}) == 1 and hit.rail == misses[0].rail
    for scene in misses:
        [plate], path = scene.deflectors, simulate(scene).at(np.arange(0.3, 0.8, 0.0002))
        offsets = np.column_stack([path.x, path.y]) - plate.centre
        along = np.maximum(np.abs(offsets @ plate.tangent) - plate.length / 2, 0)
        across = np.maximum(np.abs(offsets @ plate.normal) - plate.thickness / 2, 0)
        clearance = np.hypot(along, across).min() - scene.ball.radius
        assert clearance == pytest.approx(dict(scene.design)["clearance"], abs=2e-5)
    assert simulate(hit).contact_order == (1,) and simulate(hit).tray == 1


@pytest.mark.parametrize("key", KEYS)
def test_pairs_share_a_launch_and_tray_arms_keep_their_outcomes(key):
    drawn = draw_all_scenes(key)
    layouts, permuted = scenes.family("deflector", key), scenes.family("permuted", key)
    pairs = zip((*layouts[8:16], *permuted[::2]), (*layouts[16:], *permuted[1::2]), strict=True)
    assert all(first.rail == second.rail for first, second in pairs)
    for scene in drawn.values():
        if scene.arm == "tray_beyond":
            assert simulate(scene).first("tray_floor", "tray_wall", "table").kind == "table"
        elif scene.arm in ("tray_in", "two_trays"):
            assert simulate(scene).tray == 1
            assert sum(member.tray == 1 for member in ensemble(scene).members) >= 52


@pytest.mark.parametrize("key", KEYS)
def test_wrong_regeneration_sources_leave_the_exact_path_in_view(key):
    drawn, times = draw_all_scenes(key), frame_times(24, 5)
    names = ["source_track_f1_00", "source_track_f3_00", "source_track_f3_01"]
    names += ["deflector_regular_00", "deflector_irregular_00", "deflector_irregular_01"]
    for scene in map(drawn.get, names):
        versions = [version for version, recipe in VERSIONS.items() if recipe.suits(scene)]
        exact, *wrong = (seen(source_motion(v, scene, STATED_LAW)(times), scene) for v in versions)
        assert len(wrong) == 3
        for path in wrong:
            assert path.visible[times < 1].all()  # A ball that misses the tray may leave later.
            assert np.nanmax(np.hypot(path.x - exact.x, path.y - exact.y)) > 0.02


def test_factors_multiply_the_users_parameter_in_any_order():
    factors = {"release_height": [0.5, 0.5], "descent_deg": [0.9, 1.2]}
    first, second = (
        scenes.draw("ramp", "other", release_height=0.08, variation={"factors": dict(items)})
        for items in (factors.items(), reversed(factors.items()))
    )
    assert first == second
    height = release_point(first[0])[1] - centre_path(first[0]).y.min()
    assert height == pytest.approx(0.04, abs=1e-5)


@pytest.mark.parametrize(
    ("variation", "message"),
    [
        ({"factors": {"hieght": [1, 2]}, "nominal_key": "other"}, r"variation\.factors\.hieght"),
        ({"factors": {"colour": [1, 2]}}, r"variation\.factors\.colour"),
        ({"factors": {"release_height": [2, 1]}}, "low to high"),
        ({"offset_x": [10, 20]}, "in metres"),
        ({"offset_x": [0.3, 0.4]}, "ramp variation: none of 20 .*off the 1.2"),
    ],
)
def test_an_invalid_variation_is_rejected(variation, message):
    with pytest.raises(InputError, match=message):
        scenes.draw("ramp", "other", variation=variation)
