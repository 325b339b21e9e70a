import numpy as np
import pytest
from support import scenes
from support.motions import PIXEL, RATES, column, hidden, noisy, physical, rows, sample

from samelaw.physics.simulate import simulate
from samelaw.readings.contacts import find_contacts, law_exit
from samelaw.readings.read import read_clip
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.trajectory import Trajectory


def tray_arms():
    singles = scenes.family("deflector")[:8]
    return [
        *(scenes.arm(base, name) for base in singles[::2] for name in ("tray_in", "tray_beyond")),
        *(scenes.arm(base, "two_trays") for base in singles[4:]),
        *(
            scenes.arm(base, "no_tray")
            for base in ("deflector_single_02", "deflector_irregular_00")
        ),
    ]


def layouts():
    return [s for name in ("deflector", "permuted", "near_miss") for s in scenes.family(name)]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize(("sigma", "repeats"), [(0, 1), (PIXEL, 5)])
def test_the_physical_order_and_destination_are_read(fps, sigma, repeats):
    for scene in layouts() + tray_arms():
        motion = simulate(scene)
        for values in sample([scene], fps, sigma, repeats):
            assert values["contact_order"] == list(motion.contact_order), scene.name
            assert values["order_correct"]
            assert values["tray"] == (motion.tray or 0), scene.name


@pytest.mark.slow
@pytest.mark.parametrize("key", "abcde")
def test_the_order_is_read_under_other_keys_and_start_times(key):
    generator = np.random.default_rng(0)
    for scene in scenes.draw("deflector", key) + scenes.draw("permuted", key):
        for fps in RATES * 10:
            clip = noisy(physical(scene, fps, delay=generator.uniform(0, 0.2)), PIXEL, generator)
            assert read_clip(clip, scene).values["order_correct"], (scene.name, fps)


@pytest.mark.parametrize("fps", RATES)
def test_fitted_contacts_are_the_simulators(fps):
    for scene in scenes.family("deflector"):
        motion, clip = simulate(scene), physical(scene, fps)
        events = [event for event in motion.events if event.kind == "deflector"]
        for contact, event in zip(find_contacts(clip, scene), events, strict=True):
            assert contact.time == pytest.approx(event.time, abs=1e-4)
            assert contact.incoming == pytest.approx(event.incoming, abs=2e-3)
            exit_velocity = law_exit(contact.incoming, contact.normal, 0.85)
            assert exit_velocity == pytest.approx(event.outgoing, abs=2e-3)
        values = read_clip(clip, scene).values
        assert values["lip_time"] == pytest.approx(motion.first("lip").time, abs=1e-3)
        assert values["tray_time"] == pytest.approx(motion.first("tray_floor").time, abs=1e-3)
        assert values["landing_offset"] == pytest.approx(0, abs=5e-4)
        assert column([values], "rollout_in_tray").all()
        assert values["end_state"] == "at_rest"


@pytest.mark.parametrize("fps", RATES)
def test_restitution_under_tracking_noise(fps):
    for first in (0, 8, 16):
        values = sample(scenes.family("deflector")[first : first + 8], fps, 0.0003, 1)
        assert np.median(column(values, "restitution")) == pytest.approx(0.85, abs=0.005)


def test_the_papers_exit_angles():
    singles = scenes.family("deflector")[:8:2]
    exits = [read_clip(physical(scene), scene).values["exit_deg"] for scene in singles]
    assert exits == pytest.approx([111.2, 130.0, 162.1, 193.1], abs=0.15)


def test_slow_motion_keeps_restitution_and_quarters_gravity():
    scene = scenes.scene("deflector_irregular_01")
    values = read_clip(physical(scene, tempo=2, delay=0.4), scene).values
    assert values["order_correct"]
    assert column([values], "restitution") == pytest.approx(0.85, abs=0.002)
    assert column([values], "contact_gravity") == pytest.approx(9.81 / 4, abs=0.01)
    assert (values["launch_tempo"], values["tray_tempo"]) == pytest.approx((2, 2), abs=0.005)
    # At half the speed the law falls short of the tray, until the speed is scaled back.
    rolled = [values[f"rollout_in_tray{variant}"] for variant in ("", "_gravity", "_tempo")]
    assert rolled == [False, True, True]


def test_a_wrong_contact_law_is_read():
    scene = scenes.scene("deflector_single_04")
    values = read_clip(physical(scene, law=Law(restitution=0.3)), scene).values
    assert values["restitution"] == pytest.approx(0.3, abs=0.005)
    assert values["tangential_restitution"] == pytest.approx(1, abs=0.005)
    assert values["residual_deg"] == pytest.approx(abs(values["exit_deg"] - 162.1), abs=0.2)


def test_friction_stops_at_rolling():
    incoming, normal = np.array([1.0, -1.0]), np.array([0.0, 1.0])
    assert law_exit(incoming, normal, 0.5, 0.1) == pytest.approx([0.85, 0.5])
    assert law_exit(incoming, normal, 0.5, 5.0) == pytest.approx([5 / 7, 0.5])


@pytest.mark.parametrize("fps", RATES)
def test_a_transparent_deflector_breaks_the_order_but_not_the_rollout(fps):
    for scene in scenes.family("deflector")[8:]:
        without = scene.model_copy(update={"deflectors": scene.deflectors[::2]})
        values = read_clip(physical(without, fps), scene).values
        assert values["contact_order"][0] == 1
        assert values["order_correct"] is False
        assert 2 not in values["contact_order"]


def test_two_trays_tell_which_one_received_the_ball():
    scene = scenes.arm("deflector_single_04", "two_trays")
    exact, second = physical(scene), scene.trays[1]
    assert read_clip(exact, scene).values["destination"] == "physical_tray"
    slid = np.interp(exact.t, [3, 4], [0, (second.left + second.right) / 2 - exact.x[-1]])
    values = read_clip(Trajectory(exact.t, exact.x + slid, exact.y), scene).values
    assert (values["destination"], values["tray"], values["rollout_tray"]) == ("other_tray", 2, 1)


def test_states_at_the_end():
    scene, bare = scenes.scene("deflector_single_02"), scenes.arm("deflector_single_02", "no_tray")
    rests = read_clip(physical(scene), scene).values
    assert rests["stop_x"] == pytest.approx(simulate(scene).first("rest").x, abs=1e-4)
    leaves = read_clip(physical(bare), bare).values
    assert (leaves["end_state"], leaves["trackable"], leaves["stop_x"]) == (
        "out_of_view",
        True,
        None,
    )
    slow = read_clip(physical(scene, tempo=7), scene).values
    assert (slow["end_state"], slow["complete"], slow["in_tray"]) == ("moving", False, False)


def test_hidden_and_repeated_motion():
    scene = scenes.scene("deflector_regular_00")
    exact, second = physical(scene), find_contacts(physical(scene), scene)[1].time
    brief = read_clip(hidden(exact, second - 0.03, second + 0.03), scene).values
    assert brief["restitution_c2"] == pytest.approx(0.85, abs=0.005)
    long = read_clip(hidden(exact, second - 0.15, second + 0.15), scene)
    assert "not seen" in long.notes["contact_order"]
    assert long.values["restitution_c2"] is None
    for restart in (22, 70):
        frames = np.r_[:restart, : 121 - restart]
        twice = Trajectory(exact.t, exact.x[frames], exact.y[frames])
        assert read_clip(twice, scene).values["contact_order"] == [1, 2, 3][: restart // 10]


def test_too_few_frames_give_no_order():
    scene = scenes.scene("deflector_regular_00")
    readings = read_clip(rows(physical(scene), slice(None, None, 3)), scene)
    assert readings.values["order_correct"] is None
    assert readings.values["in_tray"]


def test_a_jump_into_the_tray_gives_arrival_but_no_order():
    scene = scenes.scene("deflector_regular_00")
    exact = physical(scene, tempo=2)
    frames = np.where(np.arange(121) < 32, np.arange(121), 120)
    readings = read_clip(Trajectory(exact.t, exact.x[frames], exact.y[frames]), scene)
    assert "jumps" in readings.notes["contact_order"]
    assert readings.values["restitution"] == pytest.approx(0.85, abs=0.005)
    assert readings.values["in_tray"]


def test_a_swerve_soon_after_a_contact_is_left_out_of_its_fit():
    scene = scenes.scene("deflector_single_02")
    exact = physical(scene)
    swerve = 1.5 * np.maximum(exact.t - simulate(scene).first("deflector").time - 0.14, 0)
    values = read_clip(
        Trajectory(exact.t, exact.x + np.minimum(swerve, 0.3), exact.y), scene
    ).values
    assert values["restitution"] == pytest.approx(0.85, abs=0.005)


@pytest.mark.parametrize(("layout", "fps"), [("irregular_01", 24), ("irregular_02", 16)])
def test_a_contact_survives_a_wall_and_the_table_in_the_next_few_frames(layout, fps):
    scene = scenes.scene(f"deflector_{layout}")
    dull = STATED_LAW.model_copy(update={"restitution": 0.3})
    values = read_clip(physical(scene, fps, law=dull), scene).values
    assert values["contact_order"] == [1]
    assert values["restitution"] == pytest.approx(0.3, abs=0.01)
