"""`samelaw plan` and `samelaw tasks`. Neither spends anything."""

import errno
import json
import tempfile
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from samelaw.errors import InputError
from samelaw.study.generation.journal import Attempt, State
from samelaw.study.generation.settle import pending, settle
from samelaw.study.storage.workspace import Workspace
lazy from samelaw.study.generation.forecast import Forecast

DECISIONS = {"adopt": State.OPEN, "retry": State.RETRY, "skip": State.SKIPPED}


def plan(arguments: Namespace) -> None:
    from samelaw.study.generation.forecast import forecast
    from samelaw.study.runs.run import planned_outlines

    def compute_forecasts(workspace: Workspace) -> list[Forecast]:
        outlines = planned_outlines(workspace, arguments.overrides, arguments.multirun)
        return forecast(workspace, outlines)

    workspace = Workspace.here()
    try:
        forecasts = compute_forecasts(workspace)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        with tempfile.TemporaryDirectory() as overlay:  # The store is read-only.
            store = replace(workspace.store, overlay=Path(overlay))
            forecasts = compute_forecasts(replace(workspace, store=store))
    if arguments.json:
        print(json.dumps({each.subject: asdict(each) for each in forecasts}, indent=1))
        return
    out = Console(highlight=False, markup=False, width=120)
    for each in forecasts:
        out.print(_table(each))
        print(*_sentences(each), *each.notes, "", sep="\n")
    paid = [each for each in forecasts if each.paid and each.total.to_make]
    if paid and all(each.budget is None and each.total.cost for each in paid):
        whole = max(each.spent for each in paid) + sum(each.total.cost or 0 for each in paid)
        print(f"Without a budget, a run buys nothing. All of it takes budget={whole:.10g}.")


def _table(forecast: Forecast) -> Table:
    total = forecast.total
    shown = {"videos", "stored", "to_make"} | {name for name, value in vars(total).items() if value}
    if forecast.budget is None or total.cost is None:
        shown -= {"within_budget", "cost_within_budget"}
    else:
        shown |= {"within_budget", "cost_within_budget"}
    names = [name for name in vars(total) if name in shown]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(forecast.subject)
    for name in names:
        table.add_column(name.replace("_", " "), justify="right")
    for title, count in [*forecast.experiments.items(), ("all, each video once", total)]:
        cells = (getattr(count, name) for name in names)
        table.add_row(title, *(f"{v:,.2f}" if isinstance(v, float) else str(v) for v in cells))
    return table


def _sentences(forecast: Forecast) -> list[str]:
    total, told = forecast.total, []
    for name, count in forecast.changed_inputs.items():
        told.append(f"{count} videos would be generated again because the {name} changed.")
    if forecast.kept_inputs:
        told.append(
            f"The study keeps its recorded {', '.join(forecast.kept_inputs)}. keep_inputs=false "
            "takes the installed defaults instead."
        )
    if total.damaged:
        told.append(
            f"{total.damaged} videos are damaged or deleted: a run says how to restore them."
        )
    if total.to_pull:
        told.append(f"{total.to_pull} videos were made elsewhere: run `dvc pull` first.")
    if total.held:
        told.append(f"{total.held} videos are uncertain or skipped: see `samelaw tasks`.")
    if not (forecast.paid and total.to_make):
        return told
    if total.cost is None:
        told.append(
            "This model is paid. To see the cost, add price=AMOUNT for one second of video."
        )
    elif forecast.budget is not None:
        told.append(
            f"Of the budget of {forecast.budget:,.2f}, {forecast.spent:,.2f} is spent. A run buys "
            f"{total.within_budget} of the {total.to_make} missing videos, for "
            f"{total.cost_within_budget:,.2f}."
        )
    return told


def tasks(arguments: Namespace) -> None:
    store, action = Workspace.here().store, arguments.action
    if action is None:
        attempts = pending(store)
    elif arguments.key is None or (action == "adopt") != (arguments.task is not None):
        raise InputError("the forms are: tasks adopt KEY TASK_ID, tasks retry KEY, tasks skip KEY")
    else:
        attempts = [settle(store, arguments.key, DECISIONS[action], arguments.task)]
    for attempt in attempts:
        print(_line(attempt))


def _line(attempt: Attempt) -> str:
    task, when = attempt.task.get("id", "-"), attempt.made["submitted"]
    cells = (attempt.key, attempt.state, attempt.subject, attempt.label, when, task, attempt.cause)
    return "\t".join(cells)
