"""Positions against the motions that were drawn, by the renderer and by an independent sketch."""

import numpy as np
import pytest
from support import footage, pictures, scenes, sketch
from support.distortions import DISTORTIONS, EXCESSES
from support.footage import COLOURS, coloured, filmed, rms_mm, through

from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.render.video import render_video
from samelaw.vision.track import track_video
from samelaw.world.camera import Camera
from samelaw.world.scene import Board
from samelaw.world.trajectory import Trajectory

slow = pytest.mark.slow


def rendered(scene, motion, folder, fps, seconds, size=(832, 480)):
    path, frames = folder / "exact.mp4", round(seconds * fps)
    render_video(scene, pictures.still(scene), motion, path, fps=fps, frames=frames, size=size)
    return track_video(path, scene)


@pytest.mark.parametrize(
    ("name", "colour", "fps", "size"),
    [
        ("track_f3_01", "orange", 16, (832, 480)),
        ("deflector_regular_01", "blue", 24, (832, 448)),
        pytest.param("track_f4_02", "green", 30, (854, 480), marks=slow),
        pytest.param("track_broadband_03", "magenta", 24, (864, 496), marks=slow),
        pytest.param("track_f3_04", "blue", 24, (864, 480), marks=slow),
        pytest.param("deflector_irregular_02", "orange", 16, (832, 480), marks=slow),
        pytest.param("deflector_single_00", "green", 30, (854, 480), marks=slow),
        pytest.param("deflector_single_07", "magenta", 24, (864, 496), marks=slow),
    ],
)
def test_exact_renders_give_the_motion_and_its_readings(name, colour, fps, size, tmp_path):
    scene = coloured(scenes.scene(name), colour)
    motion = simulate(scene)
    seen = rendered(scene, motion.at, tmp_path, fps, 2.5, size)
    assert (seen.flags, seen.fps, seen.size) == ((), fps, size)
    assert seen.trajectory.visible.all()
    assert rms_mm(seen, motion.at) < 0.3
    values = read_clip(seen, scene).values
    if scene.deflectors:
        assert tuple(values["contact_order"]) == motion.contact_order
        assert values["restitution"] == pytest.approx(0.85, abs=0.005)
        assert seen.drawn["drawn_angle_change_deg"] < 0.1
        assert seen.drawn["drawn_shift"] < 0.0005
    else:
        assert values["gain_f4" if "f4" in name else "gain_f3"] == pytest.approx(1, abs=0.02)
        assert seen.drawn["drawn_amplitude_ratio"] == pytest.approx(1, abs=0.005)


def distorted(style, crf, number, folder):
    name = ("track_f4_05", "deflector_irregular_03", "deflector_single_03", "ramp_15")[number % 4]
    scene = coloured(scenes.scene(name), COLOURS[(number + number // 4) % 4])
    motion = simulate(scene).at
    return filmed(folder, scene, motion, style, crf=crf, count=30, seed=number), motion


@pytest.mark.parametrize("name", ["side light", "long streaks", "hidden corner", "everything"])
def test_a_distortion_neither_misleads_nor_flags(name, tmp_path):
    seen, motion = distorted(*DISTORTIONS[name], list(DISTORTIONS).index(name), tmp_path)
    assert seen.flags == ()
    assert rms_mm(seen, motion) < 1.5


@slow
def test_no_distortion_misleads_and_few_are_flagged(tmp_path):
    flagged, misled, clips = [], [], 0
    for index, (name, settings) in enumerate(DISTORTIONS.items()):
        for number in range(3 * index, 3 * index + 3):
            seen, motion = distorted(*settings, number, tmp_path)
            clips += 1
            if seen.flags:
                flagged.append((name, number, seen.flags))
            elif rms_mm(seen, motion) > 1.5:
                misled.append((name, number))
    assert not misled
    assert len(flagged) <= 0.05 * clips, flagged


@pytest.mark.parametrize(
    "name",
    [
        name if name == "ruinous compression" else pytest.param(name, marks=slow)
        for name in EXCESSES
    ],
)
def test_an_excess_is_measured_or_flagged(name, tmp_path):
    for number in (4, 5):
        seen, motion = distorted(*EXCESSES[name], number, tmp_path)
        assert seen.flags or rms_mm(seen, motion) < 1.5


@pytest.mark.parametrize("colour", ["orange", pytest.param("blue", marks=slow)])
def test_a_ball_over_the_table_and_the_wall(colour, tmp_path):
    scene = coloured(pictures.RIG, colour)
    motion = through((0, 0.7, 0.06), (0.4, 0.9, -0.005), (1, 1.23, 0), (1.5, 1.228, 0.2))
    seen = filmed(tmp_path, scene, motion, sketch.Style(exposure=1.15))
    assert seen.flags == ()
    assert seen.trajectory.visible.mean() > 0.9
    assert rms_mm(seen, motion) < 1.5


def test_a_ball_that_jumps_about_and_passes_behind_parts(tmp_path):
    places = np.random.default_rng(1).uniform((0.15, 0.05), (1.05, 0.42), (24, 2))
    places[5:9] = (0.8, 0.3), (0.4, 0.107), (0.32, 0.12), (0.4, 0.497)

    def motion(t):
        return Trajectory(t, *places[np.round(t * 16).astype(int)].T)

    seen = filmed(tmp_path, pictures.RIG, motion)
    assert seen.flags == ()
    assert seen.trajectory.visible.sum() >= 22
    assert rms_mm(seen, motion) < 1


def test_a_ball_that_sinks_behind_the_rail_is_right_or_absent(tmp_path):
    motion = through((0, 0.4, 0.53), (1.5, 0.4, 0.47))
    seen = filmed(tmp_path, pictures.RIG, motion)
    assert seen.trajectory.visible[:10].all()
    assert np.nanmax(footage.errors_mm(seen, motion)) < 3


@pytest.mark.parametrize(("bounce", "left_out"), [(0.5, [8]), (0.53, [])])
def test_a_frame_exposed_across_a_bounce_is_left_out(bounce, left_out, tmp_path):
    def motion(t):
        return Trajectory(t, 0.85 + 0.25 * t, 0.08 + 1.2 * np.minimum(abs(t - bounce), 0.4))

    seen = filmed(
        tmp_path,
        pictures.RIG.model_copy(update={"deflectors": ()}),
        motion,
        sketch.Style(shutter=1 / 48),
        count=14,
    )
    assert np.flatnonzero(~seen.trajectory.visible).tolist() == left_out
    assert np.nanmax(footage.errors_mm(seen, motion)) < 3.5


@pytest.mark.parametrize("swell", [0.8, 1.15])
def test_a_ball_that_changes_size_on_the_rail(swell, tmp_path):
    seen, motion = distorted(sketch.Style(swell=swell), 20, 0, tmp_path)
    assert seen.flags == ()
    assert rms_mm(seen, motion) < 1


def test_a_ball_partly_hidden_by_a_taller_lip(tmp_path):
    motion = through((0, 0.33, 0.12), (1.5, 0.47, 0.12))
    path = tmp_path / "clip.mp4"
    style = sketch.Style(cover=(0.3, 0.1, 0.5, 0.115))
    frames = [
        next(sketch.frames(pictures.RIG, motion, fps=16, count=2)),
        *list(sketch.frames(pictures.RIG, motion, style, fps=16, count=24))[1:],
    ]
    seen = track_video(footage.save(path, frames, 16), pictures.RIG)
    assert "tray 1" in [flag.part for flag in seen.flags]
    assert seen.trajectory.visible.all()
    assert rms_mm(seen, motion) < 1


def test_a_built_rig_seen_from_the_side(tmp_path):
    squares = Board(width=1.166, height=0.72).white_squares * 0.995 + 0.002
    scene = pictures.RIG.model_copy(
        update={
            "board": Board(width=1.166, height=0.72, markers=squares.tolist()),
            "camera": Camera(position=(0.95, 0.55, 1.9), rotation_deg=(-5.5, 10.5, 1.5), focal=1.3),
            "ball": pictures.RIG.ball.model_copy(update={"radius": 0.024, "z": 0.033}),
        }
    )
    motion = simulate(scene).at
    seen = filmed(tmp_path, scene, motion, count=28)
    assert seen.flags == ()
    assert rms_mm(seen, motion) < 0.6


@slow
def test_real_generated_motions(published, tmp_path):
    clips = list(footage.generated(published))
    assert clips
    for number, (name, scene, motion, seconds) in enumerate(clips):
        seen = rendered(scene, motion, tmp_path, (16, 24, 30)[number % 3], seconds)
        assert seen.flags == (), name
        assert seen.trajectory.visible.mean() > 0.95, name
        assert rms_mm(seen, motion) < 0.6, name
