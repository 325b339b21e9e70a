"""Path-traced test photographs: another scene file, under another camera and look.

Unlike those of `builds`, their parts are moved by editing the scene, and bounced light is real.
They have only the first frame's 1280×720 pixels.
"""

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from support import builds

from samelaw.render.look import Look
from samelaw.render.still import trace_backdrop, trace_still
from samelaw.world.path import release_point
from samelaw.world.profile import Line, Wave, evaluate
from samelaw.world.scene import Scene


def photograph(design, seed, path):
    """Writes a JPEG, and returns the truth as a Build."""
    random = np.random.default_rng([seed, 4])
    scene = _perturbed(design, random)
    side = random.choice([-1, 1])
    look = Look(
        light={"azimuth_deg": side * random.uniform(15, 50), "share": random.uniform(0.4, 0.7)},
        materials={"board": (0.03, 0.028, 0.026), "wall": (0.6, 0.5, 0.42), "wear": 2.0},
        lens={"exposure": random.uniform(0.8, 1.2), "vignette": 0.3},
        sampling={"parts": 3, "shadows": 6, "shadow_step": 8, "room": 9, "room_step": 4},
    )
    frame = trace_still(scene, look, trace_backdrop(scene.board, scene.camera, look)).first_frame
    noisy = np.clip(frame + random.normal(0, 2, frame.shape), 0, 255).astype(np.uint8)
    Image.fromarray(noisy).save(path, quality=88)
    x = np.linspace(*scene.rail.span, 400)
    return builds.Build(
        design,
        np.array([scene.board.width, scene.board.height]),
        scene.board.white_squares,
        list(builds.parts(scene)[0].prisms),
        np.column_stack([x, evaluate(scene.rail.profile, x)[0]]),
        [term.amplitude for term in scene.rail.profile if isinstance(term, Wave)],
        [(*plate.centre, plate.angle_deg, plate.length) for plate in scene.deflectors],
        [((t.left + t.right) / 2, t.floor, t.tilt_deg, t.right - t.left) for t in scene.trays],
        np.append(release_point(scene), scene.ball.z),
        scene.ball.radius,
    )


def _perturbed(design, random):
    rough = builds.build(design, int(random.integers(2**31)))
    dx, dy = random.uniform([-0.02, 0.01], [0, 0.035])
    fields, rail = design.model_dump(), design.rail

    def moved(term):
        changes = {"x": term.x + dx}
        if isinstance(term, Line):
            changes |= {"y": term.y + dy, "slope": term.slope - random.uniform(0, 0.02)}
        if isinstance(term, Wave):
            changes |= {"amplitude": term.amplitude * random.uniform(0.95, 1.17)}
        return term.model_dump() | changes

    fields["rail"] |= {
        "span": np.add(rail.span, dx).tolist(),
        "release_x": rail.release_x + dx + 0.008,
        "stop_x": rail.stop_x and rail.stop_x + dx - 0.004,
        "profile": [moved(term) for term in rail.profile],
        "lower": [moved(term) for term in rail.lower],
    }
    fields["ball"]["radius"] = rough.radius
    for plate, (x, y, angle, _) in zip(fields["deflectors"], rough.plates, strict=True):
        plate |= {"centre": (x, y), "angle_deg": angle}
    for tray, (x, y, _, width) in zip(fields["trays"], rough.trays, strict=True):
        tray |= {"left": x - width / 2, "right": x + width / 2, "floor": y}
    width, height = rough.size
    fields["board"] = {"width": width, "height": height, "markers": rough.squares.tolist()}
    angles, distance = random.uniform(-1, 1, 3) * [3, 3, 1], random.uniform(1.3, 2.2)
    back = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()[:, 2]
    fields["camera"] = {
        "position": tuple([width / 2, height / 2, 0] + distance * back),
        "rotation_deg": tuple(angles),
        "focal": distance / 1.42,
    }
    return Scene(**fields)
