"""Names the level of a scene whose file does not."""

import math
from collections.abc import Sequence

from samelaw.world.profile import Line, Wave
from samelaw.world.scene import Deflector, Scene

SAME_ANGLE_DEG = 3.0  # A built regular layout is this far from its drawing.


def level_of(scene: Scene) -> str:
    """The scene's level, inferred from its geometry if it has none."""
    if scene.level:
        return scene.level
    if scene.family == "track":
        return _track_level(scene)
    if scene.family == "deflector" and scene.deflectors:
        return _deflector_level(scene.deflectors)
    return scene.family


def _track_level(scene: Scene) -> str:
    terms = scene.rail.profile
    if not all(isinstance(term, Line | Wave) for term in terms):
        return "free_form"
    frequencies = {term.frequency for term in terms if isinstance(term, Wave) and term.amplitude}
    if len(frequencies) == 1:
        return f"f{frequencies.pop():g}"
    return "broadband" if frequencies else "straight"


def _deflector_level(deflectors: Sequence[Deflector]) -> str:
    if len(deflectors) == 1:
        return "single"
    tilts = [abs(math.degrees(math.asin(deflector.tangent[1]))) for deflector in deflectors]
    return "regular" if max(tilts) - min(tilts) <= SAME_ANGLE_DEG else "irregular"
