"""The three-part rule, on clips whose tempo is set by hand."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import scenes, subjects

from samelaw.stats.analyses.photographs import attributed, photographs
from samelaw.stats.clips import Design
from samelaw.stats.experiment import Experiment
from samelaw.world.law import STATED_LAW

NAMES = ("track_straight_00", "track_f3_00", "track_f4_00", "track_broadband_00")


@cache
def exact(name):
    return subjects.clip("oracle", scenes.scene(name))


def rows(changes, scatter=0.01, seeds=3, seeded=True, reading="tempo", start=2.0):
    """`changes` gives each arm's reading above `start` by scene; seeds add 0, + and − `scatter`."""
    clips = []
    for arm, by_scene in changes.items():
        for name, change in zip(NAMES, by_scene, strict=False):
            for seed, noise in enumerate([0, scatter, -scatter][:seeds]):
                clip = exact(name)
                values = clip.readings.values | {reading: start + change + noise}
                readings = replace(clip.readings, values=values)
                clips.append(replace(clip, arm=arm, seed=seed, readings=readings))
    design = Design("photographs", tuple(changes), next(iter(changes)), (), seeded)
    return list(photographs(Experiment(design, clips, STATED_LAW)))


def decision(found, reading="tempo"):
    [row] = [row for row in found if row.reading == f"visual_change={reading}"]
    return row.value, row.note


def value(found, statistic, reading="tempo"):
    [row] = [r for r in found if (r.arm, r.reading, r.statistic) == ("photo", reading, statistic)]
    return row.value


LEVEL = [0.0] * 4


@pytest.mark.parametrize("seeded", [True, False])
def test_a_change_needs_all_three_conditions(seeded):
    found = rows({"twin": LEVEL, "photo": [0.3, 0.4, 0.5, 0.4]}, scatter=0.1, seeded=seeded)
    assert decision(found)[0] == 1
    assert value(found, "mean_change") == pytest.approx(0.4)
    assert value(found, "seed_spread") == pytest.approx(2 * 0.1 * np.sqrt(1 / 12 + 1 / 12))
    assert decision(found, "gain")[0] == 0


@pytest.mark.parametrize(
    ("photo", "scatter", "reason"),
    [
        ([1.0, -0.5, 0.9, -0.4], 0.01, "the interval includes 0"),
        ([0.3, 0.4, 0.5, 0.4], 0.6, "within the seed spread"),
        ([1e-4, 2e-4, 2e-4, 1e-4], 1e-6, "most pairs are within the floor"),
    ],
)
def test_each_condition_can_fail_alone(photo, scatter, reason):
    assert decision(rows({"twin": LEVEL, "photo": photo}, scatter)) == (0, reason)


def test_one_seed_or_one_scene_leaves_a_change_undecided():
    flag, note = decision(rows({"twin": LEVEL, "photo": [0.4] * 4}, seeds=1))
    assert flag is None and "seeds=" in note
    flag, note = decision(rows({"twin": [0], "photo": [0.4]}))
    assert flag is None and "two scenes" in note


def test_phases_differ_around_the_circle():
    found = rows({"twin": LEVEL, "photo": [-350] * 4}, 1, reading="phase_deg_f3", start=175)
    assert 0 < value(found, "mean_change", "phase_deg") <= 10.01


def test_a_change_against_the_design_must_leave_the_range_of_others_twins():
    def closed(change):
        return rows({"design": LEVEL, "photo": [change] * 4}, seeded=False)

    opened = [rows({"design": LEVEL, "twin": [d] * 4, "photo": [d] * 4}) for d in (0.1, 0.5)]
    assert [decision(each)[0] for each in opened] == [0, 0]
    witnesses = [row for each in opened for row in each]
    assert decision(closed(0.7))[0] is None
    assert decision(attributed(closed(0.7), opened[0]))[0] is None
    assert decision(attributed(closed(0.7), witnesses))[0] == 1
    assert decision(attributed(closed(0.35), witnesses))[0] == 0
