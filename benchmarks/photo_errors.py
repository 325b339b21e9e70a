"""The errors of `samelaw photo` on synthetic photographs: the tables of docs/building.md.

    PYTHONPATH=tests python benchmarks/photo_errors.py FIRST_SEED COUNT [OPTION ...]

Each seed draws a build and its photograph. `--traced` path-traces them, and `--videos` also tracks
exact videos on the twin and on the photograph, and a film of the build. `--cropped` crops each
photograph off centre, and `--small` reduces it to 960 pixels without a focal length.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from support import builds, scenes, traced

from samelaw.errors import InputError
from samelaw.photo.first_frame import photographed_still
from samelaw.photo.measure import measure
from samelaw.physics.simulate import simulate
from samelaw.readings.read import read_clip
from samelaw.render.look import Look, Sampling
from samelaw.render.still import trace_backdrop, trace_still
from samelaw.render.video import render_video
from samelaw.vision.track import track_video

KINDS = [f"track_{level}" for level in ("straight", "f3", "f4", "broadband")]
KINDS += [f"deflector_{level}" for level in ("single", "single", "regular", "irregular")]
LOOK = Look(sampling=Sampling(parts=3, shadows=6, shadow_step=8, room=12, room_step=8))


def errors(seed, folder):
    kind = KINDS[seed % 8]
    design, path = scenes.scene(f"{kind}_{3 * seed // 8 % 8:02}"), folder / "photograph.jpg"
    if "--traced" in sys.argv:
        built, shot = traced.photograph(design, seed, path), None
    else:
        shot = builds.shot(built := builds.build(design, seed), seed)
        pixels, is_small = builds.picture(built, shot), "--small" in sys.argv
        if "--cropped" in sys.argv:
            pixels = builds.crop_image(pixels, built, shot, *np.random.default_rng(seed).random(2))
        if is_small:
            pixels = builds.resize_image(pixels, 960)
        builds.save(pixels, shot, path, focal=seed % 3 > 0 and not is_small)
    row, start = {"family": design.family}, time.process_time()
    try:
        measured = measure(path, design, "built", board_width_mm=built.board_width_mm)
    except InputError as error:
        return row | {"refused": str(error)}
    row["seconds"] = time.process_time() - start
    lengths, angles, amplitudes = builds.errors(measured.scene, built)
    row["board_mm"] = max(lengths.pop("board"), lengths.pop("markers"))
    row |= {"parts_mm": max(lengths.values()), "angle_deg": max(angles.values())}
    row["amplitude_%"] = max(amplitudes.values(), default=np.nan)
    row["uncertainty_mm"] = measured.uncertainty.position_mm
    row["custom"] = int("outlines" in measured.departures)
    row |= {f"{name}_ratio": r for name, r in builds.compute_error_ratios(measured, built).items()}
    if "--videos" in sys.argv:
        row |= tracking_errors(measured, built, shot, folder / "video.mp4")
    return row


def tracking_errors(measured, built, shot, path):
    scene, row = measured.scene, {}
    motion, twin = (
        simulate(scene).at,
        trace_still(scene, LOOK, trace_backdrop(scene.board, scene.camera, LOOK)),
    )
    stills = {"twin": twin, "photo": photographed_still(measured.first_frame, scene, twin)}
    for name in [*stills, "film"] if shot else stills:
        if name in stills:
            render_video(scene, stills[name], motion, path, fps=24, frames=73, size=(832, 480))
        else:
            builds.film(built, shot, motion, path, frames=80)
        try:
            seen = track_video(path, scene)
        except InputError as error:
            row[f"{name}_refused"] = str(error)
            continue
        found, true = seen.trajectory, motion(seen.trajectory.t)
        row[f"{name}_rms_mm"] = 1000 * np.sqrt(
            np.nanmean((found.x - true.x) ** 2 + (found.y - true.y) ** 2)
        )
        values = read_clip(seen, scene, intervals=False).values
        gains = [100 * abs(v - 1) for key, v in values.items() if key.startswith("gain_f") and v]
        row |= {f"{name}_gain_%": max(gains, default=np.nan), f"{name}_flags": len(seen.flags)}
    return row


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            rows.append(errors(seed, Path(folder)))
            print(seed, rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows)
    numbers = table.select_dtypes("number").groupby(table["family"])
    print(numbers.agg(["count", "median", "max"]).T.round(2).to_string())
