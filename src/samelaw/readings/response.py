"""How the ball's speed answers the drawn shape: v² against a trend and the rail's waves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samelaw._ext.fits import local_cubic, slope_covariance, solve_banded
from samelaw.readings import intervals
from samelaw.readings.result import Found, NoValue
from samelaw.readings.take import Take
from samelaw.world.base import Array

Frames = np.typing.NDArray[np.intp]

LEAST_MOVING = 0.6
MOVING_SPEED = 0.02
LEAST_FRAMES_A_CYCLE = 3.0
SPARE_FRAMES = 3
MOST_WEIGHTED_FRAMES, LEAST_WHITE = 400, 0.05
WIDEST_WINDOW = 1.75  # Over the nominal one; wider means that frames are missing.
LEAST_SIGNAL = 1e-3  # Of the physical mean v².


@dataclass(frozen=True, eq=False)
class Response:
    """The video's coefficients and those of the physical motion at its tempo and frames.

    Coefficients are a sine and a cosine for each of `frequencies`, then the powers of s − s̄.
    """

    frequencies: tuple[float, ...]
    measured: Array
    physical: Array
    level: float
    influence: Array
    residuals: Array
    lags: int
    tempo_error: float

    @cached_property
    def covariance(self) -> Array:
        size, frames = self.influence.shape
        widening: float = intervals.student_widening(frames - size) ** 2 * frames / (frames - size)
        return widening * intervals.newey_west(self.influence, self.residuals, self.lags)

    def transfer(self, frequency: float) -> complex:
        """H: its modulus is the gain and its argument the lead."""
        physical = complex(*self.physical[self._pair(frequency)])
        if abs(physical) < LEAST_SIGNAL * self.level:
            raise NoValue("the physical speed hardly undulates at this frequency")
        return complex(*self.measured[self._pair(frequency)]) / physical

    def transfer_intervals(self, frequency: float) -> tuple[float, float, float, float]:
        """The gain's ends, then the phase's in degrees, which may pass ±180."""
        centre = self.transfer(frequency)
        pair = self._pair(frequency)
        covariance = np.zeros((3, 3))
        covariance[:2, :2] = self.covariance[np.ix_(pair, pair)]
        covariance[2, 2] = (2 * self.tempo_error) ** 2
        sine, cosine, scale = intervals.draws(np.append(self.measured[pair], 1), covariance)
        drawn = (sine + 1j * cosine) * (scale / complex(*self.physical[pair]))
        turn = np.angle(drawn * centre.conjugate()) + np.angle(centre)
        return *intervals.central(np.abs(drawn)), *intervals.central(np.degrees(turn))

    def harmonic(self, frequency: float) -> float:
        first, second = (math.hypot(*self.measured[self._pair(n * frequency)]) for n in (1, 2))
        if first < LEAST_SIGNAL * self.level:
            raise NoValue("the speed does not undulate at the drawn frequency")
        return second / first

    def harmonic_interval(self, frequency: float) -> tuple[float, float]:
        self.harmonic(frequency)
        both = self._pair(frequency) + self._pair(2 * frequency)
        squares = intervals.draws(self.measured[both], self.covariance[np.ix_(both, both)]) ** 2
        return intervals.central(np.sqrt((squares[2] + squares[3]) / (squares[0] + squares[1])))

    def trend_ratio(self) -> float:
        slope = 2 * len(self.frequencies) + 1
        if self.physical[slope] < 100 * LEAST_SIGNAL * self.level:
            raise NoValue("the physical motion gains too little speed along this stretch")
        return float(self.measured[slope] / self.physical[slope])

    def trend_interval(self, with_tempo: bool) -> tuple[float, float]:
        slope = 2 * len(self.frequencies) + 1
        variance = self.covariance[slope, slope] / self.physical[slope] ** 2
        return intervals.fieller(
            self.trend_ratio(), float(variance), 1.0, with_tempo * (2 * self.tempo_error) ** 2
        )

    def _pair(self, frequency: float) -> list[int]:
        if frequency not in self.frequencies:
            raise NoValue("there are too few frames to fit twice the drawn frequency")
        first = 2 * self.frequencies.index(frequency)
        return [first, first + 1]


def usable_frames(take: Take) -> Frames:
    """The run's frames from first motion to the common end whose filter window is whole."""
    run, timing = take.run, take.timing
    count, width = len(run.t), min(2 * run.half, len(run.t) - 1)
    frame = np.arange(count)
    first = np.minimum(np.maximum(frame - run.half, 0), count - 1 - width)
    whole = run.t[first + width] - run.t[first] <= WIDEST_WINDOW * 2 * run.half / take.seen.fps
    shared = (run.t >= timing.first_motion) & (run.t <= timing.end_time)
    return np.flatnonzero(whole & shared & (frame < count - run.half))


def fit_response(take: Take, frames: Frames, frequencies: Sequence[float], degree: int) -> Response:
    """Regresses v² on waves and a polynomial, in the video and in the physical motion alike."""
    run, timing, size = take.run, take.timing, 2 * len(frequencies) + degree + 1
    if len(frames) < size + SPARE_FRAMES:
        raise NoValue(f"{len(frames)} frames in the run are too few to fit {size} coefficients")
    if np.count_nonzero(run.speed[frames] > MOVING_SPEED) < LEAST_MOVING * len(frames):
        raise NoValue("the ball moves in fewer than 60% of the frames of its run")
    exact = np.interp(timing.physical_time(run.t), take.physical.t, take.physical.s)
    arcs = np.array([run.smooth[frames], exact[frames]])
    squares = np.array([run.speed[frames], local_cubic(run.t, exact, run.half)[1, frames]]) ** 2

    angles = np.interp(arcs, take.path.s, take.path.edge_x)[..., None] * (
        math.tau * np.array(frequencies)
    )
    design = np.empty((2, len(frames), size))
    waves = 2 * len(frequencies)
    design[..., 0:waves:2], design[..., 1:waves:2] = np.sin(angles), np.cos(angles)
    # About the middle of the stretch, the linear coefficient is the mean slope of the trend.
    centred = arcs - (arcs.min(axis=1, keepdims=True) + arcs.max(axis=1, keepdims=True)) / 2
    design[..., waves:] = centred[..., None] ** np.arange(degree + 1)
    influence = _influence(design, design)
    measured, physical = (influence @ squares[..., None])[..., 0]
    if len(run.t) <= MOST_WEIGHTED_FRAMES:
        residuals = squares[0] - design[0] @ measured
        covariance = _error_covariance(take, frames, residuals @ residuals / (len(frames) - size))
        weighted = np.array([solve_banded(covariance, 4 * run.half, each) for each in design])
        influence = _influence(design, weighted)
        measured, physical = (influence @ squares[..., None])[..., 0]
    return Response(
        tuple(frequencies),
        measured,
        physical,
        float(squares[1].sum()) / len(frames),
        influence[0],
        squares[0] - design[0] @ measured,
        run.half,
        timing.error,
    )


def _influence(design: Array, weighted: Array) -> Array:
    """The matrices that take v² to coefficients."""
    across = weighted.transpose(0, 2, 1)
    return np.asarray(np.linalg.solve(across @ design + 1e-12 * np.eye(design.shape[-1]), across))


def _error_covariance(take: Take, frames: Frames, variance: float) -> Array:
    """Of v², over its mean variance: tracking noise as the filter shapes it, and the rest as white.

    Weighting by this is ordinary least squares unless tracking noise is most of the residual.
    """
    run = take.run
    noise = slope_covariance(run.t, run.half, frames, 2 * take.seen.noise * run.speed[frames])
    expected = noise.trace() / len(frames)
    # Twice, because so few residuals often overstate the variance by that much.
    rest = max(variance - 2 * expected, LEAST_WHITE * expected)
    return np.asarray((noise + rest * np.eye(len(frames))) / (expected + rest))


def require_cycles(take: Take, frames: Frames, frequency: float, run: float, least: float) -> None:
    """Refuses a wave with too few cycles in `run` metres, or too few frames in a cycle."""
    if run * frequency < least:
        raise NoValue(
            f"the ball covers {max(run, 0) * frequency:.1f} of the {least:g} cycles needed"
        )
    steps = np.diff(take.run.smooth[frames])
    if steps.size and np.minimum(steps * frequency, 1).sum() * LEAST_FRAMES_A_CYCLE > steps.size:
        raise NoValue("the ball covers a cycle in fewer than 3 frames")


def transfer_readings(
    take: Take, response: Response, frequency: float, gain: str, phase: str
) -> Found:
    """Gain and phase under the given names, with their intervals if those are wanted."""
    transfer = response.transfer(frequency)
    values = [abs(transfer), math.degrees(math.atan2(transfer.imag, transfer.real))]
    if take.intervals:
        values += response.transfer_intervals(frequency)
    return dict(zip(take.with_intervals(gain, phase), values, strict=True))
