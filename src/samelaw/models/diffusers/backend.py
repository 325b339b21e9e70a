"""Videos from an image-to-video pipeline of Diffusers, in this process."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import model_validator

from samelaw.errors import InputError
from samelaw.models.base import Ask, Generator, Request
from samelaw.models.diffusers.settings import LTX, LTX_CONDITION, WAN, Settings, Weights

EXTRA = ("torch", "diffusers", "transformers", "accelerate")


class DiffusersBackend(Settings, Generator):
    kind: ClassVar[str] = "diffusers"

    @model_validator(mode="after")
    def _every_setting_has_an_effect(self) -> Self:
        is_fixed = bool(self.sigmas or self.shift)
        if bool(self.sigmas) + bool(self.shift) + bool(self.scheduler) > 1:
            raise ValueError("give only one of scheduler, shift and sigmas")
        if is_fixed and self.pipeline not in (WAN, LTX, LTX_CONDITION):
            raise ValueError(
                "shift and sigmas are for Wan and LTX; give other pipelines a scheduler"
            )
        if self.ancestral and not is_fixed:
            raise ValueError("ancestral needs shift or sigmas")
        if self.refining_sigmas and not (self.sigmas and self.pipeline == LTX):
            raise ValueError(f"refining_sigmas needs sigmas and the pipeline {LTX}")
        if self.image_strength < 1 and self.pipeline != LTX_CONDITION:
            raise ValueError(f"image_strength needs the pipeline {LTX_CONDITION}")
        return self

    @property
    def regenerates(self) -> bool:
        return self.pipeline in (WAN, LTX) and bool(self.sigmas or self.shift)

    @property
    def is_resolved(self) -> bool:
        return all(weights.is_pinned for weights in self.weights.values())

    def resolve_settings(self) -> dict[str, Any]:
        settings = self.model_dump(mode="json", exclude_defaults=True)
        overlay = {}
        for name, parts in (
            ("components", settings.get("components", {}).values()),
            ("loras", settings.get("loras", ())),
        ):
            for part in parts:
                if part.get("repo") and not (weights := _get_weights(part)).is_pinned:
                    part["revision"] = _fetch_commit(weights)
                    overlay[name] = settings[name]
        return overlay if self.is_pinned else overlay | {"revision": _fetch_commit(self)}

    def identity(self) -> dict[str, Any]:
        """Local weights count by their contents, wherever they lie."""
        settings = super().identity()
        for part in (
            settings,
            *settings.get("components", {}).values(),
            *settings.get("loras", ()),
        ):
            if "checkpoint" in part:
                part.update(checkpoint="local", repo=None, revision=None)
        return {name: settings[name] for name in settings if name not in ("limits", "requires")}

    def files(self) -> list[Path]:
        return [each.checkpoint for each in self.weights.values() if each.checkpoint]

    def check(self, ask: Ask) -> None:
        self.limits.check(ask)
        if self.shift and not ask.steps:
            raise InputError("backend.shift needs model.steps")
        fixed = len(self.sigmas) + len(self.refining_sigmas)
        if self.sigmas and ask.steps not in (None, fixed):
            raise InputError(f"backend.sigmas fixes {fixed} steps, so model.steps must be null")
        for setting, weights in self.weights.items():
            weights.validate_location(setting)

    def prepare(self, ask: Ask) -> dict[str, str]:
        """Refuses what can be refused before the weights are fetched, and then loads them."""
        _require_extra()
        for setting, weights in self.weights.items():
            if not weights.is_pinned:
                raise InputError(
                    f"{setting}.revision of {weights.repo} is not resolved to a commit; set it to "
                    f"the SHA that `hf models info {weights.repo} --expand sha` prints"
                )
        if absent := [name for name in self.requires if not find_spec(name)]:
            raise InputError(f"{self.pipeline} also needs `pip install {' '.join(absent)}`")
        from samelaw.models.diffusers import loading, sampling

        sampling.check_call(self, ask)
        loaded = loading.loaded(self, anew_if_changed=True)
        return {name: version(name) for name in EXTRA} | {"device": loaded.device}

    def generate(self, request: Request, out: Path) -> None:
        from samelaw.models.diffusers import sampling
        from samelaw.render.video import write_frames

        write_frames(sampling.sample(self, request), out, request.fps)


def _require_extra() -> None:
    if not all(map(find_spec, EXTRA)):
        raise InputError(
            'backend=diffusers needs its extra: run `pip install -e ".[diffusers]"` in the '
            "directory of samelaw's source"
        )


def _get_weights(settings: dict[str, Any]) -> Weights:
    return Weights(**{name: settings.get(name) for name in Weights.model_fields})


def _fetch_commit(weights: Weights) -> str:
    """Return the commit of `weights.revision`, from the Hub or, offline, from its local cache."""
    _require_extra()
    import huggingface_hub
    from huggingface_hub.errors import RevisionResolutionError

    try:
        revision = huggingface_hub.resolve_revision(weights.location, revision=weights.revision)
        return str(revision.resolved)
    except (OSError, ValueError, RevisionResolutionError) as error:
        raise InputError(
            f"cannot resolve revision={weights.revision or 'main'} of {weights.repo}: "
            f"{' '.join(str(error).split())} Run `hf auth login` if the repository is gated, or "
            "set backend.revision=SHA or backend.checkpoint=DIR"
        ) from None
