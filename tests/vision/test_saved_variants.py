"""Videos as editors and savers change them: each gives the clean readings or names the cause."""

from functools import cache

import cv2
import numpy as np
import pytest
from support import footage, scenes, sketch

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.vision.repetition import count_original_frames
from samelaw.vision.resampling import detect_resampling
from samelaw.vision.track import track_video

FRAME_COUNT = 73
TRACK, DEFLECTORS = "track_f3_00", "deflector_regular_00"
both_scenes = pytest.mark.parametrize("scene_name", [TRACK, DEFLECTORS])


@cache
def draw_frames(scene_name, fps=24):
    scene = scenes.scene(scene_name)
    count = (FRAME_COUNT - 1) * fps // 24 + 1
    return list(sketch.frames(scene, simulate(scene).at, fps=fps, count=count))


@pytest.fixture
def track_frames(scene_name, tmp_path):
    def track(frames, fps=24, crf=20, **options):
        path = footage.save(tmp_path / "clip.mp4", frames, fps, crf=crf)
        return track_video(path, scenes.scene(scene_name), **options)

    return track


def assert_physical(observation, scene_name, *, flags=(), has_release_time=True):
    """Compares the main readings with those that the stated law implies."""
    scene = scenes.scene(scene_name)
    readings, motion = read_clip(observation, scene), simulate(scene)
    values = readings.values
    assert (values["readable"], values["flags"]) == (True, list(flags))
    if scene.deflectors:
        assert tuple(values["contact_order"]) == motion.contact_order
        assert values["in_tray"]
        assert values["launch_tempo"] == pytest.approx(1, abs=0.02)
        assert values["restitution"] == pytest.approx(0.85, abs=0.02)
        assert values["contact_gravity"] == pytest.approx(9.81, rel=0.02)
        time_name, expected_time = "first_contact_time", motion.first("deflector").time
    else:
        assert values["tempo"] == pytest.approx(1, abs=0.015)
        assert values["gain_f3"] == pytest.approx(1, abs=0.03)
        time_name, expected_time = "arrival_time", motion.events[0].time
    if has_release_time:
        assert values[time_name] == pytest.approx(expected_time, abs=0.02)
    else:
        assert values[time_name] is None
        assert "release time is unknown" in readings.notes[time_name]


def compute_nearest_indices(frame_count, source_fps, output_fps):
    centres = np.arange(frame_count * output_fps // source_fps) + 0.5
    return np.ceil(centres * source_fps / output_fps - 1e-9).astype(int) - 1


def add_thumbnail(image, frame):
    return np.hstack([np.pad(cv2.resize(image, (416, 240)), ((0, 240), (0, 0), (0, 0))), frame])


@both_scenes
@pytest.mark.parametrize(
    ("compose", "count"),
    [
        (lambda image, frame: np.hstack([image, frame]), "two"),
        (lambda image, frame: np.hstack([frame, image]), "two"),
        (lambda image, frame: np.vstack([image, frame]), "two"),
        (add_thumbnail, "two"),
        (lambda image, frame: np.hstack([image, frame, frame]), "3"),
        (lambda image, frame: np.tile(np.hstack([image, frame]), (2, 1, 1)), "4"),
    ],
)
def test_panels_are_rejected(compose, count, scene_name, track_frames):
    frames = draw_frames(scene_name)[:4]
    with pytest.raises(InputError, match=f"shows {count} boards"):
        track_frames([compose(frames[0], frame) for frame in frames])


@both_scenes
@pytest.mark.parametrize("output_fps", [16, 20, 25])
def test_a_nearest_frame_conversion_is_undone(output_fps, scene_name, track_frames):
    indices = compute_nearest_indices(FRAME_COUNT, 24, output_fps)
    observation = track_frames([draw_frames(scene_name)[index] for index in indices], output_fps)
    assert f"conversion from 24 to {output_fps} fps" in observation.notes[0]
    assert_physical(observation, scene_name)


@pytest.mark.parametrize("scene_name", [TRACK])
def test_a_model_that_declares_the_rate_keeps_its_own_uneven_steps(scene_name, track_frames):
    frames = [draw_frames(scene_name)[i] for i in compute_nearest_indices(FRAME_COUNT, 24, 16)]
    observation = track_frames(frames, 16, declared_fps=16)
    assert observation.trajectory.t == pytest.approx(np.arange(len(frames)) / 16)


def sample_centres(scene_name, times):
    path = simulate(scenes.scene(scene_name)).at(times)
    noise = np.random.default_rng(0).normal(0, 0.00015, (len(times), 2))
    return np.column_stack([path.x, path.y]) + noise


@both_scenes
@pytest.mark.parametrize(("source_fps", "output_fps"), [(30, 24), (30, 25), (60, 24), (50, 30)])
def test_other_conversions_are_detected(source_fps, output_fps, scene_name):
    indices = compute_nearest_indices(5 * source_fps, source_fps, output_fps)
    resampling = detect_resampling(sample_centres(scene_name, indices / source_fps), output_fps)
    assert resampling.source_fps == source_fps
    assert resampling.source_indices.tolist() == (indices - indices[0]).tolist()


@pytest.mark.parametrize(("source_fps", "output_fps"), [(24, 15), (24, 20), (25, 15)])
def test_a_conversion_is_detected_among_many_bounces(source_fps, output_fps):
    times = compute_nearest_indices(5 * source_fps, source_fps, output_fps) / source_fps
    for scene in scenes.family("deflector"):
        resampling = detect_resampling(sample_centres(scene.name, times - 0.11), output_fps)
        assert resampling.source_fps == source_fps, scene.name


@pytest.mark.parametrize("delay", [0.11, 0.23, 0.37])
def test_a_rebound_in_the_tray_is_no_repeated_frame(delay):
    centres = sample_centres("deflector_single_04", np.arange(80) / 16 - delay)
    assert detect_resampling(centres, 16) is None


@both_scenes
def test_even_steps_and_irregular_skips_are_no_conversion(scene_name):
    times = np.arange(121) / 24
    jitter = np.random.default_rng(1).uniform(0, 0.4 / 24, len(times))
    for sampled in (times, times + jitter, np.delete(times, [6, 9, 17, 22, 36])):
        assert detect_resampling(sample_centres(scene_name, sampled), 24) is None


@both_scenes
@pytest.mark.parametrize("output_fps", [32, 24, 48])
def test_a_blended_conversion_is_rejected(output_fps, scene_name, track_frames):
    frames = draw_frames(scene_name, 16)
    blended = [
        cv2.addWeighted(frames[int(index)], 1 - weight, frames[int(index) + 1], weight, 0)
        for index, weight in zip(
            *divmod(np.arange(2 * output_fps) * 16 / output_fps, 1), strict=True
        )
    ]
    with pytest.raises(InputError, match="conversion to a higher frame rate"):
        track_frames(blended, output_fps)


@pytest.mark.parametrize(
    ("scene_name", "count"), [(TRACK, 4), (TRACK, 8), (DEFLECTORS, 1), (DEFLECTORS, 3)]
)
def test_trimmed_leading_frames(scene_name, count, track_frames):
    observation = track_frames(draw_frames(scene_name)[count:])
    assert_physical(observation, scene_name, has_release_time=False)


@both_scenes
@pytest.mark.parametrize("appended", [np.s_[-2:0:-1], np.s_[:]], ids=["ping-pong", "loop"])
def test_appended_copies_are_not_read(appended, scene_name, track_frames):
    frames = draw_frames(scene_name)
    observation = track_frames(frames + frames[appended])
    assert len(observation.trajectory.t) == FRAME_COUNT
    assert_physical(observation, scene_name)


@both_scenes
def test_only_exact_copies_are_counted_out(scene_name):
    times = np.arange(FRAME_COUNT) / 24
    for copies in (
        [times[::-1]],
        [times[-2::-1]],
        [times] * 2,
        [times[-2:0:-1], times, times[-2:0:-1]],
    ):
        indices = np.round(np.concatenate([times, *copies]) * 24).astype(int)
        assert count_original_frames(sample_centres(scene_name, times)[indices]) == FRAME_COUNT
    repeated_event = np.vstack([sample_centres(scene_name, times * rate) for rate in (1, 1.03)])
    assert count_original_frames(repeated_event) == 2 * FRAME_COUNT
    assert count_original_frames(np.full((FRAME_COUNT, 2), 0.3)) == FRAME_COUNT


@both_scenes
def test_a_relabelled_rate_contradicts_the_requested_duration(scene_name, track_frames):
    frames = draw_frames(scene_name)
    for fps, options in ((10, {}), (16, {}), (30, {}), (10, {"declared_fps": 24})):
        with pytest.raises(InputError, match=f"3 s were requested.* {FRAME_COUNT / fps:.1f} s"):
            track_frames(frames, fps, requested_duration=3, **options)


@pytest.mark.parametrize("scene_name", [TRACK])
def test_a_fixed_length_or_a_confirmed_rate_is_accepted(scene_name, track_frames):
    frames = draw_frames(scene_name)
    assert_physical(track_frames(frames, requested_duration=2), scene_name)
    assert_physical(track_frames(frames, requested_duration=1, declared_fps=24), scene_name)


def draw_overlay(frame):
    return cv2.rectangle(frame.copy(), (100, 330), (180, 360), (255, 255, 255), cv2.FILLED)


@both_scenes
@pytest.mark.parametrize(
    ("change", "flag"),
    [(draw_overlay, "extra"), (lambda frame: np.full_like(frame, 255), "fiducial_drift")],
)
def test_an_overlay_or_flash_spoils_only_a_run_in_progress(change, flag, scene_name, track_frames):
    frames = draw_frames(scene_name)
    trailing = track_frames(frames[:-8] + list(map(change, frames[-8:])))
    assert_physical(trailing, scene_name, flags=[flag])
    early = track_frames(frames[:20] + list(map(change, frames[20:28])) + frames[28:])
    assert not read_clip(early, scenes.scene(scene_name)).values["readable"]


@both_scenes
@pytest.mark.parametrize(("gain", "offset"), [(0.7, 90), (0.5, 0)])
def test_pale_or_dark_leading_frames(gain, offset, scene_name, track_frames):
    frames = draw_frames(scene_name)
    changed = [cv2.convertScaleAbs(frame, alpha=gain, beta=offset) for frame in frames[1:9]]
    assert_physical(track_frames(frames[:1] + changed + frames[9:]), scene_name)


@both_scenes
def test_a_portrait_canvas(scene_name, track_frames):
    frames = (
        np.pad(cv2.resize(frame, (480, 276), interpolation=cv2.INTER_AREA), ((278,), (0,), (0,)))
        for frame in draw_frames(scene_name)
    )
    assert_physical(track_frames(frames, crf=23), scene_name)


@both_scenes
@pytest.mark.parametrize(("margin", "size"), [(65, (768, 512)), (48, (736, 468))])
def test_a_crop_that_removes_the_outer_markers(margin, size, scene_name, track_frames):
    frames = (cv2.resize(frame[6:474, margin:-margin], size) for frame in draw_frames(scene_name))
    assert_physical(track_frames(frames), scene_name)
