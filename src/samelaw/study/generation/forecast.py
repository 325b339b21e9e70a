"""What runs would generate and cost. Draws no frame, calls no server and records nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from samelaw.study.generation.budget import Account, cost
from samelaw.study.generation.generate import stored_videos, unpulled
from samelaw.study.generation.journal import Journal
from samelaw.study.generation.order import groups
from samelaw.study.generation.recording import count_changed_inputs
from samelaw.study.generation.tasks import NEEDS_NO_ORDER, SUBMITTED, state_of
from samelaw.study.generation.videos import video_shelf
from samelaw.study.planning.frames import draw_frames
from samelaw.study.planning.outline import REVISIONS
from samelaw.study.planning.plan import Plan, keyed
from samelaw.study.storage.integrity import verify_entries
from samelaw.study.storage.workspace import Workspace


@dataclass(frozen=True)
class Count:
    """`videos` is the sum of the next six. Costs are None for a model without a price.

    `held` videos are uncertain or skipped. Of `to_make`, the budget buys `within_budget`.
    """

    videos: int
    stored: int
    damaged: int
    to_pull: int
    to_collect: int
    held: int
    to_make: int
    within_budget: int
    cost: float | None
    cost_within_budget: float | None


@dataclass(frozen=True)
class Forecast:
    """A video that two experiments share counts in both, and once in `total`."""

    subject: str
    paid: bool
    budget: float | None
    spent: float
    total: Count
    experiments: dict[str, Count]
    notes: tuple[str, ...]
    changed_inputs: dict[str, int]  # By input, the videos to make that replace earlier ones.
    kept_inputs: tuple[str, ...]  # Recorded inputs whose installed default differs.
    beyond_budget: tuple[str, ...]  # The labels of the videos that it leaves out.


def forecast(workspace: Workspace, outlines: Sequence[Plan]) -> list[Forecast]:
    """The subjects share one budget, and draw on it in this order."""
    frames = draw_frames(workspace, {p.subject: p.drawings for p in outlines}, 1, draw=False)
    journal = Journal(workspace.store)
    bought: dict[str, float] = {}
    return [
        _forecast(workspace, keyed(each, frames[each.subject], workspace.store), journal, bought)
        for each in outlines
    ]


def _forecast(
    workspace: Workspace, plan: Plan, journal: Journal, bought: dict[str, float]
) -> Forecast:
    videos, account = plan.videos, Account(workspace, plan, journal)
    is_costly = plan.model.load_backend().costly
    errors = verify_entries(workspace.store, video_shelf(workspace, plan), videos, restore=False)
    stored = stored_videos(workspace, plan).keys() - errors.keys()
    damaged = set(errors) if is_costly else set()
    absent = [case for key, case in videos.items() if key not in stored and key not in damaged]
    to_pull = {case.key for case in unpulled(workspace, plan, absent)}
    missing = [case for case in absent if case.key not in to_pull]
    states = {case.key: state_of(journal, case.key) for case in missing}
    to_collect = {key for key, state in states.items() if state in SUBMITTED}
    to_make = {key for key, state in states.items() if state not in NEEDS_NO_ORDER}
    for group in groups(plan.cases, to_make - bought.keys()):
        if not account.allows(sum(bought.values()) + cost(plan, group)):
            break
        bought |= {case.key: cost(plan, [case]) for case in group}

    left_out = to_make - bought.keys()

    def count(keys: set[str]) -> Count:
        def priced(some: set[str]) -> float | None:
            return cost(plan, (videos[key] for key in some)) if plan.price else None

        new = keys & to_make
        return Count(
            videos=len(keys),
            stored=len(keys & stored),
            damaged=len(keys & damaged),
            to_pull=len(keys & to_pull),
            to_collect=len(keys & to_collect),
            held=len((keys & states.keys()) - to_collect - to_make),
            to_make=len(new),
            within_budget=len(new & bought.keys()),
            cost=priced(new),
            cost_within_budget=priced(new & bought.keys()),
        )

    experiments = {
        each.experiment: count({c.key for c in plan.cases if c.experiment == each.experiment})
        for each in plan.designs
    }
    return Forecast(
        subject=plan.subject,
        paid=plan.is_paid,
        budget=plan.budget,
        spent=account.spent,
        total=count(set(videos)),
        experiments=experiments,
        notes=(*plan.model.departures, *plan.notes),
        changed_inputs=count_changed_inputs(workspace, plan, missing) if is_costly else {},
        kept_inputs=tuple(
            each.name for each in plan.inputs if not each.is_installed and each.name != REVISIONS
        ),
        beyond_budget=tuple(sorted({c.label for c in plan.cases if c.key in left_out})),
    )
