"""Exact physics whose frames are skipped, repeated or converted, and labelled with even times."""

import numpy as np
import pytest
from support import scenes
from support.motions import RATES, column, noisy, physical

from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.trajectory import Trajectory


def read_with_even_times(scene, times, fps, law=STATED_LAW, simulated_scene=None):
    exact = physical(simulated_scene or scene, times=times, law=law)
    clip = Trajectory(np.arange(len(times)) / fps, exact.x, exact.y)
    return read_clip(noisy(clip, 0.0002, np.random.default_rng(0)), scene, intervals=False)


def compute_shifted_times(fps, index, offset):
    """Three seconds of frame times, with `offset` frame periods added before frame `index`."""
    indices = np.arange(3 * fps)
    return (indices + offset * (indices >= index)) / fps


def compute_converted_times(source_fps, fps):
    """The source's times of three seconds of frames after a nearest-frame conversion."""
    return (2 * np.arange(3 * fps) + 1) * source_fps // (2 * fps) / source_fps


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("offset", [1, -1])
def test_one_skipped_or_repeated_frame_keeps_the_contacts(fps, offset):
    scene = scenes.scene("deflector_regular_00")
    second_time = [event.time for event in simulate(scene).events if event.kind == "deflector"][1]
    for index in int(second_time * fps) + np.arange(-2, 4):
        values = read_with_even_times(scene, compute_shifted_times(fps, index, offset), fps).values
        assert values["contact_order"] == [1, 2, 3], index
        assert column([values], "restitution") == pytest.approx(0.85, abs=0.02)
        assert column([values], "contact_gravity") == pytest.approx(9.81, rel=0.03)


@pytest.mark.parametrize(("source_fps", "fps"), [(25, 24), (30, 16)])
def test_an_undetected_conversion_keeps_order_and_restitution(source_fps, fps):
    times = compute_converted_times(source_fps, fps)
    for scene in scenes.family("deflector"):
        values = read_with_even_times(scene, times, fps).values
        assert values["order_correct"], scene.name
        assert column([values], "restitution") == pytest.approx(0.85, abs=0.02)


def test_a_regular_cadence_gives_gravity_on_the_clips_clock():
    times = compute_converted_times(30, 24)
    values = read_with_even_times(scenes.scene("deflector_single_02"), times, 24).values
    assert values["contact_gravity"] == pytest.approx(9.81, rel=0.1)


def test_a_skip_in_a_head_on_bounce_gives_no_order():
    scene = scenes.scene("deflector_single_00")
    index = int(simulate(scene).first("deflector").time * 24) + 1
    readings = read_with_even_times(scene, compute_shifted_times(24, index, 1), 24)
    assert readings.values["contact_order"] is None
    assert "skipped" in readings.notes["contact_order"]


@pytest.mark.parametrize(("source_fps", "fps"), [(24, 16), (30, 24)])
def test_a_generators_own_cadence_gives_no_wrong_order(source_fps, fps):
    times = compute_converted_times(source_fps, fps)
    for scene in scenes.family("deflector"):
        values = read_with_even_times(scene, times, fps).values
        assert values["order_correct"] is not False, scene.name


@pytest.mark.parametrize("index", range(11, 23))
def test_a_skipped_frame_hides_no_wrong_law(index):
    scene, times = scenes.scene("deflector_regular_00"), compute_shifted_times(24, index, 1)
    transparent = scene.model_copy(update={"deflectors": scene.deflectors[::2]})
    values = read_with_even_times(scene, times, 24, simulated_scene=transparent).values
    assert values["contact_order"] == [1]
    values = read_with_even_times(scene, times, 24, law=Law(restitution=0.3)).values
    assert values["order_correct"] is False
    assert values["restitution"] == pytest.approx(0.3, abs=0.02)
