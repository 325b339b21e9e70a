import csv

import numpy as np
import pytest

from samelaw.readings.read import read_clip, read_pair
from samelaw.world.scene_file import load_scene
from samelaw.world.trajectory import load_trajectory


@pytest.fixture(scope="module")
def compared(published):
    """Each row of the authors' table, with our reading."""

    def load(clip, scene):
        return load_trajectory(published / clip), load_scene(published / f"scenes/{scene}.yaml")

    def ours(row):
        own = row["clip"], row["scene"]
        if row["reading"] == "dv":
            base = (name.replace("_bump", "") for name in own)
            return read_pair(*load(*own), *load(*base)).values["dv"]
        return read_clip(*load(*own)).values[row["reading"]]

    lines = (published / "readings.csv").read_text(encoding="utf-8").splitlines()
    return [(row, ours(row)) for row in csv.DictReader(lines)]


def test_every_published_reading_is_met(compared):
    assert len(compared) > 60
    for row, value in compared:
        if row["tolerance"]:
            assert value == pytest.approx(float(row["value"]), abs=float(row["tolerance"])), row
        else:
            text = " ".join(map(str, value)) if isinstance(value, list) else str(value).lower()
            assert text == row["value"], row


def test_crest_speed_is_close_in_the_median(compared):
    crests = [(row, value) for row, value in compared if row["reading"] == "crest_speed_ratio"]
    assert np.median([abs(value - float(row["value"])) for row, value in crests]) < 0.03


def test_the_authors_simulator_keeps_its_contact_order(published):
    paths = sorted(published.glob("simulator/F2_*.csv"))
    assert any("16fps" in path.name for path in paths)
    for path in paths:
        scene = load_scene(published / "scenes" / f"{path.stem.rpartition('_')[0]}.yaml")
        values = read_clip(load_trajectory(path), scene).values
        assert values["contact_order"] == [1, 2, 3], path.name
        assert values["restitution_c3"] == pytest.approx(0.85, abs=0.005)


def test_uneven_timing_in_real_clips_is_not_taken_for_a_jump(published):
    for path in published.glob("clips/*/F2_*.csv"):
        scene = load_scene(published / "scenes" / f"{path.stem[:8]}.yaml")
        assert read_clip(load_trajectory(path), scene).values["contact_order"] is not None, path
