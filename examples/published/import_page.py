"""Converts a checkout of the authors' project page into the study's clips, scenes and prompts."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import av
import yaml
from PIL import Image

from samelaw.errors import InputError
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.scene import Scene
from samelaw.world.scene_file import load_scene, save_scene

PAGE_DIRECTORY = Path("page")
SCENE_DIRECTORY = Path("scenes")
OUTPUT_DIRECTORY = Path("data/page")
PROMPT_FILE = Path("conf/prompt/published.yaml")

GENERATED_KEY = re.compile(r"gen/(?P<variant>[^/]+)/(?P<model>\w+)/(?P<scene>\w+)_s(?P<seed>\d+)")
RENDER_KEY = re.compile(r"phys/(?P<scene>\w+)_\d+s_\d+")
# The arms that the page's keys give by their variant, and not by their scene.
VARIANT_ARMS = {"e2s": "_neutral", "e6_d3": "_3s", "e6_d8": "_8s"}
REGENERATION_PREFIX = "e4_"  # Video-to-video clips, which this study omits.
SCENE_RENAMES = {
    "^F2SP_": "F2_",
    "_int_pos$": "_bump",
    "_int_neg$": "_dip",
    "_null$": "_null_edit",
    "_photo$": "_built_photo",
    "_twin$": "_built",
}

type Manifest = dict[str, Any]


class Clip(NamedTuple):
    source_path: Path
    output_path: Path
    scene_name: str


def rename_scene(name: str) -> str:
    """The name in `scenes/` for a scene name on the page."""
    for pattern, replacement in SCENE_RENAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def list_generated_clips(manifest: Manifest) -> list[Clip]:
    """The image-to-video clips that have a scene file, those of open models first."""
    groups = {model["id"]: "closed" if model["closed"] else "open" for model in manifest["models"]}
    clips = []
    for key, entry in sorted(manifest["clips"].items()):
        if not (match := GENERATED_KEY.fullmatch(key)):
            continue
        model, scene_name = match["model"], rename_scene(match["scene"])
        if model in groups and (SCENE_DIRECTORY / f"{scene_name}.yaml").exists():
            arm = VARIANT_ARMS.get(match["variant"], "")
            path = OUTPUT_DIRECTORY / groups[model] / model / f"{scene_name}{arm}_s{match['seed']}"
            clips.append(Clip(PAGE_DIRECTORY / entry["src"], path.with_suffix(".mp4"), scene_name))
        elif not match["variant"].startswith(REGENERATION_PREFIX):
            print(f"Skipped {key}: unknown model or no scene file")
    return sorted(clips, key=lambda clip: "closed" in clip.output_path.parts)


def find_frame_sources(manifest: Manifest, clips: list[Clip]) -> dict[str, Path]:
    """The video that starts with each scene's first frame.

    That is the authors' render, or a generated clip for a photograph, which has no render.
    """
    sources: dict[str, Path] = {}
    for key, entry in sorted(manifest["clips"].items()):
        if match := RENDER_KEY.fullmatch(key):
            sources.setdefault(rename_scene(match["scene"]), PAGE_DIRECTORY / entry["src"])
    for clip in clips:
        sources.setdefault(clip.scene_name, clip.source_path)
    return sources


def write_scenes(clips: list[Clip], frame_sources: dict[str, Path]) -> None:
    """Writes the scenes that have a clip, and their bases and arms, each with its first frame."""
    scenes = {path.stem: load_scene(path) for path in SCENE_DIRECTORY.glob("*.yaml")}
    base_names = {scenes[clip.scene_name].base or clip.scene_name for clip in clips}
    directory = OUTPUT_DIRECTORY / "published_scenes"
    directory.mkdir(parents=True)
    for name, scene in scenes.items():
        if (scene.base or name) in base_names and name in frame_sources:
            image_path = directory / f"{name}.png"
            with av.open(frame_sources[name]) as container:
                image = next(container.decode(video=0)).to_image()
            image.resize(FRAME_SIZE, Image.Resampling.LANCZOS).save(image_path, compress_level=1)
            scene_with_frame = scene.model_copy(update={"first_frame": image_path})
            save_scene(scene_with_frame, directory / f"{name}.yaml")


def write_prompts(manifest: Manifest) -> None:
    """Writes the two published deflector prompts as templates, on top of the default ones."""
    published = manifest["panels"]["prompt"]["models"][0]["prompts"]
    templates = {}
    for name, arm in (("deflector", "named"), ("neutral", "neutral")):
        text = re.sub(r"\b(orange|green|blue|magenta)\b", "{colour}", published[arm])
        templates[name] = {"text": text.replace("${", r"\${")}  # Escapes Hydra's interpolation.
    document = {"defaults": ["default", "_self_"], "templates": templates}
    PROMPT_FILE.parent.mkdir(exist_ok=True)
    PROMPT_FILE.write_text(yaml.safe_dump(document), encoding="utf-8")


def reject_missing_photograph(scene: Scene, _law: object) -> NoReturn:
    """The `photo` arm's intervention, which is called only if the arm has no scene file."""
    raise InputError(f"{scene.name}: the page has no clip of its photograph")


def import_page() -> None:
    manifest_path = PAGE_DIRECTORY / "data/manifest.json"
    if not manifest_path.exists():
        sys.exit(f"{manifest_path} is missing; clone the authors' page as README.md shows")
    manifest = json.loads(manifest_path.read_bytes())
    clips = list_generated_clips(manifest)
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    for clip in clips:
        clip.output_path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(clip.source_path, clip.output_path)
    write_scenes(clips, find_frame_sources(manifest, clips))
    write_prompts(manifest)
    print(f"Imported {len(clips)} clips of {len(manifest['models'])} models")


if __name__ == "__main__":
    import_page()
