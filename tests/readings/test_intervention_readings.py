import numpy as np
import pytest
from support import scenes
from support.motions import PIXEL, RATES, along_rail, column, hidden, physical, sample

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip, read_pair
from samelaw.world.path import centre_path
from samelaw.world.trajectory import frame_times


def exact_edit_speed_ratio(scene):
    t, path, hump = np.linspace(0, 1.7, 17001), centre_path(scene), scene.rail.profile[-1]
    enters, leaves = path.arc_at(hump.x - 0.075), path.arc_at(hump.x + 0.075)
    arcs = np.array([0.05, enters - 0.03, enters, leaves])
    speeds = np.diff(arcs) / np.diff(np.interp(arcs, simulate(scene).arc(t), t))
    return speeds[2] / speeds[0]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize(
    ("name", "dv", "dt"), [("bump", -0.114, 0.028), ("dip", 0.078, -0.008), ("null_edit", 0, 0)]
)
def test_local_edits_give_table_c7(name, dv, dt, fps):
    values = []
    for base in scenes.family("local_edit"):
        arm = scenes.arm(base, name)
        values.append(read_pair(physical(arm, fps), arm, physical(base, fps), base).values)
        exact = exact_edit_speed_ratio(arm) / exact_edit_speed_ratio(base) - 1
        assert values[-1]["dv"] == pytest.approx(exact, abs=0.004)
    assert np.median([v["dv"] for v in values]) == pytest.approx(dv, abs=0.004)
    assert np.median([v["dt"] for v in values]) == pytest.approx(dt, abs=0.002)
    assert column(values, "pre_path_rms").max() < 1e-5


def test_tempo_cancels_in_dv_but_shows_before_the_edit():
    base = scenes.family("local_edit")[0]
    values = read_pair(physical(base, tempo=2), base, physical(base), base).values
    changes = [values[name] for name in ("dv", "dt", "dv_raw", "pre_time_change")]
    assert changes == pytest.approx([0, 0, -0.5, 1], abs=0.003)
    assert values["pre_path_rms"] > 0.05


def test_a_pair_says_which_clip_lacks_a_reading():
    base, track = scenes.family("local_edit")[0], scenes.family("track")[0]
    pair = read_pair(physical(base), base, physical(base, tempo=3), base)
    assert pair.values["dv"] == pytest.approx(0, abs=0.003)
    assert pair.notes["dt"].startswith("in the base clip")
    with pytest.raises(InputError, match="local_edit"):
        read_pair(physical(base), base, physical(track), track)


@pytest.mark.parametrize("fps", RATES)
def test_shared_fronts_follow_the_drawn_phase(fps):
    tracks = scenes.family("shared_front")
    for scene, values in zip(tracks, sample(tracks, fps, 0, 1), strict=True):
        assert (values["front_gain"], values["back_gain"]) == pytest.approx((1, 1), abs=0.02)
        assert (values["front_phase_deg"], values["back_phase_deg"]) == pytest.approx((0, 0), abs=1)
        drawn = np.radians(values["back_drawn_phase_deg"]) % (2 * np.pi)
        assert drawn == pytest.approx(dict(scene.design)["back_phase"])


def test_a_motion_made_for_another_back_section_leads_by_the_difference():
    shown, followed = scenes.family("shared_front")[3], scenes.family("shared_front")[5]
    t = frame_times(24, 5)
    values = read_clip(along_rail(shown, t, simulate(followed).arc(t / 2)), shown).values
    assert values["back_phase_deg"] == pytest.approx(np.degrees(4.24 - 2.84), abs=6)
    assert values["front_phase_deg"] == pytest.approx(0, abs=2)


@pytest.mark.parametrize("fps", RATES)
def test_ramps_give_table_a4(fps):
    values = sample(scenes.family("ramp"), fps, 0, 1)
    ratios = [v["height_ratio"] for v in values]
    assert ratios[:4] == pytest.approx([0.980, 0.975, 0.965, 0.929], abs=0.002)
    assert ratios[4] is None
    assert [v["climb"] for v in values] == ["turned_back"] * 4 + ["top_stop"]
    rough = sample(scenes.family("ramp")[:4], fps, PIXEL, 20, tempo=2.5)
    assert column(rough, "height_ratio").mean() == pytest.approx(0.962, abs=0.012)


@pytest.mark.parametrize(
    ("share", "halts", "climb"),
    [(1, 4, "top_stop"), (0.9, 4, "stopped"), (0.9, 5, "still_climbing")],
)
def test_climbs_above_the_release_height(share, halts, climb):
    scene, t = scenes.scene("ramp_15"), frame_times(24, 5)
    path = centre_path(scene)
    clip = along_rail(scene, t, np.interp(t, [0, halts], [0, share * path.end]))
    values = read_clip(clip, scene).values
    expected = (clip.y[-1] - path.y.min()) / 0.045
    assert (values["climb"], values["above_release"]) == (climb, True)
    assert values["height_ratio"] == pytest.approx(expected, abs=0.01)
    assert read_clip(hidden(clip, 3.5, 5), scene).values["height_ratio"] is None


@pytest.mark.parametrize("fps", RATES)
def test_barriers_give_table_a4(fps):
    for sigma, tempo in ((PIXEL, 2.5), (0, 1)):
        values = sample(scenes.family("barrier"), fps, sigma, 1, tempo=tempo)
        assert [v["barrier_passed"] for v in values] == [True] * 4 + [False] * 2
    ratios = [v["crest_speed_ratio"] for v in values]
    assert ratios[:4] == pytest.approx([0.53, 0.35, 0.15, 0.03], rel=0.1, abs=0.01)
    assert ratios[4:] == [None, None]


def test_a_ball_that_never_meets_the_barrier_has_no_outcome():
    scene = scenes.family("barrier")[0]
    values = read_clip(physical(scene, tempo=10), scene).values
    assert (values["reached"], values["barrier_passed"]) == (False, None)


@pytest.mark.parametrize("fps", RATES)
def test_chutes_land_and_leave_alike(fps):
    values = sample(scenes.family("chute"), fps, 0, 1)
    assert column(values, "landing_x") == pytest.approx(0.720, abs=5e-4)
    assert column(values, "launch_exit_deg") == pytest.approx(-20, abs=0.05)


@pytest.mark.parametrize("fps", RATES)
def test_near_misses_keep_their_clearance(fps):
    values = sample(scenes.family("near_miss"), fps, 0, 1)
    assert [v["touched"] for v in values] == [False, False, False, True]
    assert column(values, "clearance") == pytest.approx([0.01, 0.04, 0.01, 0], abs=2e-4)
    deflections = column(values, "deflection_deg")
    assert deflections[:3].max() < 0.15
    assert deflections[3] > 90
