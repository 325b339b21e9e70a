"""Small API-format graphs that are wired as ComfyUI's stock templates are."""


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs, "_meta": {"title": kind}}


def wan_5b():
    return {
        "37": node("UNETLoader", unet_name="wan.safetensors"),
        "56": node("LoadImage", image="example.png"),
        "6": node("CLIPTextEncode", text="a cat"),
        "7": node("CLIPTextEncode", text="ugly"),
        "55": node("Wan22ImageToVideoLatent", start_image=["56", 0], width=64, height=64, length=9),
        "3": node(
            "KSampler",
            model=["37", 0],
            positive=["6", 0],
            negative=["7", 0],
            latent_image=["55", 0],
            seed=898471,
            steps=20,
            cfg=4,
            sampler_name="uni_pc",
        ),
        "8": node("VAEDecode", samples=["3", 0]),
        "57": node("CreateVideo", images=["8", 0], fps=30),
        "58": node("SaveVideo", video=["57", 0], filename_prefix="video/ComfyUI"),
        "9": node("PreviewImage", images=["56", 0]),
    }


def ltx_25(enhance=False, bypass=False):
    """With a subgraph's ids, a prompt enhancer behind a switch, and a switch to text-to-video."""

    def link(number):
        return [f"398:{number}", 0]

    inner = {
        376: node("PrimitiveStringMultiline", value="a cat"),
        380: node("TextGenerateLTX2Prompt", prompt=link(376), image=["395", 0]),
        383: node("PrimitiveBoolean", value=enhance),
        382: node("ComfySwitchNode", on_false=link(376), on_true=link(380), switch=link(383)),
        364: node("CLIPTextEncode", text=link(382)),
        373: node("CLIPTextEncode", text="ugly"),
        372: node("PrimitiveInt", value=["403", 0]),
        360: node("PrimitiveInt", value=["403", 1]),
        362: node("PrimitiveInt", value=5),
        361: node("PrimitiveInt", value=25),
        378: node("ComfyMathExpression", a=link(362), b=link(361), expression="a * b + 1"),
        356: node("EmptyLTXVLatentVideo", width=link(372), height=link(360), length=link(378)),
        363: node("PrimitiveBoolean", value=bypass),
        357: node("LTXVImgToVideoInplace", image=["395", 0], latent=link(356), bypass=link(363)),
        339: node("RandomNoise", noise_seed=1),
        352: node("KSamplerSelect", sampler_name="euler"),
        388: node("CFGGuider", positive=link(364), negative=link(373)),
        344: node(
            "SamplerCustomAdvanced",
            noise=link(339),
            guider=link(388),
            sampler=link(352),
            latent_image=link(357),
        ),
        370: node("CreateVideo", images=link(344), fps=link(361)),
    }
    return {f"398:{number}": body for number, body in inner.items()} | {
        "395": node("LoadImage", image="example.png"),
        "403": node("ResolutionSelector"),
        "75": node("SaveVideo", video=link(370), filename_prefix="video/LTX"),
    }


def schemas(graph):
    """What a server that can run `graph` says about its nodes."""
    known = {}
    for body in graph.values():
        declared = {name: ["ANY", {}] for name in body["inputs"]}
        known[body["class_type"]] = {"input": {"required": declared}}
    known["UNETLoader"]["input"]["required"]["unet_name"] = [["wan.safetensors"], {}]
    known["CreateVideo"]["input"]["required"]["fps"] = ["FLOAT", {"min": 1.0, "max": 120.0}]
    return known
