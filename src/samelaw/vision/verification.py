"""Compares the first frame's edges with the scene, where the law or an arm's identity needs it."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samelaw.vision.outline import NORMAL, POINT, Outline
from samelaw.world.base import Array
from samelaw.world.parts import LIP
from samelaw.world.profile import Hump, evaluate
from samelaw.world.scene import Rail, Scene

# Metres. The integrity rule's limit holds for any three adjacent probes, and a tighter one over a
# longer run, because a generator redraws details but does not displace a whole face.
MAX_ERROR_BY_RUN_LENGTH = {3: 0.005, 8: 0.003}
MAX_END_ERROR = 0.008  # The ends of a deflector and a launch lip may be slanted or rounded.
MAX_NULL_EDIT_ERROR = 0.005
MAX_MISSING_FRACTION = 0.4
MAX_STRAIGHT_DEVIATION = 0.001
MIDPOINT_DEVIATION = np.array([-0.5, 1, -0.5])  # Of the middle of three values from their chord.


def find_mismatch(outline: Outline, scene: Scene, errors: Array) -> str | None:
    """Describes how a body contradicts `scene`, or returns None.

    `errors` has each probe's distance in metres from the scene's edge, positive outward. It is
    infinite where no edge was found, and NaN where the ball or the frame's border hides it.
    """
    face_errors, end_errors = (
        np.abs(selected[~np.isnan(selected)]) for selected in _select_errors(outline, scene, errors)
    )
    if np.count_nonzero(np.isinf(face_errors)) > MAX_MISSING_FRACTION * len(face_errors):
        return f"{outline.label} is not where the scene has it"
    checks = [(face_errors, *limit) for limit in MAX_ERROR_BY_RUN_LENGTH.items()]
    for probe_errors, run_length, max_error in [*checks, (end_errors, 3, MAX_END_ERROR)]:
        if (error := _get_sustained_error(probe_errors, run_length)) > max_error:
            distance = f"{error * 1000:.1f} mm" if math.isfinite(error) else "far"
            return f"an edge of {outline.label} lies {distance} from the scene's"
    if outline.label.endswith("near plate"):
        return _find_null_edit_mismatch(outline, scene.rail, errors)
    return None


def _select_errors(outline: Outline, scene: Scene, errors: Array) -> tuple[Array, Array]:
    """The errors on surfaces that the ball touches, and on the ends that bound those surfaces."""
    points, normals = outline.probes[:, POINT], outline.probes[:, NORMAL]
    kind, _, number = outline.part.partition(" ")
    if kind == "deflector":
        alignment = normals @ scene.deflectors[int(number) - 1].normal
        face_errors, underside_errors = errors[alignment > 0.9], errors[alignment < -0.9]
        # A face that is lower by LIP has no lips, unless the underside has moved with it.
        if np.count_nonzero(np.abs(underside_errors) < LIP / 2) > len(underside_errors) / 2:
            face_errors -= face_errors.clip(-LIP, 0)
        return face_errors, errors[np.abs(alignment) < 0.1]
    if kind == "tray":
        tray = scene.trays[int(number) - 1]
        interior = np.array([(tray.left + tray.right) / 2, tray.floor + tray.wall_height])
        # The floor may lack its front lip, or have a back lip too.
        errors = errors - (normals[:, 1] > 0.9) * errors.clip(-LIP, LIP)
        return errors[np.sum(normals * (interior - points), axis=1) > 0], errors[:0]
    rail, x = scene.rail, points[:, 0]
    if outline.label.endswith("far plate"):
        return errors[(x >= rail.release_x) & (x <= rail.end_x)], errors[:0]
    return errors[:0], errors[(normals[:, 0] > 0.95) & ~outline.inner & (rail.stop_x is None)]


def _find_null_edit_mismatch(outline: Outline, rail: Rail, errors: Array) -> str | None:
    """A null edit differs from its base only by a hump in the lower edge.

    Humps are measured against the edge on either side, and only where the profile is straight, so
    the plate may have any depth, and its lower edge may be straight or follow the profile.
    """
    sites = [term for term in rail.profile if isinstance(term, Hump) and not term.height]
    is_lower_edge = (outline.probes[:, NORMAL][:, 1] < -0.5) & np.isfinite(errors)
    if not sites or not is_lower_edge.any():
        return None
    x, errors = outline.probes[is_lower_edge, 0], errors[is_lower_edge]
    windows = x[:, None] + sites[0].width * np.array([-0.5, 0, 0.5])
    heights = evaluate(rail.profile, windows.ravel())[0].reshape(windows.shape)
    hump_errors = np.abs(np.interp(windows, x, errors) @ MIDPOINT_DEVIATION)
    hump_errors[np.abs(heights @ MIDPOINT_DEVIATION) > MAX_STRAIGHT_DEVIATION] = 0
    if (error := _get_sustained_error(hump_errors, 3)) > MAX_NULL_EDIT_ERROR:
        return (
            f"the rail's lower edge lies {error * 1000:.1f} mm from the scene's at "
            f"x = {x[hump_errors.argmax()]:.2f}, as between a null edit and its base"
        )
    return None


def _get_sustained_error(errors: Array, run_length: int) -> float:
    """The largest value that `run_length` adjacent `errors` all reach."""
    if len(errors) < run_length:
        return 0.0
    return float(sliding_window_view(errors, run_length).min(axis=1).max())
