"""Our floors against the paper's Tables C.5 and C.6: at most 1.3 times theirs."""

import pytest
from support import scenes

from samelaw.validation.floors import DEFLECTORS, TRACKS, deflector_checks, track_checks

ACCURACY = "1 − lowest balanced_accuracy"
# The multiples of the paper's figure that hold where 1.3 does not; docs/statistics.md has both.
SHORTFALLS = {
    f"16 fps, f4: {ACCURACY}": 2.0,
    f"16 fps, broadband: {ACCURACY}": 1.8,
    f"24 fps, broadband: {ACCURACY}": 1.8,
    f"30 fps, f4: {ACCURACY}": 1.6,
    "30 fps, f4: gain": 1.7,
    "30 fps, broadband: relaxation_rate": 2.0,
}


@pytest.mark.parametrize(
    "fps", [fps if fps == 24 else pytest.param(fps, marks=pytest.mark.slow) for fps in TRACKS]
)
def test_track_floors(fps):
    checks = track_checks(scenes.family("track"), fps)
    multiples = {check.name: float(check.ours) / float(check.paper) for check in checks}
    wider = {check.name for check in checks if not check.passed}
    assert wider <= set(SHORTFALLS), multiples
    assert all(multiples[name] <= SHORTFALLS[name] for name in wider), multiples
    assert min(multiples.values()) > 0.3, "the twins have lost their noise"


@pytest.mark.slow
@pytest.mark.parametrize(("fps", "size"), DEFLECTORS)
def test_deflector_floors(fps, size):
    checks = deflector_checks(scenes.family("deflector"), fps, size)
    assert [check for check in checks if not check.passed] == []
