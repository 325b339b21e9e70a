"""Scene files as people type them: the same scene, or a message that names the cause."""

import re

import pytest

from samelaw.errors import InputError
from samelaw.world.scene_file import load_scene, save_scene

TRACK = """\
family: track
ball: {colour: green}
rail:
  span: [0.1, 1.1]
  release_x: 0.11
  stop_x: 1.08
  profile:
  - {kind: line, x: 0.1, y: 0.445, slope: -0.06}
  - kind: wave
    x: 0.1
    amplitude: 0.015
    frequency: 3
    phase: 1.357
deflectors:
- centre: [0.8, 0.2]
  angle_deg: -45
trays:
- {left: 0.3, right: 0.5}
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        path = tmp_path / "typed.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_scene(path)

    return loaded


def edited(old, new):
    assert old in TRACK
    return TRACK.replace(old, new)


def test_a_file_gives_its_values_and_its_name(load):
    scene = load(TRACK)
    assert (scene.name, scene.family, scene.ball.colour) == ("typed", "track", "green")
    assert scene.rail.profile[1].amplitude == 0.015
    assert scene.deflectors[0].centre == (0.8, 0.2)
    assert scene.trays[0].floor == 0.1


SAME = {
    "bom and crlf": "\ufeff" + TRACK.replace("\n", "\r\n"),
    "upper case": TRACK.upper(),
    "american": edited("colour", "color").replace("centre", "center"),
    "decimal comma": edited("amplitude: 0.015", "amplitude: 0,015"),
    "quoted commas": edited("[0.1, 1.1]", '["0,1", "1,1"]'),
    "exponent": edited("0.015", "15e-3"),
    "typeset minus": edited("-45", "−45").replace("-0.06", "−0.06"),
    "leading zero": edited("-45", "-045"),
    "no spaces": edited("[0.1, 1.1]", "[0.1,1.1]"),
    "spaced names": edited("release_x", "Release X").replace("stop_x", "stop-x"),
    "comments": "# A track\n---\nformat: 1\n\n" + edited("0.11", "0.11  # metres"),
    "pasted spaces": TRACK.replace(": ", ":\xa0"),
    "empty field": TRACK + "level:\n",
    "merge key": edited("{left: 0.3, ", "{<<: {left: 0.3, right: 0.9}, "),
}


@pytest.mark.parametrize("case", SAME)
def test_other_spellings_give_the_same_scene(load, case):
    assert load(SAME[case]) == load(TRACK)


BLENDS = "  - {kind: blend, span: [0.3, 0.4], into: [" + "*h, " * 60 + "]}\n"
HUMP = "  - &h {kind: hump, x: 0.5, width: 0.1, height: 0}\n"
ALIASES = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)
)
REFUSED = {
    "split decimals": (edited("[0.1, 1.1]", "[0,1, 1,1]"), "line 4: span: .*with a point"),
    "split, no spaces": (edited("[0.1, 1.1]", "[0,1,1,1]"), "line 4: span: .*with a point"),
    "split, one": (edited("[0.1, 1.1]", "[0,1, 1]"), "line 4: span: .*with a point"),
    "split, semicolon": (edited("[0.1, 1.1]", "[0,1; 1,1]"), "line 4: span: .*with a point"),
    "split in braces": (edited("y: 0.445", "y: 0,445"), "line 8: .*with a point"),
    "no space": (edited("left: 0.3", "left:0.3"), "line 18: put a space"),
    "millimetres": (edited("0.015", "15"), "amplitude: .*15 mm is 0.015"),
    "centimetres": (edited("0.015", "1.5"), "amplitude: .*1.5 cm is 0.015"),
    "thick plates": (edited("rail:", "rail:\n  thickness: 0.5"), "rail.thickness"),
    "unit typed": (edited("0.015", "15 mm"), "amplitude: .*number.*15 mm"),
    "phase in degrees": (edited("1.357", "77.75"), r"profile\[1\].phase: .*radians.*1.35699"),
    "tilt in radians": (edited("-45", "-0.7854"), "angle_deg .*radians.*-45 degrees"),
    "slope in degrees": (edited("-0.06", "-25"), "rail.profile: .*not degrees"),
    "huge slope": (edited("-0.06", "1e308"), "rail.profile: .*slope"),
    "not finite": (edited("0.015", "nan"), "amplitude: .*finite"),
    "tight valley": (edited("frequency: 3", "frequency: 12"), "rail.profile: .*cannot follow"),
    "on the rail": (edited("[0.8, 0.2]", "[0.8, 0.38]"), "rail overlaps deflector 1"),
    "on the tray": (edited("[0.8, 0.2]", "[0.4, 0.12]"), "deflector 1 overlaps tray 1"),
    "on the ball": (
        edited("[0.8, 0.2]", "[0.15, 0.49]").replace("-45", "0"),
        "the ball overlaps deflector 1",
    ),
    "on a marker": (edited("[0.8, 0.2]", "[1.1, 0.6]").replace("-45", "45"), "corner marker"),
    "off the board": (edited("[0.8, 0.2]", "[1.19, 0.2]"), r"deflector 1 reaches \(1.239"),
    "ball in board": (edited("colour: green", "radius: 0.04"), "ball.z"),
    "small ball": (edited("colour: green", "radius: 0.01"), "drop through"),
    "walls swapped": (edited("left: 0.3", "left: 0.6"), r"trays\[0\]: left 0.6"),
    "stop first": (edited("1.08", "0.105"), "stop_x"),
    "misspelt": (edited("release_x", "relase_x"), "did you mean release_x"),
    "unknown kind": (edited("kind: wave", "kind: sine"), r"profile\[1\]: .*sine"),
    "full stop": (edited("track", "track."), "line 1: family must be one plain word"),
    "twice": (TRACK + "Family: ramp\n", "line 19: family is given twice"),
    "tab": (edited("  stop_x", "\tstop_x"), "line 6: .*not tabs"),
    "unclosed": (edited("1.1]", "1.1"), "line 5: not valid YAML"),
    "newer": ("format: 2\nfog: 1\n" + TRACK, "format 2 is newer.*upgrade"),
    "empty": ("", "not a scene"),
    "binary": (b"\x89PNG\r\n", "not a scene"),
    "underscore": (edited("-45", "-4_5"), "line .*angle_deg is '-4_5'"),
    "control character": ("a: \x00", "not valid YAML"),
    "too large": (TRACK + "#" * 2**20, "limit of 1 MB"),
    "too deep": ("a: " + "[" * 200_000, "nest"),
    "deep": ("a: " + "[" * 30 + "]" * 30, "limit of 24 levels"),
    "circular": ("rail: &a {profile: *a}", "limit of 24 levels"),
    "too many values": ("a: [" + "1, " * 60_000 + "]", "limit of 50000 values"),
    "too many by alias": (ALIASES, "limit of 50000 values"),
    "too many terms": (edited("deflectors:", HUMP + BLENDS * 5 + "deflectors:"), "limit of 256"),
    "too many trays": (TRACK + "- {left: 0.6, right: 0.7}\n" * 4, "trays: .*at most 4"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", REFUSED)
def test_a_mistake_is_named(load, case):
    text, cause = REFUSED[case]
    with pytest.raises(InputError, match=f"typed.yaml.*{cause}") as refusal:
        load(text)
    assert "\n" not in str(refusal.value)


def test_a_nearly_level_plate_can_be_given(load):
    assert load(edited("-45", "180.5")).deflectors[0].tangent[1] == pytest.approx(0.008727, 1e-3)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=re.escape("absent.yaml: No such file")):
        load_scene(tmp_path / "absent.yaml")


def test_text_that_looks_like_a_number_survives_saving(load, tmp_path):
    scene = load(TRACK + "level: '007'\nensemble_key: '1,5'\ndesign: {pair: 2}\n")
    save_scene(scene, tmp_path / "typed.yaml")
    assert load_scene(tmp_path / "typed.yaml") == scene
    assert (scene.level, scene.ensemble_key, scene.design) == ("007", "1,5", (("pair", 2),))


def test_the_authors_scenes_load(published):
    scenes = [load_scene(path) for path in (published / "scenes").glob("*.yaml")]
    assert {scene.family for scene in scenes} >= {"track", "deflector", "ramp", "barrier"}
