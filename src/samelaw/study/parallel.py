"""Spreads work over all cores, with a progress bar on standard error."""

import math
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched
from operator import call
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from samelaw.errors import InputError
from samelaw.study import plugins
from samelaw.study.storage.store import Store

# Under Hydra's joblib launcher, a worker must know loky's start method to accept its parent's.
PRELOADED = re.compile(r"samelaw\.(?!__main__)|joblib\.externals\.loky$")
CRASH_MESSAGE = "its worker process crashed twice, from a segmentation fault or lack of memory"

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


def core_count() -> int:
    """The cores that this process may use, which under a scheduler are not the machine's."""
    cores = os.process_cpu_count() or 1
    return min(cores, int(os.environ.get("SLURM_CPUS_PER_TASK") or cores))


def spread[T, R](
    work: Callable[[T], R],
    items: Sequence[T],
    label: str,
    workers: int | None,
    chunk: int = 1,
    on_crash: Callable[[T], R] | None = None,
) -> list[R]:
    """`work` of each item, in order. A worker takes `chunk` at once. An exception cancels the rest.

    An item that kills its worker, also when it is retried alone, gets the result of `on_crash`.
    Without `on_crash`, InputError names the item.
    """
    if not items:
        return []
    workers = min(workers or core_count(), math.ceil(len(items) / chunk))
    results: dict[int, R] = {}
    with progress_bar(label, len(items)) as advance:
        if workers <= 1 and not on_crash:
            completed: Iterator[tuple[int, R]] = enumerate(map(work, items))
        else:
            completed = _map_with_isolation(work, dict(enumerate(items)), workers, chunk, on_crash)
        for index, result in completed:
            results[index] = result
            advance()
    return [results[index] for index in range(len(items))]


def _map_with_isolation[T, R](
    work: Callable[[T], R],
    pending: dict[int, T],
    workers: int,
    chunk: int,
    on_crash: Callable[[T], R] | None,
) -> Iterator[tuple[int, R]]:
    """Yields each pending index with its result, in order of completion."""
    while pending:
        with suppress(BrokenProcessPool):
            for index, result in _map_in_pool(work, pending, workers, chunk):
                del pending[index]
                yield index, result
        # After a crash, the first pending items are those that were running.
        for index in list(pending)[: workers * chunk]:
            item = pending.pop(index)
            try:
                yield from _map_in_pool(work, {index: item}, 1, 1)
            except BrokenProcessPool:
                list(_map_in_pool(int, {0: 0}, 1, 1))  # Raises if no worker can start at all.
                if not on_crash:
                    raise InputError(f"{item}: {CRASH_MESSAGE}") from None
                yield index, on_crash(item)


def _map_in_pool[T, R](
    work: Callable[[T], R], items: Mapping[int, T], workers: int, chunk: int
) -> Iterator[tuple[int, R]]:
    pool = process_pool(workers)
    try:
        batches = batched(list(items.items()), chunk, strict=False)
        for future in as_completed([pool.submit(_map_batch, work, batch) for batch in batches]):
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _map_batch[T, R](work: Callable[[T], R], batch: Sequence[tuple[int, T]]) -> list[tuple[int, R]]:
    return [(index, work(item)) for index, item in batch]


@dataclass(frozen=True)
class NamedCall:
    """A function without arguments, and the name that an error gives it."""

    name: str
    function: Callable[[], Any]

    def __call__(self) -> Any:
        return self.function()

    def __str__(self) -> str:
        return self.name


def remembered(
    store: Store,
    name: str,
    work: Mapping[str, NamedCall],
    label: str,
    workers: int | None,
    chunk: int = 1,
) -> dict[str, Any]:
    """The JSON value of each key. The work of those that the store lacks is spread."""
    memos = {key: partial(store.memo, name, key, compute) for key, compute in work.items()}
    shelf = store.shelf(f"cache/{name}")
    missing = [key for key in work if not shelf.find(key)]
    calls = [NamedCall(work[key].name, memos[key]) for key in missing]
    made = spread(call, calls, label, workers, chunk)
    found = dict(zip(missing, made, strict=True))
    return {key: found[key] if key in found else memo() for key, memo in memos.items()}


def process_pool(workers: int, prepare: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Each worker calls `prepare` first.

    Workers come from a fork server: this process may have threads (Torch, HTTP, the heartbeat),
    which makes a plain fork unsafe. The server imports samelaw's loaded modules once for all pools.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([name for name in sys.modules if PRELOADED.match(name)])
    state = dict(os.environ), plugins.LOADED, prepare
    return ProcessPoolExecutor(workers, context, _start_worker, state)


def _start_worker(
    environment: dict[str, str], loaded: list[str], prepare: Callable[[], None] | None
) -> None:
    os.environ.clear()  # The server's environment is that of the first pool.
    os.environ.update(environment)
    plugins.load(loaded)
    if prepare:
        prepare()
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)  # Slurm's call to requeue is for the job itself.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed run must leave no worker behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives the function that counts one item as done."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, redirect_stdout=False) as progress:
        bar = progress.add_task(f"{label:<28}", total=total)
        yield lambda: progress.advance(bar)
