import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support.studies import new_study, samelaw

from samelaw import api
from samelaw.vision.decode import probe
from samelaw.vision.observation import Flag, Observation, save_observation
from samelaw.world.trajectory import Trajectory, load_trajectory, save_trajectory

STRAIGHT = """
family: track
rail:
  span: [0.1, 1.1]
  release_x: 0.11
  stop_x: 1.08
  profile:
  - {kind: line, x: 0.1, y: 0.46, slope: SLOPE}
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(new_study(tmp_path))
    (tmp_path / "mine.yaml").write_text(STRAIGHT.replace("SLOPE", "-0.1"))
    (tmp_path / "uphill.yaml").write_text(STRAIGHT.replace("SLOPE", "0.1"))


def test_simulate_writes_uniform_acceleration_up_to_and_including_the_end():
    assert samelaw("simulate", "mine.yaml", "--fps", 10, "--duration", 1, "-o", "new/a.csv") == 0
    path = load_trajectory("new/a.csv")
    angle = np.arctan(0.1)
    acceleration = 9.81 * 3 / 5 * (np.sin(angle) - 0.005 * np.cos(angle))
    assert path.t == pytest.approx(np.linspace(0, 1, 11))
    assert path.x - path.x[0] == pytest.approx(
        acceleration * np.cos(angle) * path.t**2 / 2, abs=1e-4
    )


def test_render_track_and_read_give_back_a_given_motion(capsys):
    physical = api.simulate("track_f3_00", fps=32, duration=2.5)
    save_trajectory(Trajectory(2 * physical.t, physical.x, physical.y), "slow.csv")
    assert (
        samelaw("render", "track_f3_00", "--motion", "slow.csv", "--size", "832x480", "-o", "a.mp4")
        == 0
    )
    assert probe("a.mp4") == (81, 16, (832, 480))
    assert samelaw("track", "a.mp4", "--scene", "track_f3_00", "-o", "a.csv") == 0
    tracked = load_trajectory("a.csv")
    assert np.sqrt(np.mean((tracked.x - physical.x) ** 2 + (tracked.y - physical.y) ** 2)) < 6e-4
    for clip in ("a.mp4", "a.csv"):
        assert samelaw("read", clip, "--scene", "track_f3_00", "--json") == 0
        readings = json.loads(capsys.readouterr().out)
        assert readings["tempo"] == pytest.approx(2, abs=0.02)
        assert readings["intact"] is True
    assert samelaw("read", "a.mp4", "--scene", "deflector_regular_00") == 2


def test_track_keeps_a_generators_file_beside_the_video(tmp_path, capsys):
    (tmp_path / "a.json").write_text('{"seed": 7}')
    assert samelaw("track", "a.mp4", "--scene", "mine.yaml", "-o", "a.csv") == 2
    assert "a.json: the flags would overwrite it" in capsys.readouterr().err
    assert samelaw("simulate", "mine.yaml", "-o", "a.csv") == 0
    assert (tmp_path / "a.json").read_text() == '{"seed": 7}'


def test_a_simulated_table_does_not_inherit_a_tracked_ones_flags():
    flag = Flag("count", "ball", 3, 0.125, "a second ball")
    save_observation(Observation(api.simulate("mine.yaml"), (flag,), 24, (832, 480)), "a.csv")
    assert api.read("a.csv", "mine.yaml").values["readable"] is False
    assert samelaw("simulate", "mine.yaml", "-o", "a.csv") == 0
    assert api.read("a.csv", "mine.yaml").values["readable"] is True


def test_render_letterboxes_the_first_frame():
    assert samelaw("render", "track_f3_00", "--size", "640x480", "-o", "a.png") == 0
    picture = np.array(Image.open("a.png"))
    assert picture.shape == (480, 640, 3)
    assert picture[:60].max() == picture[420:].max() == 0 < picture[60].min()


def test_read_compares_an_edit_with_its_base(capsys):
    base, bump = "local_edit_a06_x42", "local_edit_a06_x42_bump"
    for name in (base, bump):
        samelaw("simulate", name, "-o", f"{name}.csv")
    pair = ["--base", f"{base}.csv", "--base-scene", base]
    assert samelaw("read", f"{bump}.csv", "--scene", bump, *pair) == 0
    lines = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert float(lines["dv"]) == pytest.approx(-0.114, abs=0.01)
    assert "no integrity verdict" in lines["intact"]
    assert samelaw("read", f"{bump}.csv", "--scene", bump, *pair[:-1], "local_edit_a06_x50") == 2
    assert "not the base of" in capsys.readouterr().err


@pytest.mark.parametrize("fps", ["0", "nan"])
def test_a_motion_is_not_rendered_at_an_impossible_rate(fps, capsys):
    samelaw("simulate", "mine.yaml", "-o", "a.csv")
    assert samelaw("render", "mine.yaml", "--motion", "a.csv", "--fps", fps, "-o", "a.mp4") == 2
    assert "fps must" in capsys.readouterr().err


def test_a_motion_with_a_gap_has_no_ball_there():
    t = np.arange(10) / 10
    x = np.where((t > 0.35) & (t < 0.65), np.nan, t)
    found = Trajectory(t, x, 2 * x).at(np.array([-1, 0.15, 0.33, 0.5, 0.75, 3]))
    assert found.y == pytest.approx([0, 0.3, 0.6, np.nan, 1.5, 1.8], nan_ok=True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("simulate absent.yaml -o a.csv", "absent.yaml: No such file"),
        ("simulate track_f3_0 -o a.csv", "did you mean track_f3_0"),
        ("simulate uphill.yaml -o a.csv", "uphill.yaml: rail.release_x"),
        ("simulate mine.yaml --fps 0 -o a.csv", "fps"),
        ("simulate mine.yaml --duration 1e9 -o a.csv", "limit"),
        ("simulate mine.yaml -o mine.yaml", "name a .csv"),
        ("render mine.yaml -o a.gif", ".png"),
        ("render mine.yaml --size 99999x9 -o a.png", "99999x9"),
        ("track absent.mp4 --scene mine.yaml -o a.csv", "absent.mp4"),
        ("read mine.yaml --scene mine.yaml", "mine.yaml"),
        ("read a.csv --scene mine.yaml --fps 16", "fps is for videos"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(command, cause, capsys, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*") if path.is_file()}
    assert samelaw(*command.split()) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*") if path.is_file()} == before


def test_reading_a_trajectory_outside_a_study_loads_no_heavy_library():
    samelaw("simulate", "mine.yaml", "-o", "plain/a.csv")
    script = (
        "import sys; from samelaw.cli.main import main;"
        "main('read a.csv --scene ../mine.yaml'.split());"
        "sys.exit(' '.join({'scipy', 'pandas', 'cv2', 'av', 'hydra'} & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd="plain", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
