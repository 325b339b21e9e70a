"""What all servers share: each fault either costs nothing more, or is put to the user."""

import io
import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from support import servers
from support.buying import ONE, PAID, TWO, buy, each_once, entries, records
from support.servers import KEY, picture
from support.studies import samelaw

from samelaw.study.generation.journal import Journal, State
from samelaw.study.storage.store import Store


def pending(capsys):
    capsys.readouterr()
    assert samelaw("tasks") == 0
    return [line.split("\t") for line in capsys.readouterr().out.splitlines()]


def test_videos_are_bought_once_through_every_passing_fault(server):
    server.faults["create"] = [429, 429]
    server.faults["poll"] = [500, "drop", 429, None, 503]
    server.faults["download"] = [500, "drop", "cut", 403, "garbage"]
    assert buy(server, *TWO, *PAID) == 0
    assert server.posts == 4
    each_once(server, 2)

    calls = len(server.api.calls)
    assert buy(server, *TWO, *PAID) == 0
    assert len(server.api.calls) == calls


def test_the_request_is_the_papers_and_provenance_keeps_it(paid):
    assert buy(paid, *ONE, *PAID, "seeds=[7]") == 0
    [task], [record] = paid.tasks.values(), records()
    body, prompt = task.body, record["prompt"]
    assert "ball" in prompt
    if paid.kind == "modelstudio":
        [media] = body["input"].pop("media")
        image = media["url"]
        assert media["type"] == "first_frame"
        settings = {"resolution": "480P", "ratio": "16:9", "duration": 5, "seed": 7}
        settings |= {"prompt_extend": False, "watermark": False}
        assert body == {
            "model": "wan3.0-video",
            "input": {"prompt": prompt},
            "parameters": settings,
        }
    elif paid.kind == "ark":
        text, frame = body.pop("content")
        image = frame["image_url"]["url"]
        assert (text, frame["role"]) == ({"type": "text", "text": prompt}, "first_frame")
        settings = {"resolution": "480p", "ratio": "16:9", "duration": 5}
        settings |= {"generate_audio": False, "watermark": False}
        assert body == {"model": "doubao-seedance-2-0-260128", **settings}
    elif paid.kind == "runway":
        [frame] = body.pop("promptImage")
        image = frame["uri"]
        assert frame["position"] == "first"
        settings = {"ratio": "1280:720", "duration": 5, "seed": 7}
        assert body == {"model": "gen4.5", "promptText": prompt, **settings}
    else:
        assert paid.api.calls[0].headers["x-app-fal-disable-fallback"] == "true"
        image = body.pop("image_url")
        assert body == {"prompt": prompt, "duration": "5"}
    frames = Path(os.environ["SAMELAW_STORE"]) / "kept/frames"
    assert picture(image) == (frames / record["first_frame"] / "first_frame.png").read_bytes()
    assert (record["task"], record["cost"], record["seed"]) == (task.id, 1, 7)
    assert record["versions"] and record["samelaw"] and prompt in json.dumps(record["sent"])


def test_a_canvas_that_is_not_wide_gets_the_first_frame_letterboxed(fal):
    fal.video = lambda task: servers.clip(121, 24, (32, 24))
    assert buy(fal, *ONE, *PAID, "model.canvas=[640,480]") == 0
    image = Image.open(io.BytesIO(picture(fal.tasks["task-1"].body["image_url"])))
    assert (image.size, image.getbbox()) == ((640, 480), (0, 60, 640, 420))


@pytest.mark.parametrize("fault", [500, "drop"])
def test_an_unanswered_submission_is_put_to_the_user_who_adopts_it(paid, fault, capsys):
    paid.faults["accepted"] = [fault]
    assert buy(paid, *TWO, *PAID) == 2
    assert "uncertain whether track_f3_00_s0 was bought" in capsys.readouterr().err
    assert paid.posts == 1

    assert buy(paid, *TWO, *PAID) == 2
    assert paid.posts == 2
    [[key, state, *_]] = pending(capsys)
    assert state == "uncertain"
    assert samelaw("tasks", "adopt", key, "task-1") == 0
    assert buy(paid, *TWO, *PAID) == 0
    each_once(paid, 2)
    assert pending(capsys) == []


def test_another_videos_task_cannot_be_adopted(ark, capsys):
    ark.faults["accepted"] = [None, 500]
    assert buy(ark, *TWO, *PAID) == 2
    [[key, *_]] = pending(capsys)
    assert samelaw("tasks", "adopt", key, "task-1") == 2
    assert "is the task of track_f3_00_s0" in capsys.readouterr().err
    assert samelaw("tasks", "adopt", key, "task-2") == 0


def test_an_uncertain_submission_is_sent_again_or_skipped_only_on_request(ark, capsys):
    ark.faults["create"] = [502]
    assert buy(ark, *TWO, *PAID) == 2
    [[key, *_]] = pending(capsys)
    assert samelaw("tasks", "skip", key) == 0
    assert buy(ark, *TWO, *PAID) == 0
    each_once(ark, 1)
    assert samelaw("tasks", "retry", key) == 0
    assert buy(ark, *TWO, "price=0.2", "budget=2") == 0  # The uncertain one counts as spent.
    each_once(ark, 1)
    assert buy(ark, *TWO, "price=0.2", "budget=3") == 0
    each_once(ark, 2)
    assert samelaw("tasks", "retry", key) == 2


@pytest.mark.parametrize(("step", "fault"), [("create", "refuse"), ("task", "refused")])
def test_a_moderation_refusal_is_recorded_and_not_asked_again(paid, step, fault):
    paid.faults[step] = [fault]
    assert buy(paid, *TWO, *PAID) == buy(paid, *TWO, *PAID) == 0
    assert paid.posts == 2
    [refusal] = [record["refused"] for record in records() if "refused" in record]
    assert "inappropriate content" in refusal
    assert len(entries()) == 2


@pytest.mark.slow
def test_a_failed_task_is_reported_and_submitted_by_the_next_run(server, capsys):
    server.faults["task"] = ["failed"]
    assert buy(server, *TWO, *PAID) == 2
    assert "out of luck" in capsys.readouterr().err
    assert (server.posts, len(entries())) == (2, 1)
    assert buy(server, *TWO, *PAID) == 0
    assert (server.posts, len(entries())) == (3, 2)


def test_a_run_follows_its_own_task_while_another_submits_the_failed_video_again(ark, capsys):
    def resubmit():
        journal = Journal(Store.default())
        with journal.held():
            *_, last = journal.attempts.values()
            journal.write(**vars(last) | {"ticket": "new", "state": State.SENDING, "task": {}})

    ark.faults["task"], ark.faults["poll"] = [None, "failed"], [resubmit]
    assert buy(ark, *TWO, *PAID) == 2
    assert "out of luck" in capsys.readouterr().err
    assert Journal(Store.default()).attempts["new"].state == State.SENDING


def test_a_model_that_always_fails_is_not_asked_for_the_whole_study(ark):
    ark.faults["task"] = ["failed"] * 20
    assert buy(ark, *TWO, *PAID, "seeds=[0,1,2,3,4]", "backend.concurrency=1") == 2
    assert ark.posts == 3


@pytest.mark.parametrize("loss", ["link", "garbage", "forgotten", "stuck"])
@pytest.mark.slow
def test_a_paid_video_that_cannot_be_fetched_is_not_bought_again(paid, loss, capsys):
    if loss in ("link", "garbage"):
        paid.faults["download"] = [403 if loss == "link" else loss] * 99
    else:
        paid.faults["task"] = [loss]
    overrides = [*ONE, *PAID, f"backend.timeout={0.01 if loss == 'stuck' else 300}"]
    assert buy(paid, *overrides) == buy(paid, *overrides) == 2
    assert "task task-1, is not collected" in capsys.readouterr().err
    assert (paid.posts, entries()) == (1, [])

    paid.faults.clear()
    paid.tasks["task-1"].ending = None
    assert buy(paid, *ONE) == 0  # Collecting needs no budget.
    each_once(paid, 1)


@pytest.mark.slow
def test_a_rejected_request_stops_the_run_and_is_not_charged(paid, capsys):
    paid.faults["create"] = [403]
    assert buy(paid, *TWO, "price=0.2", "budget=2") == 2
    assert "HTTP 403" in capsys.readouterr().err
    assert paid.posts == 1
    assert buy(paid, *TWO, "price=0.2", "budget=2") == 0
    each_once(paid, 2)


def test_invalid_request_blocks_no_other_and_can_be_skipped_at_no_cost(paid, capsys):
    paid.faults["create"] = [400]
    assert buy(paid, *TWO, "price=0.2", "budget=2") == 2
    assert "samelaw tasks skip" in capsys.readouterr().err
    each_once(paid, 1)
    [[key, state, *_]] = pending(capsys)
    assert state == "rejected"
    assert samelaw("tasks", "skip", key) == 0
    assert buy(paid, *TWO, "price=0.2", "budget=2") == 0
    assert paid.posts == 2
    assert samelaw("tasks", "retry", key) == 0
    assert buy(paid, *TWO, "price=0.2", "budget=2") == 0
    each_once(paid, 2)


def test_three_invalid_requests_stop_the_run(ark):
    ark.faults["create"] = [400] * 10
    assert buy(ark, *TWO, *PAID, "seeds=[0,1,2]") == 2
    assert ark.posts == 3


def test_a_server_that_is_down_leaves_nothing_uncertain(ark, capsys):
    ark.api.close()
    assert buy(ark, *ONE, *PAID) == 2
    assert "no answer from" in capsys.readouterr().err
    assert pending(capsys) == []


def test_waits_double_and_honour_retry_after(ark, monkeypatch):
    waits = []
    monkeypatch.setattr("samelaw.models.service.time", SimpleNamespace(sleep=waits.append))
    ark.retry_after, ark.faults["create"] = "5", [429] * 4
    assert samelaw("run", *ark.model, *ONE, *PAID, "only=generate", "backend.poll_seconds=0.4") == 0
    assert waits == [5, 5, 5, 5]
    ark.retry_after, ark.faults["poll"], waits[:] = "0", [503] * 4, []
    assert buy(ark, *TWO, *PAID) == 0
    assert waits == [0.001, 0.002, 0.004, 0.008]


@pytest.mark.parametrize("limit", [1, 3])
def test_concurrency_is_bounded(ark, limit):
    assert buy(ark, *TWO, *PAID, "seeds=[0,1,2,3,4]", f"backend.concurrency={limit}") == 0
    assert ark.most_open == limit
    each_once(ark, 10)


@pytest.mark.parametrize(
    ("video", "cause"),
    [
        ((49, 24), "has 49 frames, not the 121"),
        ((121, 30), "runs at 30 fps, not at model.fps=24, and so lasts 4 s instead of the req"),
        ((121, 24, (18, 18)), "is 18×18, which is not the shape"),
    ],
)
def test_a_video_that_is_not_as_asked_is_kept_and_stops_the_run(ark, capsys, video, cause):
    ark.video = lambda task: servers.clip(*video)
    assert buy(ark, *TWO, *PAID, "backend.concurrency=1") == 2
    assert cause in capsys.readouterr().err
    each_once(ark, 1)


def test_no_key_or_signature_is_written_printed_or_sent_to_the_download_host(paid, tmp_path, capfd):
    echo = f"denied for {KEY} at {paid.files.url}/a.mp4?Signature=secret-signature"
    paid.faults["accepted"] = [None, lambda: (500, paid.error("Fault", echo))]
    assert buy(paid, *TWO, *PAID) == 2
    samelaw("tasks")
    samelaw("run", *paid.model, "--cfg", "job")
    printed = "".join(capfd.readouterr())
    assert "denied for [key]" in printed
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"task-1" in written
    for secret in (KEY, "secret-signature"):
        assert secret not in printed and secret.encode() not in written
    assert paid.files.calls and KEY not in repr(paid.files.calls)


def test_no_signed_link_is_logged(ark, caplog):
    caplog.set_level("DEBUG")
    assert buy(ark, *ONE, *PAID) == 0
    assert "secret-signature" not in caplog.text


def test_fal_sends_its_key_only_to_the_queue(fal):
    elsewhere = {name: f"{fal.files.url}/{name}" for name in ("status_url", "response_url")}
    fal.accepted = lambda task: {"request_id": task.id, **elsewhere}
    assert buy(fal, *ONE, *PAID) == 0
    assert [call.path for call in fal.files.calls] == ["/task-1.mp4"]


@pytest.mark.parametrize(
    ("key", "cause"), [("", "is not set"), ("wrong", "HTTP 401"), ("a b", "spaces")]
)
def test_a_missing_or_wrong_key_is_named(ark, monkeypatch, capsys, key, cause):
    monkeypatch.setenv("ARK_API_KEY", key)
    assert buy(ark, *ONE, *PAID) == 2
    assert cause in capsys.readouterr().err
    assert not ark.tasks
