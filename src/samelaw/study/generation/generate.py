"""Makes the videos of a plan that exist nowhere yet."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from samelaw.errors import InputError
from samelaw.models.base import Generator
from samelaw.models.folder import FolderBackend
from samelaw.models.own import Function
from samelaw.models.service import Service
from samelaw.study.generation.batches import BatchGenerator
from samelaw.study.generation.budget import Account, cost, no_budget
from samelaw.study.generation.journal import Journal, State
from samelaw.study.generation.mismatch import (
    build_mismatch_error,
    find_blocking_error,
    register_mismatches,
)
from samelaw.study.generation.order import Group, groups
from samelaw.study.generation.recording import count_changed_inputs, record_inputs, record_requests
from samelaw.study.generation.tasks import NEEDS_NO_ORDER, SUBMITTED, UNDECIDED, Tasks, state_of
from samelaw.study.generation.videos import Wanted, verify_videos, video_file, video_shelf
from samelaw.study.parallel import console, progress_bar, spread
from samelaw.study.planning.cases import Case
from samelaw.study.planning.plan import Plan, maker
from samelaw.study.storage.ledger import Ledger
from samelaw.study.storage.store import Record
from samelaw.study.storage.workspace import Workspace


def check(workspace: Workspace, plans: Sequence[Plan]) -> None:
    """Refuses, before any frame is drawn, paid plans that could get no video. Spends nothing."""
    above = (folder for folder in workspace.root.parents if Workspace(folder).is_study)
    if not workspace.is_study and (study := next(above, None)):
        if any(plan.model.load_backend().costly for plan in plans):
            raise InputError(
                f"run this in {study}: from a folder below it, the study's videos and "
                "spending are not seen, and would be made again"
            )
        console.print(f"This run is not added to the study in {study}; to add it, run it there")
    paid = [plan for plan in plans if plan.is_paid and plan.cases]
    if not paid:
        return
    journal = Journal(workspace.store)
    begun = {attempt.maker for attempt in journal.attempts.values() if attempt.is_charged}
    begun |= Ledger.listed(workspace, "model").keys()
    new = [plan for plan in paid if maker(plan, workspace.store) not in begun]
    for plan in new:
        if plan.budget is None:
            raise no_budget(plan)
    for plan in paid:
        if plan.budget is not None and plan.price is None:
            raise InputError(
                f"a budget needs the price of {plan.model.name}: add price=AMOUNT, which is what "
                "the provider charges for one second of video"
            )
    for plan in new:
        named = [case.model_copy(update={"key": case.label}) for case in plan.cases]
        first = groups(named, {case.key for case in named})[0]
        account = Account(workspace, plan, journal)
        if account.allows(cost(plan, first)):
            plan.model.load_backend().prepare(plan.ask(first[0]))
        elif len(new) == len(paid):  # Otherwise the others have tasks to collect, or a report.
            raise InputError(
                f"the budget buys nothing of {plan.subject}: {account.shortage()}, and it takes "
                f"{cost(plan, first):g} to begin"
            )


def generate(workspace: Workspace, plan: Plan, workers: int | None) -> dict[str, Path]:
    """The file of each of the plan's videos, by key, apart from those beyond the budget.

    Any number of processes may call this at once, with the same plan or with parts of it.
    """
    verify_videos(workspace, plan, plan.videos)
    backend, stored = plan.model.load_backend(), stored_videos(workspace, plan)
    missing = [case for key, case in plan.videos.items() if key not in stored]
    if backend.costly:
        try:
            _make_costly(workspace, plan, missing)
        finally:
            _enter(workspace, plan)
    elif not backend.synthetic and workspace.is_study:
        record_inputs(workspace, plan)
    if missing and not backend.costly:
        wanted = list(Wanted.of(workspace, plan, missing).values())
        spread(_make, wanted, f"Videos of {plan.subject}", workers)
    return stored_videos(workspace, plan) if missing else stored


def stored_videos(workspace: Workspace, plan: Plan) -> dict[str, Path]:
    """Those of the plan's videos that exist, by key. Clips made elsewhere stay where they are."""
    if isinstance(plan.model.load_backend(), FolderBackend):
        return {key: case.clip for key, case in plan.videos.items() if case.clip}
    shelf = video_shelf(workspace, plan)
    return {key: video_file(entry) for key in plan.videos if (entry := shelf.find(key))}


def unpulled(workspace: Workspace, plan: Plan, missing: Sequence[Case]) -> list[Case]:
    """Those of the missing videos that a ledger says were made."""
    listed, shelf = Ledger.listed(workspace, "video"), video_shelf(workspace, plan)
    return [case for case in missing if case.key in listed and not shelf.find(case.key)]


def _make_costly(workspace: Workspace, plan: Plan, missing: list[Case]) -> None:
    if absent := unpulled(workspace, plan, missing):
        raise InputError(
            f"{len(absent)} videos of {plan.subject}, such as {absent[0].label}, were made before "
            "but are in neither data/videos nor the store; run `dvc pull`, and if that does not "
            "bring them, `samelaw recover`"
        )
    if not missing:
        return
    for name, count in count_changed_inputs(workspace, plan, missing).items():
        console.print(f"{plan.subject}: {count} videos are new because the {name} changed")
    register_mismatches(workspace.store, plan, stored_videos(workspace, plan))
    mismatch_error = find_blocking_error(workspace.store, plan, missing)
    account = Account(workspace, plan, Journal(workspace.store))
    states = {case.key: state_of(account.journal, case.key) for case in missing}
    new = groups(plan.cases, {key for key, state in states.items() if state not in NEEDS_NO_ORDER})
    is_under_way = any(state in (*SUBMITTED, *UNDECIDED) for state in states.values())
    if mismatch_error:
        if is_under_way:  # Collects the open tasks, and submits nothing.
            _work(workspace, account, [c for c in missing if states[c.key] in NEEDS_NO_ORDER], [])
        raise mismatch_error
    if is_under_way or (new and account.allows(cost(plan, new[0]))):
        _work(workspace, account, missing, new)
    elif new and plan.budget is None and len(missing) == len(plan.videos):
        raise no_budget(plan)
    stored = stored_videos(workspace, plan)
    left = [key for key in plan.videos if key not in stored]
    if unbought := [key for key in left if state_of(account.journal, key) != State.SKIPPED]:
        console.print(
            f"{plan.subject}: {len(unbought)} of {len(plan.videos)} videos are not bought, because "
            f"{account.shortage()}"
        )


def _work(
    workspace: Workspace, account: Account, missing: list[Case], ordered: list[Group]
) -> None:
    plan = account.plan
    for path in workspace.store.weights.of_absent(plan.model.load_backend().files()):
        raise InputError(f"{path} does not exist here, and {plan.subject} needs it for new videos")
    unchanged = partial(_require_unchanged, workspace, plan)
    unchanged()
    wanted = Wanted.of(workspace, plan, missing)
    backend = wanted[missing[0].key].backend
    versions = backend.prepare(plan.ask(missing[0]))
    record_requests(workspace, plan)
    with progress_bar(f"Videos of {plan.subject}", len(missing)) as advance:

        def on_stored(case: Case) -> None:
            advance()
            if workspace.is_study:
                Ledger.of(workspace, plan.subject).add("video", {case.key: case.label})

        if isinstance(backend, Service):
            Tasks(backend, account, wanted, versions, on_stored).run(ordered)
        else:
            make: Callable[..., Record] = _make
            if isinstance(backend, Function) and backend.takes_batches:
                videos = (wanted[case.key] for case in chain.from_iterable(ordered))
                make = BatchGenerator(backend, videos).get_or_generate
            for case in chain.from_iterable(ordered):
                record = make(wanted[case.key], {"versions": versions}, unchanged)
                on_stored(case)
                if "misfit" in record and not plan.allow_mismatch:
                    raise build_mismatch_error(case.label, record["misfit"])


def _require_unchanged(workspace: Workspace, plan: Plan) -> None:
    """A checkpoint that training overwrites must not put its videos under the last one's keys."""
    if maker(plan, workspace.store) != plan.maker:
        raise InputError(f"the files of {plan.model.name} changed during the run; run it again")


def _make(
    wanted: Wanted, made: Record | None = None, verify: Callable[[], None] = lambda: None
) -> Record:
    backend = wanted.backend
    if not isinstance(backend, Generator) or backend.paid:
        raise InputError("model.backend must be a Generator, or a Service if it is paid")

    def write(out: Path) -> None:
        backend.generate(wanted.request, out)
        verify()

    try:
        return wanted.store(write, made or {})
    except InputError as error:
        raise InputError(f"{wanted.case.label}: {error}") from None


def _enter(workspace: Workspace, plan: Plan) -> None:
    """Brings the ledger up to date, also with what was made outside this study or before a kill."""
    ledger, videos = Ledger.of(workspace, plan.subject), plan.videos
    stored = stored_videos(workspace, plan)
    register_mismatches(workspace.store, plan, stored)
    is_unchanged = bool(stored) and maker(plan, workspace.store) == plan.maker
    if is_unchanged:
        record_requests(workspace, plan)
    if not workspace.is_study:
        return
    ledger.add("video", {key: videos[key].label for key in stored})
    files = plan.model.load_backend().opaque_files()
    if files and is_unchanged:
        digests = dict(zip(files, workspace.store.external_digests(files), strict=True))
        with ledger.locks.lock("weights"):
            workspace.store.weights.add(digests)
    if plan.is_paid:
        attempts = Journal(workspace.store).attempts.values()
        charged = [a for a in attempts if a.key in videos and a.is_charged]
        ledger.add("charge", {a.ticket: repr(a.cost) for a in charged if a.state != State.SENDING})
        ledger.add("model", {plan.maker: plan.model.name} if stored else {})


def copy_of_clip(clip: Path, folder: Path) -> Record:
    """Fills an entry with a copy of a user's clip, which is a file or a folder of frames."""
    if clip.is_dir():
        shutil.copytree(clip, folder / clip.name, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(clip, folder / clip.name)
    return {"file": clip.name}
