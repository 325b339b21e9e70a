"""The order in which costly videos are made, such that any beginning of it is a balanced study."""

from collections.abc import Container, Iterable, Sequence

from samelaw.study.planning.cases import Case

Group = list[Case]


def groups(cases: Iterable[Case], wanted: Container[str]) -> list[Group]:
    """The `wanted` videos, each once, in groups that are of use only whole.

    A group holds all arms of a scene, or of a pair of scenes, under one seed. Experiments and their
    levels advance in proportion to their sizes, and a seed is finished before the next begins.
    """
    found: dict[object, Group] = {}
    for case in cases:
        pair = dict((case.base_scene or case.scene).design).get("pair", case.base)
        found.setdefault((case.experiment, case.seed, pair), []).append(case)
    seeds: dict[int, dict[str, dict[str, list[Group]]]] = {}
    for group in found.values():
        first = group[0]
        levels = seeds.setdefault(first.seed, {}).setdefault(first.experiment, {})
        levels.setdefault(first.scene.level, []).append(group)
    ordered, seen = [], set()
    for experiments in seeds.values():
        queues = [_merged(map(_scattered, levels.values())) for levels in experiments.values()]
        for group in _merged(queues):
            new = {c.key: c for c in group if c.key in wanted and c.key not in seen}
            seen |= set(new)
            ordered += [list(new.values())] if new else []
    return ordered


def _merged[T](queues: Iterable[Sequence[T]]) -> list[T]:
    """All queues start at once and end together."""
    placed = [(index / len(queue), item) for queue in queues for index, item in enumerate(queue)]
    return [item for _, item in sorted(placed, key=lambda each: each[0])]


def _scattered[T](items: Sequence[T]) -> list[T]:
    """First, middle, quarters and so on, because a family lists its scenes by height or angle."""
    return [items[index] for index in sorted(range(len(items)), key=lambda i: f"{i:032b}"[::-1])]
