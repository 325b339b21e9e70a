"""One subject's clips of one experiment in, rows out."""

from collections.abc import Callable, Iterable

from samelaw.errors import InputError
from samelaw.stats.analyses import contacts, edits, energy, fronts, goals, lengths, mechanisms
from samelaw.stats.analyses.photographs import photographs
from samelaw.stats.analyses.regeneration import noise_levels, regeneration
from samelaw.stats.clips import Clip, Design
from samelaw.stats.experiment import Experiment, Spread
from samelaw.stats.generic import generic_rows
from samelaw.stats.rows import Row
from samelaw.world.law import STATED_LAW, Law

Analysis = Callable[[Experiment], Iterable[Row]]

ANALYSES: dict[str, Analysis] = {
    "mechanisms": mechanisms.mechanisms,
    "contacts": contacts.contacts,
    "calibrated_law": contacts.calibrated_law,
    "counterfactual": contacts.counterfactual,
    "forgiveness": contacts.forgiveness,
    "local_edits": edits.local_edits,
    "shared_fronts": fronts.shared_fronts,
    "ramps": energy.ramps,
    "barriers": energy.barriers,
    "chutes": energy.chutes,
    "capture": goals.capture,
    "two_trays": goals.two_trays,
    "no_tray": goals.no_tray,
    "near_misses": goals.near_misses,
    "prompt_pairs": goals.prompt_pairs,
    "clip_length": lengths.clip_length,
    "photographs": photographs,
    "regeneration": regeneration,
    "noise_levels": noise_levels,
}


def register(name: str, analysis: Analysis) -> None:
    """Adds a study's own analysis, which an experiment then lists by `name`."""
    if ANALYSES.setdefault(name, analysis) is not analysis:
        raise InputError(f"an analysis called {name!r} exists already; choose another name")


def summarise(
    design: Design, clips: Iterable[Clip], law: Law = STATED_LAW, spread: Spread = map
) -> list[Row]:
    """The rows of any subset of an experiment's clips, whatever their order."""
    return rows_of(Experiment(design, clips, law, spread))


def rows_of(experiment: Experiment) -> list[Row]:
    """No two rows share a key: an analysis's row replaces a generic one."""
    design = experiment.design
    for name in design.analyses:
        if name not in ANALYSES:
            raise InputError(
                f"experiment {design.experiment}: unknown analysis {name!r}; "
                f"choose from {', '.join(sorted(ANALYSES))}"
            )
    analyses = [generic_rows, *(ANALYSES[name] for name in design.analyses)]
    rows = (row for analysis in analyses for row in analysis(experiment) if row.videos)
    return list({row.key: row for row in rows}.values())
