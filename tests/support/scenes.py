"""The built-in scenes and their arms, straight from conf/ and without Hydra."""

import pkgutil
from functools import cache
from pathlib import Path

import yaml

from samelaw.world.law import STATED_LAW

CONF = Path(__file__).parents[2] / "conf"
PAPER = yaml.safe_load((CONF / "scenes" / "paper.yaml").read_text(encoding="utf-8"))
FAMILIES = tuple(name for name in PAPER["families"] if name != "source_track")  # The main design.


def draw(name, key=PAPER["key"], law=STATED_LAW, **overrides):
    """A family's scenes, drawn afresh."""
    return _call(PAPER["families"][name] | overrides, key, law)


def family(name, key=PAPER["key"]):
    """A family's scenes, cached."""
    return _draw_cached(name, key)


@cache
def _draw_cached(name, key):
    return tuple(draw(name, key))


def scene(name):
    """One scene, such as `track_f3_00`. Only its own family is drawn."""
    [owner] = [owner for owner in PAPER["families"] if name.startswith(owner)]
    return {drawn.name: drawn for drawn in family(owner)}[name]


def arm(base, intervention, **overrides):
    """A scene, or the scene of that name, under one of conf/intervention."""
    base = scene(base) if isinstance(base, str) else base
    text = (CONF / "intervention" / f"{intervention}.yaml").read_text(encoding="utf-8")
    changed = _call(yaml.safe_load(text) | overrides, base, STATED_LAW)
    names = {"name": f"{base.name}_{intervention}", "base": base.name, "arm": intervention}
    return changed.model_copy(update=names)


def _call(settings, *arguments):
    parameters = dict(settings)
    return pkgutil.resolve_name(parameters.pop("_target_"))(*arguments, **parameters)
