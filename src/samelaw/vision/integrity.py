"""The integrity rule of the paper's D.1: from breaches in single frames to a video's flags."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samelaw.vision.observation import Flag, FlagKind
from samelaw.world.base import Array

LEAST_FRAMES: dict[FlagKind, int] = {
    "count": 4,
    "missing": 13,
    "apparatus": 6,
    "extra": 7,
    "fiducial_drift": 1,
}
IN_A_ROW = {"apparatus", "extra"}  # The other kinds count frames wherever they fall.
LEAST_BOARD_SHARE = 0.9
MOST_DOUBT = 0.00032  # The RMS standard error at which true errors approach 1.5 mm.


@dataclass
class _Episode:
    frames: list[int]
    size: float
    detail: str


class Breaches:
    """Collects what breaks the rule in each stored frame."""

    def __init__(self) -> None:
        self._episodes: dict[tuple[FlagKind, str], list[_Episode]] = {}
        self.without_board: list[int] = []
        self._unclear: list[int] = []
        self._variance, self._located = 0.0, 0

    def doubt(self, frame: int, error: float) -> None:
        """Records the standard error of a position, in metres."""
        self._variance += error**2
        self._located += 1
        if error > MOST_DOUBT:
            self._unclear.append(frame)

    def add(self, frame: int, kind: FlagKind, part: str, detail: str, size: float = 0.0) -> None:
        """Of the details of one episode, that with the largest `size` is reported."""
        episodes = self._episodes.setdefault((kind, part), [])
        if not episodes or (kind in IN_A_ROW and not self._follows(episodes[-1].frames[-1], frame)):
            episodes.append(_Episode([frame], size, detail))
        episode = episodes[-1]
        if episode.frames[-1] != frame:
            episode.frames.append(frame)
        if size > episode.size:
            episode.size, episode.detail = size, detail

    def _follows(self, last: int, frame: int) -> bool:
        skipped = range(last + 1, frame)
        return not skipped or self.without_board[-len(skipped) :] == list(skipped)

    def flags(self, repeats: NDArray[np.int64], times: Array) -> tuple[Flag, ...]:
        """One flag for each kind and part, from its first lasting episode, in order of time.

        Each stored frame is shown `repeats` times, and `times` has an entry for each showing.
        """
        shown_at = np.cumsum(repeats) - repeats
        flags: dict[tuple[FlagKind, str], Flag] = {}

        def raise_flag(kind: FlagKind, part: str, frames: list[int], detail: str) -> None:
            first, count = int(shown_at[frames[0]]), int(repeats[frames].sum())
            if not count:
                return
            detail = f"{detail} ({count} of {len(times)} frames)"
            flags.setdefault((kind, part), Flag(kind, part, first, float(times[first]), detail))

        for (kind, part), episodes in self._episodes.items():
            for episode in episodes:
                if repeats[episode.frames].sum() >= LEAST_FRAMES[kind]:
                    raise_flag(kind, part, episode.frames, episode.detail)
        if self._variance > self._located * MOST_DOUBT**2:
            raise_flag("missing", "ball", self._unclear, "the ball is too unclear to locate")
        if repeats[self.without_board].sum() > (1 - LEAST_BOARD_SHARE) * len(times):
            raise_flag("fiducial_drift", "board", self.without_board, "the board is not found")
        return tuple(sorted(flags.values(), key=lambda flag: flag.frame))
