"""Calls a loaded pipeline for one request: from its first frame, or from its noised source."""

import inspect
from collections.abc import Sequence
from typing import Any

import diffusers
import numpy as np
import torch

from samelaw.errors import InputError
from samelaw.families.regeneration import Source
from samelaw.models.base import Ask, Refused, Request
from samelaw.models.diffusers.loading import (
    Loaded,
    class_named,
    explain_out_of_memory,
    is_modular,
    loaded,
    refuse_unknown,
)
from samelaw.models.diffusers.settings import LTX_CONDITION, MINIMAX, WAN, Input, Settings
from samelaw.models.regeneration import source_frames
from samelaw.render.film import Picture

# What pipelines call each input. The first that a pipeline takes is used.
USUAL_NAMES: dict[Input, tuple[str, ...]] = {
    "image": ("image", "conditions"),
    "prompt": ("prompt",),
    "negative_prompt": ("negative_prompt",),
    "width": ("width",),
    "height": ("height",),
    "frames": ("num_frames",),
    "fps": ("frame_rate", "fps"),
    "steps": ("num_inference_steps",),
    "guidance": ("guidance_scale",),
}
SECOND_STREAM = 2**31  # Above every seed, and within the 32 bits that Torch's generator reads.


def check_call(settings: Settings, ask: Ask) -> None:
    """Raises InputError if the pipeline's class does not take what it would be given."""
    _arguments(settings, ask, image=None)


def sample(settings: Settings, request: Request) -> Picture:
    """The video's RGB frames. The seed fixes all noise; the first is alike on every device."""
    models = loaded(settings)
    arguments = _arguments(settings, request, _image(settings, request))
    arguments["generator"] = torch.Generator().manual_seed(request.seed)
    torch.manual_seed(request.seed + SECOND_STREAM)  # Schedulers' steps are given no generator.
    try:
        with torch.no_grad(), explain_out_of_memory(settings, models.device, is_loading=False):
            video = _video(models, settings, request, arguments)
    except InputError:
        raise
    except ValueError as error:
        if "Guardrail" in str(error):
            raise Refused(str(error)) from None
        raise InputError(f"{settings.pipeline}: {error}") from None
    return _checked(np.asarray(video), settings, request)


def _arguments(settings: Settings, ask: Ask, image: Any) -> dict[str, Any]:
    kind = class_named(settings.pipeline, "backend.pipeline")
    takes, values = _parameters(kind), _values(settings, ask, image)
    refuse_unknown(settings.arguments, takes, "backend.arguments", settings.pipeline)
    renamed = filter(None, settings.inputs.values())
    refuse_unknown(renamed, takes, "backend.inputs", settings.pipeline)
    arguments: dict[str, Any] = {"output_type": "np"}
    for field, value in values.items():
        usual = next((name for name in USUAL_NAMES[field] if name in takes), None)
        if name := settings.inputs.get(field, usual):
            arguments[name] = value
        elif field == "image" or (field != "fps" and field not in settings.inputs):
            advice = (
                "so it is not image-to-video, or calls it" if field == "image" else "or calls it"
            )
            raise InputError(
                f"{settings.pipeline} takes no {field}, {advice} otherwise; "
                f"set backend.inputs.{field} to its name" + (", or to null" * (field != "image"))
            )
    if taken := sorted(settings.arguments.keys() & {*arguments, "generator"}):
        raise InputError(f"backend.arguments: {', '.join(taken)} comes from the model's file")
    return arguments | settings.arguments


def _parameters(kind: Any) -> list[str]:
    if is_modular(kind):
        return list(getattr(diffusers, kind.default_blocks_name)().input_names)
    return list(inspect.signature(kind.__call__).parameters)


def _values(settings: Settings, ask: Ask, image: Any) -> dict[Input, Any]:
    """The inputs that the request sets."""
    values: dict[Input, Any] = {
        "prompt": ask.prompt,
        "negative_prompt": ask.negative_prompt or None,
        "width": ask.canvas[0],
        "height": ask.canvas[1],
        "frames": ask.frames,
        "fps": int(ask.fps) if ask.fps == int(ask.fps) else ask.fps,
        # MiniMax-H3 counts the final level, 0, as a step.
        "steps": ask.steps and ask.steps + (settings.pipeline == MINIMAX),
        "guidance": ask.guidance,
    }
    return {"image": image, **{field: v for field, v in values.items() if v is not None}}


def _image(settings: Settings, request: Request) -> Any:
    if settings.pipeline != LTX_CONDITION:
        return request.image()
    from diffusers.pipelines.ltx2.pipeline_ltx2_condition import LTX2VideoCondition

    return LTX2VideoCondition(request.image(), index=0, strength=settings.image_strength)


def _video(models: Loaded, settings: Settings, request: Request, arguments: dict[str, Any]) -> Any:
    def call(sigmas: Sequence[float], **changes: Any) -> Any:
        models.pipeline.scheduler = _scheduler(models, settings, sigmas)
        return models.pipeline(**arguments | changes)

    sigmas = settings.schedule(request)
    if is_modular(type(models.pipeline)):
        return call(sigmas, output="videos")
    if request.source:
        start = _wan_start if settings.pipeline == WAN else _ltx_start
        return call(sigmas, **start(models, request.source, request, arguments["generator"]))[0]
    if not settings.refining_sigmas:
        return call(sigmas)[0]
    width, height = request.canvas
    draft = call(sigmas, width=width // 2, height=height // 2, output_type="latent")
    latents = models.upsampler(latents=draft.frames, output_type="latent").frames
    sigmas = settings.refining_sigmas
    return call(sigmas, latents=latents, audio_latents=draft.audio, noise_scale=sigmas[0])[0]


def _scheduler(models: Loaded, settings: Settings, sigmas: Sequence[float]) -> Any:
    if sigmas:
        return _fixed_euler(sigmas, settings.ancestral)
    changes = dict(settings.scheduler)
    name = changes.pop("class", None)
    kind = class_named(name, "backend.scheduler.class") if name else type(models.scheduler)
    refuse_unknown(changes, inspect.signature(kind).parameters, "backend.scheduler", kind.__name__)
    return kind.from_config(models.scheduler.config, **changes)


def _fixed_euler(levels: Sequence[float], ancestral: bool) -> Any:
    """Steps through these levels, whatever the pipeline asks for. Others would shift them again."""

    class FixedEuler(diffusers.LTXEulerAncestralRFScheduler):  # type: ignore[misc]
        def set_timesteps(
            self, steps: Any = None, device: Any = None, sigmas: Any = None, **_: Any
        ) -> None:
            super().set_timesteps(device=device, sigmas=[*levels, 0.0])
            self.timesteps: Any = self.timesteps[:-1]

    return FixedEuler(eta=float(ancestral))


def _encoded(models: Loaded, source: Source, request: Request) -> Any:
    """The source's latents, as the autoencoder gives them."""
    vae = models.pipeline.vae
    frames = torch.from_numpy(np.stack(list(source_frames(source, request))))
    video = (frames.permute(3, 0, 1, 2)[None] / 127.5 - 1).to(models.device, vae.dtype)
    return vae.encode(video).latent_dist.mode().float()


def _wan_start(models: Loaded, source: Source, request: Request, generator: Any) -> dict[str, Any]:
    """The noise is that of the image-to-video version with the same seed."""
    latents, config = _encoded(models, source, request).cpu(), models.pipeline.vae.config
    mean, spread = torch.tensor([config.latents_mean, config.latents_std]).view(2, 1, -1, 1, 1, 1)
    noise = torch.randn(latents.shape, generator=generator)
    return {"latents": (1 - source.level) * (latents - mean) / spread + source.level * noise}


def _ltx_start(models: Loaded, source: Source, request: Request, generator: Any) -> dict[str, Any]:
    """The pipeline normalises and noises both streams. The sound starts from its mean."""
    pipeline = models.pipeline
    hop = pipeline.audio_hop_length * pipeline.audio_vae_temporal_compression_ratio
    length = round(request.frames / request.fps * pipeline.audio_sampling_rate / hop)
    channels = pipeline.audio_vae.config.latent_channels
    sound = pipeline.audio_vae.latents_mean.float().view(1, channels, 1, -1)
    return {
        "latents": _encoded(models, source, request),
        "audio_latents": sound.repeat(1, 1, length, 1).to(models.device),
        "noise_scale": source.level,
    }


def _checked(video: Any, settings: Settings, request: Request) -> Picture:
    """A video that is not what was asked for must not be stored under the request's key."""
    video = video[0] if video.ndim == 5 else video
    width, height = request.canvas
    if video.shape != (request.frames, height, width, 3):
        raise InputError(
            f"{settings.pipeline} was asked for {request.frames} frames of {width}x{height} and "
            f"gave an array of shape {video.shape}; set model.canvas, model.frame_step and "
            "model.frame_offset to what it makes"
        )
    if not np.isfinite(video).all():
        raise InputError(f"{settings.pipeline} gave pixels that are NaN; try another backend.dtype")
    return np.asarray(np.rint(255 * video.clip(0, 1)), np.uint8)
