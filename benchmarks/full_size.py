"""Times a study of the paper's size, through a sweep and through `dvc repro`.

    python benchmarks/full_size.py DIR

Eight controls give 4,968 videos, with enough noise to decode like generated ones. DIR gets a study
and a store of its own, about 12 GB in all. A second run keeps the store's videos.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path

import av
import yaml

from samelaw.report.results import SubjectResult
from samelaw.stats.headline import questions

CONTROLS = [
    "oracle",
    "cruise",
    "low_restitution",
    "anticipating",
    "unbounded",
    "steered",
    "stretched",
    "imitator",
]
PARAMS = {
    "subjects": CONTROLS,
    "preset": "paper",
    "overrides": ["+model.backend.noise=1.04", "plugins=[estimator]"],
}
ESTIMATOR = """\
from samelaw.readings.read import register

register("ramp", lambda trajectory, scene, law: {"end_x": float(trajectory.x[-1])})
"""
STORE = Path("../store")
COUNTED = {"videos": "made", "tracks": "tracked", "readings": "read"}
MEASURED = "tracks", "readings", "summaries", "predictions", "stamps", "previews", "digests"
SAMPLE = 20  # One video in so many is decoded for the baseline.
PR_SET_CHILD_SUBREAPER = 36


def entries():
    return {verb: len(list(STORE.glob(f"cache/{name}/*"))) for name, verb in COUNTED.items()}


def timed(name, *command):
    """Prints the clock, the CPU time of all processes, the largest one's memory and the work."""
    before, start = entries(), time.perf_counter()
    # A fork server outlives its parent briefly. Adopting it accounts for its workers.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    process = subprocess.Popen(command, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    wall, usages = time.perf_counter() - start, [usage]
    with suppress(ChildProcessError):
        while True:
            usages.append(os.wait4(-os.getpgrp(), 0)[2])
    cpu = sum(each.ru_utime + each.ru_stime for each in usages)
    if status:
        sys.exit(f"{name} failed")
    work = ", ".join(f"{count - before[verb]} {verb}" for verb, count in entries().items())
    memory = max(each.ru_maxrss for each in usages) / 1024
    print(f"{name:36}{wall:8.1f} s{cpu:8.1f} CPU s{memory:7.0f} MB   {work}", flush=True)
    return wall, cpu


def sweep(name, controls, *overrides):
    return timed(name, "samelaw", "run", "-m", f"model={','.join(controls)}", *overrides)


def forget_measurements():
    for name in MEASURED:
        shutil.rmtree(STORE / "cache" / name, ignore_errors=True)


def decode(path):
    start = time.process_time()
    with av.open(path) as container:
        container.streams.video[0].cctx.thread_count = 1
        for _ in container.decode(video=0):
            pass
    return time.process_time() - start


def against_decoding(wall, cpu):
    """Decodes a sample on all cores. Videos with equal bytes count once, as they are tracked."""
    videos = sorted(STORE.glob("cache/videos/*/*.mp4"))
    sample, start = videos[::SAMPLE], time.perf_counter()
    scale = entries()["tracked"] / len(sample)
    with ProcessPoolExecutor() as pool:
        bare_cpu = sum(pool.map(decode, sample)) * scale
    bare_wall = (time.perf_counter() - start) * scale
    print(f"{'  Bare decoding':36}{bare_wall:8.1f} s{bare_cpu:8.1f} CPU s")
    print(f"{'  Ratio':36}{wall / bare_wall:8.2f} ×{cpu / bare_cpu:8.2f} ×", flush=True)


def folder_on_cores(control):
    """A control's videos as a folder of clips, in a place without their trajectories."""
    folder = Path("../folder")
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "clips").mkdir(parents=True)
    for video in Path("data/videos", control).glob("*/*.mp4"):
        shutil.copy(video, folder / "clips")
    with chdir(folder):
        for workers in (1, 2):
            forget_measurements()
            overrides = "model=folder", "clips=clips", "preset=paper", f"workers={workers}"
            timed(f"A folder of {control}'s, workers={workers}", "samelaw", "run", *overrides)


def start_study(folder):
    if (folder / "study/estimator.py").exists():  # An earlier run's.
        shutil.rmtree(folder / "study")
    subprocess.run(["samelaw", "init", folder / "study"], check=True, stdout=sys.stderr)
    os.chdir(folder / "study")
    os.environ["SAMELAW_STORE"] = str(STORE.resolve())
    Path("params.yaml").write_text(yaml.safe_dump(PARAMS))
    Path("estimator.py").write_text(ESTIMATOR)


def main(folder):
    start_study(folder)
    sweep("Generating, in a sweep", CONTROLS, "only=generate")
    for count in (1, 3, len(CONTROLS)):
        forget_measurements()
        measuring = sweep(f"Measuring {count}, in a sweep", CONTROLS[:count])
    against_decoding(*measuring)
    sweep("The sweep again", CONTROLS)

    forget_measurements()
    timed("Versioning the videos", "dvc", "repro", "generate")
    against_decoding(*timed("Measuring, in dvc repro", "dvc", "repro"))
    for name in CONTROLS:
        print(f"{name:18}", questions(SubjectResult.load(Path(f"data/readings/{name}.json")).rows))
    for _ in range(3):
        timed("Nothing to do", "dvc", "repro")

    Path("estimator.py").write_text(ESTIMATOR.replace("x[-1]", "x[-2]"))
    timed("A changed estimator", "dvc", "repro")
    Path("subjects.yaml").write_text("oracle: [model=oracle, 'seeds=[0,1,2,3]']\n")
    timed("A fourth seed for one control", "dvc", "repro")
    folder_on_cores("cruise")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
