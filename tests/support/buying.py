"""A user who buys videos from a stand-in server."""

import json
import multiprocessing
import os
import sys
import warnings
from pathlib import Path

from support import workflows
from support.servers import KEY, ComfyUI
from support.studies import SMALL, samelaw

FAST = "backend.poll_seconds=0.001"
TWO = [*SMALL, "experiment=[tracks,deflectors]"]
ONE = [*SMALL, "experiment=tracks"]
PAID = ["price=0.2", "budget=100"]  # A video of 5 s costs 1.


def fresh_store(root, shared):
    """A store with no videos, tasks or pins, which shares first frames with `shared`."""
    for name in ("cache", "locks", "kept/frames"):
        (shared / name).mkdir(parents=True, exist_ok=True)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(shared / name)
    return root


def connect(server, monkeypatch):
    monkeypatch.setenv(f"SAMELAW_{server.kind.upper()}_URL", server.url)
    monkeypatch.setenv(server.key_env, KEY)
    if isinstance(server, ComfyUI):
        Path("flow.json").write_text(json.dumps(workflows.wan_5b()))
        server.schemas = workflows.schemas(workflows.wan_5b())


def buy(server, *overrides):
    """`samelaw run` as far as the videos; its exit status."""
    return samelaw("run", *server.model, FAST, "only=generate", *overrides)


def entries():
    return sorted(Path(os.environ["SAMELAW_STORE"]).glob("kept/videos/[!.]*"))


def records():
    return [json.loads((entry / "record.json").read_text()) for entry in entries()]


def each_once(server, count):
    """Checks that the server made `count` tasks, and that the store holds each one's own file."""
    assert len(server.tasks) == count
    assert sorted(record["task"] for record in records()) == sorted(server.tasks)
    for entry, record in zip(entries(), records(), strict=True):
        assert (entry / record["file"]).read_bytes().endswith(record["task"].encode())


def in_background(work):
    """Starts `work` in a process of its own, which can be killed."""
    process = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(work()))
    with warnings.catch_warnings():  # The other threads are the mock servers', which stay here.
        warnings.filterwarnings("ignore", ".*is multi-threaded, use of fork", DeprecationWarning)
        process.start()
    return process


def finished(process):
    process.join(300)
    process.kill()
    return process.exitcode
