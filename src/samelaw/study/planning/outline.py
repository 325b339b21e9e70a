"""From a configuration to its plans, checked against what the model can serve."""

from collections.abc import Mapping, Sequence

from samelaw.errors import InputError
from samelaw.models.base import Backend
from samelaw.models.folder import FolderBackend
from samelaw.stats.clips import Design
from samelaw.study.planning.cases import Case, cases
from samelaw.study.planning.durations import round_durations
from samelaw.study.planning.folder_cases import folder_cases
from samelaw.study.planning.plan import Plan
from samelaw.study.planning.requests import RequestRecord
from samelaw.study.planning.scenes import ScenePool
from samelaw.study.settings.choices import LOOK, MODEL, NEGATIVE_PROMPT
from samelaw.study.settings.config import Config
from samelaw.study.storage.digests import digest
from samelaw.study.storage.inputs import Input, build_input
from samelaw.study.storage.store import Store

REVISIONS = "revisions"


def outline(subject: str, config: Config, store: Store, *, is_export: bool = False) -> list[Plan]:
    """One run's plan. Only the costly videos that exist already have keys.

    A folder that holds several models gives a plan for each.
    """
    backend = config.model.load_backend()
    is_recorded = is_export or not backend.synthetic
    pool = ScenePool(config, store, is_recorded=is_recorded)
    if isinstance(backend, FolderBackend):
        listings = backend.models(subject).items()
        found = {name: folder_cases(listing, config, pool) for name, listing in listings}
    else:
        found = {subject: round_durations(cases(config, pool), backend)}
    is_negative_sent = config.model.negative and "negative_prompt" not in backend.unsent
    plans = [
        Plan(
            subject=name,
            model=config.model,
            law=config.law,
            look=config.render,
            edition=config.edition,
            scene_set=str(config.scenes.folder or config.scenes.key),
            negative_prompt=config.prompt.negative if is_negative_sent else "",
            designs=_designs(config, own),
            cases=tuple(own),
            notes=tuple(notes),
            budget=config.budget if backend.paid else None,
            price=_price(config) if backend.paid else None,
            keep_inputs=config.keep_inputs,
            allow_mismatch=config.allow_mismatch,
        )
        for name, (own, notes) in found.items()
    ]
    if not isinstance(backend, FolderBackend):
        for path in backend.opaque_files():
            if not (path.exists() or store.weights.of_absent([path])):
                raise InputError(f"{config.model.name}: {path} does not exist")
        _refuse_unservable(plans[0], backend)
        _refuse_unsent(plans[0], backend.unsent)
    if is_recorded:
        plans = [_add_inputs(plan, config, pool) for plan in plans]
    if backend.costly and not is_export:
        plans = [RequestRecord(store, plan).adopt_videos() for plan in plans]
    return plans


def _price(config: Config) -> float | None:
    return config.price.get(config.model.name) if isinstance(config.price, dict) else config.price


def _refuse_unservable(plan: Plan, backend: Backend) -> None:
    for ask, case in {plan.ask(case): case for case in plan.cases}.items():
        try:
            if ask.source and not backend.regenerates:
                raise InputError("its back end cannot regenerate a video; see docs/regeneration.md")
            backend.check(ask)
        except InputError as error:
            raise InputError(
                f"{plan.model.name} cannot make {case.label} of {case.experiment}: {error}"
            ) from None


def _refuse_unsent(plan: Plan, unsent: Mapping[str, str]) -> None:
    """Videos must not stand for a seed, a length or a setting that their model never got."""
    model, lengths = plan.model, sorted({case.duration for case in plan.cases})
    clips = f"the length of its clips ({', '.join(f'{each:g}' for each in lengths)} s)"
    for field, is_used, what, otherwise in (
        ("seed", model.seeded, "the seed", "set model.seeded=false"),
        ("frames", len(lengths) > 1, clips, "run experiments of one length"),
        ("steps", model.steps is not None, "model.steps", "set model.steps=null"),
        ("guidance", model.guidance is not None, "model.guidance", "set model.guidance=null"),
    ):
        if is_used and field in unsent:
            raise InputError(f"{model.name} is never told {what}; {unsent[field]}, or {otherwise}")


def _designs(config: Config, chosen: list[Case]) -> tuple[Design, ...]:
    used = {case.experiment for case in chosen}
    return tuple(
        Design(title, tuple(each.all_arms), each.reference, each.analyses, config.model.seeded)
        for title, each in config.experiment.items()
        if title in used
    )


def _add_inputs(plan: Plan, config: Config, pool: ScenePool) -> Plan:
    """The plan with the inputs to record, and with the revisions that are recorded already."""
    choices, backend = config.choices, plan.model.load_backend()
    inputs = [each for name, each in choices.inputs.items() if backend.costly or name != MODEL]
    negative_choice = plan.negative_prompt and choices.inputs[NEGATIVE_PROMPT].choice
    update = {
        "inputs": (*inputs, *pool.inputs),
        "model_choice": digest(choices.inputs[MODEL].choice, negative_choice),
        "look_choice": choices.inputs[LOOK].choice,
        "law_choice": choices.compute_law_choice(),
    }
    plan = plan.model_copy(update=update)
    if not backend.is_resolved and (recorded := choices.record.find(_build_revisions(backend))):
        return _apply_revisions(plan, recorded)
    return plan


def resolve_revisions(plans: Sequence[Plan]) -> list[Plan]:
    """The plans with a commit for each unpinned revision. Uses the network, once for each model."""
    resolved: dict[str, Input] = {}
    pinned = []
    for plan in plans:
        if not (backend := plan.model.load_backend()).is_resolved:
            empty = _build_revisions(backend)
            if empty.choice not in resolved:
                resolved[empty.choice] = empty.model_copy(
                    update={"value": backend.resolve_settings()}
                )
            plan = _apply_revisions(plan, resolved[empty.choice])
        pinned.append(plan)
    return pinned


def _build_revisions(backend: Backend) -> Input:
    return build_input(REVISIONS, digest(REVISIONS, backend.identity()), {})


def _apply_revisions(plan: Plan, revisions: Input) -> Plan:
    model = plan.model.model_copy(update={"backend": plan.model.backend | revisions.value})
    return plan.model_copy(update={"model": model, "inputs": (*plan.inputs, revisions)})
