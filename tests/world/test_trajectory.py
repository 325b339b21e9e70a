"""Trajectory tables as people and spreadsheets save them."""

import numpy as np
import pytest

from samelaw.errors import InputError
from samelaw.world.trajectory import Trajectory, frame_times, load_trajectory, save_trajectory

TABLE = "t,x,y\n0.0,0.1,0.5\n0.04,,\n0.08,-0.3,0.4\n"
EXPECTED = [[0, 0.04, 0.08], [0.1, np.nan, -0.3], [0.5, np.nan, 0.4]]


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "clip.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_trajectory(tmp_path / "clip.csv")

    return loaded


SAME = {
    "plain": TABLE,
    "semicolons and commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs": TABLE.replace(",", "\t"),
    "aligned": "  t     x    y\n0.0    0.1  0.5\n0.04   nan  nan\n0.08  -0.3  0.4 \n",
    "quoted commas": 't,x,y\n0,"0,1","0,5"\n"0,04",,\n"0,08","−0,3","0,4"\n',
    "bom and crlf": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "utf-16": TABLE.replace(",", "\t").encode("utf-16"),
    "windows-1252": f"Essai n°3 à 20 °C\r\n{TABLE}".encode("cp1252"),
    "old mac": TABLE.replace("\n", "\r"),
    "title and blank rows": "Run 3, left camera\n\n" + TABLE.replace("\n", "\n,,\n\n"),
    "units": TABLE.replace("t,x,y", "Time (s), X [m], y_m"),
    "numpy header": "# " + TABLE + "# the end\n",
    "other order": "y,note,x,t\n0.4,,-0.3,0.08\n#N/A,lost,#N/A,0.04\n0.5,start,0.1,0\n",
    "short row": TABLE.replace("0.04,,", "0.04"),
}


@pytest.mark.parametrize("case", SAME)
def test_other_forms_give_the_same_trajectory(load, case):
    read = load(SAME[case])
    np.testing.assert_array_equal([read.t, read.x, read.y], EXPECTED)


REFUSED = {
    "bare decimal commas": (TABLE.replace(".", ","), "line 2: 6 cells.*semicolon"),
    "no header": (TABLE[6:], "no header row names the columns t, x, y"),
    "column twice": (TABLE.replace("y", "y,X"), "x appears twice"),
    "named millimetres": (TABLE.replace("x,y", "x (mm),y (mm)"), r"line 1: .*x \(mm\).*metres"),
    "millimetres": ("t,x,y\n0,110,470\n0.04,112,470\n", "line 2: .*board metres"),
    "centimetres": ("t,x,y\n0,11,12\n0.04,11.2,12\n", "line 2: .*board metres"),
    "milliseconds": ("t,x,y\n0,0.1,0.5\n40,0.1,0.5\n", "advances by 40.*seconds"),
    "frames": ("t,x,y\n0,0.1,0.5\n1,0.1,0.5\n", "advances by 1.*seconds"),
    "repeated time": (TABLE + "0.04,0.2,0.4\n", "line 5: the time 0.04 appears twice"),
    "cut short": (TABLE + "0.12,0.2", "line 5: give both x and y"),
    "word": (TABLE.replace("0.5", "high"), "line 2: y is 'high'"),
    "infinite": (TABLE.replace("0.5", "inf"), "line 2: y is 'inf'"),
    "formula error": (TABLE.replace("0.04", "#DIV/0!"), "line 3: t is '#DIV/0!'"),
    "no time": (TABLE + ",0.2,0.4\n", "line 5: t is ''"),
    "one row": ("t,x,y\n0,0.1,0.5\n", "at least 2 rows"),
    "too long": ("t,x,y\n" + "0,,\n" * 20_001, "limit of 20000 rows"),
    "underscore": (TABLE.replace("0.5", "1_1"), "line 2: y is '1_1'"),
    "truncated utf-16": (TABLE.encode("utf-16")[:-1], "truncated"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_mistake_is_named(load, case):
    text, cause = REFUSED[case]
    with pytest.raises(InputError, match=f"clip.csv.*{cause}"):
        load(text)


def test_a_ball_that_rolls_far_away_survives_saving(tmp_path):
    t = frame_times(24, 60)
    x = np.where(t == 1, np.nan, 0.5 - t)
    save_trajectory(Trajectory(t, x, 0 * x + 0.02), tmp_path / "far.csv")
    read = load_trajectory(tmp_path / "far.csv")
    np.testing.assert_allclose([read.t, read.x], [t, x], atol=1e-6)
    assert np.flatnonzero(~read.visible).tolist() == [24]


@pytest.mark.parametrize("fps", [16, 23.976, 24, 30, 60])
def test_the_rate_is_unbiased_by_rounded_times_and_absent_rows(fps):
    t = np.delete(frame_times(fps, 5), np.r_[7, 20:40]).round(3)
    assert Trajectory(t, t, t).fps == pytest.approx(fps, rel=2e-4)


def test_frame_times_include_the_end():
    assert len(frame_times(30, 4.1)) == 124
    for fps, duration in [(0, 5), (24, -1), (np.nan, 5), (1000, 100)]:
        with pytest.raises(InputError):
            frame_times(fps, duration)
