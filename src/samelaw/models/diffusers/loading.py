"""Loads a pipeline's weights, and keeps them for as long as the same ones are asked for."""

import gc
import inspect
import pkgutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import diffusers
import torch
from safetensors import SafetensorError

from samelaw.errors import InputError
from samelaw.models.diffusers.settings import Component, Loading
from samelaw.models.settings import Stamps, stamps

HUB_OPTIONS = {"variant", "workflow"}


@dataclass
class Loaded:
    """`stamps` tell whether a local checkpoint has changed since. `scheduler` is its own."""

    settings: Loading
    stamps: Stamps
    pipeline: Any
    scheduler: Any
    upsampler: Any
    device: str


_in_memory: list[Loaded] = []  # At most one: two such models rarely fit.


def loaded(settings: Loading, *, anew_if_changed: bool = False) -> Loaded:
    """A checkpoint that changes during a run is not followed, since the run's keys name the old."""
    wanted = Loading(**{name: getattr(settings, name) for name in Loading.model_fields})
    if not any(
        each.settings == wanted and not (anew_if_changed and each.stamps != _stamps(wanted))
        for each in _in_memory
    ):
        _in_memory.clear()
        gc.collect()
        _in_memory.append(_load(wanted))
    return _in_memory[0]


def class_named(name: str, setting: str) -> Any:
    """A class of Diffusers, or any other by its dotted name."""
    try:
        return pkgutil.resolve_name(name) if "." in name else getattr(diffusers, name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{setting}: cannot load the class {name}: {error}") from None


def is_modular(kind: Any) -> bool:
    return issubclass(kind, diffusers.ModularPipeline)


def refuse_unknown(names: Iterable[str], known: Iterable[str], setting: str, owner: str) -> None:
    """Diffusers would ignore most misspelt names."""
    if unknown := sorted(set(names) - set(known)):
        raise InputError(f"{setting}: {owner} takes no {', '.join(unknown)}")


@contextmanager
def explain_out_of_memory(settings: Loading, device: str, *, is_loading: bool) -> Iterator[None]:
    """Raise InputError for an out-of-memory error, naming only settings that can still help."""
    phase = "loading" if is_loading else "sampling"
    try:
        yield
    except MemoryError:
        raise InputError(
            f"the host ran out of memory while {phase} {settings.location}; use a machine with "
            "more RAM, or raise hydra.launcher.mem_gb on Slurm"
        ) from None
    except torch.OutOfMemoryError:
        options = []
        if settings.offload == "none":
            options.append("backend.offload=model")
        # A modular pipeline has one offloading strategy.
        elif settings.offload == "model" and not is_modular(class_named(settings.pipeline, "")):
            options.append("backend.offload=sequential")
        if not (is_loading or settings.vae_tiling):
            options.append("+backend.vae_tiling=true (which generates every video anew)")
        options.append("a device with more free memory")
        raise InputError(
            f"{device} ran out of memory while {phase} with backend.offload={settings.offload}; "
            f"try {' or '.join(options)}"
        ) from None


def _load(settings: Loading) -> Loaded:
    kind, device = class_named(settings.pipeline, "backend.pipeline"), _device(settings)
    before = _stamps(settings)
    with _load_errors(settings), explain_out_of_memory(settings, device, is_loading=True):
        pipeline = (_modular if is_modular(kind) else _standard)(kind, settings)
        _add_loras(pipeline, settings)
        upsampler = _upsampler(pipeline, settings, device) if settings.refining_sigmas else None
        if settings.vae_tiling:
            pipeline.vae.enable_tiling()
        _place(pipeline, settings, device)
    pipeline.set_progress_bar_config(disable=True)
    return Loaded(settings, before, pipeline, pipeline.scheduler, upsampler, device)


def _device(settings: Loading) -> str:
    if settings.device is None:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        if accelerator is None:
            raise InputError(
                "Torch finds no accelerator, and a real model takes hours for each video without "
                "one; to go on all the same, add backend.device=cpu"
            )
        return str(accelerator.type)
    try:
        torch.empty(0, device=settings.device)
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"backend.device: Torch cannot use {settings.device}: {cause}") from None
    return settings.device


def _standard(kind: Any, settings: Loading) -> Any:
    takes = inspect.signature(kind).parameters
    refuse_unknown(settings.load, [*takes, *HUB_OPTIONS], "backend.load", kind.__name__)
    refuse_unknown(_dtypes(settings), [*takes, "default"], "backend.dtype", kind.__name__)
    refuse_unknown(settings.components, takes, "backend.components", kind.__name__)
    return kind.from_pretrained(
        settings.location,
        revision=settings.commit,
        dtype=_dtypes(settings),
        **settings.load,
        **_components(settings),
    )


def _modular(kind: Any, settings: Loading) -> Any:
    refuse_unknown(settings.load, ["workflow"], "backend.load", kind.__name__)
    pipeline = kind.from_pretrained(
        settings.location,
        revision=settings.commit,
        components_manager=diffusers.ComponentsManager(),
        **settings.load,
    )
    needed = pipeline.pretrained_component_names
    refuse_unknown(settings.components, needed, "backend.components", kind.__name__)
    pipeline.update_components(**_components(settings))
    # Its index may point elsewhere, to weights that nothing pins.
    pipeline.load_components(
        [name for name in needed if name not in settings.components],
        pretrained_model_name_or_path=settings.location,
        revision=settings.commit,
        dtype=_dtypes(settings),
    )
    if absent := [name for name in needed if getattr(pipeline, name) is None]:
        raise OSError(f"{', '.join(absent)} did not load, for the reasons above")
    return pipeline


def _upsampler(pipeline: Any, settings: Loading, device: str) -> Any:
    """LTX's pipeline that doubles the size of latents."""
    model = _component(settings, "latent_upsampler", Component(subfolder="latent_upsampler"))
    return diffusers.LTX2LatentUpsamplePipeline(vae=pipeline.vae, latent_upsampler=model.to(device))


def _components(settings: Loading) -> dict[str, Any]:
    return {name: _component(settings, name, part) for name, part in settings.components.items()}


def _component(settings: Loading, name: str, part: Component) -> Any:
    weights, dtypes = part if part.location else settings, _dtypes(settings)
    return diffusers.AutoModel.from_pretrained(
        weights.location,
        revision=weights.commit,
        subfolder=part.subfolder or None,
        dtype=dtypes.get(name, dtypes["default"]),
    )


def _dtypes(settings: Loading) -> dict[str, Any]:
    given = settings.dtype if isinstance(settings.dtype, dict) else {"default": settings.dtype}
    return {name: getattr(torch, each) for name, each in ({"default": "bfloat16"} | given).items()}


def _add_loras(pipeline: Any, settings: Loading) -> None:
    names = [f"lora_{index}" for index in range(len(settings.loras))]
    for name, lora in zip(names, settings.loras, strict=True):
        pipeline.load_lora_weights(
            lora.location,
            revision=lora.commit,
            weight_name=lora.file,
            adapter_name=name,
            **lora.arguments,
        )
    if names:  # This raises if a file held nothing for the pipeline's models.
        pipeline.set_adapters(names, [lora.scale for lora in settings.loras])


def _place(pipeline: Any, settings: Loading, device: str) -> None:
    if settings.offload == "none" or device == "cpu":
        pipeline.to(device)
    elif is_modular(type(pipeline)):
        pipeline._components_manager.enable_auto_cpu_offload(device, memory_reserve_margin="12GB")
    elif settings.offload == "model":
        pipeline.enable_model_cpu_offload(device=device)
    else:
        pipeline.enable_sequential_cpu_offload(device=device)


def _stamps(settings: Loading) -> Stamps:
    return stamps(each.checkpoint for each in settings.weights.values() if each.checkpoint)


@contextmanager
def _load_errors(settings: Loading) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, ImportError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{settings.location}: cannot load {settings.pipeline}: {cause}") from None
