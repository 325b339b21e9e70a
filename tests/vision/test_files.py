"""Videos as people have them, and the files that must be refused."""

import tracemalloc
from fractions import Fraction
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image
from support import scenes, sketch
from support.footage import coloured, looped, rms_mm, save, save_animation
from support.pictures import RIG

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.vision import decode
from samelaw.vision.clock import read_clock, repeated_share
from samelaw.vision.decode import probe
from samelaw.vision.track import track_video
from samelaw.world.camera import transform
from samelaw.world.trajectory import Trajectory

slow = pytest.mark.slow
COUNT = 12


def motion(t):
    """At rest for four frames, which writers of animated images merge, and then fast."""
    return Trajectory(t, 0.2 + 1.5 * np.maximum(t - 0.15, 0), np.full_like(t, 0.22))


@cache
def frames(size=(832, 480)):
    return tuple(sketch.frames(RIG, motion, count=COUNT, size=size))


def assert_measured(path, within=0.6, count=COUNT, **rates):
    before = path.is_file() and path.read_bytes()
    seen = track_video(path, RIG, **rates)
    assert (seen.flags, seen.fps) == ((), 24)
    assert seen.trajectory.t == pytest.approx(np.arange(count) / 24, abs=1e-9)
    assert seen.trajectory.visible.all()
    assert rms_mm(seen, motion) < within
    assert before == (path.is_file() and path.read_bytes())
    return seen


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("plain.mp4", {}),
        ("sound.mov", {"audio": True}),
        ("sound.mkv", {"audio": True}),
        ("old.avi", {}),
        ("hevc.mp4", {"codec": "libx265"}),
        ("vp9.webm", {"codec": "libvpx-vp9"}),
        ("av1.mkv", {"codec": "libsvtav1"}),
        ("full 444.mp4", {"pixels": "yuv444p", "full_range": True}),
        ("full 601.mp4", {"full_range": True, "matrix": "ITU601"}),
        ("ten bits.mkv", {"pixels": "yuv420p10le"}),
        ("phone.mp4", {"rotation": 90}),
        ("upside down.mov", {"rotation": 180}),
        ("other phone.mp4", {"rotation": -90}),
    ],
)
def test_containers_codecs_and_pixel_formats(name, settings, tmp_path):
    assert assert_measured(save(tmp_path / name, frames(), **settings)).size == (832, 480)


@pytest.mark.parametrize("name", ["clip.webp", "clip.gif"])
def test_animated_images_keep_their_rate_and_their_merged_frames(name, tmp_path):
    path = save_animation(tmp_path / name, frames())
    with Image.open(path) as image:
        assert image.n_frames < COUNT
    assert_measured(path, 1, declared_fps=24)
    if name.endswith("webp"):
        assert assert_measured(path, 1).notes == ()
    else:
        with pytest.raises(InputError, match=r"stores 24 and 25 fps alike.*state the true rate"):
            track_video(path, RIG)


def test_a_title_that_is_not_utf8(tmp_path):
    path = save(tmp_path / "clip.mkv", frames())
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xffvf"))
    assert_measured(path)


def test_a_folder_of_frames(tmp_path):
    for number, image in enumerate(frames(), 1):
        Image.fromarray(image[:479, :831]).save(tmp_path / f"frame{number}.jpg", quality=92)
    assert_measured(tmp_path, fps=24)
    assert probe(tmp_path) == (COUNT, None, (831, 479))
    with pytest.raises(InputError, match="carry no times"):
        track_video(tmp_path, RIG)
    (tmp_path / "frame5.jpg").unlink()
    with pytest.raises(InputError, match=r"frame6\.jpg follows frame4\.jpg"):
        track_video(tmp_path, RIG, fps=24)


@pytest.mark.parametrize(
    ("crop", "size"),
    [
        (np.s_[:], (832, 832)),
        (np.s_[6:-6], (640, 480)),
        (np.s_[6:-6], (1280, 704)),
        (np.s_[20:-16, 30:-22], (832, 480)),
        pytest.param(np.s_[6:-6], (1920, 1080), marks=slow),
        pytest.param(np.s_[6:-6], (3840, 2160), marks=slow),
    ],
)
def test_stretched_cropped_and_enlarged(crop, size, tmp_path):
    resized = (cv2.resize(image[crop], size, interpolation=cv2.INTER_CUBIC) for image in frames())
    seen = assert_measured(save(tmp_path / "clip.mp4", resized))
    assert seen.size == size
    ball = np.array([seen.trajectory.x[0], seen.trajectory.y[0]])
    image = cv2.resize(frames()[0][crop], size).astype(int)
    rows, columns = np.nonzero((image[..., 0] > 2 * image[..., 2] + 20)[: round(0.8 * size[1])])
    middle = [(columns.min() + columns.max() + 1) / 2, (rows.min() + rows.max() + 1) / 2]
    assert transform(seen.homography(RIG, 0), ball) == pytest.approx(middle, abs=size[0] / 500)


def test_letterboxed_on_a_tall_canvas(tmp_path):
    assert_measured(save(tmp_path / "clip.mp4", frames((720, 1280))))


def test_a_variable_rate(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).uniform(0.025, 0.06, COUNT - 1)])
    images = (next(sketch.frames(RIG, lambda t, at=at: motion(t + at), count=2)) for at in times)
    seen = track_video(save(tmp_path / "clip.mp4", images, times=times), RIG)
    assert seen.trajectory.t == pytest.approx(times, abs=1e-4)
    assert rms_mm(seen, motion) < 0.6
    assert "varies" in seen.notes[0]


def test_a_dropped_or_garbled_first_frame(tmp_path):
    dropped = track_video(save(tmp_path / "a.mp4", frames()[1:]), RIG)
    assert rms_mm(dropped, lambda t: motion(t + 1 / 24)) < 0.6
    garbled = track_video(save(tmp_path / "b.mp4", [0 * frames()[0], *frames()[1:]]), RIG)
    assert garbled.trajectory.visible.tolist() == [False] + [True] * (COUNT - 1)
    assert rms_mm(garbled, motion) < 0.6
    assert "from frame 1" in garbled.notes[0]


@pytest.mark.parametrize(("own", "raised"), [(16, 24), (16, 30), (24, 30), (16, 60)])
def test_a_rate_raised_by_repeating_frames_is_recognised(own, raised):
    path = simulate(scenes.scene("track_f3_01")).at
    true = path(np.arange(3 * own) / own)
    centres = np.column_stack([true.x, true.y])
    assert repeated_share(centres) == 0
    shown = centres[np.arange(3 * raised) * own // raised]
    assert repeated_share(shown) == pytest.approx(1 - own / raised, abs=0.05)


def test_repeated_frames_are_refused(tmp_path):
    with pytest.raises(InputError, match="repeat the one before"):
        track_video(save(tmp_path / "clip.mp4", [f for f in frames() for _ in range(2)]), RIG)


def test_chroma_sited_on_the_left(tmp_path):
    """H.264's default, which encoders in phones and graphics cards follow."""

    def sited(image):
        coded = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
        coded[:, 1:, 1:] = (coded[:, 1:, 1:] / 2 + coded[:, :-1, 1:] / 2).round()
        return cv2.cvtColor(coded, cv2.COLOR_YCrCb2RGB)

    assert_measured(save(tmp_path / "clip.mp4", map(sited, frames())), 0.8)


def test_a_contradicted_rate_is_never_settled_silently(tmp_path):
    path = save(tmp_path / "clip.mp4", frames(), 30)
    with pytest.raises(InputError, match=r"says 30 fps.*declares 24.*state the true rate"):
        track_video(path, RIG, declared_fps=24)
    assert "the file says 30" in assert_measured(path, fps=24, declared_fps=16).notes[0]
    with pytest.raises(InputError, match="fps must lie"):
        track_video(path, RIG, fps=float("nan"))


@pytest.mark.parametrize("fps", [8, 16, 24, 30, Fraction(30000, 1001), 17.3])
def test_the_clock_undoes_rounded_timestamps(fps):
    stamps = np.delete(np.round(np.arange(120) / float(fps), 3), [40, 41])
    clock = read_clock(stamps, 0.001)
    assert clock.fps == pytest.approx(float(fps), rel=2e-4)
    assert clock.counts.sum() == 119


@pytest.mark.parametrize(
    ("milliseconds", "fps"), [(41, 24), (42, 24), (62, 16), (33, 30), (40, 25)]
)
def test_the_clock_undoes_rounded_durations(milliseconds, fps):
    assert read_clock(np.arange(50) * milliseconds / 1000, 0.001).fps == fps


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("comfyui_wan21_i2v.webp", (33, 16, (512, 512))),
        ("comfyui_ltxv_i2v.webp", (97, 24, (768, 512))),
        ("videophy_apple_bounce.mp4", (32, 8, (256, 256))),
        ("lavie_soccer_ball.gif", (40, 10, (320, 200))),
    ],
)
def test_real_generators_files_decode_and_are_refused(name, expected, published):
    path = published.parent / "formats" / name
    assert probe(path) == expected
    with pytest.raises(InputError, match="does not show the scene"):
        track_video(path, RIG)


def opening(folder, scene):
    """Three frames of a scene."""
    return save(folder / "clip.mp4", sketch.frames(scene, simulate(scene).at, count=3))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("track_f3_01", "track_f3_02"),
        ("track_f3_01", "deflector_regular_01"),
        ("deflector_single_02", "deflector_single_03"),
        ("deflector_single_04", "two_trays"),
        ("deflector_single_02", "no_tray"),
        ("deflector_single_02", "tray_in"),
        pytest.param("shared_front_00", "shared_front_01", marks=slow),
        pytest.param("local_edit_a03_x42", "bump", marks=slow),
        pytest.param("local_edit_a03_x42", "dip", marks=slow),
        pytest.param("local_edit_a03_x42", "null_edit", marks=slow),
        pytest.param("barrier_0p850", "barrier_0p950", marks=slow),
    ],
)
def test_another_scene_or_arm_is_refused(one, other, tmp_path):
    other = scenes.scene(other) if other.startswith(scenes.FAMILIES) else scenes.arm(one, other)
    pair = [coloured(scene, "green") for scene in (scenes.scene(one), other)]
    for shown, named in (pair, pair[::-1]):
        path = opening(tmp_path, shown)
        assert track_video(path, shown).flags == ()
        with pytest.raises(InputError, match=f"does not show the scene {named.name}"):
            track_video(path, named)


def test_another_ball_a_mirror_image_and_a_thumbnail_are_refused(tmp_path):
    with pytest.raises(InputError, match="its ball is magenta"):
        track_video(opening(tmp_path, coloured(RIG, "magenta")), RIG)
    with pytest.raises(InputError, match="launch ramp"):
        track_video(save(tmp_path / "clip.mp4", [image[:, ::-1] for image in frames()]), RIG)
    with pytest.raises(InputError, match="use a larger size"):
        track_video(save(tmp_path / "clip.mp4", frames((352, 198))), RIG)


@pytest.mark.parametrize("level", [0, 255, None])
def test_no_scene_is_refused(level, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (4, 20, 36, 3), np.uint8)
    images = (noise if level is None else 0 * noise + level).repeat(12, 1).repeat(12, 2)
    with pytest.raises(InputError, match="markers are not found"):
        track_video(save(tmp_path / "clip.mp4", images), RIG)


@pytest.mark.parametrize("name", ["a.mp4", "fast.mp4", "a.mkv", "a.avi", "a.webp", "a.gif"])
def test_a_truncated_file_is_refused(name, tmp_path):
    path = tmp_path / name
    if name.endswith(("webp", "gif")):
        save_animation(path, frames()[3:7])
    else:
        save(path, frames() * 2, options={"movflags": "faststart"} if "fast" in name else None)
    whole = path.read_bytes()
    for share in (0.05, 0.5, 0.8):
        path.write_bytes(whole[: round(share * len(whole))])
        with pytest.raises(InputError, match="truncated"):
            track_video(path, RIG)


def test_files_that_are_no_videos(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("Not Found")
    (tmp_path / "folder").mkdir()
    Image.fromarray(frames()[0]).save(tmp_path / "still.png")
    Image.fromarray(frames()[0]).save(tmp_path / "still.webp")
    save(tmp_path / "single.mp4", frames()[:1])
    causes = {
        "empty.mp4": "empty",
        "text.mp4": "not an MP4",
        "folder": "no frames",
        "still.png": "still image",
        "still.webp": "still image",
        "single.mp4": "still image",
        "absent.mp4": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            track_video(tmp_path / name, RIG)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile real.mp4\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n"),
        ("concat:real.mp4", "Not a video"),
    ],
)
def test_neither_a_playlist_nor_a_name_opens_another_file(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "real.mp4", frames())
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="not an MP4"):
        probe(name)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.webp", "clip.gif"])
def test_limits_are_refused_before_decoding(name, tmp_path, monkeypatch):
    write = save_animation if name.endswith(("webp", "gif")) else save
    path = write(tmp_path / name, frames()[4:8])
    monkeypatch.setattr(decode, "MAX_FRAMES", 2)
    with pytest.raises(InputError, match="longer than the limit"):
        next(decode.Video(path).frames())
    monkeypatch.undo()
    monkeypatch.setattr(decode, "MAX_SIDE", 800)
    with pytest.raises(InputError, match="832×480 is outside the limits"):
        next(decode.Video(path).frames())


@slow
def test_memory_stays_flat(tmp_path):
    once, peaks = save(tmp_path / "once.mp4", frames()[4:] * 6), []
    for times in (1, 10):
        path = looped(once, times, tmp_path / "clip.mp4")
        tracemalloc.start()
        track_video(path, RIG)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
