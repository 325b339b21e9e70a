"""Path tracing with Mitsuba, and denoising with Open Image Denoise."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samelaw.render.film import Floats, blurred, divided, resized
from samelaw.render.look import Look
from samelaw.render.mesh import Triangles
from samelaw.render.raster import grid
from samelaw.world.base import Array, keyed_generator
from samelaw.world.camera import Camera
from samelaw.world.scene import Board

Mask = NDArray[np.bool_]

PATH_DEPTH = 4
BAND = 4  # Rows traced together where only part of the frame is wanted.
BOARD_AS_TRACED = (0.02, 0.02, 0.02)  # Plain grey, so that its radiance measures the light on it.
MARGIN = 8  # Pixels around an image, where the denoiser is unreliable.
STEEL = (0.02, 0.02, 0.022)


class Tracer:
    """Lit solids, by material, seen by one camera. The number of workers changes no pixel."""

    def __init__(
        self,
        solids: Mapping[str, Triangles],
        board: Board,
        camera: Camera,
        look: Look,
        workers: int = 1,
    ) -> None:
        # Imported on use: videos are made without them, and they take a third of a second.
        with redirect_stderr(io.StringIO()):  # Dr.Jit warns about LLVM, which is not used.
            import drjit
        import mitsuba
        import mitsuba_oidn

        self._mitsuba: Any = mitsuba
        self._oidn: Any = mitsuba_oidn
        self._mitsuba.set_variant("scalar_rgb")
        self._set_threads = drjit.set_thread_count
        self._set_threads(1)
        self._camera, self._workers = camera, workers
        light, materials = look.light, _materials(look)
        aim = self._mitsuba.ScalarTransform4f().look_at(
            light.position(board), light.position(board) - light.direction, [0, 1, 0]
        )
        self._scene = self._load(
            type="scene",
            integrator={"type": "path", "max_depth": PATH_DEPTH, "block_size": 32},
            # A third of the light samples, which stratification makes exact for multiples of 3.
            room={"type": "constant", "radiance": _rgb(light.fill), "sampling_weight": 0.5},
            lamp={
                "type": "rectangle",
                "to_world": aim.scale(light.size / 2),
                "emitter": {"type": "area", "radiance": _rgb(np.pi * light.key / light.size**2)},
            },
            **{
                name: self._mesh(name, triangles, materials[name])
                for name, triangles in solids.items()
            },
        )

    def trace(self, samples: int, step: int = 1, wanted: Mask | None = None) -> Floats:
        """Noisy radiance on `grid(step)`, in the `wanted` pixels at least."""
        width, height = grid(step)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = self._camera.rotation * [-1, 1, -1], self._camera.position
        to_world = self._mitsuba.ScalarTransform4f(pose)
        radiance = np.zeros((height, width, 3), np.float32)
        for left, top, right, bottom in (
            [(0, 0, width, height)] if wanted is None else _runs(wanted)
        ):
            sensor = self._load(
                type="perspective",
                fov=float(np.degrees(2 * np.arctan(0.5 / self._camera.focal))),
                to_world=to_world,
                sampler={"type": "multijitter", "sample_count": _stratifiable(samples)},
                film={
                    "type": "hdrfilm",
                    "width": width,
                    "height": height,
                    "crop_offset_x": left,
                    "crop_offset_y": top,
                    "crop_width": right - left,
                    "crop_height": bottom - top,
                    "rfilter": {"type": "box"},
                },
            )
            with self._threads():
                traced = self._scene.integrator().render(self._scene, sensor, top * width + left)
            radiance[top:bottom, left:right] = np.asarray(traced)
        return radiance

    def denoised(self, image: Floats, known: Mask) -> Floats:
        """The noisy, `known` pixels of `image` made smooth, and continued over the rest."""
        level = max(float(image[known].mean()), 1e-6)
        padding = [(MARGIN, MARGIN)] * 2
        image = np.pad(image / np.float32(level), [*padding, (0, 0)])
        known = np.pad(known, padding)
        # The denoiser takes noise that ends at an edge for texture, so the gaps get noise too.
        weight = known.astype(np.float32)[..., None]
        local = divided(blurred(image * weight, 2.0), blurred(weight, 2.0))
        noise = divided(image[known], local[known])
        draws = keyed_generator("gaps").integers(len(noise), size=known.shape)
        noisy = np.where(
            known[..., None],
            image,
            _filled(local * weight, weight[..., 0]) * noise.take(draws, axis=0),
        )
        clean = np.empty_like(noisy)
        # Not `denoise()`: its cache keeps the device's thread, on which a forked process hangs.
        with self._threads():
            network = self._oidn.Device(self._oidn.DeviceType.CPU).new_filter("RT")
            network.set_image("color", noisy)
            network.set_image("output", clean)
            network.hdr, network.input_scale, network.quality = True, 0.5, self._oidn.Quality.Fast
            network.execute()
        return np.asarray(level * clean[MARGIN:-MARGIN, MARGIN:-MARGIN], np.float32)

    @contextmanager
    def _threads(self) -> Iterator[None]:
        """Workers live only while they work, so that the caller may fork afterwards."""
        self._set_threads(self._workers)
        try:
            yield
        finally:
            self._set_threads(1)

    def _load(self, **description: Any) -> Any:
        return self._mitsuba.load_dict(description, parallel=False)

    def _mesh(self, name: str, triangles: Triangles, material: dict[str, Any]) -> Any:
        count = len(triangles.corners)
        mesh = self._mitsuba.Mesh(
            name,
            faces=np.arange(3 * count, dtype=np.uint32).reshape(count, 3),
            positions=triangles.corners.astype(np.float32).reshape(-1, 3),
            face_normals=True,
        )
        mesh.set_bsdf(self._load(**material))
        return mesh


def _filled(weighted: Floats, weight: Floats) -> Floats:
    """Fills holes from ever coarser copies of the image."""
    height, width = weight.shape
    holes = weight < 1e-8
    image = divided(weighted, weight[..., None])
    if holes.any() and weight.size > 1:
        half = (width + 1) // 2, (height + 1) // 2
        coarse = _filled(*(resized(blurred(plane, 0.6), half) for plane in (weighted, weight)))
        np.copyto(image, resized(coarse, (width, height)), where=holes[..., None])
    return image


def _runs(wanted: Mask) -> Iterator[tuple[int, int, int, int]]:
    for top in range(0, len(wanted), BAND):
        ends = np.flatnonzero(np.diff(wanted[top : top + BAND].any(axis=0), prepend=0, append=0))
        for left, right in ends.reshape(-1, 2).tolist():
            yield left, top, right, min(top + BAND, len(wanted))


def _stratifiable(samples: int) -> int:
    """The next count that fills the sampler's grid, which otherwise warns on every call."""
    rows = int(samples**0.5)
    return rows * -(-samples // rows)


def _rgb(colour: Array | tuple[float, float, float]) -> dict[str, Any]:
    return {"type": "rgb", "value": [float(channel) for channel in colour]}


def _materials(look: Look) -> dict[str, dict[str, Any]]:
    def matte(colour: tuple[float, float, float]) -> dict[str, Any]:
        return {"type": "diffuse", "reflectance": _rgb(colour)}

    def coated(colour: tuple[float, float, float], roughness: float) -> dict[str, Any]:
        return {"type": "roughplastic", "diffuse_reflectance": _rgb(colour), "alpha": roughness}

    return {
        "board": matte(BOARD_AS_TRACED),
        "wall": matte(look.materials.wall),
        "table": coated(look.materials.table, 0.15),
        "steel": coated(STEEL, 0.3),
        "acrylic": matte(look.materials.acrylic),
    }
