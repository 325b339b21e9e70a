"""Which of the candidate mechanisms leaves a model's fingerprint on the tracks."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from statistics import median

import numpy as np

from samelaw.physics.mechanisms import (
    MECHANISMS,
    TEMPO_RANGE,
    Candidate,
    Mechanism,
    matched_tempo,
    mechanism_motion,
)
from samelaw.readings.dynamics import INSTANT
from samelaw.readings.seen import seen_frames
from samelaw.stats.cell import Cell
from samelaw.stats.clips import Clip
from samelaw.stats.estimators import Estimator, Sample
from samelaw.stats.experiment import Experiment, at_level
from samelaw.stats.generic import summarised
from samelaw.stats.intervals import MIN_UNITS
from samelaw.stats.rows import Row
from samelaw.stats.twins import ASSUMED_SIZE, Sampling, Twins, with_noise
from samelaw.world.base import Array
from samelaw.world.path import centre_path

FINGERPRINT = re.compile(
    r"(gain|phase_deg|harmonic_ratio)_f[\d.]+"
    r"|trend_ratio|relaxation_rate|wave_gravity|balanced_accuracy|exponent"
)
SCENES_PER_LEVEL = 4
MOST_REFINEMENTS, LEAST_GAIN = 5, 0.1  # A step must lower χ² by this share.
STEP_LENGTHS = (0.5, 1.0, 2.0)
NUDGE = 0.08  # Of a parameter, for its derivative: large against the readings' own roughness.
LEAST_COMPONENTS = 6
UNREADABLE_Z = 5.0  # For a reading that the model has and a candidate's motion lacks.


@dataclass(frozen=True)
class Score:
    """A candidate at its best parameters. `tempo` is the one at which it keeps the model's."""

    mechanism: Mechanism
    tempo: float
    chi2: float
    largest_z: float
    components: int

    @property
    def parameters(self) -> dict[str, float]:
        names = MECHANISMS[self.mechanism.name].parameters
        return {name: getattr(self.mechanism, name) for name in names}

    @property
    def aic(self) -> float:
        return self.chi2 + 2 * len(self.parameters)

    @property
    def suffices(self) -> bool:
        return self.chi2 <= 2 * self.components and self.largest_z <= 3


@dataclass(frozen=True)
class Fit:
    """`scores` runs from the lowest AIC up. The rest describes the model's typical track video."""

    scores: tuple[Score, ...]
    first_motion: float
    sampling: Sampling

    @classmethod
    def from_rows(cls, rows: Iterable[Row]) -> Fit | None:
        """The fit that a subject's rows record, if they record one."""
        found = {
            (row.reading, row.statistic): row.value for row in rows if row.cell == "mechanisms"
        }
        values = {key: value for key, value in found.items() if value is not None}
        if not values:
            return None
        count = round(values["mechanism_fit", "components"])
        scores = []
        for name, candidate in MECHANISMS.items():
            own = {key: value for (of, key), value in values.items() if of == f"mechanism={name}"}
            mechanism = candidate.grid[0].model_copy(
                update={field: own[field] for field in candidate.parameters}
            )
            chi2 = own["chi2_per_n"] * count
            scores.append(Score(mechanism, own["tempo"], chi2, own["largest_z"], count))
        first_motion, fps, frames = (
            values["mechanism_fit", name] for name in ("first_motion", "fps", "frames")
        )
        ranked = tuple(sorted(scores, key=lambda score: score.aic))
        return cls(ranked, first_motion, Sampling(fps, round(frames), ASSUMED_SIZE))


@dataclass(frozen=True)
class Component:
    """One observed reading of one level, and the σ that its deviation is measured in."""

    name: str
    estimator: Estimator
    value: float
    sigma: float

    def z(self, clips: Sequence[Clip]) -> float:
        values = np.array([clip.get(self.name) for clip in clips], dtype=float)
        values = values[np.isfinite(values)]
        if not values.size:
            return UNREADABLE_Z
        predicted = np.array(self.estimator.value(Sample(values, np.arange(len(values)))))
        if self.name == "relaxation_rate":
            return (min(float(predicted), INSTANT) - min(self.value, INSTANT)) / self.sigma
        return float(self.estimator.minus(predicted, self.value)) / self.sigma


@dataclass(frozen=True, eq=False)
class Stand:
    """A scene, with the tempo, first motion and detection noise that the model shows on it."""

    twins: Twins
    tempo: float
    first_motion: float
    noise: float

    def run(self, mechanism: Mechanism) -> tuple[Clip, float]:
        """The mechanism's motion read as the model's is, and the tempo that it ran at."""
        scene, law, sampling = self.twins.scene, self.twins.law, self.twins.sampling
        tempo = matched_tempo(mechanism, scene, law, measured=self.tempo)
        motion = mechanism_motion(
            mechanism,
            scene,
            law,
            tempo=tempo,
            first_motion=self.first_motion,
            duration=sampling.frames / sampling.fps,
        )
        path = with_noise(self.twins.moving(motion), self.noise, scene.name, "mechanism")
        return self.twins.read(path), tempo


@dataclass(frozen=True)
class Level:
    """`stands` starts with the level's most typical scene."""

    components: list[Component]
    stands: list[Stand]


class Search:
    """Finds a candidate's best parameters: on one scene a level, and at the end on several."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self.levels = levels
        self._run = cache(Stand.run)

    def best(self, candidate: Candidate) -> Score:
        """The best grid point, refined: a grid step can be ten σ of the relaxation rate."""
        point = self._least(candidate.grid, scenes=1)
        if candidate.parameters:
            point = self._refined(candidate, point)
        z = self._z(point, SCENES_PER_LEVEL)
        stands = (stand for level in self.levels for stand in level.stands)
        tempo = median(self._run(stand, point)[1] for stand in stands)
        return Score(point, tempo, float(z @ z), float(np.abs(z).max()), len(z))

    def _refined(self, candidate: Candidate, point: Mechanism) -> Mechanism:
        """Gauss-Newton steps while they pay, and a last one on all the scenes."""

        def stepped(scenes: int, lengths: Sequence[float]) -> Mechanism:
            step = -np.linalg.pinv(slopes) @ self._z(point, scenes)
            trials = (_moved(candidate, point, length * step) for length in lengths)
            return self._least([point, *trials], scenes)

        for _ in range(MOST_REFINEMENTS):
            before, slopes = self._chi2(point, 1), self._slopes(candidate, point)
            point = stepped(1, STEP_LENGTHS)
            if before - self._chi2(point, 1) < max(1.0, LEAST_GAIN * before):
                break
        return stepped(SCENES_PER_LEVEL, [1.0])

    def _least(self, points: Sequence[Mechanism], scenes: int) -> Mechanism:
        """The point with the least χ². Each is run only on as many levels as rule it out."""

        def sums(point: Mechanism) -> Iterator[float]:
            return accumulate(float(z @ z) for z in self._z_by_level(point, scenes))

        best, least = points[0], math.inf
        for point in sorted(points, key=lambda point: next(sums(point))):
            if all(chi2 < least for chi2 in sums(point)):
                best, least = point, self._chi2(point, scenes)
        return best

    def _z_by_level(self, mechanism: Mechanism, scenes: int) -> Iterator[Array]:
        for level in self.levels:
            clips = [self._run(stand, mechanism)[0] for stand in level.stands[:scenes]]
            yield np.array([component.z(clips) for component in level.components])

    def _z(self, mechanism: Mechanism, scenes: int) -> Array:
        return np.concatenate([*self._z_by_level(mechanism, scenes)])

    def _chi2(self, mechanism: Mechanism, scenes: int) -> float:
        return float(sum(z @ z for z in self._z_by_level(mechanism, scenes)))

    def _slopes(self, candidate: Candidate, point: Mechanism) -> Array:
        """The change of every z with each parameter, shape (components, parameters)."""
        columns = []
        for name in candidate.parameters:
            value = getattr(point, name)
            nudge = NUDGE * (value or 1.0)
            nudged = point.model_copy(update={name: value + nudge})
            columns.append((self._z(nudged, 1) - self._z(point, 1)) / nudge)
        return np.column_stack(columns)


def _moved(candidate: Candidate, point: Mechanism, step: Array) -> Mechanism:
    """The point after a step, kept within the grid's range and rounded to three figures."""
    values = {}
    for name, change in zip(candidate.parameters, step, strict=True):
        axis = [getattr(each, name) for each in candidate.grid]
        values[name] = float(f"{np.clip(getattr(point, name) + change, min(axis), max(axis)):.3g}")
    return point.model_copy(update=values)


def fit_mechanisms(experiment: Experiment) -> Fit | None:
    """Scores every candidate, or gives None if the tracks have too few readings to tell."""
    names = sorted({clip.scene.level for clip in experiment.clips})
    cells = (experiment.videos(name, at_level(name)).keeping(_timed) for name in names)
    levels = [Level(found, _stands(cell)) for cell in cells if (found := _components(cell))]
    if sum(len(level.components) for level in levels) < LEAST_COMPONENTS:
        return None
    scores = experiment.spread(partial(_best, levels), MECHANISMS.values())
    stands = [stand for level in levels for stand in level.stands]
    first_motion = median(stand.first_motion for stand in stands)
    ranked = tuple(sorted(scores, key=lambda each: each.aic))
    return Fit(ranked, first_motion, stands[0].twins.sampling)


def _best(levels: Sequence[Level], candidate: Candidate) -> Score:
    return Search(levels).best(candidate)


def _timed(clip: Clip) -> bool:
    return TEMPO_RANGE[0] <= (clip.get("tempo") or 0) <= TEMPO_RANGE[1]


def _components(cell: Cell) -> list[Component]:
    """σ² is the squared floor plus the squared half-width of the bootstrap interval.

    A reading on too few scenes is left out, since nothing says how far the model's own varies.
    """
    found = []
    for name, (measure, estimator) in summarised(cell.clips).items():
        row = cell.row(name, measure, estimator) if FINGERPRINT.fullmatch(name) else None
        if row and row.value is not None and row.floor is not None and row.scenes >= MIN_UNITS:
            half = ((row.bootstrap_high or 0.0) - (row.bootstrap_low or 0.0)) / 2
            if sigma := float(np.hypot(row.floor, half)):
                found.append(Component(name, estimator, row.value, sigma))
    # An instant relaxation determines only the ratio of the wave's gravity to its rate.
    instant = any(each.name == "relaxation_rate" and each.value > INSTANT for each in found)
    return [each for each in found if not (instant and each.name == "wave_gravity")]


def _stands(cell: Cell) -> list[Stand]:
    """Scenes spread evenly over the level's range of mean slopes, the middle one first."""
    scenes: dict[str, list[Clip]] = {}
    for (clip,) in cell.units:
        scenes.setdefault(clip.base, []).append(clip)
    ordered = sorted(scenes.values(), key=lambda clips: _fall(clips[0]))
    count = min(len(ordered), SCENES_PER_LEVEL)
    places = [(2 * step + 1) * len(ordered) // (2 * count) for step in range(count)]
    stands = []
    for place in sorted(places, key=lambda place: abs(2 * place + 1 - len(ordered))):
        clips = ordered[place]
        twins = cell.twins(clips[0])
        noise = median(seen_frames(clip.path, clip.scene).noise for clip in clips)
        tempo, first_motion = (
            median(clip.get(name) for clip in clips) for name in ("tempo", "first_motion_time")
        )
        stands.append(
            Stand(twins, tempo, first_motion, min(noise, twins.sampling.pixel(twins.scene)))
        )
    return stands


def _fall(clip: Clip) -> float:
    height = centre_path(clip.scene).y
    return float(height[0] - height[-1])


def mechanisms(experiment: Experiment) -> Iterator[Row]:
    """The fit as rows of the cell `mechanisms`, from which `Fit.from_rows` gets it back."""
    cell = experiment.videos("mechanisms").keeping(_timed)
    fit = fit_mechanisms(experiment)
    if fit is None:
        note = f"fewer than {LEAST_COMPONENTS} readings have {MIN_UNITS} tracks of one level to fit"
        yield cell.plain_row("best_mechanism", "suffices", None, cell.units, note=note)
        return
    best = fit.scores[0]
    note = best.mechanism.name + "".join(f", {k} {v:g}" for k, v in best.parameters.items())
    yield cell.plain_row("best_mechanism", "suffices", best.suffices, cell.units, note=note)
    typical = {"components": best.components, "first_motion": fit.first_motion}
    typical |= {"fps": fit.sampling.fps, "frames": fit.sampling.frames}
    yield from (cell.plain_row("mechanism_fit", *item, cell.units) for item in typical.items())
    for score in fit.scores:
        figures = {
            "aic": score.aic,
            "chi2_per_n": score.chi2 / score.components,
            "largest_z": score.largest_z,
            "suffices": score.suffices,
            "tempo": score.tempo,
        }
        for item in (figures | score.parameters).items():
            yield cell.plain_row(f"mechanism={score.mechanism.name}", *item, cell.units)
