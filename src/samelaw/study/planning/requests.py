"""The recorded request of each costly video, by which a later run finds that video again.

A case matches a request with its label if, for every input, the user's choice or the value is the
same. It then takes the request's video, whatever key the installed code would compute.
"""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from samelaw.errors import InputError
from samelaw.study.planning.cases import Case, fill_prompt
from samelaw.study.planning.format_1 import Format1Study
from samelaw.study.planning.frames import PIN_KINDS
from samelaw.study.planning.identity import geometry
from samelaw.study.planning.plan import Plan, compute_video_key, maker
from samelaw.study.settings.choices import DOTTED_NAME_FIELDS
from samelaw.study.storage.digests import digest
from samelaw.study.storage.inputs import Input, format_json, parse_lines
from samelaw.study.storage.ledger import Line, list_ledgers
from samelaw.study.storage.store import KEPT_VIDEOS, Store
from samelaw.world.base import Frozen
from samelaw.world.scene import Scene

# A change of these inputs is not reported beside its cause.
IMPLIED_BY = {"model": {"weights"}, "frame count": {"model", "duration"}}
# The inputs whose recorded value an adopted case does not carry.
KEPT_VALUES = {"model", "first frame", "frame count", "source"}


class Origin(NamedTuple):
    """Digests of the user's settings for one input, and of the value that resulted."""

    choice: str
    value: str


class Request(Frozen):
    """`targets` are the dotted names of the user's model code, and `frame` a first frame's key."""

    key: str
    label: str
    frame: str
    targets: tuple[str, ...]
    origins: dict[str, Origin]

    def to_line(self) -> Line:
        return "request", self.key, format_json(self.model_dump(exclude={"key"}))


def build_requests(plan: Plan, store: Store) -> list[Request]:
    """One for each of the plan's cases, in order."""
    backend = plan.model.load_backend()
    weights = digest(store.external_digests(backend.opaque_files()))
    model_choice = digest(plan.model_choice, store.external_digests(backend.files()))
    model = Origin(model_choice, plan.maker or maker(plan, store))
    dotted_names = (str(plan.model.backend.get(field, "")) for field in DOTTED_NAME_FIELDS)
    targets = tuple(name for name in dotted_names if name and not name.startswith("samelaw."))
    look = plan.look.model_dump(exclude_defaults=True), plan.edition

    def build_request(case: Case) -> Request:
        image = case.photograph and case.photograph.digest
        frame_count = plan.model.frame_count(case.duration)
        timing = digest(case.duration, case.rerun)
        origins = {
            "model": model,
            "weights": Origin(weights, weights),
            "scene": Origin(case.scene_choice, digest(geometry(case.scene))),
            "first frame": Origin(digest(plan.look_choice, image), digest(look, image)),
            "prompt": Origin(case.prompt_choice, digest(case.prompt)),
            "duration": Origin(timing, timing),
            "frame count": Origin(digest(plan.model_choice, timing), str(frame_count)),
        }
        if case.source:
            source_choice = digest(case.source.arm, plan.law_choice)
            origins["source"] = Origin(source_choice, digest(case.source.identity(plan.law)))
        fields = {"key": case.key, "label": case.label, "frame": case.frame}
        return Request(**fields, targets=targets, origins=origins)

    return list(map(build_request, plan.cases))


def build_request_lines(plan: Plan, store: Store) -> list[Line]:
    """The plan's ledger lines. A recorded video keeps its values, under the current choices."""
    ledgers = list_ledgers(store)
    recorded = {x.key: x for each in ledgers for x in parse_lines(each, "request", "key", Request)}
    lines = []
    for request in build_requests(plan, store):
        old = recorded.get(request.key, request).origins
        origins = {
            name: Origin(origin.choice, old.get(name, origin).value)
            if name in KEPT_VALUES
            else origin
            for name, origin in request.origins.items()
        }
        lines.append(request.model_copy(update={"origins": origins}).to_line())
    return lines


def list_recorded_frames(store: Store) -> set[str]:
    """The keys of all first frames that a ledger pins or that a request names."""
    frames = set()
    for ledger in list_ledgers(store):
        frames |= {key for _, key in ledger.list_lines(*PIN_KINDS)}
        frames |= {request.frame for request in parse_lines(ledger, "request", "key", Request)}
    return frames


class RequestRecord:
    """The requests of generated videos in all ledgers, as they apply to one plan."""

    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._plan = store, plan
        self._is_same_target = cache(_is_same_target)
        self._requests: dict[str, list[tuple[Request, bool]]] = defaultdict(list)
        self._unrecorded: dict[str, list[str]] = defaultdict(list)
        ledgers = list_ledgers(store)
        self._listed_keys = {key for ledger in ledgers for key in ledger.entries("video")}
        for ledger in ledgers:
            requests = parse_lines(ledger, "request", "key", Request)
            is_own = ledger.path.stem == plan.subject
            for request in requests:
                self._requests[request.label].append((request, is_own))
            recorded_keys = {request.key for request in requests}
            for key, label in ledger.list_lines("video") if is_own else ():
                if key not in recorded_keys:
                    self._unrecorded[label].append(key)

    def adopt_videos(self) -> Plan:
        """The plan with the key, frame, scene and prompt of each video that already exists."""
        plan = self._plan
        if not (self._requests or self._unrecorded):
            return plan
        format_1 = Format1Study(self._store)
        cases = []
        for case, current in zip(plan.cases, build_requests(plan, self._store), strict=True):
            if recorded := self.find_match(current):
                case = self._apply_request(case, current, recorded)
            elif self._unrecorded:
                case = self._adopt_unrecorded(case, current.origins["model"].value, format_1)
            cases.append(case)
        return plan.model_copy(update={"cases": tuple(cases)})

    def find_match(self, current: Request) -> Request | None:
        """Of the generated videos that answer `current`, the one with the most equal values."""
        matches = [
            recorded
            for recorded, is_own in self._requests[current.label]
            if not self._list_changes(current, recorded, is_own) and self._exists(recorded.key)
        ]

        def count_equal_values(recorded: Request) -> int:
            return sum(recorded.origins[n].value == o.value for n, o in current.origins.items())

        return max(matches, key=count_equal_values, default=None)

    def list_changed_inputs(self, current: Request) -> list[str] | None:
        """The inputs that differ from the subject's nearest video of this label, if it has one."""
        changes = [
            self._list_changes(current, recorded, is_own=True)
            for recorded, is_own in reversed(self._requests[current.label])
            if is_own and self._exists(recorded.key)
        ]
        return min(changes, key=len, default=None)

    def list_unrecorded_keys(self, label: str) -> list[str]:
        """The subject's listed videos of `label` whose inputs are not recorded."""
        return self._unrecorded.get(label, [])

    def _exists(self, key: str) -> bool:
        return key in self._listed_keys or bool(self._store.shelf(KEPT_VIDEOS).find(key))

    def _list_changes(self, current: Request, recorded: Request, is_own: bool) -> list[str]:
        changes = []
        for name in current.origins | recorded.origins:
            new, old = current.origins.get(name), recorded.origins.get(name)
            if new and old and new.value == old.value:
                continue
            is_kept = (
                new and old and new.choice == old.choice and self._plan.keep_inputs is not False
            )
            if is_kept and name == "model":
                is_kept = is_own and all(
                    map(self._is_same_target, recorded.targets, current.targets, strict=False)
                )
            if not is_kept:
                changes.append(name)
        return [name for name in changes if not IMPLIED_BY.get(name, set()) & set(changes)]

    def _apply_request(self, case: Case, current: Request, recorded: Request) -> Case:
        update: dict[str, object] = {"key": recorded.key, "frame": recorded.frame}
        scene, prompt = recorded.origins["scene"], recorded.origins["prompt"]
        if scene.value != current.origins["scene"].value:
            variants = (data for each in self._list_inputs(scene.choice) for data in each.value)
            scenes = (Scene.model_validate(data) for data in variants)
            same_name = (each for each in scenes if each.name == case.scene.name)
            by_digest = {digest(geometry(each)): each for each in same_name}
            update["scene"] = _require_value(by_digest, scene.value, case, "scene")
        if prompt.value != current.origins["prompt"].value:
            templates = (
                text for each in self._list_inputs(prompt.choice) for _, text in each.value
            )
            texts = (fill_prompt(template, case.scene) for template in templates)
            update["prompt"] = _require_value(
                {digest(t): t for t in texts}, prompt.value, case, "prompt"
            )
        return case.model_copy(update=update)

    def _list_inputs(self, choice: str) -> Iterable[Input]:
        return self._inputs_by_choice.get(choice, ())

    @cached_property
    def _inputs_by_choice(self) -> dict[str, list[Input]]:
        inputs = defaultdict(list)
        for ledger in list_ledgers(self._store):
            for recorded in parse_lines(ledger, "input", "choice", Input):
                inputs[recorded.choice].append(recorded)
        return inputs

    def _adopt_unrecorded(self, case: Case, model_digest: str, format_1: Format1Study) -> Case:
        for frame in format_1.list_frame_keys(self._plan.drawing(case).identity):
            key = compute_video_key(self._plan, model_digest, case, frame)
            if key in self._listed_keys:
                return case.model_copy(update={"key": key, "frame": frame})
        return case


def _require_value[T](values: dict[str, T], value_digest: str, case: Case, name: str) -> T:
    if value_digest not in values:
        raise InputError(
            f"ledger/ lists {case.label}, but no `input` line with its {name}; restore the ledgers "
            "from Git"
        )
    return values[value_digest]


def _is_same_target(old: str, new: str) -> bool:
    """Whether the dotted name `old` still names the object `new`, or has been removed."""
    if old == new:
        return True
    module_name, _, attribute = old.partition(":") if ":" in old else old.rpartition(".")
    try:
        module = importlib.import_module(module_name)
        return not hasattr(module, attribute) or pkgutil.resolve_name(old) is pkgutil.resolve_name(
            new
        )
    except ModuleNotFoundError as error:
        return f"{module_name}.".startswith(f"{error.name}.")
    except Exception:  # The user's module exists and fails here, so it has not moved.
        return False
