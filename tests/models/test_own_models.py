import json
import sys
from pathlib import Path

import pytest
from support.buying import ONE, TWO, entries, records
from support.servers import clip
from support.studies import results, samelaw

PROGRAM = """
import json, shutil, sys
image, prompt, size, out = sys.argv[1:5]
with open("calls.jsonl", "a") as calls:
    print(json.dumps([prompt, size, open(image, "rb").read()[16:24].hex()]), file=calls)
shutil.copy("clip.mp4", out)
sys.exit(int(open("status").read()))
"""

MODULE = """
import numpy as np
from samelaw.errors import InputError
from samelaw.models.control import ControlBackend

def exact(request, out):
    ControlBackend().generate(request, out)

def grey(request, out, level):
    return (np.full((18, 32, 3), level) for _ in range(request.frames))

def nothing(request, out):
    pass
"""


def run_command(*overrides):
    argv = [
        sys.executable,
        "-S",
        "make.py",
        "{image}",
        "{prompt}",
        "{width}x{height}@{fps}",
        "{out}",
        "{seed}",
    ]
    settings = "model=own", "backend=command", f"backend.argv={json.dumps(argv)}", "subject=mine"
    return samelaw("run", *settings, "only=generate", *overrides)


def run_function(name, *overrides):
    settings = "model=own", "backend=callable", "backend.revision=1", "subject=mine"
    return samelaw("run", *settings, f"backend.function=lab_model.{name}", *overrides)


def calls():
    return [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def lab(home):
    Path("make.py").write_text(PROGRAM)
    Path("lab_model.py").write_text(MODULE)
    Path("clip.mp4").write_bytes(clip(121, 24))
    Path("status").write_text("0")
    yield
    sys.modules.pop("lab_model", None)


def test_a_prompt_reaches_the_program_as_one_argument_and_as_text():
    prompt = 'a "ball"; touch made $(touch made) {out} *'
    assert run_command(*ONE, "backend.revision=1", f"prompt.templates.track.text='{prompt}'") == 0
    assert calls() == [[prompt, "832x480@24", f"{832:08x}{480:08x}"]]
    assert not Path("made").exists()


def test_a_new_revision_or_a_checkpoint_replaced_in_place_gives_new_videos():
    for revision, weights, made in [
        (1, "a", 1),
        (1, "a", 1),
        (1, "b", 2),
        (2, "b", 3),
        (1, "a", 3),
    ]:
        Path("last.ckpt").write_text(weights)
        assert run_command(*ONE, f"backend.revision={revision}", "backend.weights=[last.ckpt]") == 0
        assert len(calls()) == len(entries()) == made


@pytest.mark.parametrize(
    ("status", "video", "cause"),
    [("3", clip(121, 24), "exited with status 3"), ("0", b"oops", "no usable video")],
    ids=["status", "garbage"],
)
def test_a_failed_program_stores_nothing_and_stops_the_run(capsys, status, video, cause):
    Path("status").write_text(status)
    Path("clip.mp4").write_bytes(video)
    assert run_command(*TWO, "backend.revision=1") == 2
    assert cause in capsys.readouterr().err
    assert (len(calls()), entries()) == (1, [])


def test_a_checkpoint_overwritten_during_a_run_gives_no_video_under_the_old_key(capsys):
    Path("last.ckpt").write_text("a")
    Path("make.py").write_text(f"open('last.ckpt', 'w').write('later')\n{PROGRAM}")
    assert run_command(*TWO, "backend.revision=1", "backend.weights=[last.ckpt]") == 2
    assert "changed during the run" in capsys.readouterr().err
    assert entries() == []


def test_a_function_that_may_hold_replaced_weights_is_not_called_again(capsys):
    """The jobs of a sweep can share a process, in which the function has loaded them once."""
    settings = *ONE, "only=generate", "backend.options={level:0.5}", "backend.weights=[last.ckpt]"
    Path("last.ckpt").write_text("a")
    assert run_function("grey", *settings) == 0
    Path("last.ckpt").write_text("later")
    assert run_function("grey", *settings) == 2
    assert "may still hold the old" in capsys.readouterr().err
    assert len(entries()) == 1


def test_a_program_that_writes_elsewhere_is_named(capsys):
    Path("make.py").write_text("")
    assert run_command(*ONE, "backend.revision=1") == 2
    assert "without writing the file {out}" in capsys.readouterr().err


def test_a_program_can_refuse():
    Path("status").write_text("77")
    assert run_command(*ONE, "backend.revision=1") == run_command(*ONE, "backend.revision=1") == 0
    assert len(calls()) == 1 and "refused" in records()[0]


def test_a_function_may_return_frames(capsys):
    assert run_function("grey", *ONE, "only=generate", "backend.options={level:0.5}") == 0
    assert records()[0]["decoded"] == {"frames": 121, "fps": 24, "size": [32, 18]}
    assert run_function("grey", *ONE, "only=generate", "backend.options={level:7.5}") == 2
    assert "from 0 to 1" in capsys.readouterr().err
    assert run_function("nothing", *ONE, "only=generate") == 2
    assert "neither wrote `out`" in capsys.readouterr().err
    assert run_function("grey", *ONE, "only=generate", "backend.options={level:0,levle:1}") == 2
    assert "unexpected keyword argument 'levle'" in capsys.readouterr().err
    assert run_function("absent", *ONE, "only=generate") == 2
    assert len(entries()) == 1


@pytest.mark.slow
def test_a_function_that_follows_the_law_is_reported_so_and_as_a_real_model(home):
    assert run_function("exact", *ONE) == 0
    result = results(home)["mine"]
    assert not result.synthetic
    assert result.videos[0].readings.values["tempo"] == pytest.approx(1, abs=0.02)


@pytest.mark.slow
def test_a_program_is_given_the_source_to_regenerate_and_its_level():
    Path("make.py").write_text(
        "import shutil, sys; source, level, out = sys.argv[1:4]\n"
        "shutil.copy(source or 'clip.mp4', out); print([level], file=open('levels', 'a'))"
    )
    argv = [sys.executable, "make.py", "{source}", "{level}", "{out}", "{image}", "{prompt}"]
    argv += ["{seed}"]
    probe = [
        "experiment=regeneration",
        "experiment.regeneration.select.scenes=[deflector_regular_00]",
        "experiment.regeneration.regenerate.versions=[exact]",
        "+model.noise_levels=[0.7]",
    ]
    overrides = "render=draft", "backend.revision=1", f"backend.argv={json.dumps(argv)}"
    assert run_command(*probe, *overrides) == 0
    assert sorted(Path("levels").read_text().split()) == ["['']", "['0.7']"]
    [regenerated] = [record for record in records() if "source" in record]
    assert regenerated["decoded"] == {"frames": 121, "fps": 24, "size": [832, 480]}
