"""The keys of costly videos and of their inputs, as format version 1 stores them.

A key that changes orphans users' videos. The JSON files record a release: never regenerate them.
"""

import json
from pathlib import Path

import pytest
from support import workflows

from samelaw.study.planning.outline import outline
from samelaw.study.planning.plan import keyed
from samelaw.study.settings.compose import compose
from samelaw.study.storage.digests import digest
from samelaw.study.storage.workspace import Workspace

EXPECTED = json.loads(Path(__file__).with_name("keys.json").read_text())
RAMP = "experiment=ramps seed=3"
COMMAND = "model=own backend=command backend.revision=r7 backend.weights=[weights.bin]"
ARGUMENTS = "a,'{image}','{prompt}','{seed}','{out}'"
REGENERATING = (
    f"{COMMAND} model.noise_levels=[0.9] "
    f"backend.argv=[{ARGUMENTS},'{{frames}}','{{source}}','{{level}}']"
)
ALL_SCENES = f"{REGENERATING} preset=paper experiment=[all,regeneration]"
FORMAT_1_LAW = "law.end_brush=0.006"
# The scenes that are drawn differently with solid deflector ends, and their frame identities.
SOLID_END_FRAMES = {
    "deflector_irregular_07": "027e12b55ece0e5de4d562a5",
    "deflector_regular_07": "ff6d3ba02677b1b99e076719",
}
RUNS = {
    "diffusers": f"{RAMP} model=wan22_i2v_a14b model.steps=12 backend.dtype=float16",
    "comfyui": f"{RAMP} model=wan22_ti2v_5b backend=comfyui backend.workflow=flow.json "
    "backend.revision=r7",
    "modelstudio": f"{RAMP} model=wan30 backend.parameters={{audio:false}}",
    "ark": f"{RAMP} model=seedance20 backend.parameters={{service_tier:flex}}",
    "fal": f"{RAMP} model=own backend=fal backend.model=a/b backend.parameters={{cfg_scale:0.4}}",
    "command": f"{RAMP} {COMMAND} backend.argv=[{ARGUMENTS}] model.fps=16",
    "callable": f"{RAMP} model=own backend=callable backend.function=lab.sample "
    "backend.revision=r7 backend.options={shift:3} model.guidance=4.5",
    "rerun": f"experiment=local_edits {COMMAND} backend.argv=[{ARGUMENTS}]",
    "regeneration": f"experiment=regeneration {REGENERATING}",
    **{
        model: f"{RAMP} model={model}"
        for model in (
            *("ltx23_full", "minimax_h3", "seedance20", "seedance20_mini"),
            *("wan22_i2v_a14b", "wan22_ti2v_5b", "wan30"),
        )
    },
    **{
        model: f"{RAMP} model={model} backend.revision={'0123456789' * 3}abcdefabcd"
        for model in ("cosmos3_nano", "ltx25_distilled", "ltx25_full")
    },
}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("weights.bin").write_bytes(b"weights")
    Path("flow.json").write_text(json.dumps(workflows.wan_5b()))
    return Workspace(tmp_path)


def build_plan(workspace, overrides):
    """Frame identities stand in for frame keys, whose pixels depend on the renderer."""
    plan = outline("subject", compose(workspace, overrides.split()), workspace.store)[0]
    identities = {drawing.identity: drawing.identity for drawing in plan.drawings}
    return keyed(plan, identities, workspace.store)


def compute_video_keys(workspace, name, overrides=""):
    """The key of the first video of each arm."""
    cases = build_plan(workspace, f"{RUNS[name]} {overrides}").cases
    return {case.label: case.key for case in {c.arm: c for c in reversed(cases)}.values()}


def compute_frame_identities(workspace, overrides=""):
    plan = build_plan(workspace, f"{ALL_SCENES} {overrides}")
    return {case.scene.name: plan.drawing(case).identity for case in plan.cases}


def compute_prompt_digests(workspace):
    prompts = compose(workspace, []).prompt
    digests = {name: digest(prompt.text) for name, prompt in prompts.templates.items()}
    return digests | {"negative": digest(prompts.negative)}


@pytest.mark.parametrize("name", RUNS)
def test_video_keys_are_unchanged(workspace, name):
    assert compute_video_keys(workspace, name) == EXPECTED["videos"][name]


def test_regeneration_keys_are_unchanged_under_the_format_1_law(workspace):
    keys = compute_video_keys(workspace, "regeneration", FORMAT_1_LAW)
    assert keys == EXPECTED["videos"]["regeneration"]


def test_frame_identities_are_unchanged_under_the_format_1_law(workspace):
    assert compute_frame_identities(workspace, FORMAT_1_LAW) == EXPECTED["frames"]


def test_solid_deflector_ends_change_exactly_two_frame_identities(workspace):
    identities = compute_frame_identities(workspace)
    assert identities.keys() == EXPECTED["frames"].keys()
    assert dict(identities.items() - EXPECTED["frames"].items()) == SOLID_END_FRAMES


def test_without_variation_another_key_gives_its_format_1_frame_identities(workspace):
    expected = json.loads(Path(__file__).with_name("frames-key-fresh.json").read_text())
    families = compose(workspace, []).scenes.families
    removals = " ".join(f"~scenes.families.{family}.variation" for family in families)
    overrides = f"scenes.key=fresh {FORMAT_1_LAW}"
    assert compute_frame_identities(workspace, f"{overrides} {removals}") == expected
    assert not set(compute_frame_identities(workspace, overrides).values()) & {*expected.values()}


def test_prompts_are_unchanged(workspace):
    assert compute_prompt_digests(workspace) == EXPECTED["prompts"]
