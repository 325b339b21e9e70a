"""Videos that end before the outcome: a slow ball in a short clip has missed nothing yet."""

from collections.abc import Callable
from typing import NamedTuple

from samelaw.readings.reference import reference
from samelaw.stats.clips import Clip
from samelaw.world.law import Law

CUT_OFF = "end before the ball's motion does"


class Cut(NamedTuple):
    """`applies` tells a video that was cut off, and `lowers` which way it moves the statistic."""

    applies: Callable[[Clip, Law], bool]
    lowers: bool


def _on_its_way(clip: Clip, law: Law) -> bool:
    """Still moving, not yet due in the tray at its own tempo, and with no wrong contact so far."""
    early = clip.get("complete") is False or not clip.get("reached")
    if clip.get("end_state") != "moving" or not early:
        return False
    struck = clip.get("contact_order") or []
    return bool(struck == list(reference(clip.scene, law).motion.contact_order)[: len(struck)])


def _climbing(clip: Clip, law: Law) -> bool:
    return bool(clip.get("climb") == "still_climbing")


CUTS = {
    "in_tray": Cut(_on_its_way, lowers=True),
    "order_correct": Cut(_on_its_way, lowers=True),
    "arrival_lost": Cut(_on_its_way, lowers=False),
    "height_ratio": Cut(_climbing, lowers=True),
}
