"""Measures a built scene from its photograph, and says how it departs from the design."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from samelaw.errors import InputError
from samelaw.photo.as_built import SOURCE, as_built
from samelaw.photo.bodies import Body, leaves
from samelaw.photo.first_frame import first_frame, framing
from samelaw.photo.image import UnmeasurableError, load_photograph
from samelaw.photo.overlay import overlay
from samelaw.photo.stability import Finding, nominal_band, stability
from samelaw.photo.survey import Survey, survey
from samelaw.photo.uncertainty import Uncertainty, estimate_uncertainty
from samelaw.physics.simulate import simulate
from samelaw.render.film import Picture
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.profile import Hump, Wave
from samelaw.world.scene import Scene
from samelaw.world.scene_file import checked, save_scene

BOARD_WIDTH_RATIOS = (0.7, 1.5)  # The accepted range, relative to the design.


@dataclass(frozen=True, eq=False)
class Measurement:
    """`scene.camera` is that of `first_frame`. `departures` has a line for each thing measured."""

    scene: Scene
    design: Scene
    first_frame: Picture
    overlay: Picture
    departures: dict[str, str]
    stable: Finding
    in_band: Finding
    uncertainty: Uncertainty

    def save(self, files: Mapping[str, Path]) -> None:
        """Writes the fields that `files` names. Pictures are bare pixels, without any metadata."""
        for field, path in files.items():
            if isinstance(content := getattr(self, field), Scene):
                save_scene(content, path)
            else:
                Image.fromarray(content).save(path, quality=90, subsampling=0)


def measure(
    path: Path,
    design: Scene,
    name: str,
    law: Law = STATED_LAW,
    *,
    board_width_mm: float | None = None,
) -> Measurement:
    """Raises InputError, saying what to change, if the photograph cannot be measured.

    `board_width_mm` sets the scale. Without it, board and parts must have the design's sizes.
    """
    low, high = (1000 * ratio * design.board.width for ratio in BOARD_WIDTH_RATIOS)
    if board_width_mm is not None and not low <= board_width_mm <= high:
        raise InputError(
            f"--board-width-mm is {board_width_mm:g}, and must be between {low:.0f} and "
            f"{high:.0f} millimetres for this design"
        )
    photograph = load_photograph(path)
    try:
        found = survey(photograph, design, board_width_mm and board_width_mm / 1000)
        camera, missing = framing(found.lens, *(size.value for size in found.panel.sizes))
        scene = checked(as_built(found, design, camera, name), SOURCE)
    except (UnmeasurableError, InputError) as fault:
        raise InputError(f"{path}: {fault}") from None
    uncertainty = estimate_uncertainty(found)
    departures = dict(_departures(found, scene, design, law, board_width_mm))
    departures["uncertainty"] = _format_uncertainty(uncertainty)
    if missing:
        departures["first frame"] = (
            f"{missing:.1%} of it lies beyond the photograph and is smeared; stand further back"
        )
    return Measurement(
        scene,
        design.model_copy(update={"ensemble_key": scene.ensemble_key}),
        first_frame(photograph.pixels, found.lens, scene.camera),
        overlay(photograph.pixels, found, scene, design),
        departures,
        stability(scene, design, law),
        nominal_band(scene, design, law),
        uncertainty,
    )


def _format_uncertainty(uncertainty: Uncertainty) -> str:
    templates = (
        "positions ±{:.1f} mm",
        "angles ±{:.2f}°",
        "exit angle ±{:.2f}°",
        "amplitudes ±{:.1f}%",
    )
    pairs = zip(templates, uncertainty, strict=True)
    return ", ".join(template.format(value) for template, value in pairs if value is not None)


def _departures(
    found: Survey, built: Scene, design: Scene, law: Law, board_width_mm: float | None
) -> Iterator[tuple[str, str]]:
    lens, rig = found.lens, found.rig
    distance = lens.camera.position[2]
    yield "camera", f"{distance:.2f} m from the board, {lens.tilt_deg:.1f}° off square"
    if board_width_mm:
        yield "scale", f"from the board's measured width, {board_width_mm:g} mm"
    else:
        yield "scale", "from the parts' lengths, confirmed by the board's size in the design"
    if rig.custom:
        yield "outlines", "not those of `samelaw sheet`; fitted as custom parts, by silhouette"
    sizes = [(scene.board.width, scene.board.height) for scene in (built, design)]
    yield "board", _against(*sizes)
    sides = [1000 * np.mean([size.value for size in square.sizes]) for square in found.squares]
    yield "markers", f"squares of {min(sides):.1f} to {max(sides):.1f} mm"
    lengths = [(scene.rail.span[1] - scene.rail.span[0],) for scene in (built, design)]
    yield (
        rig.rail.name,
        "; ".join([_moved(rig.rail), _against(*lengths), *_shape(found, built, design, law)]),
    )
    for body in (*rig.deflectors, *rig.trays):
        measured = [size.value for size in body.sizes], [size.expected for size in body.sizes]
        yield body.name, f"{_moved(body)}; {_against(*measured)}"
    diameters = [(2 * scene.ball.radius,) for scene in (built, design)]
    starts = [(scene.rail.release_x - scene.rail.span[0],) for scene in (built, design)]
    colour = built.ball.colour + f" (design {design.ball.colour})" * (
        built.ball.colour != design.ball.colour
    )
    yield "ball", f"{colour}, {_against(*diameters)}; released {_against(*starts)} from the end"


def _shape(found: Survey, built: Scene, design: Scene, law: Law) -> Iterator[str]:
    for drawn, term in zip(
        leaves(design.rail.profile),
        leaves(found.rig.rail.terms(found.rig.rail.stretch)),
        strict=True,
    ):
        if isinstance(drawn, Wave) and isinstance(term, Wave):
            amplitudes = _against([term.amplitude], [drawn.amplitude])
            yield f"amplitude at {drawn.frequency:g} per metre {amplitudes}"
        elif isinstance(drawn, Hump) and isinstance(term, Hump) and drawn.height:
            yield f"hump {_against([term.height], [drawn.height])}"
    own, designed = (simulate(scene, law).first("lip") for scene in (built, design))
    if own and designed:
        speeds = math.hypot(*own.outgoing), math.hypot(*designed.outgoing)
        yield f"exit at {speeds[0]:.3f} m/s (design {speeds[1]:.3f})"


def _moved(body: Body) -> str:
    return (
        f"moved {1000 * body.x.departure:+z.1f} mm in x and {1000 * body.y.departure:+z.1f} mm in "
        f"y, turned {math.degrees(body.turn.departure):+z.2f}°"
    )


def _against(built: Sequence[float], design: Sequence[float]) -> str:
    ours, theirs = (" × ".join(f"{1000 * size:.1f}" for size in each) for each in (built, design))
    return f"{ours} mm (design {theirs})"
