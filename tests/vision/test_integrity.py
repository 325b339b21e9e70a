"""The five flags, on sketches that change from one scene to another part of the way through."""

import re

import numpy as np
import pytest
from support import footage, pictures, rigs, scenes, sketch
from support.footage import coloured, filmed
from support.pictures import RIG, steady

from samelaw.errors import InputError
from samelaw.validation.perturbations import Rig, read_perturbations
from samelaw.vision.clip import load_clip
from samelaw.vision.observation import Observation, load_observation, save_observation
from samelaw.vision.track import track_video
from samelaw.world.camera import letterbox, transform
from samelaw.world.path import release_point
from samelaw.world.profile import Hump
from samelaw.world.scene import Deflector, Tray
from samelaw.world.trajectory import Trajectory

SIZE = (640, 360)
PARKED = steady((0.25, 0.3))
NO_BALL = steady((np.nan, np.nan))


def picture(scene=RIG, motion=PARKED, style=sketch.PLAIN):
    return next(sketch.frames(scene, motion, style, count=2, size=SIZE))


def watch(folder, scene, *stretches):
    """Tracks pictures that are each held for a number of frames."""
    frames = [image for image, count in stretches for _ in range(count)]
    return track_video(footage.save(folder / "clip.mp4", frames), scene)


def summary(seen):
    return [(flag.kind, flag.part, flag.frame) for flag in seen.flags]


def amount(flag, words):
    return float(re.search(words + r" ([\d.]+)", flag.detail)[1])


def with_deflector(**changes):
    return RIG.model_copy(update={"deflectors": (RIG.deflectors[0].model_copy(update=changes),)})


def with_profile(scene, *profile):
    return scene.model_copy(update={"rail": scene.rail.model_copy(update={"profile": profile})})


def test_the_perturbations_of_table_c4_are_read_as_the_paper_reads_them():
    deflectors = coloured(scenes.scene("deflector_regular_01"), "blue")
    track = coloured(scenes.scene("track_f3_01"), "orange")
    verdicts = read_perturbations(*(Rig(s, pictures.still(s)) for s in (deflectors, track)))
    assert [verdict.ours for verdict in verdicts] == ["passes"] * 5 + ["flagged"] * 8
    assert [verdict for verdict in verdicts if not verdict.agrees] == []


def test_a_ball_that_never_moves_is_a_video(tmp_path):
    seen = watch(tmp_path, RIG, (picture(motion=steady(release_point(RIG))), 20))
    assert seen.flags == ()
    assert seen.trajectory.x == pytest.approx(np.full(20, release_point(RIG)[0]), abs=0.001)


@pytest.mark.parametrize(("frames", "flagged"), [(5, False), (6, True)])
def test_a_part_must_stay_changed_for_six_frames(frames, flagged, tmp_path):
    moved = picture(with_deflector(angle_deg=34))
    seen = watch(tmp_path, RIG, (picture(), 3), (moved, frames), (picture(), 8))
    assert summary(seen) == [("apparatus", "deflector 1", 3)] * flagged
    if flagged:
        assert seen.flags[0].time == pytest.approx(3 / 24)
        assert amount(seen.flags[0], "turns by") == pytest.approx(4, abs=0.4)


def test_a_struck_deflector_is_followed_and_is_no_extra_object(tmp_path):
    poses = [
        with_deflector(angle_deg=30 + 6.5 * k, centre=(0.8, 0.3 - 0.004 * k)) for k in range(5)
    ]
    seen = watch(tmp_path, RIG, *((picture(pose), 1) for pose in poses), (picture(poses[-1]), 12))
    assert summary(seen) == [("apparatus", "deflector 1", 1)]
    assert amount(seen.flags[0], "turns by") == pytest.approx(26, abs=1)
    assert seen.drawn["drawn_angle_change_deg"] == pytest.approx(26, abs=1)
    assert seen.drawn["drawn_shift"] == pytest.approx(0.016, abs=0.002)


@pytest.mark.parametrize(
    ("changed", "part"),
    [
        (with_deflector(centre=(0.807, 0.304)), "deflector 1"),
        (with_deflector(angle_deg=60), "deflector 1"),
        (with_deflector(length=0.08), "deflector 1"),
        (RIG.model_copy(update={"deflectors": ()}), "deflector 1"),
        (RIG.model_copy(update={"trays": (Tray(left=0.308, right=0.508),)}), "tray 1"),
        (with_profile(RIG, *RIG.rail.profile, Hump(x=0.4, width=0.15, height=0.01)), "launch ramp"),
    ],
)
def test_a_changed_part_is_named(changed, part, tmp_path):
    seen = watch(tmp_path, RIG, (picture(), 2), (picture(changed), 8))
    assert summary(seen) == [("apparatus", part, 2)]


def test_a_near_plate_that_rises_within_the_silhouette(tmp_path):
    line = RIG.rail.profile[0]
    level = RIG.rail.model_copy(
        update={"step": 0.0, "depth": 0.034, "profile": (line.model_copy(update={"y": 0.524}),)}
    )
    risen = picture(RIG.model_copy(update={"rail": level}))
    seen = watch(tmp_path, RIG, (picture(), 2), (risen, 8))
    assert summary(seen) == [("apparatus", "launch ramp", 2)]
    assert "near plate" in seen.flags[0].detail


def test_the_drawn_amplitude(tmp_path):
    scene = rigs.wavy()
    line, wave = scene.rail.profile
    flatter = with_profile(scene, line, wave.model_copy(update={"amplitude": 0.0135}))
    seen = watch(tmp_path, scene, (picture(scene), 1), (picture(flatter), 19))
    assert seen.flags == ()
    assert seen.drawn == {"drawn_amplitude_ratio": pytest.approx(1 - 0.1 * 19 / 20, abs=0.01)}


@pytest.mark.parametrize(("frames", "flagged"), [(6, False), (7, True)])
def test_a_new_part(frames, flagged, tmp_path):
    more = (*RIG.deflectors, Deflector(centre=(1.0, 0.5), angle_deg=0))
    extra = picture(RIG.model_copy(update={"deflectors": more}))
    seen = watch(tmp_path, RIG, (picture(), 2), (extra, frames), (picture(), 2))
    assert summary(seen) == [("extra", "board", 2)] * flagged


@pytest.mark.parametrize(
    ("place", "frames", "flagged"),
    [((0.6, 0.2), 3, False), ((0.6, 0.2), 4, True), ((0.286, 0.3), 8, True)],
)
def test_a_second_ball_apart_or_touching(place, frames, flagged, tmp_path):
    two = picture()
    sketch.add_ball(two, RIG, np.array([place]))
    seen = watch(tmp_path, RIG, (picture(), 2), (two, frames), (picture(), 2))
    assert summary(seen) == [("count", "ball", 2)] * flagged
    assert flagged or footage.rms_mm(seen, PARKED) < 1


@pytest.mark.parametrize(("frames", "flagged"), [(12, False), (13, True)])
def test_a_ball_that_vanishes(frames, flagged, tmp_path):
    seen = watch(tmp_path, RIG, (picture(), 3), (picture(motion=NO_BALL), frames), (picture(), 2))
    assert summary(seen) == [("missing", "ball", 3)] * flagged
    assert seen.trajectory.visible.tolist() == [True] * 3 + [False] * frames + [True] * 2


def test_leaving_the_view_is_an_outcome(tmp_path):
    def motion(t):
        return Trajectory(t, 1.8 - 0.75 * np.abs(t - 1.2), np.full_like(t, 0.2))

    seen = filmed(tmp_path, RIG, motion, count=39)
    assert seen.flags == ()
    assert np.count_nonzero(~seen.trajectory.visible) > 13
    assert seen.trajectory.visible[-4:].all()
    assert footage.rms_mm(seen, motion) < 1


def test_a_camera_that_dollies_in_is_flagged_and_still_followed(tmp_path):
    seen = filmed(tmp_path, RIG, PARKED, sketch.Style(zoom=1.06), count=13)
    assert summary(seen) == [("fiducial_drift", "board", 4)]
    assert amount(seen.flags[0], "moves by") == pytest.approx(0.06 * 408, abs=1)
    assert footage.rms_mm(seen, PARKED) < 1


@pytest.mark.parametrize(("frames", "flagged"), [(2, False), (3, True)])
def test_a_board_that_is_lost(frames, flagged, tmp_path):
    seen = watch(tmp_path, RIG, (picture(), 10), (0 * picture(), frames), (picture(), 10))
    assert summary(seen) == [("fiducial_drift", "board", 10)] * flagged
    assert np.count_nonzero(~seen.trajectory.visible) == frames


def test_the_homography_follows_the_camera(tmp_path):
    still = filmed(tmp_path, RIG, PARKED, count=9)
    panned = filmed(tmp_path, RIG, PARKED, sketch.Style(pan=(6, -4)), count=9)
    assert len(still.views) == 1
    points = np.array([[0.1, 0.1], [1.1, 0.6]])
    start = transform(letterbox((832, 480)).homography, RIG.camera.project(points, RIG.ball.z))
    for frame in range(9):
        pixels = transform(panned.homography(RIG, frame), points)
        assert pixels == pytest.approx(start + np.array([6, -4]) * frame / 8, abs=0.4)


def test_only_our_own_json_beside_a_table_counts_as_its_flags(tmp_path):
    table, beside = tmp_path / "seen.csv", tmp_path / "seen.json"
    save_observation(Observation(PARKED(np.arange(5) / 24), (), 24, SIZE), table)
    ours = beside.read_text()
    assert isinstance(load_clip(table, RIG), Observation)
    for spoilt in (ours[:40], ours.replace('"format": 1', '"format": 2')):
        beside.write_text(spoilt)
        with pytest.raises(InputError, match=r"seen\.json"):
            load_clip(table, RIG)
    beside.write_text('{"seed": 3, "format": "mp4"}')
    assert isinstance(load_clip(table, RIG), Trajectory)


def test_an_observation_survives_its_files(tmp_path):
    seen = watch(
        tmp_path, RIG, (picture(), 3), (picture(with_deflector(angle_deg=34), NO_BALL), 14)
    )
    save_observation(seen, tmp_path / "seen.csv")
    loaded = load_observation(tmp_path / "seen.csv")
    assert len(seen.flags) == 2
    assert (loaded.flags, loaded.drawn, loaded.size) == (seen.flags, seen.drawn, SIZE)
    assert loaded.views == seen.views
    assert loaded.trajectory.x == pytest.approx(seen.trajectory.x, abs=1e-6, nan_ok=True)
