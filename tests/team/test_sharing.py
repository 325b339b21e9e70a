"""Teammates with clones of one study, a store each, and a DVC remote."""

import json
from dataclasses import replace

import pytest
from support.studies import set_params

pytestmark = pytest.mark.slow

ADD = "git add .", "git commit -qm more"


def share(member, remote):
    """The member's study with the costly model, pushed to `remote` and to a Git server."""
    set_params(member.folder, subjects=["ours"])
    member.do("dvc repro", f"dvc remote add --default team {remote}", *ADD, "dvc push")
    member.do("git clone -q --bare . ../study.git", "git remote add origin ../study.git")
    member.do("git push -qu origin HEAD")


def teammate(member, name):
    folder = member.folder.with_name(name)
    member.do(f"git clone -q ../study.git {folder}")
    return replace(member, folder=folder, store=folder.with_name(f"{name}-store"))


def worked(member):
    """What the member's machine has drawn, generated or tracked."""
    shelves = "cache/backdrops", "cache/drawings", "cache/videos", "kept/videos", "cache/tracks"
    return [entry for shelf in shelves for entry in (member.store / shelf).glob("*")]


def tables(member):
    files = [*member.folder.glob("data/report/**/*.csv"), member.folder / "data/metrics.json"]
    assert len(files) > 2
    return {file.relative_to(member.folder): file.read_bytes() for file in files}


@pytest.mark.parametrize("kind", ["directory", "s3"])
def test_a_clone_pulls_and_reproduces_the_tables_without_any_work(member, tmp_path, request, kind):
    if kind == "s3":
        member.extra = request.getfixturevalue("s3")
    weights = tmp_path / "last.ckpt"
    weights.write_text("trained")
    model = member.folder / "conf/model/ours.yaml"
    model.write_text(model.read_text().replace("weights: null", f"weights: '{weights}'"))
    share(member, "s3://lab/study" if kind == "s3" else tmp_path / "remote")
    weights.unlink()  # The teammate does not have the checkpoint.
    other = teammate(member, "other")
    for command in ("dvc repro", "samelaw run model=ours"):
        assert "dvc pull" in other.do(command, fails=True)

    other.do("dvc pull track read report")
    assert len(list(other.folder.glob("data/tracks/ours/*/trajectory.csv"))) == 2
    assert not list(other.folder.glob("data/videos/*/*"))
    assert tables(other) == tables(member)

    other.do("dvc pull", "dvc repro --force")
    assert tables(other) == tables(member)
    assert "last.ckpt does not exist" in other.do("samelaw run model=ours seed=1", fails=True)
    assert (worked(other), len(member.made())) == ([], 2)


def test_two_teammates_merge_without_losing_or_buying_a_video(member, tmp_path):
    share(member, tmp_path / "remote")
    other = teammate(member, "other")
    other.do("dvc pull")
    # Each adds a model on a scene of their own, and a seed of the model that they share.
    for who, name, scene, seed in ((member, "a", "ramp_15", 1), (other, "b", "ramp_05", 2)):
        own = f"subject={name} model.guidance={seed + 1} ++preset.select.ramps.scenes=[{scene}]"
        who.do(f"samelaw run model=ours only=generate {own}")
        who.do(f"samelaw run model=ours only=generate seed={seed}", "dvc repro", *ADD, "dvc push")
    assert len(member.made()) == 8
    other.do("git push -q")
    member.do("git pull -q --no-rebase", "git push -q")

    # A third person has neither half in their store, and dvc.lock points to only one.
    third = teammate(member, "third")
    third.do("dvc pull")
    assert "dvc pull" in third.do("dvc repro", fails=True)
    third.do("samelaw recover")
    for who in (third, member):
        who.do("dvc pull", "dvc repro")
        assert sorted(json.loads((who.folder / "data/metrics.json").read_text())) == [
            "a",
            "b",
            "ours",
        ]
        assert len(list(who.folder.glob("data/videos/*/*/*.mp4"))) == 8
    assert tables(third) == tables(member)
    assert len(member.made()) == 8
