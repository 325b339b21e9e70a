"""Propagates a survey's covariance to the quantities that the law depends on."""

import math
from typing import NamedTuple

import numpy as np

from samelaw.photo.bodies import OUTLINE_SIGMA, Body
from samelaw.photo.survey import Survey
from samelaw.world.base import Array

COVERAGE_FACTOR = 2.0
# Sharpening, compression and shading bias all probes of an edge alike, so it does not average out.
EDGE_BIAS_RATIO = 2.0  # The standard error of that bias over that of one probe.


class Uncertainty(NamedTuple):
    """Two standard errors of the least certain quantity of each kind.

    `angle_deg` covers deflectors, trays and the rail as a whole. A scene without a launch ramp has
    no `exit_angle_deg`, and one without a wave no `amplitude_percent`.
    """

    position_mm: float
    angle_deg: float
    exit_angle_deg: float | None
    amplitude_percent: float | None


def estimate_uncertainty(survey: Survey) -> Uncertainty:
    rig, covariance, rail = survey.rig, survey.covariance, survey.rig.rail

    def get_corner_error(body: Body) -> float:
        errors = covariance.propagate(body.unknowns, lambda: body.prisms()[0].outline.ravel())
        return float(np.hypot(*errors.reshape(-1, 2).T).max())

    def get_chord_angle_error(start: int, end: int) -> float:
        def compute_angle() -> Array:
            dx, dy = np.diff(rail.compute_upper_edge()[[start, end]], axis=0).T
            return np.asarray(np.arctan2(dy, dx))

        return float(covariance.propagate(rail.unknowns, compute_angle)[0])

    def compute_edge_coordinates() -> Array:
        # A stop hides the rail's right end, whose x coordinate then has no effect on the motion.
        x, y = rail.compute_upper_edge().T
        return np.concatenate([x[:1] if rig.stops else x, y])

    edge_errors = covariance.propagate(rail.unknowns, compute_edge_coordinates)
    fittings = [*rig.deflectors, *rig.trays]
    position = math.hypot(
        max(edge_errors.max(), *map(get_corner_error, [survey.panel, *rig.stops, *fittings])),
        EDGE_BIAS_RATIO * survey.surveyor.edge_error,
        survey.panel.sizes[0].departure,  # The board's width against the parts' lengths.
        OUTLINE_SIGMA if rig.custom else 0.0,  # Lips of unknown height hide the contact faces.
    )
    angles = [covariance.get_standard_error(body.turn) for body in fittings]
    angle = max([*angles, get_chord_angle_error(0, -1)])
    gain_errors = covariance.propagate(rail.unknowns, rail.compute_wave_gains)
    return Uncertainty(
        COVERAGE_FACTOR * 1000 * position,
        COVERAGE_FACTOR * math.degrees(angle),
        None if rig.stops else COVERAGE_FACTOR * math.degrees(get_chord_angle_error(-2, -1)),
        COVERAGE_FACTOR * 100 * float(gain_errors.max()) if gain_errors.size else None,
    )
