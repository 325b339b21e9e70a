"""The tasks that have no video yet, and a user's decisions about them."""

from samelaw.errors import InputError
from samelaw.models.service import task_id
from samelaw.study.generation.journal import Attempt, Journal, State
from samelaw.study.storage.store import KEPT_VIDEOS, Store

PENDING = (State.SENDING, State.UNCERTAIN, State.OPEN, State.FAILED, State.SKIPPED)


def pending(store: Store) -> list[Attempt]:
    """The last attempt at each video that is neither stored nor simply still to be submitted."""
    journal, stored = Journal(store), store.shelf(KEPT_VIDEOS)
    return [
        each
        for each in journal.attempts.values()
        if each is journal.latest(each.key)
        and (each.state in PENDING or (each.state == State.REJECTED and each.is_invalid))
        and not stored.find(each.key)
    ]


def settle(store: Store, key: str, state: State, task: str | None = None) -> Attempt:
    """Puts a video's last attempt into `state`. With `task`, the provider's id, it is adopted."""
    journal = Journal(store)
    if journal.latest(key) is None:
        raise InputError(f"no task has the key {key}; `samelaw tasks` lists them")
    with journal.sending(key):
        attempt = journal.latest(key)
        assert attempt
        if store.shelf(KEPT_VIDEOS).find(key):
            raise InputError(f"{attempt.label} is stored already")
        if attempt.state == State.REJECTED:
            if state != State.SKIPPED:
                raise InputError(f"no task came of {attempt.label}; the next run submits it")
            journal.update(attempt, cost=0.0)  # A skipped attempt counts as charged.
        if task is None:
            journal.update(attempt, state=state)
            return attempt
        task = task_id(task)
        for other in journal.attempts.values():
            if other.key != key and other.task.get("id") == task:
                raise InputError(f"{task} is the task of {other.label}; look for another")
        journal.update(attempt, state=state, task={"id": task}, cause="")
    return attempt
