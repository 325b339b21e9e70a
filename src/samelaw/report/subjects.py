"""A study's subjects as the report shows them: each with one label, colour and marker."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal

from samelaw.errors import InputError
from samelaw.report.results import SubjectResult, VideoResult
from samelaw.report.wording import counted
from samelaw.stats.analyses.mechanisms import Fit
from samelaw.stats.clips import Clip
from samelaw.stats.headline import table_one
from samelaw.stats.rows import Row
from samelaw.vision.observation import FlagKind

# From Okabe and Ito's palette and Paul Tol's, both made for colour-blind readers. The counts of
# colours and markers share no factor, so no pair repeats among 90 subjects.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"),
    *("#56B4E9", "#332288", "#882255", "#999933", "#117733"),
)
MARKERS = "os^DvPX<>"
MOST_REASONS = 5

Status = Literal["intact", "readable", "unreadable", "untrackable", "trajectory", "refused"]
STATUSES: dict[Status, str] = {
    "intact": "No integrity flag, and the ball is tracked.",
    "readable": "A part changes, but only after the ball's last use of it. The motion is read.",
    "trajectory": "Given as a trajectory, so there is no integrity verdict. The motion is read.",
    "unreadable": "Flagged while the ball is still in play. The motion is not read.",
    "untrackable": "The ball is seen in fewer than half of the frames. The motion is not read.",
    "refused": "The service refused to make it, or the file is damaged or shows another scene.",
}
FLAGS: dict[FlagKind, str] = {
    "count": "A second ball appears.",
    "missing": "The ball vanishes while it should be in view.",
    "apparatus": "A rail, deflector or tray moves or changes shape.",
    "extra": "Something appears that the first frame does not show.",
    "fiducial_drift": "The camera or the board moves.",
}


def status_of(video: VideoResult) -> Status:
    clip = video.clip
    if clip.readings is None:
        return "refused"
    if not clip.trackable:
        return "untrackable" if clip.readable else "unreadable"
    if clip.get("intact") is None:
        return "trajectory"
    return "intact" if clip.get("intact") else "readable"


def label_of(result: SubjectResult) -> str:
    return result.name + " (synthetic)" * result.synthetic


def scene_set(result: SubjectResult) -> str:
    """The key of the scenes, or the name of their folder."""
    return PurePath(result.settings.get("scene_set", "")).name


@dataclass(frozen=True, eq=False)
class Subject:
    result: SubjectResult
    colour: str
    marker: str

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def label(self) -> str:
        return label_of(self.result)

    @cached_property
    def remarks(self) -> list[str]:
        """What was refused or is missing, and where the back end differs from the paper's."""
        departures = self.result.settings.get("model", {}).get("departures") or ()
        unread = {video.key: video for video in self.result.videos if video.refusal}.values()
        reasons = Counter((v.refusal or "").removeprefix(f"{v.file.name}: ") for v in unread)
        refused = reasons.most_common(MOST_REASONS)
        return [
            *(f"{counted(count, 'video')} refused: {reason}" for reason, count in refused),
            *self.result.notes,
            *(f"Unlike the paper: {text}" for text in departures),
        ]

    @property
    def made_elsewhere(self) -> bool:
        backend = self.result.settings.get("model", {}).get("backend", {})
        return str(backend.get("_target_")).endswith(".FolderBackend")

    @cached_property
    def rows(self) -> dict[tuple[str, ...], Row]:
        return {row.key: row for row in self.result.rows}

    @cached_property
    def headlines(self) -> dict[str, Row | None]:
        return table_one(self.result.rows)

    @cached_property
    def fit(self) -> Fit | None:
        return Fit.from_rows(self.result.rows)

    @cached_property
    def distinct(self) -> list[VideoResult]:
        """Each video once, however many experiments share it."""
        first: dict[str, VideoResult] = {}
        for video in self.result.requested:
            first.setdefault(video.key, video)
        return list(first.values())

    @property
    def read(self) -> int:
        """How many videos have their motion read."""
        return sum(video.clip.trackable for video in self.distinct)

    @property
    def refused(self) -> int:
        return sum(video.refusal is not None for video in self.distinct)

    @property
    def setup(self) -> str:
        """The sizes and rates as measured, the scene set and the measurement's version."""
        sizes, rates = self.result.sizes, self.result.rates
        found = [
            ", ".join(f"{width}×{height}" for width, height in sizes),
            ", ".join(f"{rate:g}" for rate in rates) + " fps" * bool(rates),
            counted(len({video.seed for video in self.distinct}), "seed"),
            f"scene set {scene_set(self.result)}",
            f"measured by samelaw {self.result.measurement}",
        ]
        return " · ".join(filter(None, found))

    @cached_property
    def _valued(self) -> dict[tuple[str, ...], Row]:
        found: dict[tuple[str, ...], Row] = {}
        for row in self.result.rows:
            if row.value is not None and not row.is_difference:
                found.setdefault(row.key[:4], row)
        return found

    def row(self, experiment: str, cell: str, reading: str, arm: str = "") -> Row | None:
        """A reading's first row that has a value and is no contrast between arms."""
        return self._valued.get((experiment, cell, arm, reading))

    def videos(self, experiment: str) -> list[VideoResult]:
        return [video for video in self.result.videos if video.experiment == experiment]

    def clips(self, experiment: str) -> list[Clip]:
        """The experiment's trackable clips."""
        return [clip for video in self.videos(experiment) if (clip := video.clip).trackable]


def fullest(rows: Iterable[Row | None]) -> Row | None:
    """The row whose physical value stands for all, where the subjects' scenes differ."""
    known = (row for row in rows if row and row.oracle is not None)
    return max(known, key=lambda row: row.estimable, default=None)


def subjects_of(results: Sequence[SubjectResult]) -> list[Subject]:
    names = [result.name for result in results]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two results are called {twice[0]}; give each subject its own name")
    return [
        Subject(result, COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)])
        for place, result in enumerate(results)
    ]


def cautions(subjects: Sequence[Subject]) -> list[str]:
    """Why these subjects' numbers may not be comparable. Every output repeats them."""
    found = []
    versions = _grouped((each.result.measurement, each.name) for each in subjects)
    if len(versions) > 1:
        listed = "; ".join(f"{version}: {names}" for version, names in versions.items())
        found.append(
            f"Measured by different versions of samelaw ({listed}), which alone can move a "
            "reading. Run them again with one version before comparing."
        )
    if len({each.result.law for each in subjects}) > 1:
        found.append("The subjects are judged against different laws.")
    sets = _grouped((scene_set(each.result), each.name) for each in subjects)
    if len(sets) > 1:
        listed = "; ".join(f"{key}: {names}" for key, names in sets.items())
        found.append(f"The subjects ran different scene sets ({listed}).")
    caveats = _grouped(
        (text, each.name)
        for each in subjects
        for text in each.result.settings.get("model", {}).get("caveats", ())
    )
    all_names = ", ".join(each.name for each in subjects)
    found += [text + f" ({names})" * (names != all_names) for text, names in caveats.items()]
    return found


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    groups: dict[str, list[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, []).append(name)
    return {key: ", ".join(names) for key, names in groups.items()}
