"""A scene file whose `first_frame` names an image from another renderer."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.studies import new_study, results, samelaw

from samelaw import api
from samelaw.errors import InputError
from samelaw.study.planning.outline import outline
from samelaw.study.planning.plan import keyed
from samelaw.study.runs import stages
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace
from samelaw.world.scene_file import load_scene, save_scene

OVERRIDES = ["render=draft", "scenes=folder", "scenes.folder=scenes", "experiment=tracks"]
COMMAND = ["model=own", "backend=command", "backend.argv=[a,'{image}','{prompt}','{seed}','{out}']"]
SCENE_FILE, IMAGE_FILE = Path("scenes/lab.yaml"), Path("images/lab.png")


def write_scene(image_path, name="track_f3_00"):
    scene = api.load_scene(name)
    save_scene(scene.model_copy(update={"first_frame": image_path}), SCENE_FILE)


def write_noise(seed=0, size=(1280, 720)):
    pixels = np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8)
    Image.fromarray(pixels).save(IMAGE_FILE)
    return pixels


def compute_video_keys(*overrides):
    workspace = Workspace.here()
    [plan] = outline("subject", compose(workspace, [*OVERRIDES, *overrides]), workspace.store)
    identities = {drawing.identity: drawing.identity for drawing in plan.drawings}
    return set(keyed(plan, identities, workspace.store).videos)


@pytest.fixture(autouse=True)
def lab_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCENE_FILE.parent.mkdir()
    IMAGE_FILE.parent.mkdir()
    write_scene(IMAGE_FILE)


@pytest.mark.parametrize("model", [["model=oracle"], [*COMMAND, "backend.revision=r1"]])
def test_keys_depend_on_the_pixels_and_not_on_the_path(model):
    write_noise()
    original_keys = compute_video_keys(*model)
    Image.open(IMAGE_FILE).save("moved.bmp")
    write_scene(Path("moved.bmp"))
    assert compute_video_keys(*model) == original_keys
    write_scene(IMAGE_FILE)
    write_noise(seed=1)
    assert compute_video_keys(*model).isdisjoint(original_keys)


def test_export_and_render_write_the_image():
    expected = write_noise()
    assert "first_frame: ../images/lab.png" in SCENE_FILE.read_text()
    assert samelaw("export", "out", *OVERRIDES) == 0
    api.render(SCENE_FILE, "rendered.png")
    shutil.move("out", "moved")
    for path in (load_scene("moved/scenes/lab.yaml").first_frame, "rendered.png"):
        assert np.array_equal(Image.open(path), expected)


def test_a_control_moves_its_ball_over_the_image(tmp_path):
    api.render("track_f3_00", "rendered.png", size=(1920, 1080))
    Image.open("rendered.png").point(lambda level: 0.8 * level).save(IMAGE_FILE)
    assert samelaw("run", "model=oracle", "subject=oracle", "seed=0", *OVERRIDES) == 0
    [video] = results(tmp_path)["oracle"].videos
    assert video.clip.get("intact")
    assert video.clip.get("gain_f3") == pytest.approx(1, abs=0.03)


def test_an_arm_needs_its_own_image():
    write_noise()
    write_scene(IMAGE_FILE, "local_edit_a06_x50")
    with pytest.raises(InputError, match="both need a scene file with first_frame"):
        compute_video_keys("model=oracle", "experiment=local_edits")


def test_an_edited_image_outside_the_scene_directory_reruns_the_pipeline(tmp_path):
    overrides = ["scenes=folder", f"scenes.folder={tmp_path / 'scenes'}"]
    workspace = Workspace(new_study(tmp_path / "study", overrides=overrides))
    fingerprints = []
    for seed in (0, 0, 1):
        write_noise(seed)
        stages.fingerprint(workspace)
        fingerprints.append((workspace.data / "fingerprints/scenes").read_text())
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


@pytest.mark.parametrize(
    ("write_image", "message"),
    [
        (lambda: None, "lab.png: missing"),
        (lambda: IMAGE_FILE.write_text("text"), "not a readable image"),
        (lambda: write_noise(size=(800, 600)), "16:9, not 800×600"),
        (lambda: Image.new("RGBA", (1280, 720)).save(IMAGE_FILE), "must be opaque"),
    ],
)
def test_an_unusable_image_is_rejected(write_image, message):
    write_image()
    with pytest.raises(InputError, match=message):
        compute_video_keys("model=oracle")
