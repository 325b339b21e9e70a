import json
import os
import shlex
import signal

import pytest
import yaml
from support.studies import samelaw, set_params
from support.team import finish, lab_study

from samelaw.errors import InputError
from samelaw.study.planning.outline import outline
from samelaw.study.runs.job import Job
from samelaw.study.runs.run import planned_runs
from samelaw.study.runs.sweep import shards, swept
from samelaw.study.settings.compose import compose
from samelaw.study.settings.subjects import definitions, record_subject
from samelaw.study.storage.workspace import Workspace


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(lab_study(tmp_path))
    return Workspace.here()


def names(study, *overrides):
    return [run.subject for run in planned_runs(study, overrides, multirun=True)]


def test_shards_are_even_and_share_no_video_and_split_no_pair(tmp_path):
    workspace = Workspace(tmp_path)
    config = compose(workspace, ["experiment=[local_edits,ramps]", "seeds=[0,1,2]"])
    [plan] = outline("oracle", config, workspace.store)
    parts = shards(plan, 4)
    assert sorted(map(repr, plan.cases)) == sorted(repr(c) for part in parts for c in part.cases)
    groups = [{(case.base, case.seed) for case in part.cases} for part in parts]
    assert sum(map(len, groups)) == len(set().union(*groups))
    sizes = [len(part.cases) for part in parts]
    assert max(sizes) - min(sizes) <= 1
    assert all(part.cases for part in shards(plan, 1000))


def test_a_sweep_names_a_subject_for_each_setting_and_not_for_each_seed(study):
    assert names(study, "model=ours", "model.guidance=3,4.5", "seed=range(2)") == [
        *["ours+guidance-3"] * 2,
        *["ours+guidance-4.5"] * 2,
    ]
    assert names(study) == ["oracle"]
    named = 'subject="g${model.guidance}"'
    assert names(study, "model=ours", "model.guidance=3,5", named) == ["g3", "g5"]
    assert len(set(names(study, "model=ours", "+model.description=a/last.ckpt,b/last.ckpt"))) == 2


def test_a_subject_keeps_its_name_when_its_overrides_move_into_the_selection(study):
    record_subject(study, "mine", ["model=ours", "duration=3"])
    with pytest.raises(InputError, match=r"delete this one from params\.yaml and subjects\.yaml"):
        names(study, "model=ours", "subject=mine")
    set_params(study.root, overrides=["duration=3"])
    assert names(study, "model=ours", "subject=mine") == ["mine"]


def test_a_missing_folder_is_put_down_to_its_subject(study, capsys):
    record_subject(study, "mine", ["model=folder", "clips=moved"])
    for command in ("plan", "stage fingerprint"):
        assert samelaw(*command.split()) == 2
        assert "(for the subject mine in subjects.yaml)" in capsys.readouterr().err


def test_sweeps_can_be_globs_and_can_stand_in_a_file(study):
    assert sorted(swept(study, ["model=glob([o*],exclude=[own])"])) == [
        ["model=oracle"],
        ["model=ours"],
    ]
    (study.root / "conf/sweep").mkdir()
    (study.root / "conf/sweep/seeds.yaml").write_text(
        "# @package _global_\nhydra: {sweeper: {params: {seed: '3,4'}}}\n"
    )
    assert swept(study, ["+sweep=seeds"]) == [
        ["seed=3", "+sweep=seeds"],
        ["seed=4", "+sweep=seeds"],
    ]


def test_a_sweep_from_the_environment_is_read_each_time(study, monkeypatch):
    (study.root / "conf/sweep").mkdir()
    (study.root / "conf/sweep/seeds.yaml").write_text(
        "# @package _global_\nhydra: {sweeper: {params: {seed: '${oc.env:SEEDS}'}}}\n"
    )
    assert compose(study, ["+sweep=seeds"]).seed is None
    for seeds in ("0,1", "7,8,9"):
        monkeypatch.setenv("SEEDS", seeds)
        runs = swept(study, ["+sweep=seeds"])
        assert [run[0] for run in runs] == [f"seed={seed}" for seed in seeds.split(",")]


def test_a_studys_launcher_extends_the_packaged_one(study, capsys):
    (study.root / "conf/hydra/launcher").mkdir(parents=True)
    (study.root / "conf/hydra/launcher/lab.yaml").write_text("defaults: [slurm_gpu]\npartition: a")
    assert samelaw("run", "--cfg", "hydra", "hydra/launcher=lab") == 0
    launcher = yaml.safe_load(capsys.readouterr().out)["hydra"]["launcher"]
    assert (launcher["partition"], launcher["gpus_per_node"]) == ("a", 1)


def test_how_a_subject_is_run_is_in_neither_its_name_nor_its_definition(study):
    how = ["budget=5", "price=0.1", "shards=3", "workers=1", "only=generate"]
    how += ["model.backend.url=there", "hydra/launcher=slurm_gpu", "hydra.launcher.partition=big"]
    [run] = planned_runs(study, ["model=ours", *how], multirun=True)
    assert run.subject == "ours"
    record_subject(study, run.subject, run.overrides)
    assert definitions(study) == {"ours": [["model=ours"]]}
    assert study.params.subjects == ("oracle", "ours")


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("-m model=ours,orakle", "orakle"),
        ("-m model=ours subject=one model.guidance=2,3", "already stands for"),
        ("model=ours subject=Oracle", "already stands for"),
        ("model=ours,oracle", "--multirun"),
        ("-m model=ours seed=range(1000000000)", "limit of 1000 jobs"),
        ("-m model=ours model.guidance=interval(1,2)", "no list of values"),
        ("-m model=ours hydra/launcher=slrum", "slrum"),
        ("model=ours shards=0", "shards"),
        ("model=ours only=videos", "only"),
        ("plugins=[absent]", "absent"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_job_starts(study, capsys, overrides, cause):
    assert samelaw("run", *overrides.split()) == 2
    assert cause in capsys.readouterr().err
    assert not study.data.exists()
    assert study.params.subjects == ("oracle",)


@pytest.mark.parametrize(
    "typed",
    [
        "+api_key=hunter-2",
        "+backend.api_key=hunter-2",
        "backend.key_env=hunter-2",
        "backend.url='https://me:hunter-2@127.0.0.1'",
    ],
)
def test_a_key_typed_as_an_override_is_kept_nowhere(study, tmp_path, monkeypatch, capsys, typed):
    monkeypatch.setenv("SAMELAW_STORE", str(tmp_path / "store"))
    assert samelaw("run", "model=seedance20", typed) == 2
    assert "hunter-2" not in capsys.readouterr().err
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not [file for file in files if b"hunter-2" in file.read_bytes()]


@pytest.mark.parametrize("folder", ["requests", "Zoë's clips (1)", "2027"])
def test_the_command_that_export_suggests_names_its_folder(study, monkeypatch, capsys, folder):
    monkeypatch.setattr("samelaw.study.generation.export.export", lambda *_: 2)
    assert samelaw("export", folder) == 0
    _, _, *overrides = shlex.split(capsys.readouterr().err.splitlines()[-1])
    assert str(compose(study, overrides).clips) == folder


def test_the_report_keeps_to_the_studys_workers(study, monkeypatch):
    given = []
    monkeypatch.setattr(
        "samelaw.study.measuring.report.report", lambda *each: given.append(each[4:])
    )
    set_params(study.root, overrides=["workers=3"])
    (study.data / "readings").mkdir(parents=True)
    (study.data / "readings/subjects.txt").touch()
    assert samelaw("stage", "report") == 0
    assert given == [(3,)]


def test_a_job_with_another_tracker_than_its_submitters_stops(study):
    job = Job(title="", subject="x", overrides=(), plans=(), only=None, workers=1, tracker="old")
    with pytest.raises(InputError, match="tracks differently"):
        job.perform(study, study.root)


def test_a_failed_shard_fails_the_command_and_the_report_says_what_is_missing(member):
    trouble = member.trouble("ramp_30_s0", "fail")
    command = "samelaw run -m model=ours shards=2 workers=1"
    output = member.do(command, fails=True)
    assert "1 of 2 jobs failed" in output
    assert "out of memory" in output
    result = member.latest_results()["ours"]
    assert [video.label for video in result.videos] == ["ramp_60_s0"]
    assert "1 of 2 videos, such as ramp_30_s0" in result.notes[-1]

    trouble.unlink()
    member.do(command)
    result = member.latest_results()["ours"]
    assert (len(result.videos), result.notes, len(member.made())) == (2, (), 2)


@pytest.mark.slow
def test_a_parallel_sweep_makes_each_video_once_and_the_pipeline_makes_none_again(member):
    sweep = "samelaw run -m model=ours model.guidance=2,3.5 seed=0,1 hydra/launcher=joblib"
    both = [member.start(f"{sweep} hydra.launcher.n_jobs=2") for _ in range(2)]
    for process in both:
        finish(process)
    results = member.latest_results()
    assert {name: len(each.videos) for name, each in results.items()} == {
        "ours+guidance-2": 4,
        "ours+guidance-3.5": 4,
    }
    assert len(member.made()) == len(set(member.made())) == 8

    member.do("dvc repro")
    assert len(member.made()) == 8
    stages = member.yaml("dvc.lock")["stages"]
    for name, result in results.items():
        assert {f"generate@{name}", f"track@{name}"} <= stages.keys()
        assert len(list(member.folder.glob(f"data/videos/{name}/*/*.mp4"))) == 4
        versioned = json.loads((member.folder / f"data/readings/{name}.json").read_text())
        assert versioned["rows"] == json.loads(result.model_dump_json())["rows"]

    member.do("git add .", "git commit -qm study")
    member.do("dvc exp run -S subjects=[cruise,ours+guidance-2]")
    assert list(member.yaml("data/metrics.json")) == ["cruise (synthetic)", "ours+guidance-2"]
    assert len(member.made()) == 8


@pytest.mark.slow
def test_a_killed_run_goes_on_and_measuring_alone_generates_nothing(member):
    assert "no video of ours" in member.do("samelaw run model=ours only=measure", fails=True)
    trouble = member.trouble("ramp_60_s1", "hang")
    command = "samelaw run model=ours seeds=[0,1] only=generate"
    process = member.start(command)
    os.kill(int(member.hanging()), signal.SIGKILL)
    finish(process, fails=True)
    trouble.unlink()
    before = len(member.made())
    assert 0 < before < 4

    member.do(command.replace("generate", "measure"))
    assert len(member.latest_results()["ours"].videos) == len(member.made()) == before
    assert "Videos in the store: 4" in member.do(command)
    assert len(member.made()) == 4
    assert len(list(member.store.glob("cache/tracks/*"))) == before
