"""A report on real video files, as a reader uses it in Chromium."""

import io
import shutil
from contextlib import chdir

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import footage, scenes, sketch
from support.reports import opened
from support.studies import results, samelaw

from samelaw.physics.simulate import simulate
from samelaw.report import footage as playing
from samelaw.report import write
from samelaw.study.measuring.report import report
from samelaw.study.storage.workspace import Params, Workspace
from samelaw.world.scene_file import save_scene
from samelaw.world.trajectory import Trajectory

FPS, COUNT, VANISHES = 16, 32, 14
SECRET = "a workflow with a private key"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Seeds: 0 is cropped, 1 an animation, 2 loses its ball, 3 is damaged, 4 has a private tag."""
    folder = tmp_path_factory.mktemp("study")
    scene = footage.coloured(scenes.scene("track_f3_00"), "magenta")
    (folder / "scenes").mkdir()
    (folder / "clips").mkdir()
    save_scene(scene, folder / "scenes/track_f3_00.yaml")
    physical = simulate(scene).at

    def vanishing(times):
        path = physical(times)
        return Trajectory(times, np.where(times < (VANISHES - 0.5) / FPS, path.x, np.nan), path.y)

    def clip(seed, suffix):
        return folder / f"clips/track_f3_00_s{seed}.{suffix}"

    frames = list(sketch.frames(scene, physical, fps=FPS, count=COUNT))
    footage.save(clip(0, "mp4"), [frame[:, 24:] for frame in frames], FPS)
    footage.save_animation(clip(1, "webp"), frames, FPS)
    footage.save(clip(2, "mp4"), sketch.frames(scene, vanishing, fps=FPS, count=COUNT), FPS)
    clip(3, "mp4").write_bytes(b"not a video")
    with av.open(clip(0, "mp4")) as source, av.open(clip(4, "mp4"), "w") as copy:
        copy.metadata["comment"] = SECRET
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    overrides = "model=folder clips=clips scenes=folder scenes.folder=scenes experiment=tracks"
    with chdir(folder):
        assert samelaw("run", *overrides.split(), "subject=mine") == 0
    return folder


@pytest.fixture(scope="module")
def sent(study, tmp_path_factory):
    """The report, zipped and unpacked somewhere else."""
    [original] = study.glob("data/runs/*/report")
    folder = tmp_path_factory.mktemp("sent") / "my report #1"
    shutil.unpack_archive(shutil.make_archive(study / "report", "zip", original), folder)
    return folder


@pytest.fixture
def rewrite(study, tmp_path, monkeypatch):
    """Writes the report again, without its figures."""
    monkeypatch.setattr("samelaw.report.figures.plates.FIGURES", {})

    def again(root=study):
        found = list(results(study).values())
        return report(Workspace(root), found, tmp_path / "report", tmp_path / "metrics.json", 1)

    return again


def show(page, frame):
    page.locator("#seek").fill(str(frame))
    page.wait_for_function(
        "(v = document.querySelector('video')) && !v.seeking && v.readyState > 1"
    )


def stage(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    shot = Image.open(io.BytesIO(page.locator("#stage").screenshot()))
    return np.moveaxis(np.asarray(shot.convert("RGB"), int), 2, 0)


def test_from_a_cell_to_its_clip_which_plays(browser, sent):
    with opened(browser, sent / "index.html") as page:
        page.locator("#table1 a[href*='reading=gain_f3']").click()
        expect(page.locator("#list button")).to_have_count(5)
        expect(page.locator("#values .chosen")).to_contain_text("Gain")
        assert float(page.locator("#list strong").first.inner_text()) == pytest.approx(1, abs=0.05)
        page.get_by_role("button", name="Play").click()
        page.wait_for_function("document.querySelector('video').currentTime > 0.3")
        page.wait_for_function("document.getElementById('seek').value > 3")


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_the_overlay_lies_on_the_ball_in_the_video(browser, sent, seed):
    with opened(browser, sent / "videos.html", f"#video=track_f3_00_s{seed}") as page:
        expect(page.locator("#title")).to_contain_text(f"_s{seed}")
        show(page, 20)
        red, green, blue = stage(page)
        yellow_ends = np.nonzero((red > 240) & (green > 190) & (blue < 90))[1].max()
        page.locator("#marks").uncheck()
        red, green, blue = stage(page)
        ball_ends = np.nonzero((red > green + 25) & (blue > green + 15))[1].max()
        assert 250 < ball_ends < 600
        assert abs(yellow_ends - ball_ends) <= 5  # The ball moves 20 pixels a frame.


def test_filters_lead_to_the_frame_and_part_of_a_flag_and_to_a_refusal(browser, sent):
    with opened(browser, sent / "videos.html") as page:
        page.get_by_label("Status or flag").select_option("missing")
        expect(page.locator("#list button")).to_have_count(1)
        expect(page.locator("#flags")).to_contain_text(f"ball, from frame {VANISHES}")
        show(page, 0)
        red, green, _ = stage(page)
        assert not ((red > 240) & (green < 110)).any()
        page.locator("#flags button").click()
        expect(page.locator("#clock")).to_contain_text(f"frame {VANISHES} ")
        red, green, _ = stage(page)
        assert ((red > 240) & (green < 110)).sum() > 50
        page.get_by_label("Status or flag").select_option("refused")
        expect(page.locator("#status")).to_contain_text("damaged")
        page.go_back()
        expect(page.locator("#title")).to_contain_text("_s2")


def test_a_phone_needs_no_sideways_scrolling_and_every_link_leads_somewhere(browser, sent):
    for name in ("index.html", "videos.html", "experiment-tracks.html"):
        with opened(browser, sent / name, width=360) as page:
            page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            links = page.eval_on_selector_all("a", "all => all.map((a) => a.getAttribute('href'))")
            assert all((sent / link.partition("#")[0]).exists() for link in links)


def test_what_is_sent_holds_no_tags_of_videos_and_no_local_paths(study, sent):
    assert SECRET.encode() in (study / "clips/track_f3_00_s4.mp4").read_bytes()
    assert len(list(sent.glob("clips/mine/*.mp4"))) == 4
    for file in filter(lambda file: file.is_file(), sent.rglob("*")):
        assert SECRET.encode() not in file.read_bytes()
        assert str(study).encode() not in file.read_bytes()


def test_a_second_report_opens_no_video(rewrite, monkeypatch):
    monkeypatch.delattr(playing, "probe")
    monkeypatch.delattr(playing, "pictures")
    assert len(list(rewrite().parent.glob("clips/mine/*.mp4"))) == 4


def test_videos_beyond_the_allowance_play_from_the_study(browser, rewrite, monkeypatch):
    monkeypatch.setattr(Workspace, "params", Params(report_megabytes=0))
    folder = rewrite().parent
    assert not (folder / "clips").exists()
    with opened(browser, folder / "videos.html") as page:
        page.locator("#list button").first.click()
        page.wait_for_function("document.querySelector('video').currentTime > 0.1")


def test_without_the_files_the_motion_plays_on_a_drawing(browser, study, tmp_path, monkeypatch):
    monkeypatch.setattr("samelaw.report.figures.plates.FIGURES", {})
    write.write_report(list(results(study).values()), tmp_path)
    with opened(browser, tmp_path / "videos.html") as page:
        page.locator("#list button").first.click()
        expect(page.locator("#status")).to_contain_text("not in this report")
        page.wait_for_function("document.getElementById('seek').value > 3")


def test_track_writes_the_overlay_as_a_video(study, tmp_path):
    video, out = study / "clips/track_f3_00_s2.mp4", tmp_path / "overlay.mp4"
    command = [
        "track",
        video,
        "--scene",
        study / "scenes/track_f3_00.yaml",
        "-o",
        tmp_path / "t.csv",
    ]
    before = video.read_bytes()
    assert samelaw(*command, "--overlay", video) == 2
    assert video.read_bytes() == before
    assert samelaw(*command, "--overlay", out) == 0
    with av.open(out) as container:
        assert container.streams.video[0].average_rate == FPS
        frames = [
            frame.to_ndarray(format="rgb24")[:500].astype(int) for frame in container.decode()
        ]
    assert len(frames) == COUNT
    red, green, blue = np.moveaxis(np.array(frames), 3, 0)
    flagged = ((red > 200) & (green < 120) & (abs(blue - green) < 25)).sum(axis=(1, 2)) > 30
    assert flagged.tolist() == [frame >= VANISHES for frame in range(COUNT)]
    tracked = np.nonzero((red[12] > 180) & (green[12] > 150) & (blue[12] < 130))[1].max()
    ball = np.nonzero((red[12] > green[12] + 25) & (blue[12] > green[12] + 15))[1].max()
    assert abs(tracked - ball) <= 6


def test_an_animations_held_pictures_are_repeated(tmp_path):
    greys = [40, 40, 40, 200, 120, 120]
    file = footage.save_animation(
        tmp_path / "a.webp", [np.full((32, 32, 3), g, "u1") for g in greys]
    )
    assert [picture.mean() for picture in playing.pictures(file, 6)] == pytest.approx(greys, abs=3)
