"""Migration of studies that were stored before inputs were recorded.

Their ledgers list only keys. The scenes behind those keys are recovered by drawing them with the
defaults of that release, and recognizing them in the pins and plans that it left.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from samelaw.families.regeneration import FORMAT_1_END_BRUSH
from samelaw.render.look import Look
from samelaw.study.planning.identity import compute_frame_identity
from samelaw.study.settings.config import Call, Config
from samelaw.study.storage.ledger import list_ledgers
from samelaw.study.storage.store import Store, read_record
from samelaw.world.law import Law
from samelaw.world.scene import Scene


class Format1Study:
    """What format 1 left in a study, or in the store for runs outside a study."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __bool__(self) -> bool:
        if self._store.study_root:
            return bool(self._unrecorded_identities or self._planned_frames)
        return self._store.shelf("kept/pins").folder.exists()

    def uses_any(self, scenes: Iterable[Scene], base: Scene | None, config: Config) -> bool:
        """Whether videos were generated or requested for one of `scenes`."""
        look, edition = config.render, config.edition
        identities = (compute_frame_identity(scene, look, edition, base) for scene in scenes)
        return any(each in self._planned_frames or self._is_pinned(each) for each in identities)

    def list_frame_keys(self, identity: str) -> list[str]:
        """Every first frame of `identity` that a video may have been generated from."""
        pin = self._store.shelf("kept/pins").find(identity)
        stored = [read_record(pin)["frame"]] if pin else []
        planned = self._planned_frames.get(identity, ())
        return [*self._pinned_frames.get(identity, ()), *planned, *stored]

    def _is_pinned(self, identity: str) -> bool:
        if self._store.study_root:
            return identity in self._unrecorded_identities
        pin = self._store.shelf("kept/pins").find(identity)
        return pin is not None and "digests" not in read_record(pin)

    @cached_property
    def _unrecorded_identities(self) -> set[str]:
        ledgers = list_ledgers(self._store)
        return set().union(*(x.entries("frame").keys() - x.entries("pin").keys() for x in ledgers))

    @cached_property
    def _pinned_frames(self) -> dict[str, list[str]]:
        frames = defaultdict(list)
        for ledger in list_ledgers(self._store):
            for identity, key in ledger.list_lines("frame", "pin"):
                frames[identity].append(key)
        return frames

    @cached_property
    def _planned_frames(self) -> dict[str, list[str]]:
        """By identity, the frames in `data/plans` of subjects with videos and no recorded input."""
        frames, root = defaultdict(list), self._store.study_root
        for ledger in list_ledgers(self._store) if root else ():
            path = ledger.path.parents[1] / "data/plans" / f"{ledger.path.stem}.json"
            if path.exists() and b'"inputs":' not in (content := path.read_bytes()):
                has_videos = bool(ledger.list_lines("video"))
                for plan in json.loads(content):
                    for case in (case for case in plan["cases"] if has_videos or case["clip"]):
                        frames[_compute_planned_identity(plan, case)].append(case["frame"])
        return frames


def _compute_planned_identity(plan: dict[str, Any], case: dict[str, Any]) -> str:
    return compute_frame_identity(
        Scene.model_validate(case["scene"]),
        Look.model_validate(plan["look"]),
        plan["edition"],
        case["base_scene"] and Scene.model_validate(case["base_scene"]),
        case["photograph"] and case["photograph"]["digest"],
    )


def get_format_1_settings(call: Call, config: Config) -> tuple[Call, Law]:
    """A family's or an intervention's call, and the law, with the defaults of format 1."""
    law = config.law
    if not config.choices.is_set_by_user("law", "end_brush"):
        law = law.model_copy(update={"end_brush": FORMAT_1_END_BRUSH})
    if str(call.get("_target_")).startswith("samelaw."):
        call = {name: value for name, value in call.items() if name != "variation"}
    return call, law
