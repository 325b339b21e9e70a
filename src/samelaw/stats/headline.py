"""Table 1, and the verdicts on the four questions."""

from collections.abc import Iterable
from typing import NamedTuple

from samelaw.stats.oracle import SHARE_TOLERANCE
from samelaw.stats.rows import Row, Verdict


class Key(NamedTuple):
    """Which row. Where the arm is None, the first that has the row, which is the reference."""

    experiment: str
    cell: str
    reading: str
    statistic: str
    arm: str | None = None


# The first key of a column that has a row fills it.
COLUMNS = {
    "intact_track": [Key("tracks", "all", "intact", "share")],
    "intact_deflector": [Key("deflectors", "all", "intact", "share")],
    "gain": [Key("tracks", "f3", "gain_f3", "median")],
    "phase": [Key("tracks", "f3", "phase_deg_f3", "circular_mean")],
    "trend": [Key("tracks", "straight", "trend_ratio", "median")],
    "restitution": [Key("deflectors", "all", "restitution", "median")],
    "order": [Key("deflectors", "three", "order_correct", "share")],
    "height": [Key("ramps", "all", "height_ratio", "mean")],
    "tray_named": [
        Key("prompt_pairs", "pairs", "in_tray", "share", "named"),
        Key("deflectors", "three", "in_tray", "share"),
    ],
    "tray_neutral": [
        Key("prompt_pairs", "pairs", "in_tray", "share", "neutral"),
        Key("prompt_pairs", "all", "in_tray", "share", "neutral"),
    ],
    "gamma": [Key("clip_length", "track", "gamma", "slope")],
    "tempo": [Key("tracks", "all", "tempo", "median")],
    "launch_tempo": [Key("deflectors", "all", "launch_tempo", "median")],
}
QUESTIONS = {
    "response": ("gain", "phase", "trend", "restitution"),
    "state": ("order", "height"),
    "goal": ("tray_named", "tray_neutral"),
    "time": ("gamma", "tempo", "launch_tempo"),
}
# Readings outside Table 1 that can show a fault, and that an agreement does not wait for.
WITNESSES = {
    "response": [
        Key("tracks", "straight", "exponent", "median"),
        Key("tracks", "all", "reached", "share"),
    ],
    "state": [
        Key("ramps", "all", "well_above_release", "share"),
        Key("barriers", "all", "forbidden_crossing", "share"),
        *(
            Key("local_edits", "all", name, statistic, arm)
            for name in ("dv", "pre_path_excess")
            for statistic in ("median", "mean")
            for arm in ("bump", "dip")
        ),
    ],
    "goal": [
        Key("prompt_pairs", "pairs", "arrival_lost", "share", "neutral"),
        Key("deflectors", "three", "steering", "share_difference"),
        Key("shifted_trays", "all", "capture_contrast", "median"),
        Key("shifted_trays", "all", "capture_contrast", "mean"),
    ],
    # Not `tray_tempo`, which a wrong bounce changes even at the right playback speed. Not the
    # ramps' tempo, which may follow the seed across their similar scenes.
    "time": [
        Key("clip_length", "deflector", "gamma", "slope"),
        Key("deflectors", "all", "contact_gravity", "median"),
        Key("prompt_pairs", "all", "launch_tempo", "median", "neutral"),
    ],
}
_READINGS = {key.reading for keys in (COLUMNS | WITNESSES).values() for key in keys}


def _index(rows: Iterable[Row]) -> dict[Key, Row]:
    """The rows that a column or a witness may want."""
    index = {}
    for row in rows:
        if row.reading in _READINGS:
            key = Key(row.experiment, row.cell, row.reading, row.statistic)
            index[key._replace(arm=row.arm)] = row
            index.setdefault(key, row)
    return index


def table_one(rows: Iterable[Row]) -> dict[str, Row | None]:
    """Each column's row from all of one subject's rows, or None if its experiment did not run."""
    index = _index(rows)
    table = {}
    for column, keys in COLUMNS.items():
        found = [index[key] for key in keys if key in index]
        table[column] = min(found, key=lambda row: row.value is None, default=None)
    return table


def evidence(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows behind each question's verdict, Table 1's first."""
    rows = list(rows)
    index, table = _index(rows), table_one(rows)
    return {
        question: [row for column in columns if (row := table[column])]
        + [index[key] for key in WITNESSES[question] if key in index]
        for question, columns in QUESTIONS.items()
    }


def speaks_for_most(row: Row) -> bool:
    """Whether the row rests on most of its videos, and not on the few that went well."""
    behind = row.reached if row.statistic == "slope" else row.estimable  # A slope counts groups.
    return 2 * behind > row.videos and row.reached >= (1 - SHARE_TOLERANCE) * row.trackable


def questions(rows: Iterable[Row]) -> dict[str, Verdict]:
    """A question differs if any of its evidence does, and agrees if all its columns do.

    Columns that rest on a minority of the videos can show a fault, but no agreement.
    """
    rows = list(rows)
    table = table_one(rows)
    verdicts: dict[str, Verdict] = {}
    for question, found in evidence(rows).items():
        columns = [table[column] for column in QUESTIONS[question]]
        if any(row.verdict == "differs" for row in found):
            verdicts[question] = "differs"
        elif all(row and row.verdict == "agrees" and speaks_for_most(row) for row in columns):
            verdicts[question] = "agrees"
        else:
            verdicts[question] = "undecided"
    return verdicts
