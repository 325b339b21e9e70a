"""The regeneration probe as a grid: a line for each source, a column for each noise level."""

from collections.abc import Sequence

from samelaw.families.regeneration import Source
from samelaw.report.subjects import Subject
from samelaw.report.tables import Block, Entry, Table, entry, physical
from samelaw.report.wording import describe
from samelaw.stats.analyses.regeneration import WRONG
from samelaw.stats.rows import Row

# Each wrong version's name, and the reading that tells it from physics.
VERSIONS = {
    "constant_speed": ("Constant speed", "gain_f3"),
    "phase": ("Phase +90°", "phase_deg_f3"),
    "slowed": ("Slowed 2×", "tempo"),
    "restitution": ("Restitution 0.3", "restitution"),
    "transparent": ("Transparent deflector", "order_correct"),
}
OF_WRONG = ("lambda", "lambda_split", "kappa_split", "copy_ratio", "own_version")
NEAREST = ("nearest=source", "nearest=physics", "nearest=own")
OF_EXACT = ("physical_distance", "deviation_share", "kappa", "kappa_other_seed")


def probes(subject: Subject) -> dict[str, list[float]]:
    """The noise levels of each of the subject's experiments that regenerate."""
    return {
        design.experiment: sorted({Source.of_arm(arm).level for arm in design.other_arms})
        for design in subject.result.designs
        if "regeneration" in design.analyses
    }


def grid(subjects: Sequence[Subject], experiment: str) -> Table | None:
    """None unless the experiment regenerates wrong sources."""
    columns = [(each, level) for each in subjects for level in probes(each).get(experiment, ())]
    if not any(row_at(each, experiment, level, WRONG, "lambda") for each, level in columns):
        return None

    def line(title: str, version: str, reading: str) -> list[Entry]:
        rows = [row_at(each, experiment, level, version, reading) for each, level in columns]
        cells = (entry(each, row) for (each, _), row in zip(columns, rows, strict=True))
        name = Entry(title, tip=describe(reading).meaning)
        return [name, physical(rows), *cells] if any(rows) else []

    lines = {
        "λ, from the source (0) toward physics (1)": [
            line(title, version, "lambda") for version, (title, _) in VERSIONS.items()
        ],
        "All wrong sources": [
            line(describe(name).label, WRONG, name) for name in OF_WRONG + NEAREST
        ],
        "The reading that marks each source": [
            line(f"{title}: {describe(name).label.lower()}", version, name)
            for version, (title, name) in VERSIONS.items()
        ],
        "The exact source": [line(describe(name).label, "exact", name) for name in OF_EXACT],
    }
    header = [
        Entry(f"{each.label}, σ {level:g}", details=(f"σ {level:g}",), subject=each)
        for each, level in columns
    ]
    blocks = [Block(title, list(filter(None, own))) for title, own in lines.items() if any(own)]
    return Table([Entry("Source"), Entry("Physics"), *header], blocks)


def row_at(
    subject: Subject, experiment: str, level: float, version: str, reading: str
) -> Row | None:
    """From the cell of all scenes, or else from that of the one family that has the reading."""
    found = (
        row
        for row in subject.result.rows
        if (row.experiment, row.arm, row.reading) == (experiment, f"{version}_{level!r}", reading)
        and not row.is_difference
    )
    return min(found, key=lambda row: row.cell != "all", default=None)
