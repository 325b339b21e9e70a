"""The controls of conf/model, by name."""

from pathlib import Path

import yaml

from samelaw.physics.controls import Control
from samelaw.world.base import validated


def _load():
    for path in sorted((Path(__file__).parents[2] / "conf" / "model").glob("*.yaml")):
        backend = yaml.safe_load(path.read_text(encoding="utf-8")).get("backend") or {}
        if "control" in backend:
            yield path.stem, validated(Control, backend["control"], str(path))


CONTROLS = dict(_load())
