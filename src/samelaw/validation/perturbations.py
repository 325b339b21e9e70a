"""Faults injected into exact videos (the paper's Table C.4), and the flags that they raise."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import cv2
import numpy as np

from samelaw.errors import InputError
from samelaw.physics.simulate import simulate
from samelaw.render.film import Picture
from samelaw.render.still import Still
from samelaw.render.video import encode, video_frames
from samelaw.vision.observation import Flag, FlagKind
from samelaw.vision.outline import fill
from samelaw.vision.track import track_video
from samelaw.world.base import Array
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.parts import Part, parts
from samelaw.world.scene import Scene

SIZE, FPS, FRAMES = (832, 480), 24, 22
ONSET = 10  # The first perturbed frame.


class Rig(NamedTuple):
    """A scene and its still."""

    scene: Scene
    still: Still


@dataclass(frozen=True)
class Verdict:
    """`expected` is the flag that the perturbation should raise, or None if it should pass."""

    name: str
    expected: FlagKind | None
    flags: tuple[Flag, ...]

    @property
    def paper(self) -> str:
        return "flagged" if self.expected else "passes"

    @property
    def ours(self) -> str:
        return "flagged" if self.flags else "passes"

    @property
    def agrees(self) -> bool:
        """Whether exactly the expected kind of flag is raised."""
        return {flag.kind for flag in self.flags} == {self.expected} - {None}


def read_perturbations(deflectors: Rig, track: Rig) -> list[Verdict]:
    """Makes, encodes and tracks the 13 perturbed clips, from a deflector scene and a track."""
    if not deflectors.scene.deflectors:
        raise InputError(f"{deflectors.scene.name} has no deflector to perturb")
    verdicts = []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "perturbed.mp4"
        for name, expected, rig, later in _perturbations(deflectors, track):
            frames = chain(islice(_frames(rig), ONSET), islice(later, ONSET, None))
            encode(map(_planes, frames), path, FPS, SIZE)
            verdicts.append(Verdict(name, expected, track_video(path, rig.scene).flags))
    return verdicts


def _perturbations(
    rig: Rig, track: Rig
) -> Iterator[tuple[str, FlagKind | None, Rig, Iterable[Picture]]]:
    """Each name and expected flag, the rig before, and the frames after the perturbation."""
    scene, empty = rig.scene, rig.still.empty
    ramp, *others = parts(scene)
    plate, part = scene.deflectors[-1], others[len(scene.deflectors) - 1]
    centre, depth = np.array(plate.centre), part.prisms[0].front

    def shown(picture: Picture, on: Rig = rig) -> Iterator[Picture]:
        return _frames(Rig(on.scene, replace(on.still, empty=picture)))

    def moved(change: Callable[[Array], Array], mask: Picture | None = None) -> Iterator[Picture]:
        mask = _silhouette(scene, part) if mask is None else mask
        return shown(_moved(rig, mask, lambda points: centre + change(points - centre), depth))

    def turned(degrees: float) -> Iterator[Picture]:
        return moved(lambda p: p @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2])

    yield "a deflector shifted by 3 mm", None, rig, moved(lambda p: p + 0.003 * plate.normal)
    yield "a deflector turned by 1.5°", None, rig, turned(1.5)
    yield "a board drifting by 2–6 px", None, rig, _drifting(_frames(rig))
    dull = (0.6 * cv2.GaussianBlur(empty, (0, 0), 2.5)).astype(np.uint8)
    around = _silhouette(scene, part, margin=8)
    yield "a darkened and blurred deflector", None, rig, shown(_pasted(dull, around, empty))
    larger = scene.ball.model_copy(update={"radius": scene.ball.radius * 1.3**0.5})
    enlarged = Rig(scene.model_copy(update={"ball": larger}), rig.still)
    yield "a ball enlarged by 30% in area", None, rig, _frames(enlarged)

    yield "a deflector shifted by 8 mm", "apparatus", rig, moved(lambda p: p + 0.008 * plate.normal)
    yield "a deflector turned by 3°", "apparatus", rig, turned(3)
    yield "a deflector area grown by 60%", "apparatus", rig, moved(lambda p: p * 1.6**0.5)
    yield "a removed launch ramp", "apparatus", rig, shown(_erased(empty, _silhouette(scene, ramp)))

    rail = parts(track.scene)[0]
    near = replace(rail, prisms=tuple(p for p in rail.prisms if p.name == "near plate"))
    face = _silhouette(track.scene, near, margin=0)
    sunk = _moved(track, face, lambda p: p - (0, 0.008), near.prisms[0].front)
    yield "a rail plate moved by 8 mm", "apparatus", track, shown(sunk, track)
    half = _silhouette(scene, part)
    half[:, : round(scene.camera.project(centre, depth)[0])] = 0
    yield (
        "half an outline moved by 6 mm",
        "apparatus",
        rig,
        moved(lambda p: p + 0.006 * plate.normal, half),
    )

    yield "a white blob of 0.6 ball areas", "extra", rig, shown(_with_blob(rig, 0.6))
    yield "a second ball", "count", rig, shown(rig.still.first_frame)


def _frames(rig: Rig) -> Iterator[Picture]:
    return video_frames(*rig, simulate(rig.scene).at, fps=FPS, frames=FRAMES, size=SIZE)


def _planes(picture: Picture) -> Picture:
    frame = av.VideoFrame.from_ndarray(picture, "rgb24")
    return np.asarray(frame.to_ndarray(format="yuv420p", dst_colorspace="ITU709"), np.uint8)


def _drifting(frames: Iterable[Picture]) -> Iterator[Picture]:
    for index, frame in enumerate(frames):
        pixels = float(np.interp(index, [ONSET, FRAMES - 1], [2, 6]))
        shift = np.array([[1, 0, 0.8 * pixels], [0, 1, 0.6 * pixels]])
        yield np.asarray(cv2.warpAffine(frame, shift, SIZE), np.uint8)


def _silhouette(scene: Scene, part: Part, margin: int = 2) -> Picture:
    mask = np.zeros(FRAME_SIZE[::-1], np.uint8)
    for prism in part.prisms:
        for z in np.linspace(prism.back, prism.front, 8):
            fill(mask, scene.camera.project(prism.outline, z), 255)
    return np.asarray(cv2.dilate(mask, np.ones((2 * margin + 1,) * 2, np.uint8)), np.uint8)


def _erased(picture: Picture, mask: Picture) -> Picture:
    return np.asarray(cv2.inpaint(picture, mask, 2, cv2.INPAINT_NS), np.uint8)


def _pasted(top: cv2.typing.MatLike, mask: cv2.typing.MatLike, under: Picture) -> Picture:
    return np.asarray(cv2.copyTo(top, mask, under.copy()), np.uint8)


def _moved(rig: Rig, mask: Picture, change: Callable[[Array], Array], z: float) -> Picture:
    """The empty picture with what `mask` covers moved by an affine map of board points."""
    points, empty = np.array([[0.0, 0], [1, 0], [0, 1]]), rig.still.empty
    before, after = (rig.scene.camera.project(at, z) - 0.5 for at in (points, change(points)))
    motion = cv2.getAffineTransform(before.astype(np.float32), after.astype(np.float32))
    cut, where = (cv2.warpAffine(image, motion, FRAME_SIZE) for image in (empty, mask))
    return _pasted(cut, where, _erased(empty, mask))


def _with_blob(rig: Rig, ball_areas: float) -> Picture:
    """The empty picture with a white disc, as far from the parts as a coarse search finds."""
    scene, picture = rig.scene, rig.still.empty.copy()
    grid = np.linspace(0.2, 0.8, 4)
    places = np.array([(x * scene.board.width, y * scene.board.height) for x in grid for y in grid])
    corners = np.vstack([prism.outline for part in parts(scene) for prism in part.prisms])
    place = places[np.linalg.norm(places[:, None] - corners, axis=2).min(axis=1).argmax()]
    angles = np.linspace(0, 2 * np.pi, 64)
    rim = scene.ball.radius * ball_areas**0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    mask = np.zeros(picture.shape[:2], np.uint8)
    fill(mask, scene.camera.project(place + rim, scene.ball.z), 1)
    picture[mask > 0] = 225
    return picture
