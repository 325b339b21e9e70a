"""The fixed designs against the paper's Tables A.3 to A.5, to the digits that it prints."""

import math

import numpy as np
import pytest
from scipy.stats import fisher_exact
from support import scenes

from samelaw.physics.ensemble import ensemble
from samelaw.physics.simulate import simulate
from samelaw.world.law import Law
from samelaw.world.parts import parts
from samelaw.world.path import centre_path
from samelaw.world.scene_file import load_scene

TIMES = np.arange(0, 2.2, 0.0002)
LARGE = Law(ensemble={"members": 512})
VIEW = (-0.076, 1.276)  # Beyond these, the whole ball is out of the picture.


def crossing(motion, x):
    """The time and the speed at which the centre first passes `x`."""
    time = TIMES[np.flatnonzero(motion.at(TIMES).x >= x)[0]]
    return time, math.hypot(*motion.velocity(np.array([time]))[0])


def assert_count(scene, happened, of_64):
    """The paper's count could be a sample of the scene's ensemble."""
    ours = sum(bool(happened(member)) for member in ensemble(scene, LARGE).members)
    assert fisher_exact([[ours, 512 - ours], [of_64, 64 - of_64]]).pvalue > 0.01, ours / 8


def in_tray(motion):
    return motion.tray == 1


def out_of_view(motion):
    return not VIEW[0] < motion.at(np.array([5.0])).x[0] < VIEW[1]


@pytest.mark.parametrize(
    ("slope", "arrival", "shifts"),
    [
        (3, 1.94, [(45, -14), (41, -13), (37, -11)]),
        (4, 1.89, [(41, -13), (36, -11), (32, -10)]),
        (5, 1.85, [(38, -12), (33, -10), (29, -8)]),
        (6, 1.82, [(35, -11), (30, -9), (25, -7)]),
    ],
)
def test_local_edits(slope, arrival, shifts):
    entries = [(0.98, 0.995), (1.105, 1.125), (1.225, 1.255)]
    for site, shift, entry in zip((42, 50, 58), shifts, entries, strict=True):
        base = scenes.scene(f"local_edit_a0{slope}_x{site}")
        motions = [simulate(s) for s in (base, scenes.arm(base, "bump"), scenes.arm(base, "dip"))]
        stops = np.array([motion.first("stop").time for motion in motions])
        assert stops[0] == pytest.approx(arrival, abs=0.005)
        assert 1000 * (stops[1:] - stops[0]) == pytest.approx(shift, abs=0.6)
        centre = 0.1 + site / 100
        assert entry[0] <= crossing(motions[0], centre - 0.075)[0] <= entry[1]
        speeds = np.array([crossing(motion, centre)[1] for motion in motions])
        assert all(speeds > [0.615, 0.445, 0.745]) and all(speeds < [0.745, 0.615, 0.855])
        assert speeds[1:] ** 2 - speeds[0] ** 2 == pytest.approx([-0.177, 0.177], abs=0.002)


def test_shared_fronts_coincide_until_the_front_ends():
    motions = [simulate(scene) for scene in scenes.family("shared_front")]
    assert crossing(motions[0], 0.5)[0] == pytest.approx(1.12, abs=0.005)
    spread = np.ptp([motion.at(TIMES).y for motion in motions], axis=0)
    assert spread[TIMES < 1.11].max() < 1e-6 and spread.max() > 0.02


@pytest.mark.parametrize(
    ("angle", "time", "ratio", "travel", "extremes"),
    [
        (60, 0.54, 0.980, 35, (33, 37)),
        (30, 0.64, 0.975, 92, (84, 96)),
        (15, 0.87, 0.965, 183, (162, 193)),
        (5, 1.74, 0.929, 509, (411, 572)),
    ],
)
def test_ramps(angle, time, ratio, travel, extremes):
    scene = scenes.scene(f"ramp_{angle:02d}")
    path, turn = centre_path(scene), simulate(scene).first("turn", "stop")
    assert turn.kind == "turn" and turn.time == pytest.approx(time, abs=0.005)
    assert (turn.y - path.y.min()) / 0.045 == pytest.approx(ratio, abs=0.0006)
    turns = [turn, *(member.first("turn") for member in ensemble(scene).members)]
    travels = 1000 * (np.interp([event.x for event in turns], path.x, path.edge_x) - 0.35)
    assert travels[0] == pytest.approx(travel, abs=1)
    width = extremes[1] - extremes[0]
    assert [travels.min(), travels.max()] == pytest.approx(extremes, abs=width / 4)


def test_the_level_ramp_runs_to_its_stop():
    end = simulate(scenes.scene("ramp_00")).first("turn", "stop")
    assert end.kind == "stop" and end.time == pytest.approx(1.36, abs=0.005)


@pytest.mark.parametrize(
    ("name", "time", "speed", "speed_ratio", "passing"),
    [
        ("0p700", 0.78, 0.51, 0.53, 64),
        ("0p850", 0.83, 0.34, 0.35, 64),
        ("0p950", 0.90, 0.14, 0.15, 27),
        ("0p971", 1.03, 0.03, 0.03, 10),
        ("1p050", 0.86, None, None, 0),
        ("1p200", 0.83, None, None, 0),
    ],
)
def test_barriers(name, time, speed, speed_ratio, passing):
    scene = scenes.scene(f"barrier_{name}")
    motion = simulate(scene)
    foot = crossing(motion, 0.54)
    assert foot[0] == pytest.approx(0.61, abs=0.005)
    if speed:
        crest = crossing(motion, 0.65)
        assert [*crest, crest[1] / foot[1]] == pytest.approx([time, speed, speed_ratio], abs=0.005)
    else:
        assert motion.first("turn").time == pytest.approx(time, abs=0.005)
    assert_count(scene, lambda member: member.first("stop"), passing)


@pytest.mark.parametrize(
    ("name", "figures", "extremes"),
    [
        ("0", (0.31, 0.53, 0.82), (0.714, 0.744)),
        ("4", (0.29, 0.51, 0.82), (0.714, 0.742)),
        ("m4", (0.34, 0.56, 0.61), (0.714, 0.741)),
        ("8", (0.26, 0.48, 0.49), (0.715, 0.741)),
    ],
)
def test_chutes(name, figures, extremes):
    scene = scenes.scene(f"chute_{name}")
    motion = simulate(scene)
    lip, landing = motion.first("lip"), motion.first("tray_floor")
    velocity = 0.9 * np.array([math.cos(math.radians(20)), -math.sin(math.radians(20))])
    assert [lip.x, lip.y, *lip.outgoing] == pytest.approx([0.55, 0.45, *velocity], abs=1e-5)
    assert (lip.time, landing.time, motion.min_normal_force) == pytest.approx(figures, abs=0.0055)
    assert landing.x == pytest.approx(0.7377, abs=5e-5)
    path = centre_path(scene)
    last = path.curvature[(path.s > path.end - 0.059) & (path.s < path.end - 0.001)]
    np.testing.assert_allclose(last, dict(scene.design)["curvature"], atol=1e-4)
    landings = [member.first("tray_floor").x for member in ensemble(scene).members]
    assert [min(landings), max(landings)] == pytest.approx(extremes, abs=0.004)


@pytest.mark.parametrize(
    ("index", "exit_deg", "spread"),
    [(0, 111.2, (9, 145)), (2, 130.0, (-11, 128)), (4, 162.1, (-23, 70)), (6, 193.1, (-42, 16))],
)
def test_single_deflectors_and_their_shifted_trays(index, exit_deg, spread):
    base = scenes.scene(f"deflector_single_{index:02d}")
    motion = simulate(base)
    vx, vy = motion.first("deflector").outgoing
    assert math.degrees(math.atan2(vy, vx)) % 360 == pytest.approx(exit_deg, abs=0.06)

    inside, beyond = scenes.arm(base, "tray_in"), scenes.arm(base, "tray_beyond")
    assert_count(inside, in_tray, 64)
    landings = [member.first("tray_floor") for member in ensemble(inside, LARGE).members]
    offsets = [1000 * (event.x - motion.first("tray_floor").x) for event in landings if event]
    assert np.quantile(offsets, [1 / 65, 64 / 65]) == pytest.approx(spread, abs=12)

    assert not simulate(beyond).first("tray_floor", "tray_wall") and out_of_view(simulate(beyond))
    assert_count(beyond, lambda member: member.first("table"), 64)
    assert_count(beyond, lambda member: member.first("tray_floor", "tray_wall"), 0)


@pytest.mark.parametrize(("index", "caught"), [(4, 63), (5, 64), (6, 64), (7, 64)])
def test_two_trays(index, caught):
    scene = scenes.arm(f"deflector_single_{index:02d}", "two_trays")
    widths = [tray.right - tray.left for tray in scene.trays]
    assert widths == pytest.approx([0.2 if index < 6 else 0.14] * 2)
    assert scene.trays[1].left + widths[1] / 2 == pytest.approx(0.647, abs=1e-4)
    assert_count(scene, in_tray, caught)
    assert_count(scene, lambda member: member.tray == 2, 0)


@pytest.mark.parametrize(("base", "leaving"), [("single_02", 64), ("irregular_00", 63)])
def test_no_tray(base, leaving):
    assert_count(scenes.arm(f"deflector_{base}", "no_tray"), out_of_view, leaving)


@pytest.mark.parametrize(
    ("name", "gap", "least"), [("above_10", 10, 4.3), ("above_40", 40, 35.7), ("below_10", 10, 6.9)]
)
def test_near_misses(name, gap, least):
    scene = scenes.scene(f"near_miss_{name}")
    corners = parts(scene)[1].prisms[0].outline @ [1, 1j]

    def clearance(motion):
        path = motion.at(TIMES[2000:3500])
        return 1000 * np.abs((path.x + 1j * path.y)[:, None] - corners).min() - 20

    assert clearance(simulate(scene)) == pytest.approx(gap, abs=0.01)
    assert min(map(clearance, ensemble(scene).members)) == pytest.approx(least, abs=2.5)
    assert_count(scene, lambda member: member.contact_order, 0)


def test_the_hit_control_ends_in_the_tray():
    assert_count(scenes.scene("near_miss_hit"), lambda m: m.contact_order and in_tray(m), 64)


def test_permuted_pairs_swap_their_last_two_magnitudes():
    angles = [[plate.angle_deg for plate in s.deflectors] for s in scenes.family("permuted")]
    assert angles[::2] == [[38, -46, 54], [40, -47, 55], [37, -47, 52]]
    assert angles[1::2] == [[a, -c, -b] for a, b, c in angles[::2]]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("barrier_0p700", "F1B_r070"),
        ("barrier_0p850", "F1B_r085"),
        ("ramp_15", "F1G_up15"),
        ("ramp_60", "F1G_up60"),
        ("local_edit_a06_x42", "F1P_a06_x42"),
    ],
)
def test_fixed_designs_are_the_authors(published, ours, theirs):
    pair = scenes.scene(ours), load_scene(published / "scenes" / f"{theirs}.yaml")
    first, second = (simulate(scene).at(TIMES) for scene in pair)
    assert np.hypot(first.x - second.x, first.y - second.y).max() < 2e-4
