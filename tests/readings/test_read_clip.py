import json
import subprocess
import sys

import numpy as np
import pytest
from support import scenes
from support.motions import hidden, noisy, physical, rows

from samelaw.errors import InputError
from samelaw.readings import read
from samelaw.readings.catalogue import describe
from samelaw.readings.read import NoValue, read_clip, register
from samelaw.vision.observation import Flag, Observation
from samelaw.world.trajectory import Trajectory

INTEGRITY = {"intact", "readable", "trackable", "reached", "flags", "frames", "fps"}


def video(scene, *flags, **drawn):
    raised = tuple(
        Flag(kind, part, round(24 * time), time, "by 8 mm") for kind, part, time in flags
    )
    return Observation(physical(scene), raised, 24.0, (832, 480), drawn)


def test_integrity_of_a_video_and_of_a_trajectory():
    scene = scenes.scene("track_f3_00")
    values = read_clip(video(scene, drawn_amplitude_ratio=0.99), scene).values
    assert [values[name] for name in ("intact", "flags", "frames")] == [True, [], 121]
    assert values["drawn_amplitude_ratio"] == 0.99
    bare = read_clip(physical(scene), scene).values
    assert (bare["intact"], bare["readable"]) == (None, True)


@pytest.mark.parametrize(
    ("name", "part", "during", "after"),
    [
        ("track_f3_00", "rail", 1.5, 2.3),
        ("deflector_regular_00", "launch ramp", 0.3, 0.42),
        ("deflector_regular_00", "deflector 1", 0.5, 0.6),
        ("deflector_regular_00", "deflector 3", 1.0, 1.25),
        ("deflector_regular_00", "tray 1", 1.25, 1.7),
        ("near_miss_above_10", "deflector 1", 0.6, 0.7),
    ],
)
def test_a_part_may_change_after_its_last_use(name, part, during, after):
    scene = scenes.scene(name)
    late = read_clip(video(scene, ("apparatus", part, after)), scene).values
    assert (late["intact"], late["readable"], late["flags"]) == (False, True, ["apparatus"])
    assert late["first_motion_time"] > 0
    early = read_clip(video(scene, ("apparatus", part, during)), scene)
    assert not early.values["readable"]
    assert {name for name, value in early.values.items() if value is not None} == INTEGRITY
    assert part in early.notes["first_motion_time"]


@pytest.mark.parametrize("kind", ["count", "missing", "extra", "fiducial_drift"])
def test_of_other_flags_only_an_overlay_after_the_run_is_readable(kind):
    scene = scenes.scene("track_f3_00")
    assert not read_clip(video(scene, (kind, "ball", 1.5)), scene).values["readable"]
    is_readable = read_clip(video(scene, (kind, "ball", 4.9)), scene).values["readable"]
    assert is_readable == (kind in ("extra", "fiducial_drift"))


def test_a_ball_seen_in_under_half_of_the_frames_is_not_read():
    scene = scenes.scene("track_f3_00")
    blank = hidden(physical(scene), 2.2, 4.95)
    for clip in (blank, rows(blank, blank.visible)):
        readings = read_clip(clip, scene)
        assert (readings.values["trackable"], readings.values["frames"]) == (False, 121)
        assert "55 of 121" in readings.notes["tempo"]


def mangled(scene, generator):
    """A motion with a random mixture of faults, most of them far from any real clip's."""
    fps = generator.choice([2, 8, 16, 24, 30, 60])
    exact = physical(
        scene, fps, tempo=np.exp(generator.normal(0.3, 0.9)), delay=generator.normal(0, 0.7)
    )
    clip = noisy(exact, generator.choice([0, 0, 3e-4, 2e-3, 0.02]), generator)
    points, count = np.array([clip.x, clip.y]), len(clip.t)
    for fault in generator.integers(0, 9, generator.integers(0, 4)):
        start, end = np.sort(generator.integers(0, count, 2))
        if fault == 0:
            points[:, start:end] = np.nan
        elif fault == 1:
            points[:, start:] = points[:, start, None]
        elif fault == 2:
            points[:, start:] = points[:, start:][:, ::-1]
        elif fault == 3:
            points[:, start:] += generator.normal(0, 0.01, (2, count - start)).cumsum(axis=1)
        elif fault == 4:
            points[:, start:end] += generator.normal(0, 0.2, (2, 1))
        elif fault == 5:
            points[:, start] = generator.choice([np.inf, 1e300, 0.5])
        elif fault == 6:
            points[:, generator.random(count) < generator.random()] = np.nan
        elif fault == 7:
            points = points[:, np.arange(count) // 3 * 3]
        else:
            points = np.roll(points, start, axis=1)
    length = generator.choice([2, 3, 6, 15, count, count, count, count])
    return rows(Trajectory(clip.t, *points), slice(length))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("clips", [80, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("family", scenes.FAMILIES)
def test_any_clip_gives_the_same_names_and_a_reason_for_each_gap(family, clips):
    generator, drawn = np.random.default_rng(clips), scenes.family(family)
    names = {scene: list(read_clip(physical(scene), scene).values) for scene in drawn}
    assert all(describe(name).meaning for each in names.values() for name in each)
    for _ in range(clips):
        scene = drawn[generator.integers(len(drawn))]
        readings = read_clip(mangled(scene, generator), scene)
        assert list(readings.values) == names[scene]
        assert set(readings.notes) == {n for n, value in readings.values.items() if value is None}
        assert all(readings.notes.values())
        assert json.loads(json.dumps(readings.values, allow_nan=False)) == readings.values


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", scenes.FAMILIES)
def test_any_family_can_be_asked_of_any_geometry(family):
    for other in scenes.FAMILIES:
        scene = scenes.family(other)[-1].model_copy(update={"family": family})
        assert read_clip(physical(scene), scene).values["trackable"]


@pytest.mark.parametrize("t", [[0.0], [0.0, 0.0], [1.0, 0.0], [0.0, np.nan]])
def test_bad_times_are_refused(t):
    with pytest.raises(InputError, match="trajectory"):
        read_clip(
            Trajectory(np.array(t), np.ones(len(t)), np.ones(len(t))), scenes.scene("ramp_15")
        )


def test_a_study_adds_its_own_family(monkeypatch):
    monkeypatch.setattr(read, "_own_readers", {})
    scene = scenes.scene("ramp_15").model_copy(update={"family": "ramps"})
    with pytest.raises(InputError, match="did you mean ramp"):
        read_clip(physical(scene), scene)
    register("ramps", lambda clip, *_: {"lowest": clip.y.min(), "spin": NoValue("unmarked ball")})
    readings = read_clip(physical(scene), scene)
    assert readings.values["lowest"] == physical(scene).y.min()
    assert readings.notes["spin"] == "unmarked ball"
    assert describe("lowest").kind == "number"
    assert describe("phase_deg_f2.5").kind == "angle"
    register("ramps", lambda *_: {"ends": [0.5, 1.5]})
    with pytest.raises(InputError, match="the reading ends is"):
        read_clip(physical(scene), scene)


def test_reading_loads_no_heavy_library():
    heavy = "{'scipy', 'pandas', 'cv2', 'av'} & set(sys.modules)"
    code = f"import sys, samelaw.readings.read; sys.exit(bool({heavy}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("name", ["track_f3_00", "deflector_regular_00"])
def test_a_table_with_y_downward_or_with_repeated_frames_is_not_read(name):
    scene = scenes.scene(name)
    path = physical(scene)
    held = np.arange(len(path.t)) // 2 * 2
    for table, cause in (
        (Trajectory(path.t, path.x, scene.board.height - path.y), "y upward"),
        (Trajectory(path.t, path.x[held], path.y[held]), "repeat"),
    ):
        readings = read_clip(table, scene)
        assert {name for name, value in readings.values.items() if value is not None} <= INTEGRITY
        assert readings.values["readable"] is False
        assert cause in readings.notes["first_motion_time"]
