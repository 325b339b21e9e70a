"""Keys omit default values, so a changed default would reuse videos of another configuration.

`defaults.json` may gain fields. A value in it must never change.
"""

import json
import pkgutil
from itertools import combinations
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from samelaw.study.planning.identity import geometry
from samelaw.study.storage import digests
from samelaw.world import profile
from samelaw.world.scene import Rail, Scene

EXPECTED = json.loads(Path(__file__).with_name("defaults.json").read_text())


@pytest.mark.parametrize("class_name", EXPECTED)
def test_defaults_are_unchanged(class_name):
    fields = pkgutil.resolve_name(class_name).model_fields
    for name, expected in EXPECTED[class_name].items():
        default = fields[name].get_default(call_default_factory=True)
        # A nested model's own defaults are pinned under its class.
        actual = {} if hasattr(default, "model_fields_set") else to_jsonable_python(default)
        assert (name, actual) == (name, expected)


def test_a_new_scene_field_enters_the_geometry():
    class TwoBallScene(Scene):
        second_ball_x: float = 0.0

    rail = Rail(span=(0, 1), release_x=0.1, profile=[profile.Line(x=0, y=0.4, slope=0)])
    scenes = [TwoBallScene(name="a", family="b", rail=rail, second_ball_x=x) for x in (0, 0.5)]
    assert geometry(scenes[0]) != geometry(scenes[1])


def test_profile_terms_are_distinguishable_without_their_kind():
    """Keys omit `kind`. A new term with another's fields must make it a required field."""
    classes = [c for c in vars(profile).values() if "kind" in getattr(c, "model_fields", ())]
    assert len(classes) >= 7
    for first, second in combinations((each.model_fields for each in classes), 2):
        required = {name for f in (first, second) for name in f if f[name].is_required()}
        assert "kind" in required or not required <= first.keys() & second.keys()


def test_a_code_pattern_that_matches_no_file_is_an_error(monkeypatch):
    monkeypatch.setitem(digests.CODE, "example", ("world", "moved/away.py"))
    with pytest.raises(FileNotFoundError, match="moved/away"):
        digests.code_digest("example")
