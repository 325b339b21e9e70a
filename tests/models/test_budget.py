import json
from functools import partial

import pytest
from support.buying import FAST, ONE, PAID, TWO, buy, each_once, finished, in_background, records
from support.studies import SMALL, new_study, results, samelaw

from samelaw.cli.main import STAGES

SIX = [*TWO, "seeds=[0,1,2]", "price=0.2"]


def forecast(capsys, *overrides):
    capsys.readouterr()
    assert samelaw("plan", "--json", *overrides) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ([], "no budget is set"),
        (["price=0.2"], "no budget is set"),
        (["budget=10"], "needs the price"),
        (["budget=10", "price={wan30:0.2}"], "needs the price"),
        (["budget=0.5", "price=0.2"], "buys nothing"),
    ],
)
def test_the_budget_is_checked_before_the_key_and_any_frame(
    ark, tmp_path, monkeypatch, capsys, settings, cause
):
    monkeypatch.delenv("ARK_API_KEY")
    monkeypatch.setattr("samelaw.study.runs.job.draw_frames", None)
    assert buy(ark, *TWO, *settings) == 2
    assert cause in capsys.readouterr().err
    assert ark.api.calls == []


@pytest.mark.parametrize("name", ["ark", pytest.param("runway", marks=pytest.mark.slow)])
def test_a_budget_holds_across_runs_and_plan_foretells_each(request, name, capsys):
    server = request.getfixturevalue(name)
    for budget, bought in [(2.5, 2), (2.5, 2), (1, 2), (4, 4), (100, 6)]:
        total = forecast(capsys, *server.model, *SIX, f"budget={budget}", "subject=a")["a"]["total"]
        assert (total["videos"], total["stored"]) == (6, len(server.tasks))
        assert total["cost"] == 6 - len(server.tasks)
        assert total["within_budget"] == bought - len(server.tasks)
        assert buy(server, *SIX, f"budget={budget}") == 0
        each_once(server, bought)


def test_plan_draws_records_and_asks_nothing(ark, home, monkeypatch, capsys):
    new_study(home, subjects=["seedance20", "wan30"], overrides=[*SMALL, "price=0.2", "budget=3"])
    monkeypatch.setattr("samelaw.study.planning.frames._backdrop_file", None)
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    shares = [each["total"]["within_budget"] for each in forecast(capsys).values()]
    assert shares == [2, 1]
    dearer = forecast(capsys, "price={seedance20:0.2,wan30:0.4}")
    assert [each["total"]["cost"] for each in dearer.values()] == [2, 4]
    assert samelaw("plan", "model=wan30", "edition=77", "subject=new") == 0
    assert "A run buys 2 of the 2 missing videos, for 2.00" in capsys.readouterr().out
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before
    assert ark.api.calls == []


def test_plan_names_the_budget_that_several_models_take_together(home, capsys):
    assert samelaw("plan", "-m", "model=seedance20,wan30", *TWO, "price=0.2") == 0
    told = capsys.readouterr().out
    assert "takes budget=4." in told and "budget=2" not in told


def test_a_pair_is_bought_whole_or_not_at_all(ark):
    pairs = "experiment=prompt_pairs", "model.subset=null", "seeds=[0,1]"
    scene = "+experiment.prompt_pairs.select.scenes=[deflector_regular_00]"
    assert buy(ark, "render=draft", *pairs, scene, "price=0.2", "budget=3") == 0
    each_once(ark, 2)
    assert [record["seed"] for record in records()] == [0, 0]


def test_arms_can_be_bought_without_their_base(ark):
    scene = "experiment.no_tray.select.scenes=[deflector_regular_00]"
    assert buy(ark, "render=draft", "experiment=no_tray", scene, "model.subset=null", *PAID) == 0
    each_once(ark, 1)


@pytest.mark.parametrize("name", ["ark", pytest.param("runway", marks=pytest.mark.slow)])
def test_parallel_jobs_share_one_budget(request, name):
    server = request.getfixturevalue(name)
    runs = [
        partial(buy, server, *TWO, f"seeds=[{n},1{n}]", "price=0.2", "budget=5") for n in "1234"
    ]
    assert {finished(job) for job in list(map(in_background, runs))} <= {0, 2}
    each_once(server, 5)


@pytest.mark.parametrize("split", [["shards=3"], ["--multirun", "experiment=tracks,deflectors"]])
@pytest.mark.slow
def test_jobs_that_run_in_turn_buy_the_same_balanced_part_as_one_job(ark, split):
    whole = [item for item in SIX if not (len(split) > 1 and item.startswith("experiment="))]
    assert buy(ark, *split, *whole, "budget=2") == 0
    names = sorted(record["file"] for record in records())
    assert names == ["deflector_regular_00_s0.mp4", "track_f3_00_s0.mp4"]


def test_another_folder_or_model_does_not_start_from_nothing(ark, tmp_path, monkeypatch):
    assert buy(ark, *SIX, "budget=3") == 0
    assert buy(ark, *SIX, "budget=3", "backend.model=another") == 2
    monkeypatch.chdir(tmp_path)
    assert buy(ark, *SIX, "budget=3") == 0
    each_once(ark, 3)


@pytest.mark.slow
def test_the_pipeline_reports_even_if_one_subject_leaves_no_budget_for_the_next(ark, home):
    subjects = ["seedance20", "seedance20_mini"]
    new_study(home, subjects=subjects, overrides=[*SMALL, FAST, "price=0.2", "budget=2"])
    for stage in STAGES:
        for subject in [[name] for name in subjects] if stage in ("generate", "track") else [[]]:
            # The mock's videos are blank, so the report is written and its stage exits with 2.
            assert samelaw("stage", stage, *subject) == (2 if stage == "report" else 0)
    assert (home / "data/report/index.html").exists()
    each_once(ark, 2)
    assert "2 of 2 videos are not made" in (home / "data/readings/seedance20_mini.json").read_text()
    assert samelaw("stage", "scenes") == 0  # As after any edit of the configuration.


@pytest.mark.slow
def test_a_study_cut_short_and_partly_refused_reaches_a_report_that_says_so(ark, home):
    ark.faults["task"] = ["refused"]
    assert samelaw("run", *ark.model, FAST, *SIX, "budget=3") == 2  # Its videos are blank.
    [result] = results(home).values()
    assert len(result.videos) == 2
    assert "3 of 6 videos are not made" in result.notes[0]
    assert "moderation refused 1 of 6" in result.notes[1]
    assert "inline" in result.settings["model"]["departures"][0]
    pages = "".join(page.read_text() for page in home.glob("data/runs/*/**/*.html"))
    [table] = home.glob("data/runs/*/report/videos.csv")
    assert table.read_text().count("Refused by moderation: ") == 1
    assert "moderation refused" in pages and "3 of 6 videos" in pages and "sent inline" in pages


def test_the_same_sweep_again_collects_its_tasks_though_one_model_got_no_budget(ark):
    sweep = "run", "-m", "model=seedance20,seedance20_mini", FAST, "only=generate", *ONE
    ark.faults["download"] = [403] * 3
    assert samelaw(*sweep, "price=0.2", "budget=1") == 2
    assert samelaw(*sweep, "price=0.2", "budget=1") == 0
    each_once(ark, 1)


def test_a_decimal_comma_in_a_sweep_is_not_taken_for_a_larger_budget(ark, capsys):
    assert buy(ark, "-m", *SIX, "budget=2,50") == 2
    assert "decimal point" in capsys.readouterr().err
    assert ark.api.calls == []
