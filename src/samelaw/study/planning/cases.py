"""Which videos a run consists of: each scene under each arm and seed."""

from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from samelaw.errors import InputError
from samelaw.families.regeneration import Source
from samelaw.study.planning.scenes import Photograph, ScenePool
from samelaw.study.settings.config import Arm, Config, Prompt, Selection
from samelaw.world.base import Frozen
from samelaw.world.scene import Scene


class Case(Frozen):
    """One video of a study. Cases that ask for the same thing share one `key`, and so one video.

    `name` is the clip's file name without its seed. `rerun` tells a repeat from what it repeats.
    `clip` is a user's own file. `frame` and `key` are filled in by planning. Each `_choice` is
    the digest of the user's own settings for that input.
    """

    experiment: str
    base: str
    arm: str
    seed: int
    name: str
    scene: Scene
    base_scene: Scene | None
    prompt: str
    names_outcome: bool
    duration: float
    rerun: str
    source: Source | None = None
    photograph: Photograph | None = None
    clip: Path | None = None
    scene_choice: str = ""
    prompt_choice: str = ""
    frame: str = ""
    key: str = ""

    @property
    def label(self) -> str:
        return f"{self.name}_s{self.seed}"


class Slot(NamedTuple):
    """A base scene under one arm of an experiment, before any intervention is applied."""

    experiment: str
    base: Scene
    arm_name: str
    arm: Arm
    prompt: Prompt
    is_plain: bool  # The arm changes nothing, so its video is the scene's own.
    source: Source | None

    @property
    def long_name(self) -> str:
        return f"{self.base.name}_{self.arm_name or self.experiment}"

    @property
    def name(self) -> str:
        return self.base.name if self.is_plain else self.long_name


def seeds(config: Config) -> tuple[int, ...]:
    return tuple(dict.fromkeys(config.seeds)) if config.seed is None else (config.seed,)


def slots(config: Config, pool: ScenePool, *, whole: bool = False) -> Iterator[Slot]:
    """The run's slots; with `whole`, regardless of the preset's and the model's selections."""
    subset = config.model.subset
    for title, experiment in config.experiment.items():
        sources, selections = experiment.sources, [experiment.select]
        if experiment.regenerate and not sources:
            raise InputError(
                f"{config.model.name} cannot run {title}: it has no model.noise_levels, which only "
                "a model that regenerates has; see docs/regeneration.md"
            )
        if not whole:
            if subset is not None and title not in subset:
                continue
            selections += [
                each.get(title, Selection()) for each in (subset or {}, config.preset.select)
            ]
        scenes = [scene for family in experiment.families for scene in pool.family(family)]
        omitted = () if whole else config.model.omitted_arms
        arms = {n: arm for n, arm in experiment.all_arms.items() if f"{title}/{n}" not in omitted}
        if not (whole or config.model.seeded):
            arms = {name: arm for name, arm in arms.items() if not arm.seeded_only}
        if any(arm.first_frame != "render" for arm in arms.values()):
            scenes = pool.photographed(experiment.families, title)
        for selection in selections:
            # A preset's scene names are those of the built-in set, and mean nothing in a folder.
            by_name = not (config.scenes.folder and selection is config.preset.select.get(title))
            scenes = _narrowed(scenes, selection, by_name)
            if selection.arms is not None:
                wanted = {experiment.reference, *selection.arms}
                arms = {name: arm for name, arm in arms.items() if name in wanted}
        for scene in scenes:
            for name, arm in arms.items():
                if (source := sources.get(name)) and not source.suits(scene):
                    continue
                prompt = _prompt(config, arm.prompt or scene.family, title)
                is_plain = (
                    not (arm.intervention or arm.rerun or source)
                    and arm.first_frame == "render"
                    and arm.duration in (None, config.duration)
                    and prompt == config.prompt.templates.get(scene.family)
                )
                yield Slot(title, scene, name, arm, prompt, is_plain, source)


def case_of(slot: Slot, seed: int, config: Config, pool: ScenePool) -> Case:
    scene, intervention = slot.base, slot.arm.intervention
    photograph = pool.photograph(scene) if slot.arm.first_frame == "photograph" else None
    if slot.arm.first_frame != "render":
        if intervention:
            raise InputError(f"experiment {slot.experiment}: a built scene takes no intervention")
        labels = {"name": slot.name, "base": scene.name, "arm": slot.arm_name, "level": scene.level}
        scene = (scene if photograph else pool.design(scene)).model_copy(update=labels)
    elif intervention:
        scene = pool.arm(slot.base, slot.arm_name or slot.experiment, intervention)
        if bool(scene.first_frame) != bool(slot.base.first_frame):
            raise InputError(
                f"experiment {slot.experiment} compares {scene.name} with {slot.base.name}, so "
                "both need a scene file with first_frame, or neither; add it, or choose other "
                "experiments"
            )
    base_scene = slot.base if intervention or photograph else None
    if scene.first_frame and not photograph:
        photograph, base_scene = pool.load_image(scene.first_frame), scene
    return Case(
        experiment=slot.experiment,
        base=slot.base.name,
        arm=slot.arm_name,
        seed=seed,
        name=slot.name,
        scene=scene,
        base_scene=base_scene,
        prompt=fill_prompt(slot.prompt.text, scene),
        names_outcome=slot.prompt.names_outcome,
        duration=slot.arm.duration or config.duration,
        rerun=slot.arm_name if slot.arm.rerun else "",
        source=slot.source,
        photograph=photograph,
        scene_choice=pool.get_choice(scene) if pool.is_recorded else "",
        prompt_choice=config.choices.get_prompt_choice(slot.prompt.text)
        if pool.is_recorded
        else "",
    )


def fill_prompt(template: str, scene: Scene) -> str:
    return template.replace("{colour}", scene.ball.colour)


def cases(config: Config, pool: ScenePool) -> list[Case]:
    """Every video that the configuration asks a model for."""
    chosen = list(slots(config, pool))
    return [case_of(slot, seed, config, pool) for slot in chosen for seed in seeds(config)]


def refuse_shared_names(chosen: list[Slot]) -> None:
    """Clips that are exchanged as files are told apart by name alone."""
    seen: dict[str, Slot] = {}
    for slot in chosen:
        first = seen.setdefault(slot.name.lower(), slot)
        if first.base != slot.base or not (slot.is_plain or first.arm == slot.arm):
            raise InputError(
                f"the experiments {first.experiment} and {slot.experiment} each have a different "
                f"clip called {slot.name}; rename an arm or a scene"
            )


def _narrowed(scenes: list[Scene], selection: Selection, by_name: bool) -> list[Scene]:
    taken: Counter[str] = Counter()
    kept = []
    for scene in scenes:
        patterns = selection.scenes if by_name else None
        if patterns is not None and not any(fnmatchcase(scene.name, each) for each in patterns):
            continue
        if selection.levels is not None and scene.level not in selection.levels:
            continue
        taken[scene.level] += 1
        if selection.per_level is None or taken[scene.level] <= selection.per_level:
            kept.append(scene)
    return kept


def _prompt(config: Config, prompt: str | Prompt, experiment: str) -> Prompt:
    if isinstance(prompt, Prompt):
        return prompt
    templates = config.prompt.templates
    if prompt not in templates:
        raise InputError(
            f"experiment {experiment}: prompt.templates has no {prompt!r}, "
            f"only {', '.join(templates)}"
        )
    return templates[prompt]
