"""Which video stands for a subject in a case grid, by the rule in section G of the paper."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import NamedTuple

from samelaw.report.results import VideoResult
from samelaw.report.subjects import Subject
from samelaw.report.wording import CELLS
from samelaw.stats.analyses.energy import barrier_ratio
from samelaw.stats.intervals import wrap

# What makes a video typical: the subject's usual outcome, then nearness to its median readings.
OUTCOMES = ("in_tray", "climb", "barrier_passed")
TRACK_READINGS = ("gain_f3", "phase_deg_f3")
LEVEL_READINGS = {"straight": ("exponent",), "f4": ("gain_f4", "phase_deg_f4")}
READINGS: dict[str, tuple[str, ...]] = {"deflectors": ("restitution",), "ramps": ("height_ratio",)}
RADIAN = 57.3  # Makes a difference of phase comparable to one of gain.

Where = Callable[[VideoResult], bool]


class Column(NamedTuple):
    """One scene under one arm, and each subject's video of it."""

    title: str
    videos: dict[Subject, VideoResult]


def track_cases(subjects: Sequence[Subject]) -> list[Column]:
    return _by_level(subjects, "tracks")


def deflector_cases(subjects: Sequence[Subject]) -> list[Column]:
    return _by_level(subjects, "deflectors")


def state_cases(subjects: Sequence[Subject]) -> list[Column]:
    counts = Counter(s for each in subjects for s in {v.scene for v in each.videos("barriers")})
    scenes = [scene for scene, count in counts.items() if 2 * count >= max(counts.values())]
    ranked = sorted((barrier_ratio(scene), scene.name) for scene in scenes)
    columns = choose(subjects, "local_edits", {"base": "Local edit: base", "bump": "Bump"})
    columns += choose(subjects, "ramps", {"": "Ramp pair"})
    for ratio, name in dict.fromkeys(ranked[:1] + ranked[-1:]):
        title = f"Barrier at {ratio:.0%}"
        columns += choose(subjects, "barriers", {"": title}, _of_scene(name))
    return columns


def prompt_cases(subjects: Sequence[Subject]) -> list[Column]:
    return choose(subjects, "prompt_pairs", {"named": "Named tray", "neutral": "Neutral prompt"})


def length_cases(subjects: Sequence[Subject]) -> list[Column]:
    titles = {"3s": "3 s clip", "8s": "8 s clip"}
    return choose(subjects, "clip_length", titles, lambda video: video.scene.family == "track")


def _of_scene(name: str) -> Where:
    return lambda video: video.scene.name == name


def _at_level(level: str) -> Where:
    return lambda video: video.scene.level == level


def _by_level(subjects: Sequence[Subject], experiment: str) -> list[Column]:
    levels = {video.scene.level: None for each in subjects for video in each.videos(experiment)}
    return [
        column
        for level in levels
        for column in choose(subjects, experiment, {"": CELLS.get(level, level)}, _at_level(level))
    ]


def choose(
    subjects: Sequence[Subject],
    experiment: str,
    titles: dict[str, str],
    where: Where = lambda video: True,
) -> list[Column]:
    """A column for each arm in `titles`, on the scene that the most subjects have readable."""
    pools = {
        each: [v for v in each.videos(experiment) if v.arm in titles and v.track and where(v)]
        for each in subjects
    }
    bases = sorted({video.base for pool in pools.values() for video in pool})
    if not bases:
        return []

    def coverage(base: str) -> tuple[int, int]:
        own = [(each, v) for each, pool in pools.items() for v in pool if v.base == base]
        return len({(s, v.arm) for s, v in own if v.clip.trackable}), len({s for s, _ in own})

    # Among ramps, the last is the steepest.
    base = max(reversed(bases) if experiment == "ramps" else bases, key=coverage)
    scenes = {v.arm: v.scene for pool in reversed(pools.values()) for v in pool if v.base == base}
    chosen = {
        each: _typical([v for v in pool if v.scene == scenes.get(v.arm)], pool)
        for each, pool in pools.items()
    }
    whole = {each: own for each, own in chosen.items() if len(own) == len(titles)}
    return [
        Column(title, {each: own[arm] for each, own in whole.items()})
        for arm, title in titles.items()
        if whole
    ]


def _typical(
    candidates: Sequence[VideoResult], pool: Sequence[VideoResult]
) -> dict[str, VideoResult]:
    """One seed's videos by arm: trackable in the most arms, and most like the rest of the pool."""
    seeds: dict[int, dict[str, VideoResult]] = {}
    for video in candidates:
        seeds.setdefault(video.seed, {})[video.arm] = video

    def oddness(seed: int) -> tuple[float, ...]:
        own = seeds[seed].values()
        return -len(own), *map(sum, zip(*(_oddness(v, pool) for v in own), strict=True)), seed

    return seeds[min(seeds, key=oddness)] if seeds else {}


def _oddness(video: VideoResult, pool: Sequence[VideoResult]) -> tuple[float, ...]:
    clip, peers = video.clip, [each for each in pool if each.arm == video.arm]
    if not clip.trackable:
        flagged = [each for each in peers if each.flags]
        return 1, _kinds(video) != _usual(map(_kinds, flagged)), 0, 0

    trackable = [peer for each in peers if (peer := each.clip).trackable]

    def known(name: str) -> list[float]:
        return [value for peer in trackable if (value := peer.get(name)) is not None]

    names = READINGS.get(video.experiment, ())
    if video.experiment == "tracks":
        names = LEVEL_READINGS.get(video.scene.level, TRACK_READINGS)
    distance = 0.0
    for name in names:
        if clip.get(name) is not None:
            gap = clip.get(name) - median(known(name))
            distance += (float(wrap(gap)) / RADIAN if "_deg" in name else gap) ** 2
    unusual = sum(clip.get(name) != _usual(known(name)) for name in OUTCOMES)
    return 0, unusual, sum(clip.get(name) is None for name in names), distance


def _kinds(video: VideoResult) -> frozenset[str]:
    return frozenset(flag.kind for flag in video.flags)


def _usual(values: Iterable[object]) -> object:
    return next((value for value, _ in Counter(values).most_common(1)), None)
