"""Has a server make videos, such that none is lost and none is bought twice.

One loop keeps a few tasks open and polls them in turn, so a wait that the server asks for holds
back every request. All that outlasts the process is in the journal.
"""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.models.base import Refused
from samelaw.models.service import (
    Failed,
    InvalidRequestError,
    Rejected,
    Service,
    Uncertain,
    Unreachable,
    Vanished,
)
from samelaw.study.generation.budget import Account, cost
from samelaw.study.generation.journal import Attempt, Journal, State
from samelaw.study.generation.mismatch import build_mismatch_error
from samelaw.study.generation.order import Group
from samelaw.study.generation.videos import Undecodable, Wanted
from samelaw.study.planning.cases import Case
from samelaw.study.storage.store import Record

MOST_FAILURES = 3
FETCHES = 3
SUBMITTED = (State.OPEN, State.STORED)
UNDECIDED = (State.SENDING, State.UNCERTAIN)
NEEDS_NO_ORDER = (*SUBMITTED, *UNDECIDED, State.SKIPPED)


def state_of(journal: Journal, key: str) -> State | None:
    attempt = journal.latest(key)
    return attempt.state if attempt else None


class Tasks:
    """One run's work. `on_stored` hears of each video, and `versions` go into its provenance."""

    def __init__(
        self,
        service: Service,
        account: Account,
        wanted: Mapping[str, Wanted],
        versions: Mapping[str, str],
        on_stored: Callable[[Case], None],
    ) -> None:
        self.service, self.account, self.wanted = service, account, wanted
        self.plan, self.journal = account.plan, account.journal
        self.versions, self.on_stored = versions, on_stored
        self._open: dict[str, tuple[Attempt, float]] = {}  # By key, each with its deadline.
        self._problems: list[str] = []
        self._failures = 0
        self._is_halted = False
        self._again: deque[str] = deque()
        self._resubmitted: set[str] = set()

    def run(self, groups: Sequence[Group]) -> None:
        """Submits `groups` as far as the budget goes. The other videos are earlier runs' tasks."""
        for key in self.wanted.keys() - {case.key for group in groups for case in group}:
            self._start(key)
        admitted = self._admitted(groups)
        self._poll()
        while True:
            while len(self._open) < self.service.concurrency and not self._is_halted:
                key = self._again.popleft() if self._again else next(admitted, "")
                if not key:
                    break
                self._start(key)
            if not self._open:
                break
            time.sleep(self.service.poll_seconds)
            self._poll()
        if self._problems:
            raise InputError(f"{self.plan.subject}: " + "\n  ".join(dict.fromkeys(self._problems)))

    def _admitted(self, groups: Sequence[Group]) -> Iterator[str]:
        """The keys in order, up to the first group whose whole cost cannot be set aside."""
        for group in groups:
            with self.journal.held():
                new = [case for case in group if self._needs_order(case.key)]
                if new and not self.account.allows_whole(new):
                    return
                for case in new if self.plan.is_paid and len(new) > 1 else ():
                    self._record(case, State.RESERVED)
            yield from (case.key for case in group)

    def _needs_order(self, key: str) -> bool:
        is_stored = self.wanted[key].shelf.find(key)
        return not is_stored and state_of(self.journal, key) not in NEEDS_NO_ORDER

    def _record(self, case: Case, state: State, ticket: str = "", **fields: Any) -> Attempt:
        """Begins an attempt, in place of the video's reservation. Needs the journal held."""
        if reserved := self.account.reservations().get(case.key):
            self.journal.write(ticket=reserved.ticket, state=State.REJECTED)
        return self.journal.write(
            ticket=ticket or str(uuid.uuid4()),
            key=case.key,
            label=case.label,
            subject=self.plan.subject,
            study=self.account.study,
            maker=self.plan.maker,
            cost=cost(self.plan, [case]),
            state=state,
            **fields,
        )

    def _start(self, key: str) -> None:
        wanted = self.wanted[key]
        with self.journal.sending(key):
            try:
                if self._needs_order(key):
                    self.service.patiently(partial(self._submit, wanted))
            except Uncertain:
                self._is_halted |= not self.service.names_tasks
            except InvalidRequestError as error:
                self._count(
                    f"{wanted.case.label} was not accepted: {error}. The next run submits it "
                    f"again, unless you run `samelaw tasks skip {key}`"
                )
                return
            except (Rejected, Unreachable) as error:
                self._halt(f"{wanted.case.label} was not accepted: {error}")
                return
            attempt = self.journal.latest(key)
            if wanted.shelf.find(key):
                self.on_stored(wanted.case)
            elif attempt and attempt.state in UNDECIDED and not attempt.task:
                cause = attempt.cause or "the run was stopped while it submitted"
                self.journal.update(attempt, state=State.UNCERTAIN, cause=cause)
                self._problems.append(_question(attempt))
            elif attempt and attempt.state in (*SUBMITTED, *UNDECIDED):
                self._open[key] = attempt, time.monotonic() + self.service.timeout

    def _submit(self, wanted: Wanted) -> None:
        service, case, ticket = self.service, wanted.case, str(uuid.uuid4())
        order = service.order(wanted.request, ticket)
        made = {
            "sent": order.summary,
            "versions": self.versions,
            "submitted": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        task = service.task_named(ticket) if service.names_tasks else {}
        with self.journal.held():
            if not self.account.allows(cost(self.plan, [case])):
                self._is_halted = True
                return
            attempt = self._record(case, State.SENDING, ticket, made=made, task=task)
        try:
            task = service.submit(order.body)
        except Rejected as error:
            is_invalid = isinstance(error, InvalidRequestError)
            self.journal.update(
                attempt, state=State.REJECTED, cause=str(error), is_invalid=is_invalid
            )
            raise
        except Refused as refusal:
            self.journal.update(attempt, state=State.REJECTED, cause=str(refusal))
            wanted.store(partial(_raise, refusal), made)
        except Uncertain as error:
            self.journal.update(attempt, state=State.UNCERTAIN, cause=str(error))
            raise
        else:
            self.journal.update(attempt, state=State.OPEN, task=task)

    def _poll(self) -> None:
        for key, (attempt, deadline) in list(self._open.items()):
            wanted = self.wanted[key]
            try:
                record = self._collected(wanted, attempt)
                if record is None and time.monotonic() < deadline:
                    continue
                if record is None:
                    raise Unreachable(f"it is still running after {self.service.timeout:g} s")
            except Failed as failure:
                self._failed(attempt, failure)
            except InputError as error:
                self.journal.update(attempt, cause=str(error))
                self._count(
                    f"{attempt.label}, task {attempt.task['id']}, is not collected: {error}. The "
                    f"next run asks again. To give it up: {_choices(attempt)}"
                )
            else:
                self.journal.update(attempt, state=State.STORED, cause="")
                self.on_stored(wanted.case)
                if "misfit" in record and not self.plan.allow_mismatch:
                    self._halt(str(build_mismatch_error(attempt.label, record["misfit"])))
            del self._open[key]

    def _collected(self, wanted: Wanted, attempt: Attempt) -> Record | None:
        """Stores the task's outcome, if it has one. A bad download gets a fresh link."""
        made = attempt.made | {"task": attempt.task["id"], "cost": attempt.cost}

        def collect() -> Record | None:
            if wanted.shelf.find(attempt.key):  # Another run was faster.
                return {}
            try:
                link = self.service.poll(attempt.task)
            except Refused as refusal:
                return wanted.store(partial(_raise, refusal), made)
            if link is None:
                return None
            reported = {"reported": link.reported} if link.reported else {}
            return wanted.store(partial(self.service.download, link), made | reported, link.suffix)

        for _ in range(FETCHES - 1):
            with suppress(Unreachable, Undecodable):
                return collect()
            time.sleep(self.service.poll_seconds)
        return collect()

    def _failed(self, attempt: Attempt, failure: Failed) -> None:
        cause = f"{attempt.cause}; {failure}" if attempt.state == State.UNCERTAIN else str(failure)
        self.journal.update(attempt, state=State.FAILED, cause=cause)
        if isinstance(failure, Vanished) and attempt.key not in self._resubmitted:
            self._resubmitted.add(attempt.key)
            self._again.append(attempt.key)
        else:
            self._count(
                f"{attempt.label} failed: {cause}. The next run submits it again, unless you run "
                f"`samelaw tasks skip {attempt.key}`"
            )

    def _count(self, problem: str) -> None:
        self._problems.append(problem)
        self._failures += 1
        if self._failures >= MOST_FAILURES:
            self._halt(f"After {MOST_FAILURES} failures, nothing more was submitted")

    def _halt(self, problem: str) -> None:
        """Open tasks are still collected."""
        self._problems.append(problem)
        self._is_halted = True


def _raise(refusal: Refused, _out: Path) -> None:
    raise refusal


def _choices(attempt: Attempt) -> str:
    return (
        f"`samelaw tasks retry {attempt.key}` buys it again, and "
        f"`samelaw tasks skip {attempt.key}` does without it"
    )


def _question(attempt: Attempt) -> str:
    return (
        f"it is uncertain whether {attempt.label} was bought ({attempt.cause}), so it is not "
        f"submitted again. Look for a task of {attempt.made['submitted']} in the provider's "
        f"console. If there is one, run `samelaw tasks adopt {attempt.key} TASK_ID`; if not, "
        f"{_choices(attempt)}"
    )
