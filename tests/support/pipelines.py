"""Checkpoints of Diffusers' real pipelines, with tiny random weights and the real strides."""

import json

import diffusers as d
import torch
import transformers as t
from tokenizers.pre_tokenizers import ByteLevel

WIDTH = 16  # Of every text encoder.
SPECIAL = ["<|endoftext|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
VOCABULARY = {token: n for n, token in enumerate([*SPECIAL, *sorted(ByteLevel.alphabet())])}
T5 = {"vocab_size": len(VOCABULARY), "d_model": WIDTH, "d_ff": 16, "num_layers": 1, "num_heads": 1}
TEXT = {
    "vocab_size": len(VOCABULARY),
    "hidden_size": WIDTH,
    "intermediate_size": 16,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "head_dim": 16,
}


def tokenizer():
    """One token a byte."""
    template = "{% for message in messages %}{{ message.content }}{% endfor %}"
    return t.Qwen2Tokenizer(
        vocab=VOCABULARY, merges=[], extra_special_tokens=SPECIAL[1:], chat_template=template
    )


def wan_vae():
    """With fewer channels, a random encoder can be blind to a small moving ball."""
    return d.AutoencoderKLWan(base_dim=8, dim_mult=[1, 1, 1, 1], num_res_blocks=1)


def wan_transformer(channels=36):
    sizes = {"text_dim": WIDTH, "freq_dim": 16, "ffn_dim": 16, "attention_head_dim": 12}
    return d.WanTransformer3DModel(
        in_channels=channels, num_attention_heads=1, num_layers=1, rope_max_seq_len=64, **sizes
    )


def _wan(**parts):
    return {
        "tokenizer": tokenizer(),
        "text_encoder": t.UMT5EncoderModel(t.UMT5Config(**T5)),
        "vae": wan_vae(),
        "scheduler": d.UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=3.0
        ),
        **parts,
    }


def wan_a14b(folder):
    parts = _wan(transformer=wan_transformer(), transformer_2=wan_transformer())
    d.WanImageToVideoPipeline(**parts, boundary_ratio=0.9).save_pretrained(folder)


def wan_5b(folder):
    """Like the real one, it is saved as a text-to-video pipeline."""
    parts = _wan(transformer=wan_transformer(16))
    d.WanPipeline(**parts, expand_timesteps=True).save_pretrained(folder)


def ltx_transformer():
    return d.LTX2VideoTransformer3DModel(
        in_channels=4,
        out_channels=4,
        num_attention_heads=1,
        attention_head_dim=16,
        cross_attention_dim=16,
        audio_in_channels=4,
        audio_out_channels=4,
        audio_num_attention_heads=1,
        audio_attention_head_dim=8,
        audio_cross_attention_dim=8,
        num_layers=1,
        caption_channels=WIDTH,
    )


def ltx(folder):
    """Laid out as LTX-2.5 is: with a second transformer and an upsampler beside the pipeline."""
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "image_size": 16}
    gemma = t.Gemma3Config(
        text_config=TEXT | {"num_hidden_layers": 1},
        vision_config=vision | {"num_hidden_layers": 1},
        mm_tokens_per_image=1,
    )
    sizes = {
        "num_attention_heads": 1,
        "attention_head_dim": WIDTH,
        "num_layers": 1,
        "num_learnable_registers": None,
    }
    connectors = {f"{s}_connector_{k}": v for s in ("video", "audio") for k, v in sizes.items()}
    vae = d.AutoencoderKLLTX2Video(
        latent_channels=4,
        block_out_channels=(8, 16, 32, 64),
        decoder_block_out_channels=(8, 16, 32),
        layers_per_block=(1,) * 5,
        decoder_layers_per_block=(1,) * 4,
        decoder_spatial_padding_mode="zeros",
        spatial_compression_ratio=32,
        temporal_compression_ratio=8,
    )
    sound = d.AutoencoderKLLTX2Audio(
        base_channels=4, ch_mult=(1,), num_res_blocks=1, latent_channels=2, mel_bins=8
    )
    for each in (vae, sound):
        each.latents_mean.uniform_(1, 2)
        each.latents_std.uniform_(2, 3)
    d.LTX2ImageToVideoPipeline(
        scheduler=d.FlowMatchEulerDiscreteScheduler(),
        vae=vae,
        audio_vae=sound,
        text_encoder=t.Gemma3ForConditionalGeneration(gemma),
        tokenizer=tokenizer(),
        connectors=d.LTX2TextConnectors(
            caption_channels=WIDTH, text_proj_in_factor=2, **connectors
        ),
        transformer=ltx_transformer(),
        vocoder=d.LTX2Vocoder(
            in_channels=16, hidden_channels=4, upsample_kernel_sizes=[4], upsample_factors=[2]
        ),
    ).save_pretrained(folder)
    ltx_transformer().save_pretrained(folder / "transformer_full")
    upsampler = d.LTX2LatentUpsamplerModel(in_channels=4, mid_channels=32, num_blocks_per_stage=1)
    upsampler.save_pretrained(folder / "latent_upsampler")


def cosmos(folder):
    transformer = d.Cosmos3OmniTransformer(
        **TEXT, num_hidden_layers=1, latent_channel=16, patch_latent_dim=64, rope_axes_dim=[4, 2, 2]
    )
    scheduler = d.UniPCMultistepScheduler(
        prediction_type="flow_prediction", use_flow_sigmas=True, use_karras_sigmas=True
    )
    pipeline = d.Cosmos3OmniPipeline(
        transformer, tokenizer(), wan_vae(), scheduler, enable_safety_checker=False
    )
    pipeline.save_pretrained(folder)


def cogvideox(folder):
    """A pipeline that samelaw has no file for."""
    d.CogVideoXImageToVideoPipeline(
        tokenizer=tokenizer(),
        text_encoder=t.T5EncoderModel(t.T5Config(**T5)),
        vae=d.AutoencoderKLCogVideoX(
            block_out_channels=(4,) * 4, layers_per_block=1, norm_num_groups=1
        ),
        transformer=d.CogVideoXTransformer3DModel(
            num_attention_heads=1,
            attention_head_dim=16,
            in_channels=32,
            text_embed_dim=WIDTH,
            num_layers=1,
        ),
        scheduler=d.CogVideoXDDIMScheduler(),
    ).save_pretrained(folder)


def minimax_processor(*_, **__):
    """Qwen3-VL's processor without its part for videos, which is unused and needs torchvision."""

    class ForImages(t.Qwen3VLProcessor):
        def check_argument_for_proper_class(self, name, argument):
            pass

    images = t.Qwen2VLImageProcessorPil(patch_size=16, min_pixels=32 * 32, max_pixels=64 * 64)
    return ForImages(images, tokenizer())


def minimax(folder):
    """Its text encoder needs more than 50 layers. The processor is listed but not saved."""
    rope = {"rope_type": "default", "mrope_section": [4, 2, 2]}
    vision = {"depth": 1, "hidden_size": 8, "intermediate_size": 8, "num_heads": 1}
    qwen = t.Qwen3VLConfig(
        text_config=TEXT | {"num_hidden_layers": 51, "rope_parameters": rope},
        vision_config=vision | {"out_hidden_size": WIDTH, "deepstack_visual_indexes": []},
        image_token_id=VOCABULARY["<|image_pad|>"],
        vision_start_token_id=VOCABULARY["<|vision_start|>"],
    )
    pipeline = d.MiniMaxH3ModularPipeline()
    pipeline.update_components(
        text_encoder=t.Qwen3VLForConditionalGeneration(qwen),
        tokenizer=tokenizer(),
        scheduler=d.MiniMaxH3Scheduler(),
        audio_scheduler=d.MiniMaxH3Scheduler(shift=3.0),
        transformer=d.MiniMaxH3Transformer3DModel(
            num_attention_heads=1,
            attention_head_dim=16,
            hidden_size=16,
            num_layers=1,
            num_refiner_layers=1,
            ffn_dim=16,
            text_dim=WIDTH,
            time_embed_hidden_dim=16,
            time_embed_dim=16,
            rope_freq_dim=2,
        ),
        vae=d.AutoencoderKLMiniMaxH3(
            block_out_channels=(4,) * 6,
            layers_per_block=1,
            norm_num_groups=1,
            decoder_num_layers=1,
            decoder_num_attention_heads=1,
            decoder_attention_head_dim=16,
        ),
        audio_vae=d.AutoencoderKLMiniMaxH3Audio(
            encoder_dim=2,
            latent_dim=32,
            num_attention_heads=1,
            decoder_dim=128,
            resblock_kernel_sizes=(3,),
            resblock_dilation_sizes=((1,),),
            latents_mean=[0.0] * 32,
            latents_std=[1.0] * 32,
        ),
    )
    pipeline.save_pretrained(str(folder))
    index = folder / "modular_model_index.json"
    entries = json.loads(index.read_text())
    entries["processor"][2]["pretrained_model_name_or_path"] = str(folder)
    index.write_text(json.dumps(entries))


def saved(build, folder, seed=0):
    torch.manual_seed(seed)
    build(folder)
    return folder
