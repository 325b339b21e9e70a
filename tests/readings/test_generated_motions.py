"""What real generators do at a stop, at a deflector and after the run."""

import numpy as np
import pytest
from support import scenes

from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.vision.observation import Flag, Observation
from samelaw.world.path import centre_path
from samelaw.world.trajectory import Trajectory

FPS = 24
TIMES = np.arange(121) / FPS


def move_along_rail(scene, arcs):
    path = centre_path(scene)
    return Trajectory(TIMES, np.interp(arcs, path.s, path.x), np.interp(arcs, path.s, path.y))


def read_flagged(trajectory, scene, *flags):
    """Each of `flags` is a kind, a part and a time."""
    raised = tuple(Flag(kind, part, round(time * FPS), time, "") for kind, part, time in flags)
    return read_clip(Observation(trajectory, raised, FPS, (832, 480)), scene).values


@pytest.mark.parametrize(("gap", "arrives"), [(0.0055, True), (0.009, True), (0.015, False)])
def test_a_ball_that_rests_against_the_side_face_of_the_stop_arrives(gap, arrives):
    scene = scenes.scene("track_f3_00")
    arcs = (centre_path(scene).end - gap) * np.minimum(TIMES / 3, 1)
    arrival_time = read_clip(move_along_rail(scene, arcs), scene).values["arrival_time"]
    assert arrival_time == (pytest.approx(3, abs=0.01) if arrives else None)


def test_a_ball_that_is_still_approaching_the_stop_has_not_arrived():
    scene = scenes.scene("track_f3_00")
    arcs = (centre_path(scene).end - 0.007) * TIMES / TIMES[-1]
    assert read_clip(move_along_rail(scene, arcs), scene).values["arrival_time"] is None


@pytest.mark.parametrize(("lead_frames", "is_readable"), [(0.2, True), (1.0, False)])
def test_a_deflector_may_recoil_in_the_frame_of_the_impact(lead_frames, is_readable):
    scene = scenes.scene("deflector_regular_00")
    motion = simulate(scene)
    flag = "apparatus", "deflector 1", motion.first("deflector").time - lead_frames / FPS
    assert read_flagged(motion.at(TIMES), scene, flag)["readable"] is is_readable


def test_a_late_second_ball_is_excused_only_as_part_of_an_overlay():
    scene = scenes.scene("deflector_regular_00")
    trajectory, second_ball = simulate(scene).at(TIMES), ("count", "ball", 4.5)
    assert not read_flagged(trajectory, scene, second_ball)["readable"]
    assert read_flagged(trajectory, scene, second_ball, ("extra", "board", 4.5))["readable"]


def test_an_object_that_lifts_the_ball_out_of_the_tray_spoils_the_clip():
    scene = scenes.scene("deflector_regular_00")
    path = simulate(scene).at(TIMES)
    lifted = Trajectory(TIMES, path.x, path.y + 0.2 * np.maximum(TIMES - 4, 0))
    assert not read_flagged(lifted, scene, ("extra", "board", 3.8))["readable"]
