"""Writing a report, and opening one of 5,000 videos in Chromium.

Opening is the browser's work and not this process's, so its wall time is under `extra_info`.
"""

import time

import pytest
from support import subjects
from support.reports import chromium, opened, result_of

from samelaw.report.write import write_report

MODELS, VIDEOS = 9, 5000
LIMIT = 2.0


@pytest.fixture(scope="module")
def results():
    """Nine subjects with every experiment. Their videos are copies under other seeds."""
    clips = {design: subjects.clips("imitator", name) for name, design in subjects.DESIGNS.items()}
    one = result_of("imitator", clips)
    videos = [
        video.model_copy(update={"seed": seed, "key": f"{video.key}-{seed}"})
        for seed in range(3)
        for video in one.videos
    ]
    share = tuple(videos[: -(-VIDEOS // MODELS)])
    return [one.model_copy(update={"name": f"model{n}", "videos": share}) for n in range(MODELS)]


@pytest.mark.benchmark(group="report")
def test_writing_and_opening_5000_videos(benchmark, results, tmp_path):
    assert sum(len(each.videos) for each in results) >= VIDEOS
    benchmark.pedantic(write_report, (results, tmp_path), rounds=1)
    ready = {"index.html": ".verdicts .badge", "videos.html": "#values dt"}
    with chromium() as browser:
        for name, selector in ready.items():
            times = []
            for _ in range(3):
                start = time.perf_counter()
                with opened(browser, tmp_path / name) as page:
                    page.wait_for_selector(selector)
                    times.append(time.perf_counter() - start)
            benchmark.extra_info[name] = min(times)
            print(f"{name} opens in {min(times):.2f} s")
            assert min(times) < LIMIT
