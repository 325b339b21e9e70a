"""A run's scenes: drawn from a key or read from a folder, and changed by interventions."""

import difflib
import hashlib
import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from samelaw.errors import InputError
from samelaw.families.levels import level_of
from samelaw.photo.files import DESIGN_SUFFIX, BuiltFiles
from samelaw.physics.simulate import followable
from samelaw.render.image_file import load_frame_image
from samelaw.study.planning.format_1 import Format1Study, get_format_1_settings
from samelaw.study.planning.identity import geometry
from samelaw.study.settings.config import Call, Config, target
from samelaw.study.storage.digests import code_digest, digest, own_code
from samelaw.study.storage.inputs import Input, build_input
from samelaw.study.storage.store import Store
from samelaw.world.base import Frozen
from samelaw.world.law import Law
from samelaw.world.scene import Scene
from samelaw.world.scene_file import checked, load_scene

SCENE_SUFFIXES = {".yaml", ".yml"}

type Draw = Callable[[Call, Law], list[Scene]]


class Photograph(Frozen):
    """An image file that is a scene's first frame, and the digest of its pixels."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: Path) -> Self:
        pixels = load_frame_image(path).tobytes()
        return cls(path=path, digest=digest(hashlib.sha256(pixels).hexdigest()))


class ScenePool:
    """Gives a run's scenes on demand, so that only the families in use are drawn.

    Recorded scenes replace drawn ones. If `is_recorded`, `inputs` collects those to record.
    """

    def __init__(self, config: Config, store: Store, *, is_recorded: bool = False) -> None:
        self.config, self.store, self.is_recorded = config, store, is_recorded
        self.inputs: list[Input] = []
        self._choices: dict[Scene, str] = {}
        self._format_1 = Format1Study(store)
        self._families: dict[str, list[Scene]] = {}
        self._arms: dict[str, Scene] = {}
        self._photographs: dict[Path, Photograph] = {}

    def has(self, family: str) -> bool:
        return bool(self.config.scenes.folder) or family in self.config.scenes.families

    def family(self, name: str) -> list[Scene]:
        """The family's base scenes."""
        if name not in self._families:
            if self.config.scenes.folder:
                scenes = [s for s in self._files.values() if s.family == name and not s.arm]
            else:
                scenes = self._drawn(name)
            self._families[name] = scenes
        return self._families[name]

    def arm(self, base: Scene, arm: str, intervention: Call) -> Scene:
        """The base under an intervention. A file `<base>_<arm>` in the folder takes its place."""
        name = f"{base.name}_{arm}"
        if name in self._files:
            return self._files[name]

        def change(call: Call, law: Law) -> list[Scene]:
            changed = _call(call, f"{name}: intervention", base, law)
            labels = {"name": name, "base": base.name, "arm": arm, "level": base.level}
            return [checked(changed.model_copy(update=labels), name)]

        key = digest(name, intervention)
        if key not in self._arms:
            [self._arms[key]] = self._select_scenes(f"scene {name}", change, intervention, base)
        return self._arms[key]

    def photographed(self, families: Sequence[str], experiment: str) -> list[Scene]:
        """The families' scenes that were measured from a photograph."""
        scenes = [s for s in self._files.values() if s.family in families and s.board.markers]
        if not (scenes := [scene for scene in scenes if not scene.arm]):
            raise InputError(
                f"experiment {experiment} needs built scenes ({', '.join(families)}): measure them "
                "with `samelaw photo`, and add scenes=folder scenes.folder=FOLDER"
            )
        return scenes

    def photograph(self, built: Scene) -> Photograph:
        return self.load_image(self._beside(built).first_frame)

    def load_image(self, path: Path) -> Photograph:
        if path not in self._photographs:
            self._photographs[path] = Photograph.of(path)
        return self._photographs[path]

    def design(self, built: Scene) -> Scene:
        """The scene that was meant to be built."""
        return load_scene(self._beside(built).design)

    def _beside(self, built: Scene) -> BuiltFiles:
        return BuiltFiles.beside(Path(self.config.scenes.folder or "") / f"{built.name}.yaml")

    def named(self, name: str) -> Scene:
        """A base scene or an experiment's arm, by its name."""
        if name in self._files:
            return self._files[name]
        families = sorted(self.config.scenes.families, key=lambda family: family not in name)
        names = []
        for scene in (scene for family in families for scene in self.family(family)):
            if scene.name == name:
                return scene
            names.append(scene.name)
            for arm, intervention in self._interventions.items():
                if name == f"{scene.name}_{arm}":
                    return self.arm(scene, arm, intervention)
        meant = difflib.get_close_matches(name, names, n=1)
        advice = f"did you mean {meant[0]}?" if meant else "`samelaw scenes` lists them"
        raise InputError(f"{name}: neither a scene file nor a built-in scene; {advice}")

    @cached_property
    def _interventions(self) -> dict[str, Call]:
        return {
            name or title: arm.intervention
            for title, experiment in self.config.experiment.items()
            for name, arm in experiment.all_arms.items()
            if arm.intervention
        }

    def _drawn(self, family: str) -> list[Scene]:
        scenes = self.config.scenes
        if family not in scenes.families:
            raise InputError(
                f"scenes.families has no family {family!r}, only {', '.join(scenes.families)}"
            )
        call, source = scenes.families[family], f"scenes.families.{family}"

        def draw(call: Call, law: Law) -> list[Scene]:
            drawn = _call(call, source, str(scenes.key), law)
            return [_levelled(checked(scene, scene.name)) for scene in drawn]

        return self._select_scenes(f"family {family}", draw, call, None)

    def _select_scenes(self, name: str, draw: Draw, call: Call, base: Scene | None) -> list[Scene]:
        """The recorded scenes of a family, or of an arm of `base`, or else newly drawn ones."""
        config, argument = self.config, base or str(self.config.scenes.key)
        code = own_code([str(call.get("_target_"))])

        def draw_once(call: Call, law: Law) -> list[Any]:
            key = digest(name, call, argument, law, code_digest("scenes"), code)
            scenes: list[Any] = self.store.memo(
                "scenes", key, lambda: [s.model_dump() for s in draw(call, law)]
            )
            return scenes

        installed = draw_once(call, config.law)
        if not (self.is_recorded or config.choices.record or self._format_1):
            return list(map(Scene.model_validate, installed))
        choices = config.choices
        origin = self.get_choice(base) if base else argument
        has_end_setting = choices.is_set_by_user("law", "end_brush")
        direct_choice = digest(choices.compute_call_choice(call), has_end_setting)
        choice = digest(name, origin, direct_choice, choices.compute_law_choice(), code)
        selected = build_input(name, choice, installed, direct_choice)
        if recorded := choices.record.find(selected):
            selected = recorded
        elif self._format_1 and config.keep_inputs is not False:
            earlier = draw_once(*get_format_1_settings(call, config))
            changed = (Scene.model_validate(data) for data in earlier if data not in installed)
            if self._format_1.uses_any(changed, base, config):
                selected = selected.model_copy(update={"value": earlier})
        scenes = list(map(Scene.model_validate, selected.value))
        self.inputs.append(selected)
        self._choices |= dict.fromkeys(scenes, choice)
        return scenes

    def get_choice(self, scene: Scene) -> str:
        """The digest of the user's settings behind a drawn scene, or of a scene file's geometry."""
        return self._choices.get(scene) or digest(geometry(scene))

    @cached_property
    def _files(self) -> dict[str, Scene]:
        folder = self.config.scenes.folder
        if folder is None:
            return {}
        paths = list_scene_files(folder)
        if not paths:
            raise InputError(f"{folder}: not a folder with scene files (*.yaml)")
        scenes = {
            path.stem: _levelled(followable(load_scene(path), self.config.law, str(path)))
            for path in paths
        }
        studied = {name for each in self.config.experiment.values() for name in each.families}
        arms = {
            f"{base}_{arm}": {"base": base, "arm": arm, "level": scene.level}
            for base, scene in scenes.items()
            for arm in self._interventions
            if scene.family in studied
        }
        return {name: scene.model_copy(update=arms.get(name)) for name, scene in scenes.items()}


def list_scene_files(directory: Path) -> list[Path]:
    return sorted(
        path
        for path in directory.glob("[!.]*")
        if path.suffix.lower() in SCENE_SUFFIXES and not path.name.endswith(DESIGN_SUFFIX)
    )


def list_first_frames(directory: Path) -> list[Path]:
    """The images that the scene files in `directory` name as their `first_frame`."""
    scenes = map(load_scene, list_scene_files(directory))
    return [scene.first_frame for scene in scenes if scene.first_frame]


def _levelled(scene: Scene) -> Scene:
    return scene.model_copy(update={"level": level_of(scene)})


def _call(call: Call, source: str, *arguments: Any) -> Any:
    function, parameters = target(call, source)
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind(*arguments, **parameters)
    except TypeError as error:
        raise InputError(f"{source}: {error}") from None
    return function(*arguments, **parameters)
