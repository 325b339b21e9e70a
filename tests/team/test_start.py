import subprocess

import pytest
from support.studies import CHECKOUT, samelaw

from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace


def ignored(folder, path):
    return subprocess.run(["git", "check-ignore", "-q", path], cwd=folder).returncode == 0


def test_a_new_study_has_the_checkouts_stages_and_selection(tmp_path):
    study = tmp_path / "a lab's study"
    assert samelaw("init", study) == 0
    assert (study / "dvc.yaml").read_bytes() == (CHECKOUT / "dvc.yaml").read_bytes()
    workspace = Workspace(study)
    for subject in workspace.params.subjects:
        assert compose(workspace, [f"model={subject}"]).model.load_backend().synthetic
    assert ignored(study, "data/videos/x")
    assert ignored(study, ".dvc/config.local")
    for kept in ("dvc.lock", "ledger/x.txt", "data/metrics.json", "subjects.yaml"):
        assert not ignored(study, kept)


def test_a_costly_model_is_not_run_from_below_a_study(tmp_path, monkeypatch, capsys):
    assert samelaw("init", tmp_path) == 0
    monkeypatch.chdir(tmp_path / "conf")
    assert samelaw("run", "model=seedance20", "experiment=ramps", "price=1", "budget=9") == 2
    assert f"run this in {tmp_path}:" in capsys.readouterr().err


def test_a_labs_own_pipeline_that_calls_samelaw_is_no_study(tmp_path):
    (tmp_path / "dvc.yaml").write_text("stages:\n  gate:\n    cmd: samelaw run model=cruise\n")
    (tmp_path / "params.yaml").write_text("learning_rate: 0.001\n")
    assert not Workspace(tmp_path).is_study
    assert Workspace(tmp_path).params.subjects == ()


@pytest.mark.parametrize(
    "name", ["dvc.yaml", "params.yaml", "subjects.yaml", "conf/config.yaml", "data/x.csv"]
)
def test_init_replaces_nothing(tmp_path, capsys, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    assert samelaw("init", tmp_path) == 2
    assert "already holds" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == "mine"


def test_a_study_can_lie_in_a_labs_repository_and_keeps_its_ignore_rules(tmp_path):
    study = tmp_path / "eval"
    study.mkdir()
    (study / ".gitignore").write_text("*.ckpt")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert samelaw("init", study, "--subdir") == 0
    assert not (study / ".git").exists()
    assert ignored(study, "last.ckpt")
    assert ignored(study, ".venv/x")
    assert "merge-file" in (tmp_path / ".git/config").read_text()
