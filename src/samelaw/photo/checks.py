"""Validates a fit: its scale, and that the photographed parts are the design's."""

from collections.abc import Sequence

import cv2
import numpy as np

from samelaw.photo.bodies import Body, Panel, Rig
from samelaw.photo.image import UnmeasurableError, sampled
from samelaw.photo.lens import Lens
from samelaw.photo.patches import CELL, Patches
from samelaw.photo.probes import Sightings
from samelaw.photo.unknowns import Covariance
from samelaw.render.film import Picture
from samelaw.world.scene import Board

MAX_ASPECT_RATIO_ERROR = 0.02
MAX_BOARD_SIZE_ERROR = 0.003  # Metres.
MAX_RAIL_LENGTH_ERROR = 0.1  # A fraction of the design's length.
MIN_INLIER_FRACTION = 0.9
MIN_CUSTOM_INLIER_FRACTION = 0.8
MIN_SIDE_INLIER_FRACTION = 0.6
MAX_IGNORED_OUTLIERS = 9  # Per side; a partly hidden lip has only a few probes.
MAX_AMPLITUDE_ERROR = 0.5
MAX_WARP = 0.004
MAX_STRAY_AREA = 0.001  # Square metres; the tracker rejects a white patch of about the ball's area.
WRONG_SCENE = "check that this is the scene that was built"


class UnknownScaleError(UnmeasurableError):
    """The scale needs a measured length."""

    def __init__(self, board: Board) -> None:
        super().__init__(
            "the scale is ambiguous, because the parts and the board do not both match the design "
            f"(board {1000 * board.width:g} × {1000 * board.height:g} mm); measure the board's "
            "lower edge with a tape and pass its length as --board-width-mm"
        )


def validate_aspect_ratio(panel: Panel, board: Board) -> None:
    """Raises UnknownScaleError if the board cannot have the design's size at any scale."""
    width, height = (size.value for size in panel.sizes)
    if abs(height / width * board.width / board.height - 1) > MAX_ASPECT_RATIO_ERROR:
        raise UnknownScaleError(board)


def validate_scale(panel: Panel, board: Board, covariance: Covariance) -> None:
    """Raises UnknownScaleError unless the parts' lengths give the board the design's size.

    The parts cannot confirm each other: one wrongly scaled cut file changes all their lengths.
    """
    width, height = panel.sizes
    errors = width.value - board.width, height.value - board.height
    if max(*map(abs, errors), 2 * covariance.get_standard_error(width)) > MAX_BOARD_SIZE_ERROR:
        raise UnknownScaleError(board)


def find_mismatched_part(
    sightings: Sequence[Sightings], lens: Lens, tolerance: float, custom: bool
) -> Body | None:
    """The first body with too few silhouette edges within `tolerance` metres of the model's.

    Unless the parts are `custom`, each side must fit too.
    """
    min_fraction = MIN_CUSTOM_INLIER_FRACTION if custom else MIN_INLIER_FRACTION
    for seen in sightings:
        probes = seen.probes
        inliers = np.abs(seen.misses(lens)) < tolerance / lens.pixel + seen.doubt
        # A face in shadow may not show, but a front face against the board always does.
        front = seen.outer & ~probes.at_back
        sides = [front & (probes.side == side) for side in np.unique(probes.side[front])]
        sides_fit = custom or all(
            inliers[side].mean() >= MIN_SIDE_INLIER_FRACTION
            or np.count_nonzero(~inliers[side]) <= MAX_IGNORED_OUTLIERS
            for side in sides
        )
        if not sides_fit or inliers[seen.outer].mean() < min_fraction:
            return probes.body
    return None


def validate_rail(rig: Rig) -> None:
    """Raises UnmeasurableError if the rail's profile or length is not the design's."""
    gain_errors = np.abs(rig.rail.compute_wave_gains() - 1)
    if rig.rail.warp > MAX_WARP or (gain_errors > MAX_AMPLITUDE_ERROR).any():
        raise UnmeasurableError(f"the {rig.rail.name}'s edge is not the design's; {WRONG_SCENE}")
    if abs(error := rig.rail.stretch - 1) > MAX_RAIL_LENGTH_ERROR:
        raise UnmeasurableError(
            f"the {rig.rail.name}'s length differs from the design's by {error:+.0%}; "
            f"{WRONG_SCENE}, and the value of --board-width-mm"
        )


def validate_no_extra_objects(patches: Patches, faces: Picture, lens: Lens) -> None:
    """Raises UnmeasurableError for a white region that the face map `faces` does not cover."""
    known = (sampled(faces, patches.pixels, cv2.INTER_NEAREST) > 0).astype(np.uint8)
    for region in patches.regions(patches.white & (cv2.dilate(known, np.ones((11, 11))) == 0)):
        if len(region) * CELL**2 > MAX_STRAY_AREA:
            x, y = 1000 * lens.on_plane(patches.pixels_of(region)).mean(axis=0)
            raise UnmeasurableError(
                f"something white that the design lacks lies {x:.0f} mm from the board's left edge "
                f"and {y:.0f} mm up; remove it, or move the lamp if it is glare"
            )
