"""Seeded random scenes, laws and starts, checked for what must hold in all of them."""

import numpy as np
import pytest
from support import rigs

from samelaw.physics.simulate import State, simulate
from samelaw.world.law import Law
from samelaw.world.path import centre_path
from samelaw.world.profile import Hump, Line, Wave
from samelaw.world.scene import Deflector, Tray

TIMES = np.linspace(0, 4, 4001)
RADIUS = 0.02


def random_law(rng):
    def some(high):
        return float(rng.choice([0, high, rng.uniform(0, high)], p=[0.15, 0.1, 0.75]))

    surfaces = ("", "tray_", "wall_", "table_")
    return Law(
        inertia=rng.uniform(0.1, 1),
        rolling_resistance=some(0.05),
        **{f"{surface}restitution": some(1) for surface in surfaces},
        **{f"{surface}friction": some(1) for surface in surfaces},
    )


def gaps(x, y, centre, tangent, length, width):
    dx, dy = x - centre[0], y - centre[1]
    along = np.abs(dx * tangent[0] + dy * tangent[1]) - length / 2
    across = np.abs(dy * tangent[0] - dx * tangent[1]) - width / 2
    return np.hypot(np.maximum(along, 0), np.maximum(across, 0)) - RADIUS


def check_among_parts(seed):
    rng = np.random.default_rng(seed)
    deflectors = tuple(
        Deflector(
            centre=(rng.uniform(0.7, 1.05), rng.uniform(0.05, 0.4)),
            angle_deg=rng.choice([0, 90, rng.uniform(-90, 90)], p=[0.1, 0.1, 0.8]),
        )
        for _ in range(rng.integers(0, 8))
    )
    left = rng.uniform(0.7, 0.9)
    tray = Tray(left=left, right=left + rng.uniform(0.03, 0.3))
    law = random_law(rng)
    start = State(rng.uniform(0.75, 1), 0.5, *rng.normal(0, [0.4, 1.0, 30]))
    motion = simulate(rigs.launch(deflectors=deflectors, trays=(tray,)), law, TIMES[-1], start)

    path = motion.at(TIMES)
    boxes = [(one.centre, one.tangent, 0.12, 0.01) for one in deflectors]
    boxes += [((x, 0.117), (1, 0), 0.005, 0.046) for x in (left - 0.0025, tray.right + 0.0025)]
    boxes += [(((left + tray.right) / 2, 0.097), (1, 0), tray.right - left, 0.006)]
    assert min(gaps(path.x, path.y, *box).min() for box in boxes) > -1e-6
    assert path.y.min() > RADIUS - 1e-6
    speeds = np.hypot(*motion.velocity(TIMES).T)
    assert np.hypot(np.diff(path.x), np.diff(path.y)).max() < (speeds.max() + 0.1) * TIMES[1] * 1.5

    landing = motion.first("landing")  # On the rail, some of the spin is out of the plane.
    off_rail = TIMES[: np.searchsorted(TIMES, landing.time) if landing else None : 40]
    states = np.array([motion.state(time)[:5] for time in off_rail])
    kinetic = (states[:, 2:] ** 2) @ [1, 1, law.inertia * RADIUS**2] / 2
    energy = kinetic + 9.81 * states[:, 1]
    assert (energy - np.minimum.accumulate(energy)).max() < 5e-5  # As much as a height of 5 µm.
    times = [event.time for event in motion.events]
    assert times == sorted(times)
    rest = motion.first("rest")
    if rest and not motion.state(rest.time).on_rail:  # It does not hang in the air.
        assert min(rest.y - RADIUS, *(gaps(rest.x, rest.y, *box) for box in boxes)) < 1e-6


def check_on_a_rail(seed):
    rng = np.random.default_rng(seed)
    scene = rigs.rail_scene(
        Line(x=0.6, y=0.35, slope=rng.uniform(-0.3, 0.1)),
        Wave(x=0, amplitude=rng.uniform(0, 0.02), frequency=rng.uniform(1, 5), phase=seed),
        Hump(x=rng.uniform(0.3, 0.9), width=0.2, height=rng.uniform(-0.03, 0.03)),
        release_x=rng.choice([0.1, rng.uniform(0.1, 1)], p=[0.1, 0.9]),
        stop_x=1.08 if seed % 2 else None,
    )
    law, rail = random_law(rng), centre_path(scene)
    motion = simulate(scene, law, TIMES[-1])
    path, rolls = motion.at(TIMES), np.isfinite(motion.arc(TIMES))
    squared = (motion.velocity(TIMES) ** 2).sum(1)
    energy = (path.y + squared / (2 * law.rail_gravity(scene)))[rolls]
    assert (energy - np.minimum.accumulate(energy) < 2e-5).all()
    assert np.hypot(np.diff(path.x), np.diff(path.y)).max() < 5 * TIMES[1]
    height = path.y - np.interp(path.x, rail.x, rail.y, left=np.nan, right=np.nan)
    assert not ((height[:-1] > -1e-5) & (height[1:] < -1e-5)).any()


@pytest.mark.parametrize("check", [check_among_parts, check_on_a_rail])
@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 3000), marks=pytest.mark.slow)], ids=str
)
def test_energy_never_rises_nothing_tunnels_and_motions_end(check, seeds):
    for seed in seeds:
        try:
            check(seed)
        except AssertionError as error:
            error.add_note(f"seed {seed}")
            raise
