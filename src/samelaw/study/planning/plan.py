"""A subject's plan: its cases, each with the key of the one video that answers it."""

from collections.abc import Mapping, Sequence
from typing import Any

from samelaw.errors import InputError
from samelaw.models.base import OPERATING, Ask
from samelaw.render.look import Look
from samelaw.stats.clips import Design
from samelaw.study.planning.cases import Case
from samelaw.study.planning.frames import Drawing
from samelaw.study.settings.config import Model
from samelaw.study.storage.digests import code_digest, digest, own_code
from samelaw.study.storage.inputs import Input
from samelaw.study.storage.store import Store
from samelaw.world.base import Frozen
from samelaw.world.law import Law

SETTING_FIELDS = {"model", "law", "look", "edition", "scene_set", "negative_prompt"}


class Plan(Frozen):
    """All that the later stages know about a subject. `scene_set` is a key or a folder.

    `inputs` go into the ledger with the first video. Each `_choice` is the digest of the user's own
    settings for an input. A synthetic control has neither.
    """

    subject: str
    model: Model
    law: Law
    look: Look
    edition: int
    scene_set: str
    negative_prompt: str
    designs: tuple[Design, ...]
    cases: tuple[Case, ...]
    notes: tuple[str, ...] = ()
    budget: float | None = None
    price: float | None = None
    maker: str = ""
    keep_inputs: bool | None = None
    allow_mismatch: bool = False
    inputs: tuple[Input, ...] = ()
    model_choice: str = ""
    look_choice: str = ""
    law_choice: str = ""

    @property
    def is_paid(self) -> bool:
        return self.model.load_backend().paid

    def ask(self, case: Case) -> Ask:
        """What the model is asked for."""
        canvas, fps = self.model.output
        return Ask(
            prompt=case.prompt,
            negative_prompt="" if case.source else self.negative_prompt,
            seed=case.seed,
            duration=case.duration,
            frames=self.model.frame_count(case.duration),
            fps=fps,
            canvas=canvas,
            steps=self.model.steps,
            guidance=self.model.guidance,
            source=case.source,
        )

    def drawing(self, case: Case) -> Drawing:
        base = Drawing(case.base_scene, self.look, self.edition) if case.base_scene else None
        return Drawing(case.scene, self.look, self.edition, base, case.photograph)

    @property
    def drawings(self) -> list[Drawing]:
        """The first frames that the subject needs; clips made elsewhere need none."""
        return list(dict.fromkeys(self.drawing(case) for case in self.cases if not case.clip))

    @property
    def videos(self) -> dict[str, Case]:
        """One case for each distinct video, by key."""
        videos: dict[str, Case] = {}
        for case in self.cases:
            videos.setdefault(case.key, case)
        return videos


def merged(plans: Sequence[Plan]) -> list[Plan]:
    """One plan for each subject, holding the cases of all its runs."""
    by_subject: dict[str, Plan] = {}
    for plan in plans:
        first = by_subject.get(plan.subject, plan)
        if _setting(first) != _setting(plan):
            raise InputError(
                f"the subject {plan.subject} stands for runs with different models or settings; "
                "give each its own name"
            )
        if (first.budget, first.price) != (plan.budget, plan.price):
            raise InputError(
                f"the runs of {plan.subject} differ in budget or price; a comma makes a sweep, so "
                "write amounts with a decimal point and nothing between the thousands"
            )
        both = (first, plan)
        designs = {design.experiment: design for each in both for design in each.designs}
        union = {(c.experiment, c.base, c.arm, c.seed): c for each in both for c in each.cases}
        inputs = {item.choice: item for each in both for item in each.inputs}
        parts: dict[str, dict[Any, Any]] = {"designs": designs, "cases": union, "inputs": inputs}
        update = {name: tuple(part.values()) for name, part in parts.items()}
        by_subject[plan.subject] = plan.model_copy(update=update)
    return list(by_subject.values())


def _setting(plan: Plan) -> str:
    setting = plan.model_dump(include=SETTING_FIELDS)
    for name in OPERATING:
        setting["model"]["backend"].pop(name, None)
    return digest(setting)


def keyed(plan: Plan, frames: Mapping[str, str], store: Store) -> Plan:
    """The plan with its keys. `frames` maps a drawing's identity to its first frame's key."""
    made_by = ""
    if plan.cases and plan.cases[0].clip:
        clips = store.external_digests([case.clip for case in plan.cases if case.clip])
        updates = [
            {"key": digest(case.label, clip)} for case, clip in zip(plan.cases, clips, strict=True)
        ]
    else:
        made_by, is_synthetic = maker(plan, store), plan.model.load_backend().synthetic
        shown = {drawing: frames[drawing.identity] for drawing in plan.drawings}
        updates = []
        for case in plan.cases:
            frame = case.frame or shown[plan.drawing(case)]
            key = case.key or compute_video_key(
                plan, made_by, case, frame, is_synthetic=is_synthetic
            )
            updates.append({"frame": frame, "key": key})
    filled = (c.model_copy(update=update) for c, update in zip(plan.cases, updates, strict=True))
    return plan.model_copy(update={"cases": tuple(filled), "maker": made_by})


def maker(plan: Plan, store: Store) -> str:
    """Stands for the model. A costly one's leaves our code out: an upgrade must buy nothing."""
    model, backend = plan.model, plan.model.load_backend()
    files = store.external_digests(backend.opaque_files())
    code = (code_digest("controls"), plan.law) if backend.synthetic else plan.negative_prompt
    kind = backend.kind or model.backend["_target_"]
    files += [] if backend.costly else own_code([model.backend["_target_"]])
    return digest(kind, backend.identity(), files, model.output, model.steps, model.guidance, code)


def compute_video_key(
    plan: Plan, model_digest: str, case: Case, frame: str, *, is_synthetic: bool = False
) -> str:
    length = plan.model.frame_count(case.duration)
    # A control is told what a model has to see in the frame and the prompt.
    told = (case.scene, case.names_outcome, case.duration) if is_synthetic else None
    source = case.source.identity(plan.law) if case.source else ()
    return digest(model_digest, frame, case.prompt, case.seed, length, case.rerun, told, *source)
