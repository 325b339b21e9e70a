"""Fits the camera, the board and the design's parts to a photograph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from samelaw.photo import checks
from samelaw.photo.ball import Sphere, find_ball, fit_ball
from samelaw.photo.bodies import OUTLINE_SIGMA, Body, Panel, RailBody, Rig, Square
from samelaw.photo.edges import EdgeFinder
from samelaw.photo.image import Photograph, UnmeasurableError, linear, sampled
from samelaw.photo.lens import Lens
from samelaw.photo.markers import find_markers
from samelaw.photo.patches import Patches, match, place
from samelaw.photo.probes import HIDDEN, Sightings, Surveyor, around, face_map
from samelaw.photo.tones import Tones
from samelaw.photo.unknowns import Covariance, Evidence, Unknown, adjust
from samelaw.render.film import Picture
from samelaw.render.mesh import at_depth
from samelaw.vision.outline import fill
from samelaw.world.base import Array
from samelaw.world.scene import Board, Scene

MIN_BOARD_PIXELS = 500
MOST_TILT_DEG = 15.0
MAX_BLUR = 0.0018  # A Gaussian's sigma on the board, in metres.
TAPE_SIGMA = 0.0004  # The prior of the board's width if it was measured, in metres.
BOARD_WIDTH_SIGMA = 0.005  # Its prior around the design's width otherwise.
CUSTOM_MODEL_ERROR = 0.0005  # Metres: rounded corners, screws and hand-finished edges.
MIN_BALL_CLEARANCE = 0.002  # From the board, in metres.
CONTACT_SIGMA = 0.001
MOST_PASSES = 4
CLIPPED = 250  # A grey level.
MOST_CLIPPED_BLEED = 0.00022
SIDES = ("lower", "right", "upper", "left")


@dataclass(frozen=True, eq=False)
class Survey:
    """The fitted model, its `covariance`, and the edges in the photograph that it was fitted to."""

    lens: Lens
    panel: Panel
    squares: list[Square]
    rig: Rig
    ball: Sphere
    sightings: list[Sightings]
    covariance: Covariance
    surveyor: Surveyor


class OutlineMismatchError(UnmeasurableError):
    """A part's silhouette does not fit the model."""


def survey(photograph: Photograph, design: Scene, board_width: float | None) -> Survey:
    """Fits the parts as `samelaw sheet` draws them or, failing that, as custom parts.

    `board_width` is in metres. Without it the board must have the design's size.
    """
    grey = np.asarray(cv2.cvtColor(photograph.pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    markers = find_markers(grey)
    if (across := round(np.ptp(markers[..., 0]) / photograph.zoom)) < MIN_BOARD_PIXELS:
        raise UnmeasurableError(
            f"the board is {across} pixels wide, and measuring needs {MIN_BOARD_PIXELS}; move "
            "closer, or use the phone's original file"
        )
    fit = partial(_fit_scene, photograph, grey, markers, design, board_width)
    try:
        return fit(Rig(design, custom=False))
    except OutlineMismatchError:
        if board_width is None:
            raise checks.UnknownScaleError(design.board) from None
        return fit(Rig(design, custom=True))


def _fit_scene(
    photograph: Photograph,
    grey: Picture,
    markers: Array,
    design: Scene,
    board_width: float | None,
    rig: Rig,
) -> Survey:
    """Works from coarse to fine: markers, board, patches, and then all edges together."""
    lens = Lens(photograph)
    panel = _aim(lens, markers, board_width or design.board.width, design.board.height)
    panel.sizes[0].spread = TAPE_SIGMA if board_width else BOARD_WIDTH_SIGMA
    squares = [Square(corners) for corners in lens.on_plane(markers)]
    model_error = CUSTOM_MODEL_ERROR if rig.custom else 0.0
    surveyor = Surveyor(lens, EdgeFinder(linear(grey)), Tones(grey, markers), model_error)
    surveyor = _focused(surveyor, squares)
    _fit_board(surveyor, panel, squares)
    if board_width is None:
        checks.validate_aspect_ratio(panel, design.board)

    size = np.array([each.value for each in panel.sizes])
    patches = Patches(photograph.pixels, lens, size, markers, surveyor.tones)
    regions = match(rig, patches, lens)
    place(rig, regions, lens)
    ball = find_ball(patches, lens, design)
    hidden = ball.outline(lens, grown=0.004)

    def look(surveyor: Surveyor, reach: float) -> list[Sightings]:
        whites = [*squares, *rig.bodies]
        faces = _faces(whites, lens)
        fill(faces, hidden, HIDDEN)
        inner = reach < 0.01 and not rig.custom  # Screws and unknown lips make false inner edges.
        edges = (surveyor.white(body, faces, reach, inner) for body in whites)
        return [surveyor.board(panel, 0.002, 0.002), *edges]

    def refine(
        surveyor: Surveyor,
        reach: float,
        held: Sequence[Unknown] = (),
        extra: Sequence[Evidence] = (),
    ) -> None:
        for _ in range(MOST_PASSES):
            evidence = [each.evidence(lens) for each in look(surveyor, reach)]
            window = reach / surveyor.edge_error
            if adjust([*evidence, *extra], max(1.0, window / 8), held) < window / 4:
                break

    def compute_covariance() -> Covariance:
        return Covariance([seen.evidence(lens) for seen in look(surveyor, 0.002)])

    # Small freedoms would let a body that is still far off settle on the wrong edges.
    slack = [unknown for body in rig.bodies for unknown in body.slack]
    for stop in rig.stops:  # It covers most of the plates' end, which shows once it is in place.
        refine(surveyor, 0.012, [*slack, *lens.shift, stop.x])
    refine(surveyor, 0.012, slack)
    for reach in (0.006, 0.003):
        refine(surveyor, reach, () if rig.custom else slack)
    clipped = bool(np.median(sampled(grey, regions[0][::16, None])) >= CLIPPED)
    surveyor = replace(surveyor, bleed=_bleed(squares, clipped) / lens.pixel)
    refine(surveyor, 0.002)
    if not rig.custom:
        rig.rail.constrain_profile(compute_covariance())
        refine(surveyor, 0.002)
    covariance = compute_covariance()  # Before the next constraints, which a small error passes.
    if board_width is None:  # The board's size will check these assumptions.
        lens.constrain_to_file(covariance)
    if not rig.custom:
        rig.constrain_lengths(covariance)
    refine(surveyor, 0.0015)

    sightings = look(surveyor, 0.003)
    tolerance = surveyor.tolerance
    if body := checks.find_mismatched_part(
        sightings[1 + len(squares) :], lens, tolerance, rig.custom
    ):
        raise OutlineMismatchError(
            f"the {body.name} does not have the design's outline; {checks.WRONG_SCENE}, and that "
            "nothing hides it"
        )
    if board_width is None:
        covariance = compute_covariance()
        checks.validate_scale(panel, design.board, covariance)
    checks.validate_rail(rig)

    faces = _faces(rig.bodies, lens)
    ball = replace(ball, centre=np.append(lens.on_plane(hidden, ball.centre[2]).mean(0), 0.0))
    for iteration in range(2):  # A larger ball rides further from the board.
        if rig.custom and iteration:
            refine(surveyor, 0.003, extra=[_create_contact_evidence(ball, rig.rail)])
            sightings = look(surveyor, 0.003)
        z = _compute_ball_depth(design, rig.rail, ball.radius)
        blur = surveyor.finder.blur
        ball = fit_ball(ball, z, photograph.pixels, faces, lens, blur, 0.6 * tolerance)
    fill(faces, hidden, HIDDEN)
    checks.validate_no_extra_objects(patches, faces, lens)
    return Survey(lens, panel, squares, rig, ball, sightings, covariance, surveyor)


def _create_contact_evidence(ball: Sphere, rail: RailBody) -> Evidence:
    """The ball rests on the rail. This measures the plates' step, which a silhouette hides."""

    def compute_residual() -> Array:
        distance = np.linalg.norm(rail.compute_upper_edge() - ball.centre[:2], axis=1).min()
        return np.array([distance - rail.compute_ride_height(ball.radius)]) / OUTLINE_SIGMA

    # The weight gives the residual its precision without making a large one an outlier.
    return Evidence(rail.unknowns, compute_residual, (OUTLINE_SIGMA / CONTACT_SIGMA) ** 2)


def _compute_ball_depth(design: Scene, rail: RailBody, radius: float) -> float:
    """The z coordinate of the centre of a ball of `radius`, which leans toward the lower plate."""
    lean = (
        rail.compute_ride_height(radius) * rail.step.value - design.ride_height * design.rail.step
    )
    z = design.ball.z + rail.depth.value + lean / design.rail.gap
    return max(z, radius + MIN_BALL_CLEARANCE)


def _faces(bodies: Sequence[Body], lens: Lens) -> Picture:
    return face_map([prism for body in bodies for prism in body.prisms()], lens)


def _aim(lens: Lens, markers: Array, width: float, height: float) -> Panel:
    """A first camera, supposing the strips to be placed as on a board of the design's width."""
    panel = Panel(width, height)
    lens.width.value = width * lens.size[0] / np.ptp(markers[..., 0])

    def misses() -> Array:
        supposed = Board.model_construct(width=width, height=panel.sizes[1].value)
        return (lens.project(at_depth(supposed.white_squares, 0.0)) - markers).ravel()

    evidence = [Evidence([*lens.pose, panel.sizes[1]], misses)]
    adjust(evidence, outlier=1e3, steps=1)
    adjust(evidence, outlier=10, steps=20)
    if lens.tilt_deg > MOST_TILT_DEG:
        raise UnmeasurableError(
            f"the camera looks at the board from about {lens.tilt_deg:.0f}° aside, and the limit "
            f"is {MOST_TILT_DEG:g}°; stand in front of its middle"
        )
    return panel


def _focused(surveyor: Surveyor, squares: Sequence[Square]) -> Surveyor:
    """The surveyor, knowing the photograph's blur."""
    lens = surveyor.lens
    pixels, normals = np.concatenate([around(square).lines(lens) for square in squares], axis=1)
    blur = surveyor.finder.measured_blur(pixels, normals, 0.008 / lens.pixel)
    if blur * lens.pixel > MAX_BLUR:
        raise UnmeasurableError(
            f"edges are blurred over {2000 * blur * lens.pixel:.1f} mm, and the limit is "
            f"{2000 * MAX_BLUR:g}; focus on the board and use a tripod"
        )
    return replace(surveyor, finder=replace(surveyor.finder, blur=blur))


def _fit_board(surveyor: Surveyor, panel: Panel, squares: Sequence[Square]) -> None:
    """Strips are stuck on by hand, so it is the board's edges that give perspective and origin."""
    lens = surveyor.lens
    faces = _faces(squares, lens)
    marks = [surveyor.white(square, faces, 0.004, inner=False).evidence(lens) for square in squares]
    # The board's edges say nothing about its size, and too little about the focal length.
    held = (lens.log_focal, *lens.shift, panel.sizes[0])
    for inward, outward, outlier in ((0.010, 0.05, 12), (0.006, 0.006, 3), (0.002, 0.002, 1)):
        seen = surveyor.board(panel, inward, outward)
        adjust([seen.evidence(lens), *marks], outlier, held)
    fitted = np.abs(seen.misses(lens)) * lens.pixel < surveyor.tolerance
    for number, side in enumerate(SIDES):
        if fitted[seen.probes.side == number].mean() < 0.4:
            raise UnmeasurableError(
                f"the board's {side} edge is not found; keep all four edges in view, each against "
                "something lighter than the board and within 60 mm of the marker strips"
            )


def _bleed(squares: Sequence[Square], clipped: bool) -> float:
    """How far white spreads, in metres: a strip's white squares look wider than the black one.

    It is taken as nil unless the strips agree, since they may not be evenly printed.
    """
    spreads = [
        (left.sizes[0].value + right.sizes[0].value) / 4
        - math.hypot(right.x.value - left.x.value, right.y.value - left.y.value) / 4
        for left, right in zip(squares[::2], squares[1::2], strict=True)
    ]
    bleed = float(np.median(spreads))
    if clipped and bleed > MOST_CLIPPED_BLEED:
        raise UnmeasurableError(
            "it is overexposed, which makes white parts look larger; lower the exposure until "
            "they are light grey"
        )
    return bleed if np.ptp(spreads) < 0.0001 + abs(bleed) and abs(bleed) < 0.0005 else 0.0
