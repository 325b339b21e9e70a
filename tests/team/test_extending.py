import math
import shutil

import pytest
from support.studies import CHECKOUT, new_study, repro

from samelaw.report.results import SubjectResult
from samelaw.study import plugins
from samelaw.study.storage.digests import code_digest, own_code


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_readings_depend_on_which_modules_of_a_package_are_plugins(monkeypatch):
    digests = set()
    for loaded in ([], ["json.decoder"], ["json.decoder", "json.encoder"]):
        monkeypatch.setattr(plugins, "LOADED", loaded)
        digests.add(code_digest("read"))
    assert len(digests) == 3


def test_own_code_is_a_module_and_what_it_imports_from_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab_helpers").mkdir()
    (tmp_path / "lab_family.py").write_text("import numpy\ndef f():\n  from lab_helpers import a\n")
    (tmp_path / "lab_helpers/a.py").write_text("import lab_family, lab_constants\n")
    (tmp_path / "lab_constants.py").write_text("G = 1\n")
    (tmp_path / "notebook.py").write_text("G = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    before = own_code(["lab_family.f"])
    edit(tmp_path / "notebook.py", "1", "2")
    assert own_code(["lab_family.f", "samelaw.families.energy.ramp"]) == before
    edit(tmp_path / "lab_constants.py", "1", "2")
    assert own_code(["lab_family.f"]) != before


@pytest.mark.slow
def test_the_examples_family_and_reading_reach_the_results_and_follow_edits(tmp_path):
    overrides = ["render=draft", "duration=2.5", "scenes.families.valley.angles_deg=[15]"]
    study = new_study(tmp_path, experiments=["valleys"], overrides=overrides)
    shutil.copytree(CHECKOUT / "examples/valleys", study, dirs_exist_ok=True)

    def swing_time():
        result = SubjectResult.load(study / "data/readings/oracle.json")
        [row] = [row for row in result.rows if row.reading == "swing_time"]
        return row.value, result.measurement

    repro(study)
    first, version = swing_time()
    # Down and up a sharp 15° valley, 0.25 m wide on each side, for a ball on twin rails.
    slope = math.radians(15)
    acceleration = 9.81 * math.sin(slope) / (1 + 0.4 * (20 / 15.5) ** 2)
    assert first == pytest.approx(2 * math.sqrt(0.5 / math.cos(slope) / acceleration), rel=0.05)
    assert any("Swing time" in page.read_text() for page in study.glob("data/report/**/*.html"))

    edit(study / "valleys.py", "float(t[", "float(1000 * t[")
    assert repro(study) - {"scenes", "plan"} == {"read", "report"}
    assert swing_time()[0] == pytest.approx(1000 * first)
    assert swing_time()[1] != version

    edit(study / "valleys.py", "release_x=0.35", "release_x=0.450")
    assert {"frames", "generate@oracle", "track@oracle"} <= repro(study)
    assert swing_time()[0] == pytest.approx(1000 * first * math.sqrt(0.15 / 0.25), rel=0.06)
