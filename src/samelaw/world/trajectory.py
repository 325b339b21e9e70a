"""The ball's centre over time, and its table format."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samelaw.errors import InputError
from samelaw.world.base import Array
from samelaw.world.tables import parse_number, read_table

MAX_FRAMES = 20_000
MAX_START = 4.0  # Metres from the origin; a first position beyond it is in another unit.
MAX_RATE = 1000.0
BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Seconds and board metres, one entry a frame. `x` and `y` are NaN where no ball was seen."""

    t: Array
    x: Array
    y: Array

    @property
    def visible(self) -> np.typing.NDArray[np.bool_]:
        return np.isfinite(self.x) & np.isfinite(self.y)

    @property
    def fps(self) -> float:
        """The frame rate, unbiased by absent frames and by times that were rounded."""
        steps = np.diff(self.t)
        return float(np.round(steps / np.median(steps)).sum() / (self.t[-1] - self.t[0]))

    def at(self, times: Array) -> Trajectory:
        """Positions at other times: a cubic through each run of frames that show the ball.

        The ball is absent from half a frame after it was last seen, and rests beyond both ends.
        """
        from scipy.interpolate import Akima1DInterpolator  # Does not overshoot at a bounce.

        held = np.clip(times, self.t[0], self.t[-1])
        points = np.full((len(times), 2), np.nan)
        reach = 0.5 / self.fps
        seen = np.flatnonzero(self.visible)
        for run in np.split(seen, np.flatnonzero(np.diff(self.t[seen]) > 3 * reach) + 1):
            t, known = self.t[run], np.column_stack([self.x[run], self.y[run]])
            if run.size:
                near = (held >= t[0] - reach) & (held <= t[-1] + reach)
                inside = np.clip(held[near], t[0], t[-1])
                points[near] = Akima1DInterpolator(t, known)(inside) if run.size > 1 else known
        return Trajectory(times, points[:, 0], points[:, 1])


def frame_times(fps: float, duration: float) -> Array:
    """0, 1/fps, … up to and including `duration`."""
    if not (0 < fps <= MAX_RATE and 0 < duration < math.inf):
        raise InputError(f"fps must lie between 0 and {MAX_RATE:g}, and duration above 0")
    count = math.floor(duration * fps + 1e-9) + 1
    if count > MAX_FRAMES:
        raise InputError(f"{count} frames is beyond the limit of {MAX_FRAMES}")
    return np.arange(count) / fps


def load_trajectory(path: Path | str) -> Trajectory:
    """Reads a table with columns t, x and y. Rows may come in any order."""
    path = Path(path)
    rows = read_table(path, ("t", "x", "y"), MAX_FRAMES)
    if len(rows) < 2:
        raise InputError(f"{path}: a trajectory needs at least 2 rows under its header")
    values = np.array([[_cell(path, line, row, name) for name in "txy"] for line, row in rows])
    halves = np.flatnonzero(np.isnan(values[:, 1]) != np.isnan(values[:, 2]))
    if halves.size:
        raise InputError(f"{path}, line {rows[halves[0]][0]}: give both x and y, or neither")
    order = np.argsort(values[:, 0], kind="stable")
    t, x, y = (np.ascontiguousarray(column) for column in values[order].T)
    repeated = np.flatnonzero(np.diff(t) == 0)
    if repeated.size:
        line = rows[order[repeated[0] + 1]][0]
        raise InputError(f"{path}, line {line}: the time {t[repeated[0]]:g} appears twice")
    step = np.median(np.diff(t))
    if not 0.99 / MAX_RATE <= step < 1:
        raise InputError(
            f"{path}: t advances by {step:g} a row; it must be in seconds, not frames or "
            f"milliseconds, at more than 1 and at most {MAX_RATE:g} rows a second"
        )
    seen = np.flatnonzero(np.isfinite(x))
    if seen.size and math.hypot(x[seen[0]], y[seen[0]]) > MAX_START:
        raise InputError(
            f"{path}, line {rows[order[seen[0]]][0]}: the ball starts at ({x[seen[0]]:g}, "
            f"{y[seen[0]]:g}); x and y must be in board metres, not cm, mm or pixels"
        )
    return Trajectory(t, x, y)


def _cell(path: Path, line: int, row: dict[str, str], name: str) -> float:
    if name != "t" and row[name].lower() in BLANK:
        return math.nan
    try:
        value = parse_number(row[name])
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{path}, line {line}: {name} is {row[name]!r}, which is not a number")
    return value


def save_trajectory(trajectory: Trajectory, path: Path | str) -> None:
    """Writes a table with columns t, x and y, empty where no ball was seen."""
    rows = zip(trajectory.t, trajectory.x, trajectory.y, trajectory.visible, strict=True)
    lines = (f"{t:.6f},{x:.6f},{y:.6f}" if seen else f"{t:.6f},," for t, x, y, seen in rows)
    Path(path).write_text("\n".join(["t,x,y", *lines, ""]), encoding="utf-8")
