"""The scene bootstrap against drawing each resample in turn, the fits, and a whole summary."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest
from support import presets, scenes

from samelaw.physics.mechanisms import MECHANISMS
from samelaw.readings.read import read_clip
from samelaw.stats.analyses.mechanisms import Stand
from samelaw.stats.estimators import MEDIAN, RESAMPLES, Sample
from samelaw.stats.headline import questions
from samelaw.stats.twins import ASSUMED_SIZE, Sampling, Twins, twins_of
from samelaw.world.base import keyed_generator
from samelaw.world.law import STATED_LAW

VALUES = keyed_generator("benchmark").standard_normal((10, 3))


@pytest.mark.benchmark(group="bootstrap")
def test_ours(benchmark):
    sample = Sample(VALUES.ravel(), np.repeat(np.arange(10), 3))
    low, high = benchmark(MEDIAN.bootstrap, sample)
    assert low < np.median(VALUES) < high


@pytest.mark.benchmark(group="bootstrap")
def test_baseline(benchmark):
    def bootstrap():
        drawn = keyed_generator("baseline").integers(10, size=(RESAMPLES, 10))
        return np.percentile([np.median(VALUES[each]) for each in drawn], [2.5, 97.5])

    low, high = benchmark(bootstrap)
    assert low < np.median(VALUES) < high


@pytest.mark.benchmark(group="mechanism fits")
def test_a_hundredth_of_the_papers_motions(benchmark):
    """The paper's nine fits take 14,400 motions, each integrated, sampled and read."""
    sampling = Sampling(24, 121, ASSUMED_SIZE)
    twins = [Twins(scene, "", sampling, STATED_LAW) for scene in scenes.family("track")[::2]]
    stands = [Stand(each, 2.0, 0.4, sampling.pixel(each.scene)) for each in twins]
    grid = [point for candidate in MECHANISMS.values() for point in candidate.grid]
    motions = list(islice(zip(cycle(stands), cycle(grid)), 144))
    done = benchmark.pedantic(lambda: [stand.run(point) for stand, point in motions], rounds=3)
    assert sum(clip.get("tempo") is not None for clip, _ in done) > 130


@pytest.mark.benchmark(group="a subject at the paper's size")
def test_reading_and_summarising(benchmark):
    """All 621 videos from their trajectories, with their twins and the mechanism fit."""
    study = presets.study("cruise", "paper")

    def read():
        twins_of.cache_clear()
        return {
            design: [replace(clip, readings=read_clip(clip.path, clip.scene)) for clip in clips]
            for design, clips in study.items()
        }

    rows = benchmark.pedantic(lambda: presets.rows(read(), fit=True), rounds=1)
    assert questions(rows)["response"] == "differs"
