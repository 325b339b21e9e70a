"""SIGKILL at each step between submitting and storing. The server counts what was bought."""

import itertools
import os
import signal
import time

import pytest
from support.buying import ONE, PAID, TWO, buy, each_once, finished, in_background
from support.studies import new_study, samelaw

from samelaw.study.generation import videos
from samelaw.study.generation.journal import Journal
from samelaw.study.storage import ledger
from samelaw.study.storage.store import Store

# Each is the nth call of a function, and the kill comes before or after it.
STEPS = {
    "before the intent is written": (Journal, "write", 1, "before"),
    "before the request is sent": (Journal, "write", 1, "after"),
    "before the task id is written": (Journal, "write", 2, "before"),
    "before the first poll": (Journal, "write", 2, "after"),
    "before the download is checked": (videos.Wanted, "_inspected", 1, "before"),
    "before the entry is renamed": (videos.Wanted, "_inspected", 1, "after"),
    "before the journal says stored": (Journal, "write", 3, "before"),
    "before the ledger lists it": (Journal, "write", 3, "after"),
}
UNCERTAIN = {"before the request is sent": "retry", "before the task id is written": "adopt"}


def killed_at(step, work):
    owner, name, number, when = STEPS[step]
    original, count = getattr(owner, name), itertools.count(1)

    def dying(*arguments, **options):
        is_due = next(count) == number
        result = None if is_due and when == "before" else original(*arguments, **options)
        return os.kill(os.getpid(), signal.SIGKILL) if is_due else result

    def child():
        setattr(owner, name, dying)
        return work()

    assert finished(in_background(child)) == -signal.SIGKILL


def recover(server, step):
    """Runs again with a budget for one video, answering the question if there is one."""
    budget = "price=0.2", f"budget={2 if UNCERTAIN.get(step) == 'retry' else 1}"
    if step in UNCERTAIN and server.kind != "comfyui":
        posts = server.posts
        assert buy(server, *ONE, *budget) == 2
        assert server.posts == posts
        [attempt] = Journal(Store.default()).attempts.values()
        assert samelaw("tasks", UNCERTAIN[step], attempt.key, *server.tasks) == 0
    assert buy(server, *ONE, *budget) == 0
    assert server.posts == 1
    each_once(server, 1)


@pytest.mark.parametrize("step", STEPS)
def test_a_kill_loses_nothing_and_buys_nothing_twice(ark, step):
    killed_at(step, lambda: buy(ark, *ONE, *PAID))
    recover(ark, step)


@pytest.mark.slow
@pytest.mark.parametrize("step", STEPS)
def test_the_same_holds_for_every_server_and_the_ledger_catches_up(server, home, step):
    new_study(home)
    killed_at(step, lambda: buy(server, *ONE, *PAID))
    recover(server, step)
    [text] = [path.read_text() for path in home.glob("ledger/*.txt")]
    assert text.count("\nvideo ") == 1 and text.startswith(f"format {ledger.FORMAT}\n")


@pytest.mark.parametrize("step", ["accepted", "poll", "download"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["kill", "interrupt"])
@pytest.mark.slow
def test_a_signal_while_the_server_answers(ark, step, number):
    def send():
        while not jobs:
            time.sleep(0.01)
        os.kill(jobs[0].pid, number)

    def work():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return buy(ark, *ONE, *PAID)

    jobs, ark.faults[step] = [], [send]
    jobs.append(in_background(work))
    assert finished(jobs[0]) != 0
    recover(ark, "before the task id is written" if step == "accepted" else step)


def test_a_line_cut_off_by_a_crash_harms_no_other(ark):
    killed_at("before the first poll", lambda: buy(ark, *TWO, *PAID))
    with Journal(Store.default()).path.open("a") as file:
        file.write('\n{"format": 1, "ticket": "a')
    assert buy(ark, *TWO, *PAID) == 0
    each_once(ark, 2)
    assert {each.state for each in Journal(Store.default()).attempts.values()} == {"stored"}
