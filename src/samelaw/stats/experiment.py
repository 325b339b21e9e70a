"""One subject's clips of one experiment, and the ways to cut them into cells."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

from samelaw.errors import InputError
from samelaw.stats.cell import Cell, Unit, Workings
from samelaw.stats.clips import Clip, Design
from samelaw.stats.twins import MODEL_TEMPO, Sampling, Twins, twins_of
from samelaw.world.law import Law
from samelaw.world.scene import Scene

Where = Callable[[Scene], Any]
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
MAIN_FAMILIES = ("track", "deflector")
THREE_DEFLECTORS = ("regular", "irregular")


def anywhere(scene: Scene) -> bool:
    return True


def at_level(*levels: str) -> Where:
    return lambda scene: scene.level in levels


def of_family(family: str) -> Where:
    return lambda scene: scene.family == family


def named(name: str) -> Where:
    return lambda scene: (scene.base or scene.name) == name


class Experiment:
    """What an analysis is given. Each way of cutting names a cell and selects its scenes.

    `spread` is a `map` for long and independent pieces of work, which may use other processes.
    """

    def __init__(
        self, design: Design, clips: Iterable[Clip], law: Law, spread: Spread = map
    ) -> None:
        self.design, self.law, self.spread = design, law, spread
        self.clips = sorted(clips, key=lambda clip: (clip.base, clip.arm, clip.seed))
        self._lengths_vary = len({clip.duration for clip in self.clips}) > 1
        self._twins: dict[Clip, Twins] = {}
        self.workings: dict[tuple[str, ...], Workings] = {}
        seen = set()
        for clip in self.clips:
            place = f"experiment {design.experiment}, scene {clip.base}"
            if clip.arm not in design.arms:
                raise InputError(f"{place}: the arm {clip.arm!r} is not among {list(design.arms)}")
            if (clip.base, clip.arm, clip.seed) in seen:
                raise InputError(f"{place}: seed {clip.seed} of arm {clip.arm!r} is given twice")
            seen.add((clip.base, clip.arm, clip.seed))

    def twins(self, clip: Clip) -> Twins:
        """The clip's physical twins. Their floors are slowed unless it is a main-set clip."""
        if clip not in self._twins:
            scene = clip.scene
            main = scene.family in MAIN_FAMILIES and not self._lengths_vary
            changed = scene.base not in ("", scene.name)
            tempo = 1.0 if main and not changed else MODEL_TEMPO
            self._twins[clip] = twins_of(scene, clip.arm, Sampling.of(clip), self.law, tempo)
        return self._twins[clip]

    def physical(self, clip: Clip) -> Clip:
        """The law's motion in the scene of any clip, even of a twin, sampled as the clip is."""
        return twins_of(clip.scene, clip.arm, Sampling.of(clip), self.law, 1.0).exact

    def cells(self) -> dict[str, Where]:
        """The cells that every reading is summarised in: by family if there are several."""
        families = sorted({clip.scene.family for clip in self.clips})
        if len(families) != 1:
            return {family: of_family(family) for family in families}
        levels = sorted({clip.scene.level for clip in self.clips} - {""})
        cells: dict[str, Where] = {"all": anywhere}
        if len(levels) > 1 or families[0] in MAIN_FAMILIES:
            cells |= {level: at_level(level) for level in levels}
        if set(levels) & set(THREE_DEFLECTORS):
            cells["three"] = at_level(*THREE_DEFLECTORS)
        return cells

    def videos(self, name: str = "all", where: Where = anywhere, arm: str | None = None) -> Cell:
        """The trackable videos of an arm, by default the reference."""
        arm = self.design.reference if arm is None else arm
        clips = self._select(where, [arm])
        return self.cell(name, arm, clips, [(clip,) for clip in clips if clip.trackable])

    def pairs(
        self, arm: str, name: str = "all", where: Where = anywhere, beside: Sequence[str] = ()
    ) -> Cell:
        """Units of (video of `arm`, reference video, a video of each arm `beside` them)."""
        arms = [arm, self.design.reference, *beside]
        units = [
            unit
            for group in self._matched(self._select(where, arms), self.design.paired_by_seed)
            for unit in product(*([clip for clip in group if clip.arm == each] for each in arms))
        ]
        crossed = not self.design.paired_by_seed
        return self.cell(name, arm, self._select(where, [arm]), units, crossed)

    def groups(self, name: str = "all", where: Where = anywhere, *, by_seed: bool = True) -> Cell:
        """Units of all the arms of one scene, and of one seed if the model reproduces it."""
        clips = self._select(where, self.design.arms)
        matched = self._matched(clips, by_seed and self.design.paired_by_seed)
        return self.cell(name, "", clips, matched)

    def cell(
        self,
        name: str,
        arm: str,
        clips: Sequence[Clip],
        units: Sequence[Unit],
        crossed: bool = False,
    ) -> Cell:
        """A cell of any units."""
        experiment = self.design.experiment
        return Cell(experiment, name, arm, clips, units, self.twins, self.workings, crossed)

    def _select(self, where: Where, arms: Sequence[str]) -> list[Clip]:
        return [clip for clip in self.clips if clip.arm in arms and where(clip.scene)]

    @staticmethod
    def _matched(clips: Iterable[Clip], by_seed: bool) -> list[Unit]:
        groups = defaultdict(list)
        for clip in clips:
            if clip.trackable:
                groups[clip.base, clip.seed if by_seed else 0].append(clip)
        return [tuple(group) for group in groups.values()]
