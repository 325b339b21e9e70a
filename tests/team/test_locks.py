import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.team import wait_for

from samelaw.errors import InputError
from samelaw.study.storage import locks
from samelaw.study.storage.store import Store, read_record

HOLDER = """
import sys, time
from pathlib import Path
from samelaw.study.storage.store import Store

def make(folder):
    (folder / "half").touch()
    print("holding", flush=True)
    time.sleep(600)

Store(Path(sys.argv[1])).shelf("kept/videos").ensure("key", make)
"""
POOL = """
import os, sys, time
from pathlib import Path
from samelaw.study.storage.locks import locked
from samelaw.study.parallel import spread

def work(name):
    with locked(Path(sys.argv[1], name)):
        Path(sys.argv[1], f"{name}.taken").touch()
        time.sleep(600)

if __name__ == "__main__":
    spread(work, ["a", "b"], "", 2)
"""


def test_a_killed_holder_releases_its_lock_and_leaves_no_part_of_its_entry(tmp_path):
    shelf = Store(tmp_path).shelf("kept/videos")
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder, ThreadPoolExecutor() as pool:
        try:
            assert holder.stdout.readline() == b"holding\n"
            waiting = pool.submit(shelf.ensure, "key", lambda _: {"by": "second"})
            time.sleep(0.3)
            assert not waiting.done()
        finally:
            holder.kill()
        entry = waiting.result(timeout=60)
    assert read_record(entry)["by"] == "second"
    assert not (entry / "half").exists()


def test_a_killed_run_leaves_no_worker_holding_a_lock(tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    with subprocess.Popen([sys.executable, tmp_path / "pool.py", tmp_path]) as parent:
        try:
            wait_for(lambda: len(list(tmp_path.glob("*.taken"))) == 2)
            assert locks._is_held(tmp_path / "a")
        finally:
            parent.kill()
    wait_for(lambda: not any(locks._is_held(tmp_path / name) for name in "ab"), seconds=30)


def test_threads_make_an_entry_once(tmp_path):
    shelf, makers = Store(tmp_path).shelf("cache/x"), []

    def make(_):
        makers.append(threading.get_ident())
        time.sleep(0.05)
        return {}

    with ThreadPoolExecutor(4) as pool:
        entries = set(pool.map(lambda _: shelf.ensure("key", make), range(4)))
    assert (len(entries), len(makers)) == (1, 1)


def test_a_job_goes_on_only_where_it_shares_its_submitters_files_and_locks(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "BEAT", 0.2)
    mark = tmp_path / "locks/run"
    with pytest.raises(InputError, match="cannot see"):
        locks.require_sight(mark)
    with locks.present(mark):
        locks.require_sight(mark)
        # The same files under another lock, as a node sees them whose locks are its own.
        other = Path(tmp_path / "locks/run.node")
        other.touch()
        with pytest.raises(InputError, match="does not see the locks"):
            locks.require_sight(other)
    time.sleep(0.3)
    locks.require_sight(mark)  # Its submitter has logged out.
