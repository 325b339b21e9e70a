"""What planning knows of the open-weight models. None of it needs the extra."""

import shutil
import subprocess
import sys

import pytest

from samelaw.errors import InputError
from samelaw.study.planning.outline import outline
from samelaw.study.planning.plan import maker
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace

PINNED = f"backend.revision={'a' * 40}"
WAN = "model=wan22_i2v_a14b"
SETTING = "model.backends.diffusers"
# Canvas, rate, frames at 3, 5 and 8 s, steps, guidance, and whether it gets the negative prompt.
TABLE_E1 = {
    "ltx23_full": ((832, 480), 24, [73, 121, 193], 20, 3, True),
    "ltx25_distilled": ((832, 448), 24, [73, 121, 193], None, 1, False),
    "ltx25_full": ((832, 480), 24, [73, 121, 193], 20, 3, True),
    "cosmos3_nano": ((832, 480), 24, [73, 121, 193], 35, 6, True),
    "minimax_h3": ((864, 480), 24, [124, 192], 20, None, False),
    "wan22_i2v_a14b": ((832, 480), 16, [49, 81, 129], 16, 3.5, True),
    "wan22_ti2v_5b": ((832, 480), 24, [73, 121, 193], 16, 5, True),
}


def planned(folder, *overrides, experiment="ramps"):
    workspace = Workspace(folder)
    config = compose(workspace, [f"experiment={experiment}", *overrides])
    return outline("subject", config, workspace.store)[0]


@pytest.mark.parametrize("name", TABLE_E1)
def test_each_model_is_asked_as_in_table_e1(tmp_path, name):
    plan = planned(tmp_path, f"model={name}", experiment="clip_length")
    asks = [plan.ask(case) for case in plan.cases]
    ask, frames = asks[0], sorted({each.frames for each in asks})
    found = ask.canvas, ask.fps, frames, ask.steps, ask.guidance, bool(ask.negative_prompt)
    assert found == TABLE_E1[name]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ([WAN, "backend.repo=/data/weights/wan"], "local weights go in backend.checkpoint"),
        ([WAN, "backend.checkpoint=absent"], "absent does not exist"),
        ([WAN, f"+{SETTING}.loras=[{{scale:1}}]"], r"backend\.loras\.0\.repo"),
        ([WAN, f"backend.checkpoint='{__file__}'"], "is a file; give the folder"),
        ([WAN, "model.canvas=[854,480]"], "multiples of 16"),
        ([WAN, "model.fps=24"], "only 16 frames a second"),
        ([WAN, f"+{SETTING}.scheduler.flow_shift=3"], "only one of"),
        ([WAN, f"+{SETTING}.image_strength=0.5"], "image_strength needs"),
        (["model=minimax_h3", "duration=3"], "5 to 15 s, not 3.04"),
        (["model=ltx25_distilled", PINNED, "model.steps=20"], "fixes 11 steps"),
        (["model=ltx25_distilled", PINNED, "model.canvas=[832,480]"], "multiples of 64"),
    ],
)
def test_what_cannot_be_served_is_refused_at_planning(tmp_path, overrides, cause):
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, *overrides)


def test_the_key_follows_what_makes_the_video_and_not_where_it_is_made(tmp_path):
    def key(*overrides):
        return maker(planned(tmp_path, WAN, *overrides), Workspace(tmp_path).store)

    weights = tmp_path / "weights"
    weights.mkdir()
    (weights / "model.safetensors").write_bytes(b"first")
    local = key(f"backend.checkpoint={weights}")
    part = f"+{SETTING}.components.transformer.checkpoint={weights}"
    keys = [key(), local, key(part), key(PINNED), key("backend.dtype=float16")]
    assert key("backend.device=cuda:1", "backend.offload=sequential") == key()
    copy = shutil.copytree(weights, tmp_path / "copy")
    assert key(f"backend.checkpoint={copy}", PINNED) == local

    (weights / "model.safetensors").write_bytes(b"later")
    keys += [key(f"backend.checkpoint={weights}"), key(part), key(f"{SETTING}.shift=3")]
    assert len(set(keys)) == len(keys)


def test_without_the_extra_planning_works_and_generating_says_what_to_install(tmp_path):
    script = f"""
import sys
from pathlib import Path
sys.modules.update(torch=None, diffusers=None, transformers=None)
from samelaw.study.settings.compose import compose
from samelaw.study.planning.outline import outline
from samelaw.study.storage.workspace import Workspace
workspace = Workspace(Path())
[plan] = outline("s", compose(workspace, ["{WAN}", "experiment=ramps"]), workspace.store)
plan.model.load_backend().prepare(plan.ask(plan.cases[0]))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b'InputError: backend=diffusers needs its extra: run `pip install -e ".[' in done.stderr
