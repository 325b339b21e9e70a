"""The regeneration probe's sources, read as the paper's Table A.7 reads them."""

import numpy as np
import pytest
from support import scenes

from samelaw.families.regeneration import EDITION, VERSIONS, Probe, Source, source_motion
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.stats.twins import seen
from samelaw.world.law import STATED_LAW
from samelaw.world.path import centre_path
from samelaw.world.trajectory import frame_times

WAVY = ["source_track_f3_00", "source_track_f3_01"]
TRACKS = ["source_track_f1_00", *WAVY]
LAYOUTS = ["deflector_regular_00", "deflector_irregular_00", "deflector_irregular_01"]


def path_of(version, name, fps=24):
    scene = scenes.scene(name)
    return seen(source_motion(version, scene, STATED_LAW)(frame_times(fps, 5)), scene)


def read(version, name, fps):
    return read_clip(path_of(version, name, fps), scenes.scene(name), intervals=False).values


@pytest.mark.parametrize("fps", [16, 24])
def test_track_sources_read_as_in_table_a7(fps):
    for name in WAVY:
        exact = read("exact", name, fps)
        assert (exact["gain_f3"], exact["phase_deg_f3"]) == pytest.approx((1, 0), abs=0.02)
        assert read("constant_speed", name, fps)["gain_f3"] <= 0.02
        assert read("phase", name, fps)["phase_deg_f3"] == pytest.approx(86, abs=4)
    for name in TRACKS:
        assert read("exact", name, fps)["tempo"] == pytest.approx(1, abs=0.01)
        assert read("slowed", name, fps)["tempo"] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("fps", [16, 24])
@pytest.mark.parametrize("name", LAYOUTS)
def test_deflector_sources_read_as_in_table_a7(name, fps):
    exact = read("exact", name, fps)
    assert exact["order_correct"] and exact["restitution"] == pytest.approx(0.85, abs=0.01)
    assert read("slowed", name, fps)["tray_tempo"] == pytest.approx(2, abs=0.02)
    assert read("restitution", name, fps)["restitution"] == pytest.approx(0.3, abs=0.02)
    through = read("transparent", name, fps)
    assert through["order_correct"] is False and 2 not in through["contact_order"]


@pytest.mark.parametrize("name", TRACKS)
def test_constant_speed_is_uniform_over_the_physical_transit_time(name):
    scene = scenes.scene(name)
    times = np.linspace(0, simulate(scene).first("stop").time, 200)
    path = source_motion("constant_speed", scene, STATED_LAW)(times)
    steps = np.hypot(np.diff(path.x), np.diff(path.y))
    assert steps == pytest.approx(centre_path(scene).end / 199, rel=0.01)


@pytest.mark.parametrize("name", TRACKS + LAYOUTS)
def test_each_scene_has_three_wrong_versions_that_start_at_rest_and_stay_in_view(name):
    scene = scenes.scene(name)
    versions = [version for version in VERSIONS if Source(version=version, level=1).suits(scene)]
    assert len(versions) == 4
    exact = path_of("exact", name, 240)
    for version in versions[1:]:
        path = path_of(version, name, 240)
        assert path.visible.all()
        assert (path.x[0], path.y[0]) == pytest.approx((exact.x[0], exact.y[0]), abs=1e-9)
        assert np.hypot(np.diff(path.x), np.diff(path.y)).max() < 4 / 240
        assert np.hypot(path.x - exact.x, path.y - exact.y).max() > 0.03


def test_the_sources_move_as_those_of_stored_regenerations_did():
    """If this fails, raise `EDITION`, or stored videos are read against another source."""
    paths = {
        version: path_of(version, LAYOUTS[0] if place > 2 else WAVY[0])
        for place, version in enumerate(VERSIONS)
    }
    means = [float(np.mean(path.x + path.y)) for path in paths.values()]
    stored = [1.21005, 1.24695, 1.25636, 0.85525, 0.9324, 0.22286]
    assert (EDITION, means) == (1, pytest.approx(stored, abs=1e-4))


def test_an_arm_names_its_source_exactly():
    sources = Probe(versions=tuple(VERSIONS), levels=(0.9, 0.909375, 1, 1e-5)).sources
    assert len(sources) == 24
    assert all(Source.of_arm(arm) == source for arm, source in sources.items())
