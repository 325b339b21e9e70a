"""Whole commands by the clock: start-up, and a folder of videos on one core and on two."""

import shutil
import subprocess
import time

import pytest

STUDY = ["preset=table1", "experiment=tracks", "render=draft"]


def samelaw(*arguments):
    subprocess.run(["samelaw", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SAMELAW_STORE", str(folder / "store"))
        yield folder / "store"


@pytest.fixture(scope="module")
def clips(store):
    """120 noisy 480p videos."""
    samelaw("run", *STUDY, "seeds=[0,1,2,3,4,5]", "+model.backend.noise=1.04", "only=generate")
    folder = store.parent / "clips"
    folder.mkdir()
    for video in store.glob("cache/videos/*/*.mp4"):
        shutil.copy(video, folder)
    return folder


@pytest.mark.benchmark(group="a folder through to its report", timer=time.perf_counter)
@pytest.mark.parametrize("workers", [1, 2])
def test_measuring_a_folder(benchmark, store, clips, workers):
    arguments = "run", *STUDY, "model=folder", f"clips={clips}", f"workers={workers}"
    benchmark.pedantic(samelaw, arguments, setup=lambda: shutil.rmtree(store), rounds=1)


@pytest.mark.benchmark(group="start-up", timer=time.perf_counter)
def test_help(benchmark):
    benchmark.pedantic(samelaw, ["--help"], rounds=5)


@pytest.mark.benchmark(group="start-up", timer=time.perf_counter)
@pytest.mark.parametrize("scene", ["track_f3_00", "deflector_regular_00"])
def test_reading_a_trajectory(benchmark, store, scene):
    samelaw("simulate", scene, "-o", "motion.csv")
    benchmark.pedantic(samelaw, ["read", "motion.csv", "--scene", scene], rounds=5)
