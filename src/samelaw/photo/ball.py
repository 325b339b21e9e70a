"""Finds the ball by its colour, and measures the sphere that its outline belongs to."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from samelaw.photo.edges import EdgeFinder
from samelaw.photo.image import UnmeasurableError, linear, sampled
from samelaw.photo.lens import Lens
from samelaw.photo.patches import CELL, Patches
from samelaw.render.film import Picture
from samelaw.render.mesh import unit
from samelaw.vision.ball import HUE_DEG
from samelaw.world.base import Array
from samelaw.world.path import release_point
from samelaw.world.scene import Colour, Scene

MOST_HUE_ERROR = 40.0
TO_UV = np.array([[-0.115, 0.5], [-0.385, -0.454], [0.5, -0.046]])  # BT.709.
CHANNEL: dict[Colour, int] = {"orange": 0, "green": 1, "blue": 2, "magenta": 0}
SCANS = (0.007, 0.003, 0.002)  # Half-lengths of the successive edge scans, in metres.
MIN_EDGE_CONTRAST = 0.3  # A fraction of the ball's contrast. Chroma subsampling rings below it.
AROUND = np.linspace(0, math.tau, 120, endpoint=False)


@dataclass(frozen=True, eq=False)
class Sphere:
    colour: Colour
    centre: Array
    radius: float

    def outline(self, lens: Lens, grown: float = 0.0) -> Array:
        """The pixels whose rays graze it, with its radius `grown` by so many metres."""
        toward, radius = self.centre - lens.camera.position, self.radius + grown
        across = unit(np.cross(toward, [0.0, 1.0, 0.0]))
        up = unit(np.cross(across, toward))
        ring = np.outer(np.cos(AROUND), across) + np.outer(np.sin(AROUND), up)
        return lens.project(
            self.centre + ring * radius / math.sqrt(1 - radius**2 / (toward @ toward))
        )


def find_ball(patches: Patches, lens: Lens, design: Scene) -> Sphere:
    """The coloured patch of a ball's size that is nearest to the release point, roughly."""
    spheres = []
    for region in patches.regions(patches.coloured):
        points = lens.on_plane(patches.pixels_of(region), design.ball.z)
        low, high = points.min(axis=0), points.max(axis=0)
        radius = float((high - low).max()) / 2
        if 0.6 < radius / design.ball.radius < 1.7 and len(region) * CELL**2 > 1.5 * radius**2:
            u, v = np.median(patches.colours.reshape(-1, 3)[region], axis=0) @ TO_UV
            hue = math.degrees(math.atan2(v, u))
            errors = {name: abs(math.remainder(hue - own, 360)) for name, own in HUE_DEG.items()}
            colour = min(errors, key=errors.__getitem__)
            centre = np.array([(low[0] + high[0]) / 2, high[1] - radius, design.ball.z])
            if errors[colour] < MOST_HUE_ERROR:
                spheres.append(Sphere(colour, centre, radius))
    if not spheres:
        raise UnmeasurableError(
            "no ball is found; put an orange, green, blue or magenta one on the rail, at its start"
        )
    return min(spheres, key=lambda sphere: math.dist(sphere.centre[:2], release_point(design)))


def fit_ball(
    rough: Sphere,
    z: float,
    picture: Picture,
    faces: Picture,
    lens: Lens,
    blur: float,
    tolerance: float,
) -> Sphere:
    """The sphere at depth `z` that fits the outline where the bare board lies behind it."""
    channel = np.ascontiguousarray(picture[..., CHANNEL[rough.colour]])
    finder = EdgeFinder(linear(channel), blur)
    sphere, eye = replace(rough, centre=np.append(rough.centre[:2], z)), lens.camera.position
    outside, inside = (
        np.median(sampled(channel, sphere.outline(lens, ratio * sphere.radius)[None]))
        for ratio in (0.5, -0.5)
    )
    min_level = float(outside + MIN_EDGE_CONTRAST * (inside - outside))
    for reach in SCANS:
        pixels, beyond = sphere.outline(lens), sphere.outline(lens, reach + 0.001)
        bare = sampled(faces, np.stack([pixels, beyond])).max(axis=0) == 0
        normals, every = unit(beyond - pixels), np.full(len(pixels), max(reach / lens.pixel, 3))
        lines = pixels, normals, every, every
        # A highlight can be the strongest edge of a long scan, and chroma ringing the outermost.
        offsets = (
            finder.outermost(*lines, min_level) if reach == SCANS[0] else finder.strongest(*lines)
        )
        rays = lens.rays((pixels + offsets[:, None] * normals)[bare & np.isfinite(offsets)])

        def misses(values: Array, rays: Array = rays) -> Array:
            toward = np.array([values[0], values[1], z]) - eye
            return np.asarray(np.linalg.norm(np.cross(rays, toward), axis=1) - values[2])

        if len(rays) < len(AROUND) / 4:
            break
        start = np.array([*sphere.centre[:2], sphere.radius])
        values = least_squares(misses, start, loss="cauchy", f_scale=reach / 10).x
        sphere = Sphere(sphere.colour, np.array([values[0], values[1], z]), float(values[2]))
    else:
        if np.count_nonzero(np.abs(misses(values)) < tolerance) >= len(AROUND) / 3:
            return sphere
    raise UnmeasurableError(
        "the ball's outline is hidden or unclear; light it from the front, and hold it in place "
        "with a crumb of putty between the plates, not by hand"
    )
