"""The store's journal of every attempt to have a server make a video.

A line is on the disk before the step that it announces, so a kill at any moment leaves a true
account. Budgets are counted from it, under its lock, and so hold across runs and parallel jobs.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from samelaw.errors import InputError
from samelaw.study.storage.store import Store

FORMAT = 1


class State(StrEnum):
    RESERVED = "reserved"  # Its cost is set aside, so that its pair is bought whole.
    SENDING = "sending"  # If its run has died, it is uncertain.
    REJECTED = "rejected"  # No task came of it.
    UNCERTAIN = "uncertain"
    OPEN = "open"
    FAILED = "failed"
    STORED = "stored"
    RETRY = "retry"  # The user wants it bought again.
    SKIPPED = "skipped"  # The user does without it.


@dataclass
class Attempt:
    """`ticket` is its own id, `task` the server's, and `made` what provenance keeps of it."""

    ticket: str
    key: str
    label: str
    subject: str
    study: str
    maker: str
    cost: float
    state: State
    time: float
    task: dict[str, Any] = field(default_factory=dict)
    made: dict[str, Any] = field(default_factory=dict)
    cause: str = ""
    is_invalid: bool = False  # Rejected for its content, so it may be rejected in every run.

    @property
    def is_charged(self) -> bool:
        """Whatever a server may have accepted counts, whether or not a video came of it."""
        return self.state not in (State.RESERVED, State.REJECTED)


class Journal:
    """Each line of the file updates one attempt. What is read is as fresh as the last `held`."""

    def __init__(self, store: Store) -> None:
        self.path = store.root / "kept/tasks.jsonl"
        self.attempts: dict[str, Attempt] = {}
        self._locks = store.shelf("tasks")
        self._latest: dict[str, Attempt] = {}
        self._read = 0
        with self.held():
            pass

    def latest(self, key: str) -> Attempt | None:
        """The video's last attempt that went beyond a reservation."""
        return self._latest.get(key)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Up to date, and closed to other processes for the block."""
        with self._locks.lock("journal"):
            self._catch_up()
            yield

    @contextmanager
    def sending(self, key: str) -> Iterator[None]:
        """The sole right to submit a video. Whoever has it and finds SENDING has found a kill."""
        with self._locks.lock(key):
            with self.held():
                pass
            yield

    def update(self, attempt: Attempt, **changes: Any) -> None:
        with self.held():
            self.write(ticket=attempt.ticket, **changes)

    def write(self, **fields: Any) -> Attempt:
        """Adds or updates an attempt. Needs `held`."""
        line = json.dumps({"format": FORMAT, "time": time.time()} | fields)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(f"\n{line}".encode())  # The newline first ends a line that a crash cut off.
            file.flush()
            os.fsync(file.fileno())
        self._catch_up()
        return self.attempts[fields["ticket"]]

    def _catch_up(self) -> None:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._read)
            lines, self._read = file.read().splitlines(), file.tell()
        for line in lines:
            try:
                fields = json.loads(line)
            except ValueError:
                continue  # A write that did not finish, and so announced nothing.
            if fields.pop("format") > FORMAT:
                raise InputError(f"{self.path}: written by a newer samelaw; upgrade to read it")
            self._apply(fields)

    def _apply(self, fields: dict[str, Any]) -> None:
        if attempt := self.attempts.get(fields["ticket"]):
            vars(attempt).update(fields)
        else:
            attempt = self.attempts[fields["ticket"]] = Attempt(**fields)
        if fields.get("state") == State.SENDING:
            self._latest[attempt.key] = attempt
