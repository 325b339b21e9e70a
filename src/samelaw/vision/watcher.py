"""Recognises the scene in one frame, then measures the board, ball and parts in every frame."""

import math

import numpy as np

from samelaw.vision.apparatus import Body, Circle
from samelaw.vision.ball import HUE_DEG, Ball
from samelaw.vision.board import NOTHING_HIDDEN, Board, translation
from samelaw.vision.decode import Frame
from samelaw.vision.integrity import Breaches
from samelaw.vision.outline import outlines
from samelaw.vision.surroundings import COLOURED, WHITE, Blob, Surroundings
from samelaw.vision.verification import find_mismatch
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE, transform
from samelaw.world.scene import Scene

NOWHERE = (math.nan, math.nan)
MOST_DRIFT = 8.0  # Pixels, in a picture DRIFT_WIDTH wide.
DRIFT_WIDTH = 832
LEAST_EXTRA = 0.5  # Ball areas.
LEAST_UNKNOWN_PART = 0.9
LEAST_BALL_PIXELS = 12
SHADOW = 1.6  # Edges within so many radii of the ball's centre are hidden or shaded.
LEAST_NEW_VIEW = 0.3  # Pixels by which the board must move for its place to be recorded again.
LOOSE_PART = 0.06  # Stray white within so many metres of a changed part is that part.


class NotTheSceneError(Exception):
    """Says how a frame differs from the scene."""


class Watcher:
    """Measures frames against the one it was made with, which must show the scene.

    `warps` maps the first frame's pixels to those of each frame in which the board has moved.
    `patches` has the `Sighting.patch` of each frame that shows the ball.
    """

    def __init__(self, scene: Scene, frame: Frame, breaches: Breaches) -> None:
        self._breaches = breaches
        self._board = board = Board(scene)
        if (panel_count := board.count_panels(frame.luma)) > 1:
            raise NotTheSceneError(
                f"it shows {'two' if panel_count == 2 else panel_count} boards, as when the input "
                "image is saved as a panel beside the video; crop it to the generated panel"
            )
        if not board.find(frame.luma):
            raise NotTheSceneError("the board's corner markers are not found")
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64) * FRAME_SIZE
        x, y = np.sort(transform(board.warp, corners) / 2, axis=0).T
        self._pixel = DRIFT_WIDTH / (2 * (x[2] - x[1]))
        # Letterbox bars stay put when the camera drifts, so they are cut off.
        self._picture = (
            max(math.ceil(x[1] - 0.1), 0),
            max(math.ceil(y[1] - 0.1), 0),
            min(math.floor(x[2] + 0.1), frame.u.shape[1]),
            min(math.floor(y[2] + 0.1), frame.u.shape[0]),
        )
        frame = frame.cropped(*self._picture)
        board.place(translation(-2 * self._picture[0], -2 * self._picture[1]) @ board.view)
        if not board.follow(frame.luma):
            raise NotTheSceneError("the board's corner markers lie outside the camera's picture")
        self._first_markers = self._recorded_markers = board.marker_pixels
        self.warps: dict[int, Array] = {}
        self.patches: dict[int, tuple[float, float, float]] = {}

        self._ball = Ball(scene)
        start = self._ball.start(board.warp)
        if 2 * start[2] < LEAST_BALL_PIXELS:
            raise NotTheSceneError(
                f"its ball would be {2 * start[2]:.0f} pixels wide, and measuring needs "
                f"{LEAST_BALL_PIXELS}; use a larger size"
            )
        shapes, silhouette = outlines(scene)
        hue = self._ball.hue(board.grey(frame))
        self._around = Surroundings(scene, silhouette, frame, board, hue)
        self.bodies = [Body(shape, scene) for shape in shapes if len(shape.probes)]
        blobs = self._around.blobs(frame, board, hue, self._ball.least_chroma)
        self._settle(frame, blobs, start, scene)

    def _settle(self, frame: Frame, blobs: list[Blob], start: Circle, scene: Scene) -> None:
        area, (x, y, radius) = self._ball.area, start
        balls = [blob for blob in blobs if blob.kind == COLOURED and blob.area > 0.3 * area]
        if balls:
            nearest = min(balls, key=lambda blob: math.hypot(2 * blob.x - x, 2 * blob.y - y))
            x, y = 2 * nearest.x, 2 * nearest.y
        for body in self.bodies:
            errors = body.learn_outline(frame.luma, self._board, (x, y, SHADOW * radius))
            if mismatch := find_mismatch(body.outline, scene, errors):
                raise NotTheSceneError(mismatch)
        self._first_strays = [blob for blob in blobs if blob.kind == WHITE]
        if any(blob.area > LEAST_UNKNOWN_PART * area for blob in self._first_strays):
            raise NotTheSceneError("it shows a white part that the scene does not have")
        if not balls and (colour := _colour_at(frame, start)) not in (None, scene.ball.colour):
            raise NotTheSceneError(f"its ball is {colour}, and the scene's is {scene.ball.colour}")

    @property
    def shutter(self) -> float:
        """The exposure's share of the time between frames."""
        return self._ball.locator.shutter

    def measure(self, index: int, frame: Frame) -> tuple[float, float]:
        """The ball's centre in board metres, or NaN. Records what breaks the integrity rule."""
        board, ball, breaches = self._board, self._ball, self._breaches
        frame = frame.cropped(*self._picture)
        if not board.follow(frame.luma):
            breaches.without_board.append(index)
            return NOWHERE
        drift = self._pixel * board.distance_from(self._first_markers)
        if drift > MOST_DRIFT:
            detail = f"the board moves by {drift:.1f} px at a width of {DRIFT_WIDTH}"
            breaches.add(index, "fiducial_drift", "board", detail, drift)
        if not self.warps or board.distance_from(self._recorded_markers) > LEAST_NEW_VIEW:
            self._recorded_markers = board.marker_pixels
            self.warps[index] = translation(2 * self._picture[0], 2 * self._picture[1]) @ board.warp
        self._around.follow(board)

        hue = ball.hue(board.grey(frame))
        blobs = self._around.blobs(frame, board, hue, ball.least_chroma)
        seen = ball.follow(frame, board, self._around, hue, blobs)
        centre = seen.centre if seen else None
        if seen:
            self.patches[index] = seen.patch
        if centre:
            breaches.doubt(index, centre.doubt)
        elif not ball.leaving:
            detail = "the ball is not found" if seen is None else "the ball has no clear outline"
            breaches.add(index, "missing", "ball", detail)
        if seen and seen.duplicate:
            breaches.add(index, "count", "ball", seen.duplicate)

        hidden = (*seen.circle[:2], SHADOW * seen.circle[2]) if seen else NOTHING_HIDDEN
        changed = []
        for body in self.bodies:
            if breach := body.follow(frame.luma, board, hidden):
                breaches.add(index, "apparatus", body.part, breach[1], breach[0])
                changed.append(body)
        for blob in blobs:
            if blob.kind == WHITE and (size := self._gain(blob)) >= LEAST_EXTRA:
                pixel = 2 * np.array([blob.x, blob.y])
                if all(body.distance(pixel, board.warp) > LOOSE_PART for body in changed):
                    detail = f"a new white region has {size:.1f} times the ball's area"
                    breaches.add(index, "extra", "board", detail, size)
        return (centre.x, centre.y) if centre else NOWHERE

    def _gain(self, blob: Blob) -> float:
        """A white patch's area in balls, less what the first frame had there."""
        before = sum(
            old.area
            for old in self._first_strays
            if (old.x - blob.x) ** 2 + (old.y - blob.y) ** 2 < self._ball.area
        )
        return (blob.area - before) / self._ball.area


def _colour_at(frame: Frame, circle: Circle) -> str | None:
    """The nearest of the ball's colours to that inside a pixel circle, unless it is grey."""
    x, y, half = round(circle[0] / 2), round(circle[1] / 2), max(1, round(circle[2] / 4))
    patch = frame.cropped(max(x - half, 0), max(y - half, 0), x + half, y + half)
    if not patch.u.size:
        return None
    u, v = patch.u.mean() - 128, patch.v.mean() - 128
    angle = math.degrees(math.atan2(v, u))
    nearest = min(HUE_DEG, key=lambda name: abs(math.remainder(HUE_DEG[name] - angle, 360)))
    return nearest if math.hypot(u, v) > 15 else None
