"""A scene's first frame, with all that is needed to move the ball through it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw.errors import InputError
from samelaw.render.apparatus import apparatus
from samelaw.render.archive import read_archive, write_archive
from samelaw.render.backdrop import Backdrop, room_solids, trace_backdrop
from samelaw.render.ball import DEPTH_UNIT, BallPainter
from samelaw.render.film import Floats, Picture, blurred, developed, divided, resized
from samelaw.render.look import Look
from samelaw.render.mesh import Triangles
from samelaw.render.raster import View, grid, view
from samelaw.render.tracer import Mask, Tracer
from samelaw.world.base import Array, validated
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.path import release_point
from samelaw.world.scene import Scene

__all__ = ["Backdrop", "Still", "trace_backdrop", "trace_still"]

FEATHER = 24  # Pixels over which traced light fades into the light that was there.


@dataclass(frozen=True, eq=False)
class Still:
    """`first_frame` and `empty`, the same without the ball, are sRGB, shape (720, 1280, 3).

    `surfaces` has five planes: each pixel's nearest depth and the next behind it, in DEPTH_UNITs;
    then, out of 255, the nearest's share of the pixel, the lamp's share of its light, and how
    squarely it faces along z.
    """

    look: Look
    first_frame: Picture
    empty: Picture
    surfaces: NDArray[np.int16]

    def save(self, path: Path | str) -> None:
        ball = (self.first_frame ^ self.empty).view(np.int8)
        arrays: dict[str, NDArray[Any]] = {
            "empty": self.empty,
            "ball": ball,
            "surfaces": self.surfaces,
        }
        write_archive(path, "still", {"look": self.look.model_dump()}, arrays)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        header, arrays = read_archive(path, "still")
        look, empty = validated(Look, header["look"], str(path)), arrays["empty"]
        return cls(look, empty ^ arrays["ball"].view(np.uint8), empty, arrays["surfaces"])


def trace_still(
    scene: Scene, look: Look, backdrop: Backdrop, base: tuple[Scene, Still] | None = None
) -> Still:
    """Traces the scene's parts and their shadows into the backdrop, on one thread.

    With a `base`, only what differs from it is traced, and every other pixel is the base's.
    """
    setting = scene.board, scene.camera, look
    if setting != (backdrop.board, backdrop.camera, backdrop.look):
        raise InputError(f"{scene.name}: the backdrop is for another board, camera or look")
    if base and setting != (base[0].board, base[0].camera, base[1].look):
        raise InputError(f"{scene.name}: its base {base[0].name} has another board, camera or look")

    solid, drawn = apparatus(scene, look.light)
    plain = _unshadowed(drawn, look)
    values = np.column_stack([np.ones_like(plain), plain * drawn.gain, drawn.normals, plain])
    seen = view(drawn.corners, values, scene.camera, behind=backdrop.layers)
    cover, finished = seen.means[..., 0], seen.means[..., 1:2]
    influence = _influence(drawn.corners, scene, look)
    fresh = np.ones_like(influence)
    if base:
        fresh = _influence(_differing(drawn, apparatus(base[0], look.light).drawn), scene, look)

    tracer = Tracer(room_solids(scene.board) | {"acrylic": solid}, *setting)
    shade = _shade(tracer, backdrop, cover, influence, fresh > 0)
    radiance = backdrop.radiance * shade * (1 - cover[..., None])
    radiance += finished * backdrop.polish * _light_on_parts(tracer, look, seen, fresh > 0)
    empty = developed(radiance, look.lens)

    lit = np.clip(1 - (1 - look.light.share) / np.maximum(shade[..., 1], 1e-3), 0, 1)
    lit += cover * (look.light.share - lit)
    facing = (1 - cover) * backdrop.facing + np.abs(seen.means[..., 4])
    near, far, share = seen.layers.transpose(2, 0, 1)
    planes = [near / DEPTH_UNIT, far / DEPTH_UNIT, 255 * share, 8 * np.rint(31 * lit), 255 * facing]
    surfaces = np.rint(planes).astype(np.int16)
    if base:
        empty = np.asarray(cv2.blendLinear(empty, base[1].empty, fresh, 1 - fresh), np.uint8)
        surfaces = np.where(fresh > 0, surfaces, base[1].surfaces)

    painter = BallPainter(scene, look, empty, surfaces)
    painter.show(next(painter.exposures([release_point(scene)[None]])))
    return Still(look, painter.picture, empty, surfaces)


def _differing(ours: Triangles, theirs: Triangles) -> Array:
    """The corners of the triangles that only one side has."""
    # Adding 0 turns -0 into 0.
    sets = [{row.tobytes() for row in np.round(side.corners, 7) + 0.0} for side in (ours, theirs)]
    return np.frombuffer(b"".join(sorted(sets[0] ^ sets[1]))).reshape(-1, 3, 3)


def _influence(corners: Array, scene: Scene, look: Look) -> Floats:
    """1 on these triangles and on their shadows, falling to 0 around them."""
    step, light = 4, look.light
    ray = corners - light.position(scene.board)
    cast = corners - ray * corners[..., 2:] / np.minimum(ray[..., 2:], -0.05)
    outlines = np.concatenate([corners, (corners + cast) / 2, cast])
    hit = view(outlines, np.ones((len(outlines), 1)), scene.camera, step).means[..., 0] > 0
    distance = step * cv2.distanceTransform((~hit).astype(np.uint8), cv2.DIST_L2, 5).astype(float)
    slant = corners[..., 2].max(initial=0) / light.direction[2] ** 2
    pixels_a_metre = scene.camera.focal * FRAME_SIZE[0] / scene.camera.position[2]
    penumbra = step + slant * light.size / light.distance / 2 * pixels_a_metre
    weight = np.clip(1 - (distance - penumbra) / FEATHER, 0, 1).astype(np.float32)
    return resized(weight * weight * (3 - 2 * weight), FRAME_SIZE)


def _shade(
    tracer: Tracer, backdrop: Backdrop, cover: Floats, influence: Floats, wanted: Mask
) -> Floats:
    """The factor by which the parts change the light on the backdrop."""
    sampling = backdrop.look.sampling
    size = grid(sampling.shadow_step)
    traced = (resized(influence * wanted, size) > 0) & (resized(cover, size) == 0)
    # A pixel that straddles an edge of the set gives no steady ratio.
    traced &= resized(np.abs(cv2.Laplacian(backdrop.layers[..., 0], -1)), size) < 1e-3
    if not traced.any():
        return np.ones_like(backdrop.radiance)
    noisy = tracer.trace(sampling.shadows, sampling.shadow_step, traced)
    ratio = tracer.denoised(divided(noisy, backdrop.light), traced)
    change = resized(blurred(ratio - np.float32(1), 0.5), FRAME_SIZE)
    return np.asarray(1 + influence[..., None] * change, np.float32)


def _unshadowed(triangles: Triangles, look: Look) -> Array:
    """Roughly the light on each triangle, were nothing in the way."""
    light, normals = look.light, triangles.normals
    key = np.maximum(normals @ light.direction, 0) / light.direction[2]
    fill = 0.65 + 0.35 * normals[:, 2] + 0.1 * normals[:, 1]
    return np.asarray(light.share * key + (1 - light.share) * fill + 0.01)


def _light_on_parts(tracer: Tracer, look: Look, seen: View, wanted: Mask) -> Floats:
    """The parts' radiance over their unshadowed light.

    This ratio hardly changes across an edge, so it is traced in the pixels that one face fills
    and carried over the others. Edges, and faces thinner than a pixel, are then free of noise.
    """
    cover, normal, plain = seen.means[..., 0], seen.means[..., 2:5], seen.means[..., 5:]
    shown = wanted & (cover > 0)
    flat = shown & (np.einsum("ijk,ijk->ij", normal, normal) > 0.99) & (seen.layers[..., 2] == 1)
    count, components, boxes, _ = cv2.connectedComponentsWithStats(shown.astype(np.uint8))
    labels = np.asarray(components, np.int32)
    # A speck too small to fill a pixel is traced where it is.
    traced = flat | shown & (np.bincount(labels[flat], minlength=count) == 0)[labels]
    noisy = tracer.trace(look.sampling.parts, wanted=traced)
    light = np.zeros_like(noisy)
    for label in range(1, count):
        left, top, width, height = boxes[label, :4]
        box = np.s_[top : top + height, left : left + width]
        own = labels[box] == label
        ratio = divided(noisy[box], plain[box])
        light[box][own] = tracer.denoised(ratio, traced[box] & own)[own]
    return light
