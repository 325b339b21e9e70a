"""The fit, drawn on the photograph for checking by eye."""

import cv2
import numpy as np

from samelaw.photo.probes import around
from samelaw.photo.survey import Survey
from samelaw.render.film import Picture
from samelaw.render.mesh import at_depth
from samelaw.world.base import Array
from samelaw.world.parts import parts
from samelaw.world.scene import Scene

WIDTH = 2800
FITTED, FOUND, MISSED, DESIGN = (0, 200, 255), (40, 220, 40), (255, 40, 40), (255, 200, 0)
BITS = 4


def overlay(picture: Picture, survey: Survey, built: Scene, design: Scene) -> Picture:
    """The outlines are the measured scene's, so they show what its file holds."""
    lens, tolerance = survey.lens, survey.surveyor.tolerance
    zoom = WIDTH / lens.size[0]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    canvas = np.asarray(cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=method), np.uint8)

    def fixed(pixels: Array) -> Array:
        return np.asarray(((zoom * pixels - 0.5) * 2**BITS).round().astype(np.int32))

    def line(pixels: Array, colour: tuple[int, int, int]) -> None:
        cv2.polylines(canvas, [fixed(pixels)], True, colour, 1, cv2.LINE_AA, BITS)

    for scene, colour in ((design, DESIGN), (built, FITTED)):
        for prism in (prism for part in parts(scene) for prism in part.prisms):
            if prism.name not in ("back lip", "felt"):
                line(lens.project(at_depth(prism.outline, prism.front)), colour)
    for square in built.board.white_squares:
        line(lens.project(at_depth(square, 0.0)), FITTED)
    line(lens.project(around(survey.panel).points()), FITTED)
    line(survey.ball.outline(lens), FITTED)
    for seen in survey.sightings:
        fitted = np.abs(seen.misses(lens)) * lens.pixel < tolerance
        places = np.where(np.isfinite(seen.pixels), seen.pixels, seen.probes.lines(lens)[0])
        shown = seen.outer | fitted
        for (x, y), fits in zip(fixed(places[shown]).tolist(), fitted[shown], strict=True):
            cv2.circle(canvas, (x, y), 24, FOUND if fits else MISSED, -1, cv2.LINE_AA, BITS)

    legend = {
        "as built": FITTED,
        "design": DESIGN,
        f"edge within {1000 * tolerance:.1f} mm of the fit": FOUND,
        "edge further off, or not found": MISSED,
    }
    key, left = np.zeros((64, canvas.shape[1], 3), np.uint8), 24
    for text, colour in legend.items():
        cv2.putText(key, text, (left, 44), cv2.FONT_HERSHEY_SIMPLEX, 1.1, colour, 2, cv2.LINE_AA)
        left += cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1.1, 2)[0][0] + 80
    return np.vstack([canvas, key])
