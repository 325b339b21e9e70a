"""The shipped model files, on Diffusers' own pipeline classes with tiny random weights."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import av
import numpy as np
import pytest
from PIL import Image
from support.pictures import RIG, still
from support.studies import SMALL, new_study, results, samelaw

from samelaw.errors import InputError
from samelaw.families.regeneration import Source
from samelaw.models.base import Refused, Request
from samelaw.models.regeneration import source_frames
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace
from samelaw.vision.decode import probe
from samelaw.world.law import STATED_LAW

diffusers = pytest.importorskip("diffusers", reason='needs the extra: pip install ".[diffusers]"')

import torch  # noqa: E402
import transformers  # noqa: E402
from support import pipelines  # noqa: E402

from samelaw.models.diffusers import loading, sampling  # noqa: E402

# Deprecations within libraries: Transformers' `kernels`, Diffusers' LTX-2 and its MiniMax-H3.
pytestmark = pytest.mark.filterwarnings(
    "ignore:type builtins.* has multiple:DeprecationWarning",
    r"ignore:VideoStream\.(height|width) is deprecated:DeprecationWarning",
    "ignore:`torch.nn.utils.weight_norm` is deprecated:FutureWarning",
)

CHECKPOINTS = {
    "wan22_i2v_a14b": pipelines.wan_a14b,
    "wan22_ti2v_5b": pipelines.wan_5b,
    "ltx23_full": pipelines.ltx,
    "ltx25_full": pipelines.ltx,
    "ltx25_distilled": pipelines.ltx,
    "cosmos3_nano": pipelines.cosmos,
    "minimax_h3": pipelines.minimax,
}
SHORT_TEXT = {"arguments": {"max_sequence_length": 32}}
DISTILLED = [1.0, 0.99375, 0.9875, 0.98125, 0.975, 0.909375, 0.725, 0.421875]
REGENERATING = ["wan22_i2v_a14b", "ltx25_distilled"]


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    processor = transformers.Qwen3VLProcessor
    monkeypatch.setattr(processor, "from_pretrained", pipelines.minimax_processor)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    saved = cache(lambda build: pipelines.saved(build, tmp_path_factory.mktemp(build.__name__)))
    return lambda name: saved(CHECKPOINTS[name])


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, checkpoint):
    """A shipped model's back end, and a small request under its settings."""
    folder = tmp_path_factory.mktemp("scene")
    still(RIG).save(folder / "still")
    Image.fromarray(still(RIG).first_frame).save(folder / "frame.png")
    model_of = cache(lambda name: compose(Workspace(folder), [f"model={name}"]).model)

    def build(name, **changes):
        model = model_of(name)
        settings = {"checkpoint": checkpoint(name), "device": "cpu", "dtype": "float32"}
        settings = model.backend | settings | {"requires": []}
        if name.startswith(("wan", "ltx")):
            settings["arguments"] = settings.get("arguments", {}) | SHORT_TEXT["arguments"]
        request = Request(
            key="key",
            scene=RIG,
            law=STATED_LAW,
            first_frame=folder / "frame.png",
            still=folder / "still",
            prompt="A ball rolls.",
            negative_prompt="hands" * model.negative,
            names_outcome=False,
            seed=0,
            duration=0.5,
            frames=124 if name == "minimax_h3" else 9,
            fps=model.fps,
            canvas=(128, 64) if name.startswith("ltx") else (64, 32),
            steps=model.steps,
            guidance=model.guidance,
        )
        backend = model.model_copy(update={"backend": settings | changes}).load_backend()
        backend.check(request)
        backend.prepare(request)
        return backend, request

    return build


def regenerating(request, level, version="slowed"):
    return replace(request, source=Source(version=version, level=level), negative_prompt="")


@contextmanager
def watching(backend):
    """What each of the pipeline's transformers is called with."""
    calls, parts = [], loading.loaded(backend).pipeline.components

    def hook(name):
        return lambda _, __, given: calls.append(SimpleNamespace(name=name, **given))

    names = [name for name in parts if name.startswith("transformer") and parts[name]]
    handles = [parts[n].register_forward_pre_hook(hook(n), with_kwargs=True) for n in names]
    yield calls
    for handle in handles:
        handle.remove()


def levels(calls):
    return [call.timestep.max().item() / 1000 for call in calls]


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n in REGENERATING else pytest.mark.slow) for n in CHECKPOINTS],
)
def test_equal_seeds_give_equal_frames_and_each_input_counts(tiny, name, tmp_path):
    backend, request = tiny(name)
    request = replace(request, steps=request.steps and 2)
    first = sampling.sample(backend, request)
    Image.new("RGB", (1280, 720), "white").save(tmp_path / "white.png")
    changes = [{"seed": 1}, {"prompt": "It falls."}, {"first_frame": tmp_path / "white.png"}]
    changes += [{"negative_prompt": "people"}] * bool(request.negative_prompt)
    for change in changes:
        assert not np.array_equal(sampling.sample(backend, replace(request, **change)), first)
    assert first.shape == (request.frames, *request.canvas[::-1], 3)
    assert np.array_equal(sampling.sample(backend, request), first)


@pytest.mark.parametrize("name", REGENERATING)
def test_equal_seeds_give_equal_regenerations(tiny, name):
    backend, request = tiny(name)
    request = regenerating(request, 0.5)
    first = sampling.sample(backend, request)
    others = [regenerating(request, 0.6), regenerating(request, 0.5, "exact")]
    for other in (*others, replace(request, seed=1)):
        assert not np.array_equal(sampling.sample(backend, other), first)
    assert np.array_equal(sampling.sample(backend, request), first)


@pytest.mark.parametrize("name", REGENERATING)
def test_without_noise_a_regeneration_is_the_source_through_the_autoencoder(tiny, name):
    backend, request = tiny(name)
    request = regenerating(request, 1e-5)
    vae = loading.loaded(backend).pipeline.vae
    frames = np.stack(list(source_frames(request.source, request)))
    with torch.no_grad():
        latents = vae.encode(torch.tensor(frames / 127.5 - 1).float().permute(3, 0, 1, 2)[None])
        decoded = vae.decode(latents.latent_dist.mean).sample[0].permute(1, 2, 3, 0).numpy()
    expected = (127.5 * (decoded + 1)).clip(0, 255)
    assert np.abs(sampling.sample(backend, request) - expected).max() <= 1
    assert np.abs(sampling.sample(backend, regenerating(request, 0.9)) - expected).max() > 10


def test_wan_takes_eight_steps_with_each_expert_at_shift_five(tiny):
    backend, request = tiny("wan22_i2v_a14b")
    with watching(backend) as calls:
        sampling.sample(backend, request)
    guided = calls[::2]
    assert [call.name for call in guided] == ["transformer"] * 8 + ["transformer_2"] * 8
    assert levels(guided)[::4] == pytest.approx([1, 15 / 16, 5 / 6, 5 / 8])


def test_wan_regenerates_from_the_level_with_the_noise_of_its_own_version(tiny):
    backend, request = tiny("wan22_i2v_a14b")
    starts = {}
    for level in (None, 1e-5, 0.9):
        with watching(backend) as calls:
            sampling.sample(backend, regenerating(request, level) if level else request)
        starts[level] = calls[0].hidden_states[:, :16].numpy()
    assert starts[0.9] == pytest.approx(0.1 * starts[1e-5] + 0.9 * starts[None], abs=1e-4)
    assert levels(calls[::2])[:4] == pytest.approx([0.9, 25 / 28, 45 / 52, 5 / 6])
    assert [call.name for call in calls[::2]] == ["transformer"] * 3 + ["transformer_2"] * 8


def test_distilled_ltx_takes_eight_unguided_steps_at_half_size_and_then_three(tiny):
    backend, request = tiny("ltx25_distilled")
    with watching(backend) as calls:
        sampling.sample(backend, request)
    assert levels(calls) == pytest.approx(DISTILLED + DISTILLED[5:])
    assert [(call.width, call.height) for call in calls] == [(2, 1)] * 8 + [(4, 2)] * 3
    assert {len(call.hidden_states) for call in calls} == {1}


def test_ltx_regenerates_from_the_level_and_keeps_the_first_frame_clean(tiny):
    backend, request = tiny("ltx25_distilled")
    request, starts = replace(request, frames=57), {}
    for level in (1e-5, 1.0, 0.8):
        with watching(backend) as calls:
            sampling.sample(backend, regenerating(request, level))
        starts[level] = calls[0].hidden_states[0].numpy()
    assert levels(calls) == pytest.approx([0.8, 0.725, 0.421875])
    assert starts[0.8] == pytest.approx(0.2 * starts[1e-5] + 0.8 * starts[1.0], abs=1e-3)
    assert starts[1.0][:8] == pytest.approx(starts[1e-5][:8])
    for noise in (starts[1.0][8:], calls[0].audio_hidden_states.numpy() / 0.8):
        assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.15)


def test_ltx_dev_has_its_own_transformer_schedule_and_first_frame_strength(tiny, checkpoint):
    backend, request = tiny("ltx25_full")
    with watching(backend) as calls:
        sampling.sample(backend, replace(request, steps=3))
    full = diffusers.AutoModel.from_pretrained(f"{checkpoint('ltx25_full')}/transformer_full")
    used = loading.loaded(backend).pipeline.transformer
    assert torch.equal(used.proj_in.weight, full.proj_in.weight)
    assert calls[0].timestep[0, :8].tolist() == pytest.approx([300] * 8)
    assert levels(calls)[-1] == pytest.approx(0.1)
    assert {call.fps for call in calls} == {24}


@pytest.mark.parametrize(("name", "shift"), [("wan22_ti2v_5b", 8), ("cosmos3_nano", 10)])
def test_unipc_has_the_papers_shift(tiny, name, shift):
    backend, request = tiny(name)
    sampling.sample(backend, replace(request, steps=2))
    scheduler = loading.loaded(backend).pipeline.scheduler
    assert isinstance(scheduler, diffusers.UniPCMultistepScheduler)
    assert scheduler.sigmas[1].item() == pytest.approx(shift / (shift + 1), abs=1e-3)


@pytest.mark.slow
def test_minimax_is_evaluated_once_for_each_step(tiny):
    backend, request = tiny("minimax_h3")
    with watching(backend) as calls:
        sampling.sample(backend, replace(request, steps=3))
    assert len(calls) == 3


def test_the_file_holds_the_frames_at_the_models_rate(tiny, tmp_path, monkeypatch):
    backend, request = tiny("wan22_i2v_a14b")
    colours = np.array([[230, 120, 20], [20, 200, 60], [40, 60, 220]] * 3, np.uint8)
    frames = np.broadcast_to(colours[:, None, None], (9, 32, 64, 3))
    monkeypatch.setattr(sampling, "sample", lambda *_: frames)
    backend.generate(request, tmp_path / "video.mp4")
    with av.open(tmp_path / "video.mp4") as file:
        decoded = list(file.decode(video=0))
    assert [frame.time for frame in decoded] == pytest.approx(np.arange(9) / 16)
    shown = np.array([frame.to_ndarray(format="rgb24") for frame in decoded])
    assert np.abs(shown.astype(int) - frames).max() <= 4


def test_weights_load_once_and_again_only_for_a_changed_checkpoint(tiny, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint("wan22_ti2v_5b"), tmp_path / "latest")
    backend, request = tiny("wan22_ti2v_5b", checkpoint=folder)
    request, first = replace(request, steps=2), loading.loaded(backend)
    old = sampling.sample(backend, request)
    other, _ = tiny("wan22_ti2v_5b", checkpoint=folder, scheduler={})
    assert not np.array_equal(sampling.sample(other, request), old)
    assert loading.loaded(other) is first

    shutil.rmtree(folder)
    pipelines.saved(pipelines.wan_5b, folder, seed=1)
    assert np.array_equal(sampling.sample(backend, request), old)
    backend.prepare(request)
    assert not np.array_equal(sampling.sample(backend, request), old)


@pytest.mark.slow
def test_a_fine_tuned_transformer_or_a_lora_changes_the_video(tiny, tmp_path):
    from peft import LoraConfig, get_peft_model_state_dict

    tuned = pipelines.wan_transformer(16)
    tuned.save_pretrained(tmp_path / "tuned")
    tuned.add_adapter(LoraConfig(r=2, target_modules=["to_v"], init_lora_weights=False))
    diffusers.WanPipeline.save_lora_weights(tmp_path / "lora", get_peft_model_state_dict(tuned))
    lora = {"checkpoint": tmp_path / "lora/pytorch_lora_weights.safetensors"}

    def video(**changes):
        backend, request = tiny("wan22_ti2v_5b", **changes)
        return sampling.sample(backend, replace(request, steps=2))

    plain = video()
    assert np.array_equal(video(loras=[lora | {"scale": 0}]), plain)
    assert not np.array_equal(video(loras=[lora]), plain)
    replaced = video(components={"transformer": {"checkpoint": tmp_path / "tuned"}})
    assert not np.array_equal(replaced, plain)


@pytest.mark.slow
@pytest.mark.parametrize("name", REGENERATING)
def test_offloading_changes_frame_only_by_rounding(tiny, name):
    def videos(**changes):
        backend, request = tiny(name, **changes)
        request = replace(request, steps=request.steps and 2)
        return [sampling.sample(backend, each) for each in (request, regenerating(request, 0.5))]

    # Plain "cpu" skips the hooks.
    assert np.abs(np.array(videos(device="cpu:0"), int) - videos()).max() <= 1


@pytest.mark.parametrize("name", CHECKPOINTS)
@pytest.mark.slow
def test_each_model_runs_at_its_own_precision(tiny, name, tmp_path):
    shipped = compose(Workspace(tmp_path), [f"model={name}"]).model.load_backend()
    backend, request = tiny(name, dtype=shipped.dtype)
    request = replace(request, steps=request.steps and 2)
    assert loading.loaded(backend).pipeline.transformer.dtype == torch.bfloat16
    for each in [request] + [regenerating(request, 0.5)] * backend.regenerates:
        assert sampling.sample(backend, each).std() > 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pipeline": "WanPipline"}, "cannot load the class WanPipline"),
        ({"pipeline": "WanPipeline"}, "not image-to-video"),
        ({"arguments": {"guidance_scal": 2}}, "backend.arguments: .* takes no guidance_scal"),
        ({"arguments": {"num_frames": 5}}, "num_frames comes from the model's file"),
        ({"inputs": {"fps": "frame_rate"}}, "backend.inputs: .* takes no frame_rate"),
        ({"load": {"boundary": 0.5}}, "backend.load: .* takes no boundary"),
        ({"scheduler": {"shift": 8}}, "backend.scheduler: .* takes no shift"),
        ({"components": {"transformer": {"subfolder": "absent"}}}, "cannot load"),
        ({"checkpoint": Path(__file__).parent}, "model_index.json"),
        ({"dtype": {"vea": "float32"}}, "backend.dtype: .* takes no vea"),
        ({"device": "gpu"}, "backend.device"),
        ({"requires": ["a_package_that_is_absent"]}, "pip install a_package_that_is_absent"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tiny, changes, cause):
    with pytest.raises(InputError, match=cause):
        sampling.sample(*tiny("wan22_ti2v_5b", **changes))


@pytest.mark.slow
def test_a_damaged_checkpoint_is_named(tiny, checkpoint, tmp_path):
    for name in ("wan22_ti2v_5b", "minimax_h3"):
        folder = shutil.copytree(checkpoint(name), tmp_path / name)
        (folder / "text_encoder/model.safetensors").write_bytes(b"cut short")
        with pytest.raises(InputError, match=f"{folder}: cannot load"):
            tiny(name, checkpoint=folder)


@pytest.mark.parametrize(
    ("name", "offload", "expected"),
    [
        ("wan22_ti2v_5b", "none", "try backend.offload=model or a device"),
        ("wan22_ti2v_5b", "model", "try backend.offload=sequential or a device"),
        ("wan22_ti2v_5b", "sequential", "try a device"),
        pytest.param("minimax_h3", "model", "try a device", marks=pytest.mark.slow),
    ],
)
def test_out_of_memory_at_load_names_only_settings_that_help(
    tiny, monkeypatch, name, offload, expected
):
    monkeypatch.setattr(loading, "_in_memory", [])
    monkeypatch.setattr(loading, "_place", Mock(side_effect=torch.OutOfMemoryError))
    with pytest.raises(InputError, match=f"out of memory while loading .*; {expected}"):
        tiny(name, offload=offload)


def test_out_of_memory_while_sampling_suggests_vae_tiling(tiny, monkeypatch):
    monkeypatch.setattr(sampling, "_video", Mock(side_effect=torch.OutOfMemoryError))
    with pytest.raises(InputError, match=r"^cpu ran .*; try \+backend.vae_tiling=true"):
        sampling.sample(*tiny("wan22_ti2v_5b", offload="sequential"))


def test_without_an_accelerator_nothing_loads_unasked(tiny, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    with pytest.raises(InputError, match=r"backend\.device=cpu"):
        tiny("wan22_ti2v_5b", device=None)


def test_a_video_that_is_not_what_was_asked_for_is_not_stored(tiny, tmp_path, monkeypatch):
    backend, request = tiny("wan22_ti2v_5b")
    request = replace(request, steps=2)
    with pytest.raises(InputError, match="asked for 12 frames"):
        backend.generate(replace(request, frames=12), tmp_path / "video.mp4")
    layer = loading.loaded(backend).pipeline.transformer.proj_out
    monkeypatch.setattr(layer, "bias", torch.nn.Parameter(layer.bias * torch.nan))
    with pytest.raises(InputError, match="NaN"):
        backend.generate(request, tmp_path / "video.mp4")
    assert not list(tmp_path.iterdir())


def test_cosmos_guardrail_gives_a_refusal(tiny, monkeypatch):
    from diffusers.pipelines.cosmos.pipeline_cosmos3_omni import CosmosSafetyChecker

    class Refusing(CosmosSafetyChecker):
        __init__ = to = check_text_safety = lambda *_: None

    backend, request = tiny("cosmos3_nano")
    monkeypatch.setitem(vars(loading.loaded(backend).pipeline), "safety_checker", Refusing())
    with pytest.raises(Refused, match="unsafe text"):
        sampling.sample(backend, request)


@pytest.mark.slow
def test_a_hub_model_is_read_at_its_commit(tiny, checkpoint, tmp_path, monkeypatch):
    repository = tmp_path / "models--lab--tiny"
    shutil.copytree(checkpoint("wan22_ti2v_5b"), repository / "snapshots" / ("a" * 40))
    pipelines.saved(pipelines.wan_5b, repository / "snapshots" / ("b" * 40), seed=1)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("b" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def video(**changes):
        backend, request = tiny("wan22_ti2v_5b", **changes)
        return sampling.sample(backend, replace(request, steps=2))

    hub = {"checkpoint": None, "repo": "lab/tiny"}
    assert np.array_equal(video(**hub, revision="a" * 40), video())
    assert not np.array_equal(video(**hub, revision="b" * 40), video())
    with pytest.raises(InputError, match="lab/tiny: cannot load"):
        video(**hub, revision="c" * 40)


@pytest.mark.slow
@pytest.mark.parametrize("name", REGENERATING)
def test_a_study_generates_and_regenerates_with_one_load(name, checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(new_study(tmp_path / "study", experiments=None, overrides=["render=draft"]))
    folder = shutil.copytree(checkpoint(name), tmp_path / "weights")
    loads, load = [], loading._load
    monkeypatch.setattr(loading, "_load", lambda settings: loads.append(settings) or load(settings))
    overrides = [f"model={name}", f"backend.checkpoint={folder}", "backend.device=cpu"]
    overrides += ["backend.dtype=float32", "model.canvas=[128,64]", "duration=0.5", "subject=tiny"]
    overrides += ["experiment=regeneration", "model.noise_levels=[0.5]"]
    overrides += ["experiment.regeneration.select.scenes=[source_track_f3_00]"]
    assert samelaw("run", *overrides) == 2  # No video is readable.
    videos = results(Path())["tiny"].videos
    assert len({video.file.read_bytes() for video in videos}) == len(videos) == 5
    assert len(loads) == 1
    assert not any(video.clip.trackable for video in videos)  # Random weights draw no scene.


@pytest.mark.slow
def test_another_pipeline_needs_only_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipelines.saved(pipelines.cogvideox, tmp_path / "weights")
    model = ["model=own", "model.canvas=[64,32]", "model.fps=8", "model.frame_step=8"]
    backend = ["backend=diffusers", "backend.pipeline=CogVideoXImageToVideoPipeline"]
    backend += ["backend.checkpoint=weights", "backend.device=cpu", "model.steps=2"]
    study = ["experiment=tracks", "duration=1", "seeds=[0,1]", *SMALL]
    assert samelaw("run", *model, *backend, *study) == 2  # No video is readable.
    [result] = results(tmp_path).values()
    assert [probe(video.file) for video in result.videos] == [(9, 8, (64, 32))] * 2
    assert not result.synthetic
