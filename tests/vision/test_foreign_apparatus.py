"""Apparatus and balls that another renderer, a camera or a generator drew."""

import cv2
import pytest
from support import footage, pictures, scenes, sketch
from support.footage import coloured, rms_mm, through
from support.pictures import RIG

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.render.video import render_video
from samelaw.vision.track import track_video
from samelaw.world.parts import LIP
from samelaw.world.profile import Hump


def replace_rail(scene, **changes):
    return scene.model_copy(update={"rail": scene.rail.model_copy(update=changes)})


def replace_tray(**changes):
    return RIG.model_copy(update={"trays": (RIG.trays[0].model_copy(update=changes),)})


def replace_deflector(normal_shift=0.0, tangent_shift=0.0, **changes):
    deflector = RIG.deflectors[0]
    centre = deflector.centre + normal_shift * deflector.normal + tangent_shift * deflector.tangent
    changed = deflector.model_copy(update={"centre": tuple(centre), **changes})
    return RIG.model_copy(update={"deflectors": (changed,)})


def track_opening(directory, drawn_scene, named_scene, style=sketch.PLAIN):
    frames = sketch.frames(drawn_scene, simulate(drawn_scene).at, style, count=9)
    return track_video(footage.save(directory / "clip.mp4", frames), named_scene)


@pytest.mark.parametrize(
    "drawn_scene",
    [
        pytest.param(replace_tray(thickness=0.014), id="thick tray"),
        pytest.param(replace_tray(floor=0.1 + LIP), id="tray with a taller lip"),
        pytest.param(replace_rail(RIG, depth=0.05), id="deep plates"),
        pytest.param(replace_rail(RIG, depth=0.016), id="shallow plates"),
        pytest.param(replace_rail(RIG, lean_deg=15), id="slanted rail ends"),
        pytest.param(replace_rail(RIG, span=(0.08, 0.6)), id="longer behind the ball"),
        pytest.param(replace_deflector(-0.005, thickness=0.02), id="thick deflector"),
        pytest.param(replace_deflector(-LIP / 2, thickness=0.005), id="deflector without lips"),
    ],
)
def test_outlines_that_the_law_ignores_are_learnt(drawn_scene, tmp_path):
    observation = track_opening(tmp_path, drawn_scene, RIG)
    assert observation.flags == ()
    assert rms_mm(observation, simulate(RIG).at) < 0.6


def test_a_render_of_a_thick_tray_and_slanted_deep_plates(tmp_path):
    drawn_scene = replace_rail(replace_tray(thickness=0.012), depth=0.042, lean_deg=-12)
    motion, path = simulate(RIG).at, tmp_path / "clip.mp4"
    still = pictures.still(drawn_scene)
    render_video(drawn_scene, still, motion, path, fps=24, frames=36, size=(960, 540))
    observation = track_video(path, RIG)
    assert observation.flags == ()
    assert rms_mm(observation, motion) < 0.3


@pytest.mark.parametrize(
    ("drawn_scene", "part"),
    [
        (replace_deflector(0.006), "deflector 1"),
        (replace_deflector(-0.008), "deflector 1"),
        (replace_deflector(tangent_shift=0.015), "deflector 1"),
        (replace_deflector(angle_deg=38), "deflector 1"),
        (replace_tray(left=0.31), "tray 1"),
        (replace_tray(floor=0.112), "tray 1"),
        (replace_rail(RIG, span=(0.1, 0.615)), "launch ramp"),
        (replace_rail(RIG, span=(0.1, 0.585)), "launch ramp"),
        (
            replace_rail(RIG, profile=(*RIG.rail.profile, Hump(x=0.4, width=0.15, height=0.007))),
            "launch ramp",
        ),
    ],
)
def test_a_surface_that_the_ball_touches_must_match(drawn_scene, part, tmp_path):
    with pytest.raises(InputError, match=f"does not show the scene.*{part}"):
        track_opening(tmp_path, drawn_scene, RIG)


def test_a_null_edit_is_told_from_its_base_at_any_plate_depth(tmp_path):
    pair = scenes.scene("local_edit_a03_x42"), scenes.arm("local_edit_a03_x42", "null_edit")
    for scene, other_scene in (pair, pair[::-1]):
        drawn_scene = replace_rail(scene, depth=scene.rail.depth + 0.01)
        assert track_opening(tmp_path, drawn_scene, scene).flags == ()
        with pytest.raises(InputError, match="null edit"):
            track_opening(tmp_path, drawn_scene, other_scene)


def test_a_learnt_outline_that_moves_is_flagged(tmp_path):
    before, after = (
        next(sketch.frames(replace_rail(RIG, depth=depth), simulate(RIG).at, count=2))
        for depth in (0.05, 0.058)
    )
    path = footage.save(tmp_path / "clip.mp4", [before] * 3 + [after] * 6)
    flags = track_video(path, RIG).flags
    assert [(flag.kind, flag.part, flag.frame) for flag in flags] == [
        ("apparatus", "launch ramp", 3)
    ]


def blur_chroma(image, sigma):
    coded = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
    coded[..., 1:] = cv2.GaussianBlur(coded[..., 1:], (0, 0), sigma)
    return cv2.cvtColor(coded, cv2.COLOR_YCrCb2RGB)


def test_a_glossy_ball_in_an_enlarged_video_is_located(tmp_path):
    scene, style = coloured(RIG, "blue"), sketch.Style(gloss=3, ambient=0.08, noise=3)
    motion = simulate(scene).at
    frames = (
        cv2.resize(blur_chroma(image, 2.0), (1280, 738), interpolation=cv2.INTER_CUBIC)
        for image in sketch.frames(scene, motion, style, count=20)
    )
    observation = track_video(footage.save(tmp_path / "clip.mp4", frames, crf=28), scene)
    assert observation.flags == ()
    assert rms_mm(observation, motion) < 1


def test_a_ball_that_leaves_the_top_of_the_frame_is_not_missing(tmp_path):
    motion = through((0, 0.6, 0.6), (1, 0.7, 0.74), (2, 0.7, 0.9))
    observation = footage.filmed(tmp_path, coloured(RIG, "blue"), motion, count=32)
    assert observation.flags == ()
    assert not observation.trajectory.visible[-14:].any()
    assert rms_mm(observation, motion) < 1


def test_a_few_smeared_frames_do_not_discard_the_clip(tmp_path):
    motion = through((0, 0.2, 0.25), (1, 0.6, 0.25))
    frames = list(sketch.frames(RIG, motion, count=24))
    for index in range(14, 18):
        frames[index] = blur_chroma(frames[index], 9.0)
    observation = track_video(footage.save(tmp_path / "clip.mp4", frames), RIG)
    assert observation.flags == ()
    assert rms_mm(observation, motion) < 1
