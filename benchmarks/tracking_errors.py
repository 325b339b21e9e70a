"""The tracker's error on fresh scenes and seeds: the tables of docs/tracking.md.

    PYTHONPATH=tests python benchmarks/tracking_errors.py KEY FOLDER

KEY draws the scenes and distortions. Clips stay in FOLDER, so a rerun only tracks them again.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from support import footage, pictures, scenes, sketch
from support.distortions import DISTORTIONS, EXCESSES, mixture

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.render.video import render_video, video_frames
from samelaw.vision.track import track_video
from samelaw.world.base import keyed_generator

CANVASES = [(832, 480), (832, 448), (864, 480), (854, 480), (864, 496)]
RATES = [16, 24, 30]
SECONDS = 2
ALLOWED_MM = 1.5


def clips(key):
    """Each clip's group and name, scene, motion and duration, and its style and quality."""
    random = keyed_generator(key)
    drawn = [scenes.draw(family, key) for family in ("track", "deflector")]

    def physical(number):
        family = drawn[number % 2]
        scene = family[random.integers(len(family))]
        scene = footage.coloured(scene, footage.COLOURS[number // 2 % 4])
        return scene, simulate(scene).at, SECONDS

    rendered = [physical(number) for number in range(24)]
    for number, clip in enumerate(rendered):
        yield "exact renders", number, *clip, None
    for group, looks in (("one distortion", DISTORTIONS), ("beyond the limits", EXCESSES)):
        for name, look in looks.items():
            for number in random.choice(8, 4, replace=False):
                yield group, f"{name} {number}", *physical(number), look
    for number in range(96):
        yield "mixed distortions", number, *physical(number), mixture(random)
    if published := os.environ.get("SAMELAW_PUBLISHED"):
        for number, (name, scene, motion, seconds) in enumerate(footage.generated(Path(published))):
            scene = footage.coloured(scene, footage.COLOURS[number % 4])
            yield "real motions, mixed distortions", name, scene, motion, seconds, mixture(random)
    for number, clip in enumerate(2 * rendered):
        yield "renders, mixed distortions", number, *clip, mixture(random)


def write(path, scene, motion, seconds, look, traced):
    random = keyed_generator(path.name)
    size, fps = CANVASES[random.integers(len(CANVASES))], int(random.choice(RATES))
    count = round(seconds * fps)
    if look is None:
        render_video(scene, pictures.still(scene), motion, path, fps=fps, frames=count, size=size)
        return
    style, crf = look
    if traced:
        settings = {"fps": fps, "frames": count, "size": size, "shutter": style.shutter}
        frames = (
            sketch.through_camera(image, style, index / (count - 1), random)
            for index, image in enumerate(
                video_frames(scene, pictures.still(scene), motion, **settings)
            )
        )
    else:
        frames = sketch.frames(scene, motion, style, fps=fps, count=count, size=size, seed=random)
    footage.save(path, frames, fps, crf=crf)


def measure(key, folder):
    for group, name, scene, motion, seconds, look in clips(key):
        path = folder / f"{key}, {group}, {name}.mp4"
        if not path.exists():
            write(path, scene, motion, seconds, look, traced="renders" in group)
        try:
            seen = track_video(path, scene)
        except InputError as refusal:
            print(refusal, file=sys.stderr)
            yield group, True, np.nan, np.nan
            continue
        error = footage.rms_mm(seen, motion)
        if seen.flags or error > ALLOWED_MM:
            details = [flag.detail for flag in seen.flags]
            print(f"{path}: {error:.2f} mm, {details}", file=sys.stderr)
        yield group, bool(seen.flags), error, seen.trajectory.visible.mean()


if __name__ == "__main__":
    key, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame(measure(key, folder), columns=["group", "flagged", "mm", "found"])
    table.loc[table.flagged, ["mm", "found"]] = np.nan
    summary = table.groupby("group", sort=False).agg(
        clips=("flagged", "size"),
        flagged=("flagged", "sum"),
        silent_misses=("mm", lambda mm: (mm > ALLOWED_MM).sum()),
        median_mm=("mm", "median"),
        worst_mm=("mm", "max"),
        found=("found", "mean"),
    )
    print(summary.round(3).to_string())
