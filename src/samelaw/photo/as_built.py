"""Turns a survey into a scene."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from samelaw.families.levels import level_of
from samelaw.photo.bodies import RailBody
from samelaw.photo.image import UnmeasurableError
from samelaw.photo.survey import Survey
from samelaw.world.base import Array, validated
from samelaw.world.camera import Camera
from samelaw.world.parts import plate_edges
from samelaw.world.path import centre_path
from samelaw.world.profile import Bend, Blend, Line, Points, Term, Wave, evaluate
from samelaw.world.scene import Rail, Scene

# What is left of an edge, after the design's terms and a line, gets a table of points unless it
# stays within this height and slope.
NEGLIGIBLE = (0.00005, 0.002)
SOURCE = "as built"
MOST_RESIZE = 0.001
MAX_LEAN_DEG = 15


def as_built(survey: Survey, design: Scene, camera: Camera, name: str) -> Scene:
    """The measured scene, which keeps the design's family, level and ensemble."""
    rig, sphere = survey.rig, survey.ball
    z = float(sphere.centre[2])
    reach = design.ball.z + rig.clearance.value - z
    clearance = reach if rig.deflectors or rig.trays else None
    ball = {"colour": sphere.colour, "radius": sphere.radius, "z": z, "clearance": clearance}
    width, height = (size.value for size in survey.panel.sizes)
    markers = [square.prisms()[0].outline.tolist() for square in survey.squares]
    fields: dict[str, Any] = {
        "name": name,
        "family": design.family,
        "level": level_of(design),
        "ensemble_key": design.members_key,
        "design": design.design,
        "ball": ball,
        "rail": _plates(rig.rail, design.rail).model_dump(),
        "deflectors": [body.measured().model_dump() for body in rig.deflectors],
        "trays": [body.measured().model_dump() for body in rig.trays],
        "board": {"width": width, "height": height, "markers": markers},
        "camera": camera.model_dump(),
    }
    ball["radius"] = _riding_radius(validated(Scene, fields, SOURCE), sphere.centre)
    fields["rail"] |= _ball_stations(validated(Scene, fields, SOURCE), survey)
    return validated(Scene, _rounded(fields), SOURCE)


def _riding_radius(scene: Scene, centre: Array) -> float:
    """Shading makes the ball look a little small; how high it rides is a finer measure."""
    lift = centre_path(scene).project(*centre[:2, None])[1][0]
    growth = 1 + np.clip(lift, -MOST_RESIZE, MOST_RESIZE) / scene.ride_height
    return math.hypot(growth * scene.rolling_radius, scene.rail.gap / 2, scene.rail.step / 2)


def _plates(body: RailBody, design: Rail) -> Rail:
    """The rail without its stop, and with the ball at its left end."""
    far, near = (prism.outline for prism in body.prisms())
    lower, edge = np.split((far + near) / 2, 2)
    x, y = edge[::-1].T
    drawn_x = body.profile_x

    def moved(term: Term) -> Term:
        if isinstance(term, Blend):
            span = tuple(np.interp(term.span, drawn_x, x - drawn_x) + term.span)
            return term.model_copy(update={"span": span, "into": tuple(map(moved, term.into))})
        if isinstance(term, Points):
            shift = np.mean(x - drawn_x)
            return Points(points=tuple((px + shift, py) for px, py in term.points))
        # A wave's frequency names its readings, so it stays, in phase at the rail's middle.
        anchor = drawn_x.mean() if isinstance(term, Wave) else term.x
        return term.model_copy(update={"x": term.x + np.interp(anchor, drawn_x, x - drawn_x)})

    profile = _completed([moved(term) for term in body.terms(body.stretch)], x, y)
    ends = edge[-1] - lower[0], edge[0] - lower[-1]
    lean = np.average([math.atan2(-dx, dy) for dx, dy in ends], weights=[dy for _, dy in ends])
    changes = {"span": (x[0], x[-1]), "release_x": x[0], "stop_x": None, "stop": None}
    changes["step"] = body.step.value
    lean_deg = float(np.clip(math.degrees(lean), -MAX_LEAN_DEG, MAX_LEAN_DEG))
    rail = design.model_copy(update=changes | {"profile": profile, "lean_deg": lean_deg})
    # The lower edge is first drawn by the profile's rule, and then put right.
    along, _, default = plate_edges(rail.model_copy(update={"lower": ()}))
    start, end = (lower[1] - lower[0]), (lower[-1] - lower[-2])
    beyond = np.vstack([lower[0] - 100 * start, lower, lower[-1] + 100 * end])
    terms = _completed(list(map(moved, design.lower)), along, np.interp(along, *beyond.T) - default)
    return rail.model_copy(update={"lower": terms})


def _completed(terms: Sequence[Term], x: Array, y: Array) -> tuple[Term, ...]:
    """The terms, with what they lack of the curve (x, y): a line, and points if need be."""
    # A blend fades out what precedes it, so after one everything is added at the end.
    blended = any(isinstance(term, Blend) for term in terms)
    bends = [term for term in terms if isinstance(term, Bend) and not blended]
    shapes = np.column_stack([np.ones_like(x), x - x[0], *(bend.jet(x)[0] for bend in bends)])
    lacking = y - evaluate(terms, x)[0]
    height, slope, *gains = factors = np.linalg.lstsq(shapes, lacking)[0]
    line, table = Line(x=x[0], y=height, slope=slope), _table(x, lacking - shapes @ factors)
    if blended:
        return (*terms, line, *table)
    turned: dict[Term, Term] = {
        bend: bend.model_copy(update={"slope": bend.slope * (1 + gain)})
        for bend, gain in zip(bends, gains, strict=True)
    }
    terms = [turned.get(term, term) for term in terms]
    if terms and isinstance(first := terms[0], Line):
        at = np.array([first.x])
        line = Line(x=first.x, y=first.y + line.jet(at)[0, 0], slope=first.slope + slope)
        terms = terms[1:]
    return (line, *table, *terms)


def _table(x: Array, y: Array) -> list[Term]:
    """No term if the curve is negligible, or else the fewest even points that follow it."""
    terms: list[Term] = []
    for count in (5, 9, 17, 25, 33, 49, 65, 129):
        error = y - evaluate(terms, x)[0]
        if (np.abs([error, np.gradient(error, x)]).max(axis=1) < NEGLIGIBLE).all():
            break
        chosen = np.unique(np.linspace(0, len(x) - 1, count).round().astype(int))
        terms = [Points(points=tuple(zip(x[chosen], y[chosen], strict=True)))]
    return terms


def _ball_stations(scene: Scene, survey: Survey) -> dict[str, Any]:
    """Where this ball touches the edge in the photograph, and against the stop."""
    path = centre_path(scene)
    (arc,), (lift,) = path.project(*survey.ball.centre[:2, None])
    max_lift = 2 * survey.surveyor.tolerance  # The ball's distance above or below its path.
    if abs(lift) > max_lift or not path.s[0] - max_lift < arc < path.end - 2 * scene.ball.radius:
        raise UnmeasurableError(
            f"the ball does not rest on the {survey.rig.rail.name}, at its start; put it on both "
            "plates and hold it there with a crumb of putty between them"
        )
    stations: dict[str, Any] = {"release_x": float(np.interp(arc, path.s, path.edge_x))}
    for stop in survey.rig.stops:
        corners = stop.prisms()[0].outline
        facing = (corners[1] - corners[0]) / math.dist(corners[0], corners[1])
        gaps = (corners[0] - np.column_stack([path.x, path.y])) @ facing - scene.ball.radius
        touch = max(int(np.flatnonzero(gaps > 0).max(initial=0)) - 1, 0)
        last = slice(touch, touch + 3)
        stations["stop_x"] = float(np.interp(0, -gaps[last], path.edge_x[last]))
        stations["stop"] = corners.tolist()
    return stations


def _rounded(value: Any) -> Any:
    """To a micrometre, so that the file reads back as the very same scene."""
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(each) for each in value]
    return round(float(value), 6) if isinstance(value, float) else value
