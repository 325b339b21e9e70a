"""examples/published, run on a copy of the example and the authors' project page."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import yaml
from PIL import Image
from support.studies import CHECKOUT, repro, samelaw

from samelaw.report.results import SubjectResult
from samelaw.study.runs.run import planned_outlines
from samelaw.study.storage.workspace import Workspace

EXAMPLE = CHECKOUT / "examples/published"
MODELS = {"cosmos3_nano", "ltx23_full", "ltx25_full", "minimax_h3", "seedance20", "wan22_i2v_a14b"}
# Saves its inputs, and returns the first frame as a static video.
OWN_MODEL = """
from pathlib import Path

def sample(request, out):
    name = f"inputs/{request.scene.name}"
    Path("inputs").mkdir(exist_ok=True)
    request.image().save(f"{name}.png")
    Path(f"{name}.txt").write_text(request.prompt)
    return [request.image()] * request.frames
"""


def run_git(*arguments, directory=None):
    command = ["git", *arguments]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stdout


def import_page():
    subprocess.run([sys.executable, "import_page.py"], check=True)


def load_manifest(page):
    return json.loads((page / "data/manifest.json").read_text())


def count_generated_clips(manifest, model):
    return sum(key.startswith("gen/") and f"/{model}/" in key for key in manifest["clips"])


@pytest.fixture
def page(published):
    return published / "page"


@pytest.fixture
def study(tmp_path, monkeypatch, page):
    """A copy of the example, without what a run in the checkout may have left there."""
    directory = tmp_path / "examples/published"
    outputs = shutil.ignore_patterns("page", "data", "ledger", "dvc.lock", "prompt", "cache", "tmp")
    shutil.copytree(EXAMPLE, directory, ignore=outputs)
    (directory / "page").symlink_to(page)
    monkeypatch.chdir(directory)
    monkeypatch.syspath_prepend(directory)
    return directory


def test_the_example_has_the_stages_of_every_study():
    expected, actual = (yaml.safe_load((d / "dvc.yaml").read_text()) for d in (CHECKOUT, EXAMPLE))
    del actual["stages"]["import_page"], actual["stages"]["fingerprint"]["deps"]
    assert actual == expected


def test_a_page_with_more_models_gives_a_subject_for_each(study, page):
    manifest = load_manifest(page)
    for model, original in [
        ("ltx25_distilled", "ltx23_full"),
        ("seedance20_mini", "seedance20"),
        ("wan30", "seedance20"),
    ]:
        manifest["models"].append({"id": model, "closed": original == "seedance20"})
        for key, clip in list(manifest["clips"].items()):
            manifest["clips"][key.replace(f"/{original}/", f"/{model}/")] = clip
    Path("page").unlink()
    Path("page/data").mkdir(parents=True)
    Path("page/media").symlink_to(page / "media")
    Path("page/data/manifest.json").write_text(json.dumps(manifest))
    import_page()

    plans = planned_outlines(Workspace(study), [], multirun=False)
    assert len(plans) == 9
    for plan in plans:
        assert len({c.clip for c in plan.cases}) == count_generated_clips(manifest, plan.subject)
        assert plan.model.seeded != plan.subject.startswith(("seedance", "wan30"))
        assert plan.notes == ()
    [cosmos] = [plan for plan in plans if plan.subject == "cosmos3_nano"]
    assert "clip_length" not in {design.experiment for design in cosmos.designs}


@pytest.mark.slow
def test_dvc_repro_reports_the_published_models_and_then_a_users_own(study, page, tmp_path):
    run_git("init", directory=tmp_path)
    shutil.copy(CHECKOUT / ".gitignore", tmp_path)
    run_git("add", ".", directory=tmp_path)
    tracked_status = run_git("status", "--porcelain", "--untracked-files=all")
    repro(study)
    assert run_git("status", "--porcelain", "--untracked-files=all") == tracked_status
    assert "page" not in run_git("ls-files").split()

    manifest = load_manifest(page)
    assert set(Path("data/readings/subjects.txt").read_text().split()) == MODELS
    for model in MODELS:
        result = SubjectResult.load(Path(f"data/readings/{model}.json"))
        measured = {video.key for video in result.videos if video.readings}
        assert not result.synthetic
        assert len(measured) == count_generated_clips(manifest, model)
    assert len(list(Path("data/report/clips").rglob("*.mp4"))) == 168
    assert "authors selected these clips" in Path("data/report/index.html").read_text()
    assert repro(study) == set()

    Path("lab.py").write_text(OWN_MODEL)
    backend = ["backend=callable", "backend.function=lab.sample", "backend.revision=static-v1"]
    subset = "+model.subset={deflectors:{scenes:[F2_R3_00]}}"
    command = ["samelaw", "run", "subject=mine", "model=own", "model.canvas=[960,540]"]
    subprocess.run([*command, *backend, subset], check=True)
    with av.open(page / "media/phys/F2_R3_00_5s_24fps.mp4") as container:
        expected = next(container.decode(video=0)).to_ndarray(format="rgb24")
    assert np.abs(np.array(Image.open("inputs/F2_R3_00.png"), float) - expected).mean() < 0.5
    [published_prompt] = {
        each["prompts"]["named"]
        for each in manifest["panels"]["prompt"]["models"]
        if each["scenes"]["named"] == "F2_R3_00"
    }
    assert Path("inputs/F2_R3_00.txt").read_text() == published_prompt

    shutil.rmtree("inputs")
    assert "track@published" not in repro(study)
    assert not Path("inputs").exists()
    assert set(Path("data/readings/subjects.txt").read_text().split()) == MODELS | {"mine"}
    [video] = SubjectResult.load(Path("data/readings/mine.json")).videos
    assert video.clip.get("intact")
    assert samelaw("compare", "ltx23_full", "mine") == 0
