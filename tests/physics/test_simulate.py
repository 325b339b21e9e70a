import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import rigs
from support.rolling import scipy_rollout

from samelaw.errors import InputError
from samelaw.physics.simulate import State, rail_fault, rolling_spin, simulate
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.path import centre_path
from samelaw.world.profile import Bend, Hump, Line
from samelaw.world.scene import Deflector, Tray
from samelaw.world.scene_file import load_scene
from samelaw.world.trajectory import load_trajectory

G, RADIUS = 9.81, 0.02
TRAY = Tray(left=0.2, right=0.4)
PLATE = Deflector(centre=(0.9, 0.3), angle_deg=0)


def valley(ascent_deg=30):
    descent, ascent = math.tan(math.radians(20)), math.tan(math.radians(ascent_deg))
    profile = Line(x=0.4, y=0.2, slope=-descent), Bend(x=0.4, slope=descent + ascent, width=0.012)
    return rigs.rail_scene(*profile, span=(0.15, 0.7), release_x=0.25, stop_x=0.68)


def crest():
    return rigs.rail_scene(Line(x=0.1, y=0.6, slope=-0.3), Hump(x=0.6, width=0.15, height=0.015))


def kinds(motion):
    return [event.kind for event in motion.events]


def test_the_packaged_law_is_the_stated_one():
    path = Path(__file__).parents[2] / "conf" / "law" / "stated.yaml"
    assert Law(**yaml.safe_load(path.read_text(encoding="utf-8"))) == STATED_LAW


def test_a_straight_rail_gives_uniform_acceleration_up_to_the_stop():
    scene, angle = rigs.straight(0.1), math.atan(0.1)
    acceleration = G / (5 / 3) * (math.sin(angle) - 0.005 * math.cos(angle))
    length = 0.97 / math.cos(angle)
    motion, times = simulate(scene), np.linspace(-1, 5, 97)
    expected = np.minimum(acceleration * np.maximum(times, 0) ** 2 / 2, length)
    assert motion.arc(times) == pytest.approx(expected, abs=1e-8)
    assert kinds(motion) == ["stop", "rest"]
    assert motion.events[0].time == pytest.approx(math.sqrt(2 * length / acceleration))
    assert motion.min_normal_force == pytest.approx(math.cos(angle))


@pytest.mark.parametrize("scene", [rigs.wavy(3), rigs.wavy(4), valley(60), rigs.launch()])
def test_rolling_agrees_with_scipy_to_a_hundredth_of_a_millimetre(scene):
    times, arcs = scipy_rollout(scene, STATED_LAW, rtol=1e-10)
    assert np.abs(simulate(scene).arc(times) - arcs).max() < 1e-5


def test_each_turn_has_lost_the_work_of_the_resistance():
    motion = simulate(valley())
    start = motion.state(0)
    points = np.array([(start.x, start.y), *((turn.x, turn.y) for turn in motion.events)])
    assert len(points) > 5
    assert set(kinds(motion)) == {"turn"}
    steps = np.diff(points, axis=0)
    assert -steps[:, 1] == pytest.approx(0.005 * np.abs(steps[:, 0]), abs=1e-9)


def test_a_ball_comes_to_rest_where_the_resistance_holds_it():
    scene = valley()
    motion = simulate(scene, Law(rolling_resistance=0.1), duration=20)
    assert kinds(motion)[-1] == "rest"
    path = centre_path(scene)
    assert abs(math.tan(np.interp(motion.arc([20])[0], path.s, path.angle))) <= 0.1


def test_a_ball_rolls_back_from_a_stop_on_an_ascent():
    scene = valley()
    scene = scene.model_copy(update={"rail": scene.rail.model_copy(update={"stop_x": 0.45})})
    motion = simulate(scene)
    assert kinds(motion)[:2] == ["stop", "turn"]
    assert motion.events[0].outgoing == (0, 0)
    assert motion.events[1].y < motion.events[0].y


def test_the_launch_speed_is_the_papers():
    lip = simulate(rigs.launch()).first("lip")
    assert math.hypot(*lip.outgoing) == pytest.approx(0.760, abs=5e-4)
    assert rolling_spin(rigs.launch(), 1.0) * RADIUS == pytest.approx(-1.22, abs=0.005)


@pytest.mark.parametrize(
    ("angle", "drop", "exit_deg"),
    [(20, 0.25, 111.2), (30, 0.19, 130.0), (45, 0.19, 162.1), (60, 0.19, 193.1)],
)
def test_the_exit_angles_are_the_papers(angle, drop, exit_deg):
    vx, vy = simulate(rigs.single_deflector(angle, drop)).first("deflector").outgoing
    assert math.degrees(math.atan2(vy, vx)) % 360 == pytest.approx(exit_deg, abs=0.06)


@pytest.mark.parametrize("overhang", [0.001, 0.01, 0.0199])
@pytest.mark.parametrize("speed", [1.0, 300.0])
def test_a_contact_with_an_end_is_located_exactly(overhang, speed):
    start = State(0.96 + overhang, 0.5, 0, -speed)
    contact = simulate(rigs.launch(deflectors=(PLATE,)), start=start).events[0]
    normal = np.array([overhang, math.sqrt(RADIUS**2 - overhang**2)]) / RADIUS
    assert (contact.kind, contact.index) == ("deflector", 1)
    assert contact.y == pytest.approx(0.305 + RADIUS * normal[1], abs=1e-8)
    incoming = np.array([0, -math.sqrt(speed**2 + 2 * G * (0.5 - contact.y))])
    assert contact.outgoing == pytest.approx(incoming - 1.85 * (incoming @ normal) * normal, 1e-5)


@pytest.mark.parametrize(
    ("overlap", "end_brush", "struck"),
    [(0.005, 0.006, False), (0.007, 0.006, True), (0.05, 0.006, True), (1e-5, 0.0, True)],
)
def test_only_a_shallow_brush_from_beneath_passes_an_end(overlap, end_brush, struck):
    start = State(0.98 - overlap, 0.2, 0, 2.0)
    motion = simulate(rigs.launch(deflectors=(PLATE,)), Law(end_brush=end_brush), 0.2, start)
    assert ("deflector" in kinds(motion)) == struck


@pytest.mark.parametrize("overlap", [1e-5, 0.003, 0.0059])
def test_deflector_ends_are_solid_by_default(overlap):
    start = State(0.98 - overlap, 0.2, 0, 2.0)
    assert "deflector" in kinds(simulate(rigs.launch(deflectors=(PLATE,)), start=start))


@pytest.mark.parametrize(("friction", "along"), [(0.0, 1.0), (0.05, 1 - 0.185), (1.0, 5 / 7)])
def test_friction_slips_or_grips_and_keeps_angular_momentum_about_the_contact(friction, along):
    scene = rigs.launch(deflectors=(PLATE,))
    motion = simulate(scene, Law(friction=friction), start=State(0.9, 0.325, 1.0, -2.0))
    after = motion.state(0.01)
    assert motion.events[0].outgoing == pytest.approx((along, 1.7))
    assert after.vx - 0.4 * RADIUS * after.spin == pytest.approx(1.0)


def test_a_ball_slides_until_it_rolls_and_then_slows_to_rest():
    scene = rigs.launch(trays=(Tray(left=0.1, right=1.0),))
    motion = simulate(scene, start=State(0.2, 0.12, 0.7, 0))
    sliding = (0.7**2 - 0.5**2) / (2 * 0.5 * G)
    assert motion.events[-1].x == pytest.approx(0.2 + sliding + 0.5**2 / (2 * 0.05 * G / 1.4))
    assert motion.tray == 1


def test_a_rolling_ball_comes_back_from_a_wall_at_the_known_share():
    motion = simulate(rigs.launch(trays=(TRAY,)), start=State(0.3, 0.12, 0.5, 0, -0.5 / RADIUS))
    wall = motion.first("tray_wall")
    assert wall.x == pytest.approx(0.38)
    assert wall.outgoing == pytest.approx((-wall.incoming[0] * 0.45 / 1.4, 0))


@pytest.mark.parametrize(("x", "tray"), [(0.41, None), (0.395, 1)])
def test_a_wall_top_sends_the_ball_to_one_side(x, tray):
    motion = simulate(rigs.launch(trays=(TRAY,)), start=State(x, 0.165, 0, 0))
    assert (motion.events[0].kind, motion.tray) == ("tray_wall", tray)
    assert ("table" in kinds(motion)) == (tray is None)


def test_bounces_on_the_table_die_away():
    motion = simulate(rigs.launch(), start=State(0.1, 0.32, 0, 0))
    assert motion.events[0].outgoing[1] == pytest.approx(0.6 * math.sqrt(2 * G * 0.3))
    assert motion.events[-1].kind == "rest"
    assert motion.events[-1].time == pytest.approx(math.sqrt(0.6 / G) * 1.6 / 0.4, abs=0.005)


def test_a_dead_ball_slides_down_a_deflector_and_off_its_end():
    motion = simulate(rigs.single_deflector(30, 0.19), Law(restitution=0.0))
    contact = motion.first("deflector")
    change = np.diff(motion.velocity(contact.time + np.array([0.01, 0.02])), axis=0)[0]
    assert np.hypot(*change) / 0.01 == pytest.approx(G / 2)
    assert (motion.contact_order, "table" in kinds(motion)) == ((1,), True)


def test_a_ball_rests_in_a_wedge():
    sides = tuple(Deflector(centre=(0.9 + 0.04 * n, 0.3), angle_deg=45 * n) for n in (-1, 1))
    rest = simulate(rigs.launch(deflectors=sides), duration=20, start=State(0.91, 0.33, 0, 0))
    assert rest.events[-1].kind == "rest"
    assert rest.events[-1][3:5] == pytest.approx((0.9, 0.26 + 0.025 * math.sqrt(2)), abs=2e-4)


def test_a_ball_runs_off_the_left_end():
    motion = simulate(rigs.straight(-0.1, release_x=0.5))
    assert kinds(motion)[:2] == ["left_end", "table"]
    assert np.isnan(motion.arc([5.0])[0])


def test_a_ball_lifts_off_where_the_normal_force_vanishes_and_lands_again():
    motion, path = simulate(crest()), centre_path(crest())
    leaves, lands = motion.events[:2]
    assert (leaves.kind, lands.kind, motion.min_normal_force) == ("lift_off", "landing", 0)
    curvature, angle = (np.interp(leaves.x, path.x, one) for one in (path.curvature, path.angle))
    force = math.cos(angle) + math.hypot(*leaves.incoming) ** 2 * curvature / G
    assert -0.2 < force <= 0
    flown = motion.at(np.linspace(0, 5, 2000))
    assert path.project(flown.x, flown.y)[1].min() > -1e-6


def test_rail_faults_are_named():
    assert rail_fault(rigs.wavy()) is None
    assert rail_fault(rigs.launch()) is None
    assert "never starts" in rail_fault(rigs.straight(0.004))
    assert "never starts" in rail_fault(rigs.straight(-0.1))
    assert "never starts" in rail_fault(rigs.straight(-0.1, release_x=0.1))
    assert "loses contact near x = 0.5" in rail_fault(crest())


@pytest.mark.parametrize("time", [0.2, 0.45, 0.7])
def test_a_motion_continues_from_its_own_state(time):
    scene, later = rigs.single_deflector(45, 0.19), np.linspace(0, 1, 30)
    whole = simulate(scene)
    rest, expected = simulate(scene, start=whole.state(time)).at(later), whole.at(time + later)
    assert np.hypot(rest.x - expected.x, rest.y - expected.y).max() < 1e-5


@pytest.mark.parametrize("depth", [0.002, 0.022])
@pytest.mark.parametrize(("vy", "after"), [(1.0, 1.0), (-1.0, 0.85)])
def test_a_start_inside_a_part_is_moved_to_its_surface(depth, vy, after):
    start = State(0.9, 0.325 - depth, 0, vy)
    state = simulate(rigs.launch(deflectors=(PLATE,)), start=start).state(0)
    assert (state.y, state.vy) == pytest.approx((0.325, after))


def test_times_may_be_strided_unordered_missing_or_past_the_duration():
    times = np.linspace(5, 0, 77)
    expected = simulate(valley()).at(times).x
    short = simulate(valley(), duration=0.1)
    assert np.array_equal(short.at(times[::3]).x, expected[::3])
    assert np.isnan(short.at([0.05, np.nan, 1]).x).tolist() == [False, True, False]
    assert short.at(np.empty(0)).x.shape == (0,)
    assert short.events == ()


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="finite"):
        simulate(valley(), start=State(np.nan, 0, 0, 0))
    for duration in (-1, np.nan, np.inf):
        with pytest.raises(InputError, match="lasts from"):
            simulate(valley(), duration=duration)
    with pytest.raises(InputError, match="shape"):
        simulate(valley()).at(np.zeros((2, 2)))
    with pytest.raises(InputError, match="tighter"):
        simulate(rigs.wavy(frequency=20))


def test_every_published_path_is_reproduced(published):
    files = sorted((published / "simulator").glob("*.csv"))
    assert files
    for file in files:
        theirs = load_trajectory(file)
        motion = simulate(load_scene(published / "scenes" / f"{file.stem.rsplit('_', 1)[0]}.yaml"))
        ours, tray = motion.at(theirs.t), motion.first("tray_floor", "tray_wall")
        # Their samples round off a bounce that falls within a millisecond of them.
        allowed = np.where(theirs.t < (tray.time - 1e-3 if tray else np.inf), 0.5e-3, 2e-3)
        assert (np.hypot(ours.x - theirs.x, ours.y - theirs.y) < allowed).all(), file.name
