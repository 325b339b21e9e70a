"""Ensembles beside SciPy and Pymunk, which get the same members and return the same frames."""

import math

import numpy as np
import pymunk
import pytest
from support import scenes
from support.rolling import scipy_rollout

from samelaw.physics.ensemble import ensemble
from samelaw.physics.mechanisms import MECHANISMS, mechanism_motion
from samelaw.physics.simulate import simulate
from samelaw.world.law import STATED_LAW
from samelaw.world.parts import parts
from samelaw.world.path import centre_path
from samelaw.world.trajectory import frame_times

FRAMES = frame_times(24, 2.5)
TRACKS = ["track_f3_00", "track_broadband_00"]
LAYOUTS = ["deflector_single_02", "deflector_irregular_00"]


def our_rollouts(scene):
    return [member.at(FRAMES) for member in ensemble(scene, duration=FRAMES[-1]).members]


def scipy_rollouts(scene, draws, rtol):
    path = centre_path(scene)
    releases = np.interp(draws["release_shift"], path.s, path.edge_x)
    laws = (
        STATED_LAW.model_copy(update={"inertia": inertia, "rolling_resistance": resistance})
        for inertia, resistance in zip(draws["inertia"], draws["rolling_resistance"], strict=True)
    )
    return [
        scipy_rollout(scene, law, rtol, x, FRAMES) for law, x in zip(laws, releases, strict=True)
    ]


def pymunk_rollout(boxes, start, restitution, friction):
    """From the lip only, which spares Pymunk the rail."""
    space = pymunk.Space()
    space.gravity = (0, -9.81)
    space.collision_slop = 1e-4
    surfaces = {"plate": (restitution, friction), "felt": (0.25, 0.5)}
    for name, outline in boxes:
        shape = pymunk.Poly(space.static_body, outline)
        shape.elasticity, shape.friction = surfaces.get(name, (0.85, 0.5))
        space.add(shape)
    body = pymunk.Body(1, 0.4 * 0.02**2)
    body.position, body.velocity, body.angular_velocity = start[:2], start[2:4], start.spin
    ball = pymunk.Circle(body, 0.02)
    ball.elasticity = ball.friction = 1
    space.add(body, ball)
    positions = []
    for step in range(2500):
        space.step(0.001)
        if step % 42 == 41:
            positions.append(body.position)
    return positions


@pytest.mark.parametrize("name", TRACKS)
def test_track_ensemble(benchmark, name):
    scene = scenes.scene(name)
    benchmark.group = f"64 rollouts of {name}"
    benchmark(our_rollouts, scene)
    drawn = ensemble(scene)
    exact = scipy_rollouts(scene, drawn.draws, rtol=1e-11)
    error = max(
        np.abs(member.arc(times) - member.arc([0]) - arcs).max()
        for member, (times, arcs) in zip(drawn.members, exact, strict=True)
        if len(times) > 1
    )
    benchmark.extra_info["error_mm"] = 1000 * error
    assert error < 1e-5


@pytest.mark.parametrize("name", TRACKS)
def test_track_ensemble_by_scipy(benchmark, name):
    scene = scenes.scene(name)
    benchmark.group = f"64 rollouts of {name}"
    rollouts = benchmark(scipy_rollouts, scene, ensemble(scene).draws, rtol=1e-8)
    assert np.median([arcs[-1] for _, arcs in rollouts]) > 0.9


@pytest.mark.parametrize("name", LAYOUTS)
def test_deflector_ensemble(benchmark, name):
    benchmark.group = f"64 rollouts of {name}"
    assert len(benchmark(our_rollouts, scenes.scene(name))) == 64


@pytest.mark.parametrize("name", LAYOUTS)
def test_deflector_ensemble_by_pymunk(benchmark, name):
    scene = scenes.scene(name)
    drawn = ensemble(scene)
    boxes = [
        (prism.name, prism.outline.tolist())
        for part in parts(scene)[1:]
        for prism in part.prisms
        if "lip" not in prism.name
    ]
    lips = [member.first("lip").time for member in drawn.members]
    starts = [member.state(lip) for member, lip in zip(drawn.members, lips, strict=True)]
    members = list(zip(starts, drawn.draws["restitution"], drawn.draws["friction"], strict=True))
    benchmark.group = f"64 rollouts of {name}"
    paths = benchmark(lambda: [pymunk_rollout(boxes, *member) for member in members])
    ours = drawn.members[0].state(lips[0] + 8 * 0.042)
    assert simulate(scene).first("deflector").time < lips[0] + 8 * 0.042
    assert math.dist(paths[0][7], ours[:2]) < 0.02


def test_every_mechanism_on_its_grid(benchmark):
    scene, times = scenes.scene("track_f3_00"), frame_times(24, 5)
    grid = [point for candidate in MECHANISMS.values() for point in candidate.grid]
    benchmark.group = f"{len(grid)} mechanism motions"
    motions = benchmark(lambda: [mechanism_motion(point, scene, tempo=2)(times) for point in grid])
    assert all(motion.visible.all() for motion in motions)
