"""Batches of a `callable` model. The function logs each call."""

import json
import signal
import sys
from functools import partial
from pathlib import Path

import pytest
from support.buying import ONE, entries, finished, in_background, records
from support.studies import samelaw

from samelaw.study.settings.subjects import defining

MODULE = """
import json, os, signal
from pathlib import Path
import numpy as np
from samelaw.models.base import Refused
from support.servers import clip, tagged

def sample(requests, outs):
    with open("calls.jsonl", "a") as log:
        print(json.dumps([[each.seed, each.frames] for each in requests]), file=log)
    results = []
    for request, out in zip(requests, outs):
        fault = Path(f"fault_{request.seed}")
        fault = fault.read_text() if fault.exists() else None
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "raise":
            raise Refused("unsafe")
        if fault is None:
            out.write_bytes(tagged(clip(request.frames, 24), request.key))
        frames = np.zeros((request.frames, 18, 32, 3), np.uint8)
        results.append({"refuse": Refused("unsafe"), "frames": frames}.get(fault))
    return results

def sample_one(request, out):
    pass
"""


@pytest.fixture(autouse=True)
def batch_module(home):
    Path("batch_model.py").write_text(MODULE)
    yield
    sys.modules.pop("batch_model", None)


def run_batches(batch_size, *overrides, seed_count=5, function="sample"):
    model = "model=own", "backend=callable", f"backend.function=batch_model.{function}"
    settings = "backend.revision=1", f"backend.batch_size={batch_size}", "only=generate"
    seeds = f"seeds=[{','.join(map(str, range(seed_count)))}]"
    return samelaw("run", *model, *settings, seeds, *(overrides or ONE))


def read_calls():
    return [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]


def read_seed_batches():
    return [[seed for seed, _ in call] for call in read_calls()]


def test_each_video_is_stored_under_its_key_whatever_the_batch_size():
    assert run_batches(2) == run_batches(3, seed_count=9) == 0
    assert read_seed_batches() == [[0, 1], [2, 3], [4], [5, 6, 7], [8]]
    for entry, record in zip(entries(), records(), strict=True):
        assert (entry / record["file"]).read_bytes().endswith(entry.name.encode())


def test_batch_size_is_no_part_of_a_subject_unless_it_is_an_option():
    overrides = ["backend.batch_size=2", "+backend.options.batch_size=2"]
    assert defining(overrides) == overrides[1:]


def test_batch_holds_one_frame_count():
    scene = "experiment.clip_length.select.scenes=[track_f3_00]"
    assert run_batches(4, "render=draft", "experiment=clip_length", scene, seed_count=2) == 0
    assert sorted(read_calls()) == [[[0, count], [1, count]] for count in (73, 121, 193)]


def test_unusable_result_loses_no_other_video_of_the_batch(capsys):
    for seed, fault in enumerate(["nothing", "refuse", "frames"]):
        Path(f"fault_{seed}").write_text(fault)
    assert run_batches(4) == 2
    assert "_s0: batch_model.sample neither wrote" in capsys.readouterr().err
    outcomes = {record["seed"]: "refused" in record for record in records()}
    assert outcomes == {1: True, 2: False, 3: False}
    Path("fault_0").unlink()
    assert run_batches(4) == 0
    assert read_seed_batches() == [[0, 1, 2, 3], [0, 4]]


def test_refusal_of_a_whole_batch_is_recorded_for_no_video(capsys):
    Path("fault_1").write_text("raise")
    assert run_batches(2) == 2
    assert "raised Refused for a batch of 2" in capsys.readouterr().err
    assert entries() == []


def test_sigkill_loses_only_the_current_batch():
    Path("fault_3").write_text("kill")
    assert finished(in_background(partial(run_batches, 2))) == -signal.SIGKILL
    Path("fault_3").unlink()
    assert run_batches(4) == 0
    assert read_seed_batches() == [[0, 1], [2, 3], [2, 3, 4]]


def test_concurrent_runs_generate_each_video_once():
    jobs = [in_background(partial(run_batches, size, seed_count=12)) for size in (1, 2, 5)]
    assert list(map(finished, jobs)) == [0, 0, 0]
    assert sorted(seed for batch in read_seed_batches() for seed in batch) == list(range(12))


def test_batch_size_needs_a_function_that_takes_lists(capsys):
    assert run_batches(2, function="sample_one") == 2
    assert "batch_model.sample_one(requests, outs)" in capsys.readouterr().err
