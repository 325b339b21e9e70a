import shutil
from collections import Counter

import pytest
from support.studies import CHECKOUT

from samelaw.errors import InputError
from samelaw.study.generation.order import groups
from samelaw.study.planning.outline import outline
from samelaw.study.planning.plan import keyed
from samelaw.study.settings.compose import compose
from samelaw.study.settings.subjects import defining, subject_name
from samelaw.study.storage.workspace import Workspace

FAL = "model=own backend=fal backend.model=a/b "
VIDEOS_API = "model=cosmos3_nano backend=videos_api backend.revision=1 "
COMMAND = "model=own backend=command backend.revision=1 "
PROGRAM = COMMAND + "backend.argv=[a,'{image}','{prompt}','{seed}','{out}'] "


def planned(folder, overrides):
    workspace = Workspace(folder)
    plan = outline("subject", compose(workspace, overrides.split()), workspace.store)[0]
    return keyed(plan, {each.identity: each.identity for each in plan.drawings}, workspace.store)


@pytest.mark.parametrize(
    ("model", "canvas", "fps", "frames"),
    [
        ("wan30", (854, 480), 30, 150),
        ("seedance20", (864, 496), 24, 121),
        ("seedance20_mini", (864, 496), 24, 121),
    ],
)
def test_the_closed_models_run_the_subsets_of_table_d1(tmp_path, model, canvas, fps, frames):
    plan = planned(tmp_path, f"model={model} preset=paper")
    asks = {(a.canvas, a.fps, a.frames, a.negative_prompt) for a in map(plan.ask, plan.cases)}
    assert asks == {(canvas, fps, frames, "")}
    assert not any(design.paired_by_seed for design in plan.designs)
    count = Counter(case.experiment for case in plan.videos.values())
    assert (count["tracks"], count["deflectors"]) == (120, 72)
    assert count["local_edits"] + count["shared_fronts"] == 45
    assert count["ramps"] + count["barriers"] + count["chutes"] == 27
    assert count.total() == 120 + 72 + 45 + 27 + 36


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("model=seedance20 model.subset=null experiment=clip_length", "from 4 to 15, not 3"),
        ("model=wan30 duration=4.5", "whole seconds"),
        ("model=wan30 model.fps=24", "runs at 30 fps"),
        ("model=wan30 backend.resolution=1080", "model.canvas"),
        ("model=wan30 backend.parameters={prompt_extend:true}", "rewrites the prompt"),
        ("model=wan30 backend.parameters={duration:30}", "set by the study"),
        ("model=seedance20 backend.url=http://name:word@127.0.0.1", "no password"),
        ("model=seedance20 backend.key_env=sk-pasted", "not a key"),
        (FAL + "duration=8", "not among backend.durations"),
        (FAL + "experiment=regeneration +model.noise_levels=[0.5]", "cannot regenerate"),
        ("model=own", "backend=NAME"),
        ("model=oracle backend=comfyui", "model=own"),
        ("model=wan22_i2v_a14b backend=comfyui", "backend.workflow=FILE"),
        ("model=own backend=callable backend.function=a.b", "backend.revision=NAME"),
        (COMMAND + "backend.argv=[a,'{image}','{prompt}']", "must hold {out}"),
        (COMMAND + "backend.argv=[a,'{sead}']", "{sead} is none of"),
        (COMMAND + "backend.argv='a,{image}'", "must be a list"),
        (COMMAND + "backend.argv=[a,'{image}','{prompt}','{out}']", "model.seeded=false"),
        (PROGRAM + "experiment=clip_length", "3, 5, 8 s.*{frames}"),
        (COMMAND + "backend.argv=[a,{image}]", "inner quotes"),
        (PROGRAM + "model.steps=30", "{steps}.*model.steps=null"),
        (FAL + "model.guidance=3", "backend.parameters.*model.guidance=null"),
        ("model=own backend=runway backend.model=gen4.5", "durations"),
        ("model=gen45 +backend.max_prompt_length=99", "backend.max_prompt_length is 99"),
        ("model=gen45 backend.parameters={promptExpansionMode:quality}", "rewrites the prompt"),
        ("model=cosmos3_nano backend=videos_api", "backend.revision=NAME"),
        (VIDEOS_API + "backend.parameters={enable_upscaling:true}", "alters the model's frames"),
        (VIDEOS_API + "backend.parameters={enhance_prompt:true}", "rewrites the prompt"),
        (VIDEOS_API + "backend.parameters={num_frames:9}", "set by the study"),
        (PROGRAM + "backend.revision=1.10", "cannot tell 1.1 from 1.10"),
    ],
)
def test_what_a_model_cannot_serve_is_refused_at_planning(tmp_path, overrides, cause):
    with pytest.raises(InputError, match=cause):
        planned(
            tmp_path, overrides if "experiment" in overrides else f"{overrides} experiment=ramps"
        )


def test_how_a_model_is_reached_changes_neither_keys_nor_name_and_no_budget_is_kept(tmp_path):
    plain = "model=wan30 experiment=ramps"
    operating = (
        f"{plain} budget=5 price=0.1 backend.url=http://127.0.0.1:1 backend.concurrency=7 "
        "backend.region=a backend.workspace=b backend.key_env=OTHER backend.timeout=5"
    )
    keys = planned(tmp_path, plain).videos.keys()
    assert planned(tmp_path, operating).videos.keys() == keys
    config = compose(Workspace(tmp_path), operating.split())
    assert subject_name(config, operating.split()) == "wan30"
    assert defining(operating.split()) == plain.split()
    for change in ("backend.model=other", "backend.parameters={audio:false}", "duration=6"):
        assert not planned(tmp_path, f"{plain} {change}").videos.keys() & keys


@pytest.mark.parametrize(("name", "frames"), [("mover", 121), ("kling", 121), ("lab", 81)])
def test_the_manuals_model_files_work_as_written(home, name, frames):
    text = (CHECKOUT / "docs/models.md").read_text().partition(f"# conf/model/{name}.yaml\n")[2]
    for file in ("conf/model", "checkpoints/last.pt"):
        (home / file).mkdir(parents=True)
    shutil.copy(CHECKOUT / "conf/config.yaml", home / "conf")
    (home / f"conf/model/{name}.yaml").write_text(text.partition("```")[0])
    plan = planned(home, f"model={name} experiment=ramps")
    assert (plan.ask(plan.cases[0]).frames, plan.model.seeded) == (frames, name == "lab")


def test_a_paid_videos_key_never_changes(tmp_path):
    """If this fails, an upgrade would buy every user's videos again."""
    workspace = Workspace(tmp_path)
    config = compose(workspace, ["model=wan30", "experiment=ramps"])
    plan = outline("subject", config, workspace.store)[0]
    case = plan.cases[0].model_copy(update={"prompt": "A ball rolls."})
    plan = plan.model_copy(update={"cases": (case,)})
    frames = {plan.drawing(case).identity: "frame"}
    assert keyed(plan, frames, workspace.store).cases[0].key == "16d300cc5f0cead36f811d38"


def test_every_beginning_of_the_order_is_balanced_and_holds_whole_pairs(tmp_path):
    plan = planned(tmp_path, "model=wan30 model.subset=null preset=paper")
    ordered = groups(plan.cases, plan.videos)
    assert sorted(case.key for group in ordered for case in group) == sorted(plan.videos)
    keys = {design.experiment: set() for design in plan.designs}
    arms = {}
    for case in plan.cases:
        keys[case.experiment].add(case.key)
        arms.setdefault((case.experiment, case.base, case.seed), set()).add(case.key)
    made = set()
    for group in ordered:
        made |= {case.key for case in group}
        assert all(arms[case.experiment, case.base, case.seed] <= made for case in group)
        if len(made) >= 40:
            shares = [len(own & made) / len(own) for own in keys.values()]
            assert min(shares) > 0 and max(shares) - min(shares) < 0.35
    first = [case for group in ordered for case in group][:80]
    assert {case.seed for case in first} == {0}
    assert len({case.scene.level for case in first if case.experiment == "tracks"}) == 4
    assert {c.base[-3:] for c in first if c.experiment == "permuted"} == {"abc", "acb"}


def test_a_typed_setting_adds_to_the_model_files_and_leaves_rewriting_off(tmp_path):
    in_file = "+model.backends.fal.parameters.enable_prompt_expansion=false"
    plan = planned(tmp_path, f"{FAL}experiment=ramps {in_file} backend.parameters={{audio:false}}")
    body = plan.model.load_backend().body(plan.ask(plan.cases[0]), "image")
    assert (body["enable_prompt_expansion"], body["audio"]) == (False, False)


def test_a_negative_prompt_that_is_never_sent_is_neither_claimed_nor_keyed(tmp_path):
    for field, is_sent in [("", False), ("backend.fields={negative_prompt:avoid}", True)]:
        plan, edited = (
            planned(tmp_path, f"{FAL}experiment=ramps {field} {edit}")
            for edit in ("", "prompt.negative=other")
        )
        assert bool(plan.ask(plan.cases[0]).negative_prompt) == is_sent
        assert (plan.videos.keys() != edited.videos.keys()) == is_sent


def test_weights_may_be_one_path_and_lie_under_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "last.pt").write_text("weights")
    plan = planned(tmp_path, f"{PROGRAM}experiment=ramps backend.weights='~/last.pt'")
    assert plan.model.load_backend().files() == [tmp_path / "last.pt"]
