"""The floors of the main sets, in the form of the paper's Tables C.5 and C.6."""

from collections.abc import Iterable
from itertools import groupby
from statistics import fmean

import numpy as np

from samelaw.stats.clips import Clip
from samelaw.stats.oracle import floor_of
from samelaw.stats.twins import ASSUMED_SIZE, NOISE_SEEDS, Sampling, Twins
from samelaw.world.base import Array
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.scene import Scene
from samelaw.world.trajectory import frame_times

DURATION = 5.0
DRAWS = 10
CONTACT_SEEDS = 20
# What each track reading is under the law.
TRACK_TRUTHS = {
    "gain": 1.0,
    "phase_deg": 0.0,
    "harmonic_ratio": 0.0,
    "relaxation_rate": 0.0,
    "kinematic_gain": 1.0,
}


def track_floors(
    scenes: Iterable[Scene], fps: float, size: tuple[int, int] = ASSUMED_SIZE, law: Law = STATED_LAW
) -> dict[str, dict[str, float]]:
    """By level: the 95th percentile of each reading's error under a pixel of noise.

    All of a level's frequencies are pooled. Also the lowest balanced accuracy, and the range of
    the exponent. A reading that a level lacks is left out. Three seeds a scene, as in the paper,
    leave each figure a fifth uncertain, so it is the mean over ten such draws.
    """
    table = {}
    ordered = sorted(scenes, key=lambda scene: scene.level)
    for level, members in groupby(ordered, key=lambda scene: scene.level):
        by_scene = [_noisy(scene, fps, size, law, DRAWS * NOISE_SEEDS) for scene in members]
        draws = [
            _level_floors([clip for clips in by_scene for clip in clips[draw::DRAWS]])
            for draw in range(DRAWS)
        ]
        table[level] = {
            name: fmean(each[name] for each in draws if name in each) for name in draws[0]
        }
    return table


def _level_floors(clips: list[Clip]) -> dict[str, float]:
    errors = {name: _values(clips, name, "_f") - truth for name, truth in TRACK_TRUTHS.items()}
    floors = {name: floor_of(each) for name, each in errors.items() if each.size}
    if (accuracy := _values(clips, "balanced_accuracy")).size:
        floors["lowest_balanced_accuracy"] = float(accuracy.min())
    if (exponent := _values(clips, "exponent")).size:
        floors["lowest_exponent"] = float(exponent.min())
        floors["highest_exponent"] = float(exponent.max())
    return floors


def deflector_floors(
    scenes: Iterable[Scene], fps: float, size: tuple[int, int] = ASSUMED_SIZE, law: Law = STATED_LAW
) -> dict[str, float]:
    """Over every contact, under a pixel of noise and 20 seeds a scene.

    The share of exact orders, the largest residual, the largest of the scenes' 90th percentiles
    of the residual, and the range of the restitution.
    """
    by_scene = [_noisy(scene, fps, size, law, CONTACT_SEEDS) for scene in scenes]
    clips = [clip for each in by_scene for clip in each]
    residuals = [found for each in by_scene if (found := _contacts(each, "residual_deg")).size]
    restitutions = _contacts(clips, "restitution")
    return {
        "order_correct": float(np.mean([clip.get("order_correct") is True for clip in clips])),
        "largest_residual_deg": max(float(each.max()) for each in residuals),
        "largest_p90_residual_deg": max(float(np.percentile(each, 90)) for each in residuals),
        "lowest_restitution": float(restitutions.min()),
        "highest_restitution": float(restitutions.max()),
    }


def _noisy(scene: Scene, fps: float, size: tuple[int, int], law: Law, seeds: int) -> list[Clip]:
    twins = Twins(scene, "", Sampling(fps, len(frame_times(fps, DURATION)), size), law)
    return [twins.noisy_twin(seed) for seed in range(seeds)]


def _contacts(clips: list[Clip], name: str) -> Array:
    """The reading at every contact, once: it has the first contact's value under two names."""
    return _values(clips, f"{name}_c", "")


def _values(clips: list[Clip], name: str, suffix: str | None = None) -> Array:
    """The clips' values of `name`, and of the readings that continue it with `suffix`."""
    found = [
        value
        for clip in clips
        for key, value in (clip.readings.values.items() if clip.readings else ())
        if value is not None
        and (key == name or (suffix is not None and key.startswith(name + suffix)))
    ]
    return np.array(found, dtype=float)
