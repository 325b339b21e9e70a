"""What a study has spent on paid models, and what more it may."""

import time
from collections.abc import Collection, Iterable

from samelaw.errors import InputError
from samelaw.study.generation.journal import Attempt, Journal, State
from samelaw.study.planning.cases import Case
from samelaw.study.planning.plan import Plan
from samelaw.study.storage.ledger import Ledger
from samelaw.study.storage.workspace import Workspace

RESERVATION_SECONDS = 3600  # After this, a killed run's reservation holds nothing back.


def study_name(workspace: Workspace) -> str:
    """The study's folder. The temporary copies of `dvc exp run` are the same study."""
    return str(workspace.root.resolve()).partition("/.dvc/tmp/")[0]


def cost(plan: Plan, cases: Iterable[Case]) -> float:
    """Nothing, unless the model is paid and has a price."""
    return round((plan.price or 0) * sum(case.duration for case in cases), 9)


def no_budget(plan: Plan) -> InputError:
    return InputError(
        f"{plan.model.name} is a paid model, and no budget is set; nothing was spent. Add "
        "budget=AMOUNT and price=AMOUNT (for one second of video); `samelaw plan` shows the cost"
    )


class Account:
    """A study is charged for what it bought, what its ledgers list, and the videos that it plans.

    So neither a clone nor a run from another folder starts from nothing.
    """

    def __init__(self, workspace: Workspace, plan: Plan, journal: Journal) -> None:
        self.plan, self.journal, self.study = plan, journal, study_name(workspace)
        self._keys = set(plan.videos)
        self._listed = Ledger.charges(workspace)

    @property
    def attempts(self) -> list[Attempt]:
        every = self.journal.attempts.values()
        return [each for each in every if each.study == self.study or each.key in self._keys]

    @property
    def spent(self) -> float:
        charges = {each.ticket: each.cost for each in self.attempts if each.is_charged}
        return round(sum((self._listed | charges).values()), 9)

    def reservations(self) -> dict[str, Attempt]:
        """By key, the videos that a run is about to buy."""
        since = time.time() - RESERVATION_SECONDS
        return {
            each.key: each
            for each in self.attempts
            if each.state == State.RESERVED and each.time > since
        }

    def allows(self, amount: float) -> bool:
        if not self.plan.is_paid:
            return True
        if self.plan.budget is None or self.plan.price is None:
            return False
        return round(self.spent + amount, 9) <= self.plan.budget

    def allows_whole(self, cases: Collection[Case]) -> bool:
        """Whether these fit beside the pairs that other jobs have begun."""
        own = {case.key for case in cases}
        held = sum(each.cost for key, each in self.reservations().items() if key not in own)
        return self.allows(held + cost(self.plan, cases))

    def shortage(self) -> str:
        """Why no more is bought."""
        if self.plan.budget is None:
            return "no budget is set"
        return f"{self.spent:g} of the budget of {self.plan.budget:g} is spent"
