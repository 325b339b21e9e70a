"""Whether the clip's length sets the pace of the motion."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from samelaw.readings.reference import Timing
from samelaw.readings.result import NoValue
from samelaw.readings.run import Run
from samelaw.readings.seen import seen_frames
from samelaw.readings.take import Take
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import Estimator, Sample, ratio
from samelaw.stats.experiment import Experiment, of_family
from samelaw.stats.generic import contrast, summarised
from samelaw.stats.measures import Measure, combined, quotient, reading
from samelaw.stats.rows import Row
from samelaw.world.base import Array
from samelaw.world.law import Law

# Per family: the tempo, the time of the motion's last event, and that time's share of the clip.
CLOCKS = {
    "track": ("tempo", "arrival_time", "arrival_share"),
    "deflector": ("tray_tempo", "tray_time", "tray_time_share"),
}
FINGERPRINT = ("tempo", "gain", "phase_deg", "relaxation_rate", "exponent", "balanced_accuracy")
LEAST_SPREAD = 1.1  # Longest over shortest; a model may ignore the length that it is asked for.


def clip_length(experiment: Experiment) -> Iterator[Row]:
    """γ, ratios of tempo and arrival to the reference length, and how far readings move."""
    design = experiment.design
    for family, (tempo, arrival, share) in CLOCKS.items():
        where = of_family(family)
        slope = _log_slope(tempo, experiment.law)
        yield experiment.groups(family, where).row("gamma", slope, PooledSlope())
        for arm in design.arms:
            cell = experiment.videos(family, where, arm)
            yield cell.row("event_share", reading(share))
            if family == "track":
                yield cell.row("physical_relaxation_rate", _physical_relaxation)
        for arm in design.other_arms:
            pairs = experiment.pairs(arm, family, where)
            yield pairs.row("tempo_ratio", combined(reading(tempo), quotient))
            yield pairs.row("arrival_ratio", combined(reading(arrival), quotient))
    yield from _largest_changes(experiment)


def _log_slope(tempo: str, law: Law) -> Measure:
    """A scene and seed's slope of log tempo on log length, and the slope's weight."""

    def slope(*clips: Clip) -> tuple[float, float] | None:
        timed = [clip for clip in clips if (clip.get(tempo) or 0) > 0]
        paces = _shared_times(timed, law) if tempo == "tempo" else [c.get(tempo) for c in timed]
        points = [(clip.length, pace) for clip, pace in zip(timed, paces, strict=True) if pace]
        if not points or max(points)[0] < LEAST_SPREAD * min(points)[0]:
            return None
        x, y = np.log(points).T
        x -= x.mean()
        return float(x @ y / (x @ x)), float(x @ x)

    return slope


def _shared_times(clips: Sequence[Clip], law: Law) -> list[float | None]:
    """How long each clip takes over the stretch of track that all of them show.

    Unless a motion is the law's, its tempo depends on the stretch. A short clip that merely cuts
    it off would otherwise seem to have changed its pace.
    """
    runs = [_run(clip, law) for clip in clips]
    shared = min((timing.end_arc for _, timing in runs), default=0.0)

    def taken(run: Run, timing: Timing) -> float | None:
        try:
            end = timing.end_time if timing.end_arc == shared else run.time_at(shared)
        except NoValue:
            return None
        return end - timing.first_motion if end > timing.first_motion else None

    return [taken(*each) for each in runs]


@lru_cache(maxsize=512)
def _run(clip: Clip, law: Law) -> tuple[Run, Timing]:
    take = Take(clip.scene, law, seen_frames(clip.path, clip.scene), intervals=False)
    return take.run, take.timing


class PooledSlope(Estimator):
    """The common slope of groups with their own means, from rows of (slope, weight)."""

    name = "slope"

    def weighted(self, sample: Sample, weights: Array) -> Array:
        slope, weight = sample.values.T
        return ratio(weights @ (slope * weight), weights @ weight)

    def per_unit(self, sample: Sample) -> Array:
        return sample.values[:, 0]

    def errors(self, noisy: Sample, clean: Sample) -> Array:
        """Those of a single group, against the law's slope of 0."""
        return self.per_unit(noisy)


def _physical_relaxation(clip: Clip) -> float | None:
    rate, tempo = clip.get("relaxation_rate"), clip.get("tempo")
    return None if rate is None or tempo is None else float(rate * tempo)


def _largest_changes(experiment: Experiment) -> Iterator[Row]:
    """For each track reading, its largest difference between lengths in multiples of its floor."""
    where = of_family("track")
    tracks = experiment.groups("track", where)
    cells = [experiment.pairs(arm, "track", where) for arm in experiment.design.other_arms]
    for name, how in summarised(tracks.clips).items():
        if name.startswith(FINGERPRINT):
            rows = [contrast(pairs, name, *how) for pairs in cells]
            sizes = [
                abs(row.value) / row.floor for row in rows if row.value is not None and row.floor
            ]
            if sizes:
                yield tracks.plain_row(name, "floors_across_lengths", max(sizes), tracks.units)
