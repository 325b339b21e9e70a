"""The whole measurement of a clip, beside bare decoding and two plain OpenCV chains."""

import time

import av
import cv2
import numpy as np
import pytest
from support import footage, pictures, scenes

from samelaw.physics.simulate import simulate
from samelaw.render.video import video_frames
from samelaw.vision.track import track_video
from samelaw.world.camera import letterbox, transform

FPS = 24
# Size, frames, grey levels of temporal noise, and showings. The first clip fills about 0.7 MB.
CLIPS = {
    "noisy_480p_5s": ((832, 480), 121, 3.0, 1),
    "clean_480p_5s": ((832, 480), 121, 0.0, 1),
    "noisy_480p_80s": ((832, 480), 121, 3.0, 16),
    "noisy_1080p_3s": ((1920, 1080), 73, 3.0, 1),
}
pytestmark = pytest.mark.benchmark(timer=time.process_time)


@pytest.fixture(scope="module", params=["track", "deflector"])
def scene(request):
    cv2.setNumThreads(1)
    return footage.coloured(scenes.draw(request.param, "benchmark")[-1], "green")


@pytest.fixture(scope="module", params=CLIPS)
def video(request, scene, tmp_path_factory):
    """A clip whose ball never rests for long, saved with x264's defaults as generators save."""
    size, count, noise, showings = CLIPS[request.param]
    motion, random = simulate(scene), np.random.default_rng(0)
    frames = video_frames(
        scene,
        pictures.still(scene),
        lambda times: motion.at(1 - np.cos(np.pi * times / 5)),
        fps=FPS,
        frames=count,
        size=size,
    )
    grain = noise * random.standard_normal((2 * size[1], size[0], 3), np.float32)
    starts = random.integers(size[1], size=count)
    noisy = (
        cv2.add(frame, grain[start : start + size[1]], dtype=cv2.CV_8U)
        for frame, start in zip(frames, starts, strict=True)
    )
    folder = tmp_path_factory.mktemp("clips")
    once = footage.save(folder / "once.mp4", noisy, FPS, crf=19, encoder={"preset": "medium"})
    return footage.looped(once, showings, folder / f"{request.param}.mp4")


@pytest.fixture
def timed(benchmark, scene, video):
    benchmark.group = f"{video.stem}, {scene.family}, {video.stat().st_size / 1e6:.2f} MB"
    return lambda work: benchmark.pedantic(work, rounds=7 if "5s" in video.stem else 2)


def decoded(path):
    with av.open(path) as container:
        container.streams.video[0].cctx.thread_count = 1
        yield from container.decode(video=0)


def test_whole_measurement(timed, scene, video):
    seen = timed(lambda: track_video(video, scene))
    assert seen.flags == ()
    assert seen.trajectory.visible.all()


def test_baseline_bare_decoding(timed, video):
    timed(lambda: sum(1 for _ in decoded(video)))


def test_baseline_plain_opencv(timed, scene, video):
    """HSV, masks of the ball and of white, connected components, and the markers' corners."""

    def chain():
        for frame in decoded(video):
            image = frame.to_ndarray(format="bgr24")
            hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
            for low, high in (((35, 80, 50), (85, 255, 255)), ((0, 0, 150), (180, 60, 255))):
                cv2.connectedComponentsWithStats(cv2.inRange(hsv, low, high))
            view = letterbox((frame.width, frame.height)).homography @ scene.camera.homography()
            places = scene.board.white_squares.reshape(-1, 2)
            corners = cv2.cornerSubPix(
                cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
                transform(view, places).astype(np.float32),
                (4, 4),
                (-1, -1),
                (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01),
            )
            cv2.findHomography(places, corners)

    timed(chain)


def test_baseline_motion_masks(timed, video):
    """Masks of what moves against a running mean, the kind that Physics-IQ scores."""

    def masks():
        mean, square = None, np.ones((5, 5), np.uint8)
        for frame in decoded(video):
            grey = cv2.cvtColor(frame.to_ndarray(format="bgr24"), cv2.COLOR_BGR2GRAY)
            grey = cv2.GaussianBlur(grey, (5, 5), 0)
            mean = grey.astype(float) if mean is None else cv2.accumulateWeighted(grey, mean, 0.3)
            change = cv2.absdiff(grey, cv2.convertScaleAbs(mean))
            mask = cv2.threshold(change, 10, 255, cv2.THRESH_BINARY)[1]
            for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
                mask = cv2.morphologyEx(mask, operation, square)

    timed(masks)
