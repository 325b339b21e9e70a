"""What the name of each row's reading means."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from samelaw.readings import catalogue
from samelaw.readings.catalogue import ROLLOUT_VARIANTS, Reading


@cache
def derived() -> dict[str, Reading]:
    """The readings that exist only across videos."""
    return catalogue.load_catalogue(Path(__file__).with_suffix(".yaml"))


def describe(name: str) -> Reading:
    """Any row's reading: a video's own, a derived one, or one word of either (`climb=stopped`)."""
    if name in derived():
        return derived()[name]
    stem, equals, word = name.partition("=")
    if equals:
        whole = describe(stem)
        kind = "share" if whole.kind == "category" else whole.kind
        return replace(whole, label=f"{whole.label}: {word.replace('_', ' ')}", kind=kind)
    stem, _, suffix = name.rpartition("_")
    detail = (
        f"contact {suffix[1:]}" if re.fullmatch(r"c\d+", suffix) else ROLLOUT_VARIANTS.get(suffix)
    )
    if stem in derived() and detail:
        return replace(derived()[stem], label=f"{derived()[stem].label}, {detail}")
    return catalogue.describe(name)
