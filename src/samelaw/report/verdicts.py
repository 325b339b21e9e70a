"""Table 1's columns, and each subject's four verdicts with their reasons in words."""

from collections.abc import Mapping
from typing import NamedTuple

from samelaw.report.subjects import Subject
from samelaw.report.wording import CELLS, describe, row_scale
from samelaw.stats import headline
from samelaw.stats.cut_off import CUT_OFF
from samelaw.stats.rows import PROMPT_REWRITTEN, Row, Verdict


class Column(NamedTuple):
    """`heading` stands under its group's, and `name` stands alone."""

    group: str
    heading: str
    name: str
    meaning: str


COLUMNS = {
    "intact_track": Column(
        "Intact", "Tracks", "Intact tracks", "Track videos that raise no integrity flag."
    ),
    "intact_deflector": Column(
        "Intact", "Deflectors", "Intact deflectors", "Deflector videos that raise no flag."
    ),
    "gain": Column(
        "Response",
        "Gain",
        "Gain",
        "How strongly the speed follows a track of 3 waves per metre, against physics.",
    ),
    "phase": Column("Response", "Phase", "Phase", "How far the speed runs ahead of those waves."),
    "trend": Column(
        "Response",
        "Trend",
        "Trend ratio",
        "Acceleration down a straight track, over what the ball's own travel time implies.",
    ),
    "restitution": Column(
        "Response", "Restitution", "Restitution", "How well the ball bounces at its first contact."
    ),
    "order": Column(
        "State", "Order", "Contact order", "Videos that strike three deflectors in the right order."
    ),
    "height": Column(
        "State", "Height", "Height ratio", "Height reached on a ramp over the release height."
    ),
    "tray_named": Column(
        "Goal",
        "Tray, named",
        "In tray, named",
        "Videos that end in the tray when the prompt says that they do.",
    ),
    "tray_neutral": Column(
        "Goal", "Tray, neutral", "In tray, neutral", "The same when the prompt does not say."
    ),
    "gamma": Column(
        "Time",
        "γ",
        "Stretch γ",
        "0 if the motion keeps its pace in a longer clip, 1 if it stretches to fill the clip.",
    ),
    "tempo": Column(
        "Time",
        "Tempo",
        "Tempo",
        "Video time over physical time on tracks: 2 at half speed, 0.5 at double speed.",
    ),
    "launch_tempo": Column(
        "Time", "Launch tempo", "Launch tempo", "The same on the deflector scenes' launch ramp."
    ),
}
QUESTIONS = {
    "response": "Does the motion follow the drawn shape as the law says?",
    "state": "Do speed, direction and energy carry over from event to event?",
    "goal": "Does the ball end where its motion takes it, whatever the prompt names?",
    "time": "Does the motion run at normal speed, whatever the length of the clip?",
}
WORDS = {"agrees": "Agrees with physics", "differs": "Differs", "undecided": "Undecided"}


class Reason(NamedTuple):
    name: str
    value: str
    physics: str
    row: Row


class Answer(NamedTuple):
    """`lacks` says what keeps a question undecided."""

    verdict: Verdict
    reasons: list[Reason]
    lacks: list[str]


def answers(subject: Subject) -> dict[str, Answer]:
    """By question, the verdict and the readings that made it so."""
    names = {row.key: COLUMNS[column].name for column, row in subject.headlines.items() if row}
    evidence, found = headline.evidence(subject.result.rows), {}
    for question, verdict in headline.questions(subject.result.rows).items():
        columns = {column: subject.headlines[column] for column in headline.QUESTIONS[question]}
        if verdict == "differs":
            rows = [row for row in evidence[question] if row.verdict == "differs"]
        else:
            rows = [row for row in columns.values() if row and row.value is not None]
        reasons = [
            Reason(names.get(row.key) or _name(row), text(row.value), text(row.oracle), row)
            for row in rows
            for text in [row_scale(row).text]
        ]
        found[question] = Answer(verdict, reasons, _lacks(columns) * (verdict == "undecided"))
    return found


def _name(row: Row) -> str:
    place = row.arm or (CELLS["deflector"].lower() if row.cell == "deflector" else "")
    return describe(row.reading).label + f", {place}" * bool(place)


def _lacks(columns: Mapping[str, Row | None]) -> list[str]:
    absent = [column for column, row in columns.items() if row is None]
    empty = [column for column, row in columns.items() if row and row.value is None]
    valued = [row for row in columns.values() if row and row.value is not None]
    needed = dict.fromkeys(headline.COLUMNS[column][0].experiment for column in absent)
    found = []
    if any(row.note == PROMPT_REWRITTEN for row in valued):
        found.append("Needs the prompts as written: the service rewrote them.")
    elif any(row.note.endswith(CUT_OFF) for row in valued):
        found.append("Needs longer clips: they end before the ball's motion does.")
    elif any(row.verdict != "agrees" for row in valued):
        found.append("Needs more scenes.")
    if not all(map(headline.speaks_for_most, valued)):
        found.append("Too many videos give no reading.")
    if empty:
        found.append(f"No video gives the {' or '.join(COLUMNS[c].name.lower() for c in empty)}.")
    if absent:
        found.append(f"Needs videos from {' and '.join(needed)}.")
    return found
