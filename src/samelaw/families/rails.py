"""Translates a rail, and positions its release point and its stop."""

import numpy as np

from samelaw.families.drawing import changed, require, stored
from samelaw.world.base import validated
from samelaw.world.path import centre_path
from samelaw.world.profile import Blend, Line, Points, Term
from samelaw.world.scene import Rail, Scene

STOP_INSET = 0.02  # Along the centre's path, from the stop to the rail's end.


def with_rail(scene: Scene, **fields: object) -> Scene:
    """The scene with other values in some fields of its rail."""
    return changed(scene, rail=validated(Rail, dict(scene.rail) | fields, f"{scene.name}: rail"))


def with_stop(scene: Scene) -> Scene:
    """The scene with a stop near the end of its rail, in place of the lip."""
    path = centre_path(scene)
    return with_rail(scene, stop_x=stored(np.interp(path.end - STOP_INSET, path.s, path.edge_x)))


def released_at(scene: Scene, height: float, incline: float = 0.0) -> Scene:
    """The scene with the ball released where its centre first sinks to `height - incline * x`."""
    path = centre_path(scene)
    above = path.y + incline * path.x - height
    node = int(np.argmax(above <= 0))
    require(node > 0, "the descent does not span the release height")
    around = [node, node - 1]
    return with_rail(scene, release_x=stored(np.interp(0, above[around], path.edge_x[around])))


def translate_rail(rail: Rail, offset: complex) -> Rail:
    """The rail moved by `offset`, x + iy. Its profile, and each blend's, must have one `Line`."""
    if not offset:
        return rail

    def translate_x(x: float) -> float:
        return stored(x + offset.real)

    def translate_term(term: Term) -> Term:
        if isinstance(term, Blend):
            span = translate_x(term.span[0]), translate_x(term.span[1])
            return Blend(span=span, into=tuple(map(translate_term, term.into)))
        assert not isinstance(term, Points)
        update = {"x": translate_x(term.x)}
        if isinstance(term, Line):
            update["y"] = stored(term.y + offset.imag)
        return term.model_copy(update=update)

    fields = {
        "span": tuple(map(translate_x, rail.span)),
        "release_x": translate_x(rail.release_x),
        "stop_x": rail.stop_x and translate_x(rail.stop_x),
        "profile": tuple(map(translate_term, rail.profile)),
        "lower": tuple(map(translate_term, rail.lower)),
    }
    return rail.model_copy(update=fields)
