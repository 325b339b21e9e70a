"""Bindings of the stock templates in the installed comfyui-workflow-templates-json package."""

import json
from pathlib import Path

import pytest
from support import workflows
from support.comfyui_templates import export_template, renumber_nodes
from support.studies import samelaw

from samelaw.errors import InputError
from samelaw.models.comfyui import ComfyUI

MODELS = {
    "ltx2_3_i2v": "ltx23_full",
    "ltx2_5_i2v": "ltx25_distilled",
    "minimax_h3_i2v": "minimax_h3",
    "wan2_2_14B_i2v": "wan22_i2v_a14b",
    "wan2_2_5B_ti2v": "wan22_ti2v_5b",
}
# Read off each template's graph. LTX-2.3 zeroes its negative conditioning.
EXPECTED_BINDINGS = {
    "ltx2_3_i2v": "image=269.image prompt=319.value seed=277.noise_seed width=312.value "
    "height=299.value seconds=301.value fps=300.value guidance=282.cfg guidance=314.cfg",
    "ltx2_5_i2v": "image=395.image prompt=376.value negative_prompt=373.text seed=339.noise_seed "
    "width=372.value height=360.value seconds=362.value fps=361.value",
    "minimax_h3_i2v": "image=114.image prompt=104.prompt seed=15.noise_seed width=104.width "
    "height=104.height seconds=111.value steps=124.value",
    "wan2_2_14B_i2v": "image=97.image prompt=93.text negative_prompt=89.text seed=86.noise_seed "
    "width=98.width height=98.height seconds=161.value fps=162.value steps=128.value "
    "half_steps=127.value guidance=126.value",
    "wan2_2_5B_ti2v": "image=56.image prompt=6.text negative_prompt=7.text seed=3.seed "
    "width=55.width height=55.height frames=55.length fps=57.fps steps=3.steps guidance=3.cfg",
}


def load_slots(graph, **settings):
    Path("flow.json").write_text(json.dumps(graph))
    return ComfyUI(workflow="flow.json", **settings).flow.slots


@pytest.mark.parametrize("template", MODELS)
def test_stock_template_plans_with_only_the_model_name(home, template):
    Path("flow.json").write_text(json.dumps(export_template(template)))
    backend = "backend=comfyui", "backend.workflow=flow.json"
    assert samelaw("plan", f"model={MODELS[template]}", *backend, "experiment=clip_length") == 0


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("template", MODELS)
def test_bindings_do_not_depend_on_node_numbers(home, template, is_named):
    graph, new_ids = renumber_nodes(export_template(template))
    old_ids = {new: old.rpartition(":")[2] for old, new in new_ids.items()}
    slots = load_slots(graph, template=template if is_named else None)
    bindings = {f"{role}={old_ids[node]}.{name}" for role in slots for node, name in slots[role]}
    assert bindings == set(EXPECTED_BINDINGS[template].split())


def test_swapped_text_nodes_do_not_swap_the_prompts(home):
    graph = workflows.wan_5b()
    graph["3"]["inputs"] |= {"positive": ["7", 0], "negative": ["6", 0]}
    slots = load_slots(graph, template="wan2_2_5B_ti2v")
    assert (slots["prompt"], slots["negative_prompt"]) == ([("7", "text")], [("6", "text")])


def test_second_stage_never_keeps_the_template_prompt(home):
    graph = export_template("minimax_h3_i2v")
    graph["105:162"]["inputs"]["value"] = True  # Enables the upscaling stage.
    with pytest.raises(InputError, match=r"several prompts.*104\.prompt.*156\.prompt"):
        load_slots(graph, template="minimax_h3_i2v")
    assert load_slots(graph)["prompt"] == [("105:104", "prompt"), ("105:156", "prompt")]


@pytest.mark.parametrize(
    ("template", "switch", "cause"),
    [
        ("ltx2_3_i2v", "320:328", "prompt enhancer"),
        ("wan2_2_14B_i2v", "129:131", "set model.steps=null"),
    ],
)
def test_enabled_switch_is_rejected_in_a_renumbered_graph(home, capsys, template, switch, cause):
    graph = export_template(template)
    graph[switch]["inputs"]["value"] = True
    Path("flow.json").write_text(json.dumps(renumber_nodes(graph)[0]))
    backend = "backend=comfyui", "backend.workflow=flow.json"
    assert samelaw("plan", f"model={MODELS[template]}", *backend, "experiment=ramps") == 2
    assert cause in capsys.readouterr().err


def test_complete_explicit_bindings_gain_no_role(home):
    """A further bound input would change the keys of existing videos."""
    bindings = {"image": "56.image", "prompt": "6.text", "seed": "3.seed"}
    bindings |= {"width": "55.width", "height": "55.height", "frames": "55.length"}
    slots = load_slots(workflows.wan_5b(), bindings=bindings)
    assert {role for role in slots if slots[role]} == bindings.keys()
