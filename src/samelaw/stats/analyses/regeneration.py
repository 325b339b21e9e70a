"""What a model keeps of a source that it regenerates, and what it puts in its place."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from samelaw.families.regeneration import Source, source_motion
from samelaw.readings.regeneration import (
    OWN_VERSION,
    distance,
    distance_ratio,
    nearest,
    pull,
    split,
)
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import SHARE
from samelaw.stats.experiment import Experiment, Where, anywhere, of_family
from samelaw.stats.oracle import Physics
from samelaw.stats.rows import Row
from samelaw.stats.twins import seen
from samelaw.world.law import Law
from samelaw.world.trajectory import Trajectory

WRONG = "wrong"  # Stands for all wrong versions in an arm's name.
# The least share of the model's own deviation that each of the probe's three levels should reach.
TARGET_SHARES = {"low": 0.1, "middle": 0.35, "high": 0.6}
ONE, NIL = Physics(1.0), Physics(0.0)  # The physical motion's values, without a band or a verdict.


class Motions(NamedTuple):
    """A regenerated video's motion, and those that it is compared with, at its frames."""

    output: Trajectory
    source: Trajectory
    physical: Trajectory


def regeneration(experiment: Experiment) -> Iterator[Row]:
    """Each arm's rows, and each level's over all the wrong versions, as the arm `wrong_<level>`."""
    probe = _Probe(experiment)
    groups = {arm: [arm] for arm in probe.sources}
    for arm, source in probe.sources.items():
        if source.version != "exact":
            groups.setdefault(f"{WRONG}_{source.level!r}", []).append(arm)
    families = sorted({clip.scene.family for clip in experiment.clips})
    cells = {"all": anywhere} | {name: of_family(name) for name in families if len(families) > 1}
    for (name, where), (label, arms) in product(cells.items(), groups.items()):
        cell = probe.videos(name, where, label, arms)
        is_exact = probe.sources[arms[0]].version == "exact"
        yield from probe.toward_physics(cell, is_exact)
        yield from probe.toward_own(cell, is_exact)


def noise_levels(experiment: Experiment) -> Iterator[Row]:
    """The lowest level at which an exact source strays by each of `TARGET_SHARES`."""
    probe = _Probe(experiment)
    exact = {s.level: arm for arm, s in probe.sources.items() if s.version == "exact"}
    cells = {level: probe.videos("all", anywhere, arm, [arm]) for level, arm in exact.items()}
    shares = {level: probe.deviation_share(cell).value for level, cell in sorted(cells.items())}
    every = probe.videos("all", anywhere, "", list(exact.values()))
    for name, target in TARGET_SHARES.items():
        level = next((level for level, share in shares.items() if (share or 0) >= target), None)
        note = f"no level reaches {target:.0%} of the model's own deviation" * (level is None)
        yield every.plain_row(f"noise_level={name}", "lowest", level, every.units, note=note)


class _Probe:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.sources = {arm: Source.of_arm(arm) for arm in experiment.design.other_arms}
        self.own = [unit[0] for unit in experiment.videos().units]
        self.motions = cache(partial(_motions, experiment.law))
        self.own_motion = cache(_at_frames_of)

    def videos(self, name: str, where: Where, label: str, arms: Sequence[str]) -> Cell:
        clips = [c for c in self.experiment.clips if c.arm in arms and where(c.scene)]
        return self.experiment.cell(name, label, clips, [(c,) for c in clips if c.trackable])

    def toward_physics(self, cell: Cell, is_exact: bool) -> Iterator[Row]:
        def physical_distance(clip: Clip) -> float | None:
            return distance(self.motions(clip).output, self.motions(clip).physical)

        yield cell.row("physical_distance", physical_distance)
        if not is_exact:
            yield cell.row("lambda", lambda clip: pull(*self.motions(clip)))
            yield cell.row("copy_ratio", lambda c: distance_ratio(*self.motions(c)), physics=ONE)

    def toward_own(self, cell: Cell, is_exact: bool) -> Iterator[Row]:
        """The law has no version of its own, so none of these has a verdict."""
        same, other = self._with_own(cell, same_seed=True), self._with_own(cell, same_seed=False)
        kappa = self._of_pair(lambda m, own: pull(m.output, m.source, own))

        def became_own(clip: Clip, own: Clip) -> bool | None:
            value = kappa(clip, own)
            return None if value is None else value >= OWN_VERSION

        yield same.row("kappa", kappa, judged=False)
        if other.units:
            yield other.row("kappa_other_seed", kappa, judged=False)
        yield same.row("own_version", became_own, SHARE, judged=False)
        if is_exact:
            yield self.deviation_share(cell)
        else:
            yield same.row("lambda_split", self._of_pair(partial(_split_share, 0)), physics=ONE)
            yield same.row("kappa_split", self._of_pair(partial(_split_share, 1)), physics=NIL)
            for place, name in enumerate(("source", "physics", "own")):
                is_nearest = self._of_pair(partial(_is_nearest, place))
                yield same.row(f"nearest={name}", is_nearest, SHARE, judged=False)

    def deviation_share(self, cell: Cell) -> Row:
        share = self._of_pair(lambda m, own: distance_ratio(m.output, m.physical, own))
        return self._with_own(cell, same_seed=True).row("deviation_share", share, judged=False)

    def _with_own(self, cell: Cell, *, same_seed: bool) -> Cell:
        pairs = [
            (clip, own)
            for (clip,), own in product(cell.units, self.own)
            if own.base == clip.base and (own.seed == clip.seed) == same_seed
        ]
        return replace(cell, units=pairs)

    def _of_pair(
        self, reading: Callable[[Motions, Trajectory], float | None]
    ) -> Callable[[Clip, Clip], float | None]:
        def of_pair(clip: Clip, own: Clip) -> float | None:
            return reading(self.motions(clip), self.own_motion(clip, own))

        return of_pair


def _motions(law: Law, clip: Clip) -> Motions:
    times = clip.path.t - clip.path.t[0]
    source, physical = (
        seen(source_motion(version, clip.scene, law)(times), clip.scene)
        for version in (Source.of_arm(clip.arm).version, "exact")
    )
    return Motions(clip.path, source, physical)


def _at_frames_of(clip: Clip, own: Clip) -> Trajectory:
    return own.path.at(clip.path.t - clip.path.t[0] + own.path.t[0])


def _is_nearest(place: int, motions: Motions, own: Trajectory) -> bool | None:
    found = nearest(*motions, own)
    return None if found is None else found == place


def _split_share(place: int, motions: Motions, own: Trajectory) -> float | None:
    shares = split(*motions, own)
    return shares[place] if shares else None
