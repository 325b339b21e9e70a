"""Splits a sweep into runs, and a run into shards."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, product

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override

from samelaw.errors import InputError
from samelaw.study.planning.plan import Plan
from samelaw.study.settings.compose import (
    PACKAGED,
    conf_folder,
    hydra_errors,
    on_top_of,
    sweeper_params,
)
from samelaw.study.settings.path_overrides import quote_path_override
from samelaw.study.storage.workspace import Workspace

MAX_JOBS = 1000  # Slurm's default limit for a job array.


def swept(workspace: Workspace, overrides: Sequence[str]) -> list[list[str]]:
    """Each run's overrides: every combination of those given and `hydra.sweeper.params`."""
    with hydra_errors():
        first = [each[0] for each in _choices(workspace, overrides)]
        listed = sweeper_params(workspace, first)
        runs = product(*_choices(workspace, on_top_of(listed, overrides)))
        return [list(run) for run in _limited(runs)]


def _choices(workspace: Workspace, overrides: Sequence[str]) -> list[list[str]]:
    parser = OverridesParser.create()
    choices = []
    parsed = parser.parse_overrides(list(map(quote_path_override, overrides)))
    for text, item in zip(overrides, parsed, strict=True):
        if not item.is_sweep_override():
            choices.append([text])
            continue
        values = _values(workspace, item)
        if not values:
            raise InputError(f"{text}: gives no list of values to sweep")
        choices.append([f"{item.get_key_element()}={value}" for value in values])
    return choices


def _values(workspace: Workspace, item: Override) -> list[str]:
    if isinstance(pattern := item.value(), Glob):  # Hydra's own would miss the packaged files.
        groups = [folder / item.key_or_group for folder in (conf_folder(workspace), PACKAGED)]
        return pattern.filter(sorted({f.stem for group in groups for f in group.glob("*.yaml")}))
    return _limited(item.sweep_string_iterator()) if item.is_discrete_sweep() else []


def _limited[T](items: Iterable[T]) -> list[T]:
    taken = list(islice(items, MAX_JOBS + 1))
    refuse_excess(len(taken))
    return taken


def refuse_excess(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(f"the sweep is beyond the limit of {MAX_JOBS} jobs; run it in parts")


def shards(plan: Plan, count: int) -> list[Plan]:
    """At most `count` plans of about equal size that share no video, each in the plan's order.

    The arms of a scene stay together for each seed, so that a lost shard breaks no pair.
    """
    sizes = Counter((base, seed) for base, seed, _ in _distinct(plan))
    loads, shard_of = [0] * count, {}
    for group, size in sizes.items():
        shard_of[group] = lightest = loads.index(min(loads))
        loads[lightest] += size
    shares = [
        tuple(case for case in plan.cases if shard_of[case.base, case.seed] == number)
        for number in range(min(count, len(sizes)))
    ]
    return [plan.model_copy(update={"cases": share}) for share in shares]


def _distinct(plan: Plan) -> list[tuple[str, int, str]]:
    return list(dict.fromkeys((case.base, case.seed, case.name) for case in plan.cases))
