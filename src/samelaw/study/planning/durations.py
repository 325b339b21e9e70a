"""Plans clips at the nearest length that a model supports."""

from samelaw.models.base import Backend
from samelaw.study.planning.cases import Case


def round_durations(cases: list[Case], backend: Backend) -> tuple[list[Case], list[str]]:
    """Return the cases with supported durations, and a note for each duration that changed."""
    nearest = {case.duration: float(backend.get_nearest_duration(case.duration)) for case in cases}
    notes = [
        f"The model cannot make clips of {requested:g} s, so those are {planned:g} s long."
        for requested, planned in sorted(nearest.items())
        if planned != requested
    ]
    if notes:
        cases = [case.model_copy(update={"duration": nearest[case.duration]}) for case in cases]
    return cases, notes
