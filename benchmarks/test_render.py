"""First frames against whole-frame Mitsuba, and exact videos against encoding their frames."""

import time

import av
import numpy as np
import pytest
from support import scenes

from samelaw.physics.simulate import simulate
from samelaw.render.apparatus import apparatus
from samelaw.render.backdrop import room_solids
from samelaw.render.film import developed
from samelaw.render.look import Look
from samelaw.render.still import trace_backdrop, trace_still
from samelaw.render.tracer import Tracer
from samelaw.render.video import encode, render_video, video_frames
from samelaw.world.camera import Camera
from samelaw.world.scene import Board

LOOK = Look()
NAMES = ["track_broadband_00", "deflector_irregular_00"]
FPS, FRAMES = 24, 121


def timed(group):
    return pytest.mark.benchmark(group=group, timer=time.process_time)


@pytest.fixture(scope="module")
def backdrop():
    return trace_backdrop(Board(), Camera(), LOOK)


@pytest.fixture(scope="module", params=NAMES)
def scene(request):
    return scenes.scene(request.param)


@pytest.fixture(scope="module")
def still(scene, backdrop):
    return trace_still(scene, LOOK, backdrop)


@timed("first frame")
def test_backdrop_once_for_a_set(benchmark):
    benchmark.pedantic(trace_backdrop, (Board(), Camera(), LOOK))


@timed("first frame")
def test_still(benchmark, scene, backdrop):
    benchmark.pedantic(trace_still, (scene, LOOK, backdrop), rounds=2)


@timed("first frame")
def test_baseline_whole_frame_mitsuba(benchmark, scene):
    """As many paths a pixel as the parts get, and the same denoiser; no ball and no texture."""

    def whole_frame():
        solids = room_solids(scene.board) | {"acrylic": apparatus(scene, LOOK.light).solid}
        tracer = Tracer(solids, scene.board, scene.camera, LOOK)
        noisy = tracer.trace(LOOK.sampling.parts)
        return developed(tracer.denoised(noisy, np.ones(noisy.shape[:2], bool)), LOOK.lens)

    benchmark.pedantic(whole_frame)


@pytest.fixture(params=[(832, 480), (1920, 1080)], ids=["480p", "1080p"])
def clip(request, benchmark, scene):
    """The physical motion slowed by half, so that the ball moves in most frames."""
    benchmark.group = f"exact video, {scene.name}, {request.param[1]}p"
    motion = simulate(scene)
    settings = {"fps": FPS, "frames": FRAMES, "size": request.param}
    return lambda times: motion.at(times / 2), settings


@timed(None)
def test_exact_video(benchmark, scene, still, clip, tmp_path):
    motion, settings = clip
    benchmark.pedantic(
        render_video, (scene, still, motion, tmp_path / "clip.mp4"), settings, rounds=3
    )


@timed(None)
def test_baseline_encoding_the_same_frames(benchmark, scene, still, clip, tmp_path):
    motion, settings = clip
    planes = [
        av.VideoFrame.from_ndarray(frame).reformat(format="yuv420p").to_ndarray()
        for frame in video_frames(scene, still, motion, **settings)
    ]
    benchmark.pedantic(
        lambda: encode(iter(planes), tmp_path / "clip.mp4", FPS, settings["size"]), rounds=3
    )
