"""Matches a folder of clips to a study's scenes and arms, before anything is measured."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from samelaw.errors import InputError
from samelaw.models.folder import Listing
from samelaw.study.planning.cases import Case, Slot, case_of, refuse_shared_names, slots
from samelaw.study.planning.identity import geometry
from samelaw.study.planning.scenes import ScenePool
from samelaw.study.settings.config import Config
from samelaw.world.file_names import escape_name, require_utf8
from samelaw.world.scene_file import load_scene

LISTED = 5


def folder_cases(listing: Listing, config: Config, pool: ScenePool) -> tuple[list[Case], list[str]]:
    """A case for every clip that has a place in the study, and notes on gaps and strays.

    The preset does not narrow a folder: it only says which clips count as missing.
    """
    whole = list(slots(config, pool, whole=True))
    refuse_shared_names(whole)
    by_name: dict[str, list[Slot]] = defaultdict(list)
    for slot in whole:
        for name in {slot.name.lower(), slot.long_name.lower()}:
            by_name[name].append(slot)

    found: dict[tuple[str, str, str, int], Case] = {}
    unknown = [f"{escape_name(path.name)} ({why})" for path, why in listing.strays.items()]
    for (name, seed), path in listing.clips.items():
        if name not in by_name:
            meant = difflib.get_close_matches(name, by_name, n=1, cutoff=0.9)
            nearest = f" (nearest: {by_name[meant[0]][0].name})" if meant else ""
            unknown.append(escape_name(path.name) + nearest)
            continue
        require_utf8(path)
        for slot in by_name[by_name[name][0].name.lower()]:
            case = case_of(slot, seed, config, pool).model_copy(update={"clip": path})
            other = found.setdefault((case.experiment, case.base, case.arm, seed), case)
            if other.clip != path:
                raise InputError(f"{other.clip} and {path} are both {case.label}; keep one")
    if not (found or unknown):
        raise InputError(f"{config.model.backend.get('path')}: holds no clips yet")
    if not found:
        example = f", such as {whole[0].name}_s0.mp4" if whole else ""
        raise InputError(
            f"{config.model.backend.get('path')}: no clip is named after a scene of the chosen "
            f"experiments{example}" + (f"; found {_some(unknown)}" if unknown else "")
        )
    if listing.table:
        _refuse_other_scenes(found.values(), listing.table.parent / "scenes")

    missing = _missing(found.values(), [slot.name for slot in slots(config, pool)])
    notes = [f"Missing clips ({len(missing)}): {_some(missing)}."] if missing else []
    if config.model.seeded and (unpaired := _unpaired(found.values(), config)):
        notes.append(
            f"Scenes whose arms share no seed, and so give no pair ({len(unpaired)}): "
            f"{_some(unpaired)}. Compare them as independent samples with model.seeded=false."
        )
    if unknown:
        notes.append(
            f"Files that are no clip of the chosen experiments, and were left out "
            f"({len(unknown)}): {_some(unknown)}."
        )
    order = list(config.experiment)
    cases = _drop_lone_references(found.values(), config)
    return sorted(cases, key=lambda case: order.index(case.experiment)), notes


def _drop_lone_references(cases: Collection[Case], config: Config) -> list[Case]:
    """Omits a scene from an experiment if it has only the reference arm, whose clip is shared.

    Otherwise every 5 s clip would count as a clip-length experiment that gave no reading.
    """
    compared_scenes = {
        (case.experiment, case.base)
        for case in cases
        if case.arm != config.experiment[case.experiment].reference or not case.arm
    }
    used_clips = {case.clip for case in cases if (case.experiment, case.base) in compared_scenes}
    return [
        case
        for case in cases
        if (case.experiment, case.base) in compared_scenes or case.clip not in used_clips
    ]


def _refuse_other_scenes(cases: Collection[Case], exported: Path) -> None:
    """A trajectory cannot show that it was made for another scene set. Its export's files can."""
    for scene in dict.fromkeys(case.scene for case in cases):
        file = exported / f"{scene.name}.yaml"
        if file.exists() and geometry(load_scene(file)) != geometry(scene):
            raise InputError(
                f"{file}: the clips were requested for another {scene.name} than this run's; give "
                f"the export's overrides, such as its scenes.key, or scenes.folder={exported}"
            )


def _missing(cases: Collection[Case], names: Sequence[str]) -> list[str]:
    """Where clips have seeds of their own, only a name without any clip is missing."""
    seeds: dict[str, set[int]] = defaultdict(set)
    for case in cases:
        seeds[case.name].add(case.seed)
    every = {case.seed for case in cases}
    if every not in seeds.values():
        return [name for name in dict.fromkeys(names) if name not in seeds]
    return [f"{n}_s{seed}" for n in dict.fromkeys(names) for seed in sorted(every - seeds[n])]


def _unpaired(cases: Collection[Case], config: Config) -> list[str]:
    scenes: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in cases:
        if "photographs" not in config.experiment[case.experiment].analyses:  # It pairs by scene.
            scenes[case.experiment, case.base].append(case)
    return sorted(
        {
            base
            for (_, base), own in scenes.items()
            if len({case.arm for case in own}) > 1 and len({case.seed for case in own}) == len(own)
        }
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more
