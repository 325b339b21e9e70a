"""The motions that a first frame leaves possible, and the band that they span."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from samelaw.errors import InputError
from samelaw.physics.motion import Motion
from samelaw.physics.simulate import rail_starts, simulate_rows
from samelaw.physics.stage import LAW_COLUMNS, law_row
from samelaw.world.base import Array, keyed_generator
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.path import centre_path
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

UNIFORM_FIELDS = (
    "rolling_resistance",
    "restitution",
    "friction",
    "table_restitution",
    "table_friction",
    "table_resistance",
)


class Band(NamedTuple):
    """The members' lower and upper limits at each time, in x and in y separately."""

    low: Trajectory
    high: Trajectory


@dataclass(frozen=True, eq=False)
class Ensemble:
    """`draws` holds each member's value of the law's perturbed fields, and of `release_shift`."""

    members: tuple[Motion, ...]
    draws: dict[str, Array]

    def band(self, times: Array, coverage: float = 1.0) -> Band:
        """The band that holds the central share `coverage` of the members."""
        if not 0 <= coverage <= 1:
            raise InputError(f"coverage is a share from 0 to 1, not {coverage:g}")
        paths = [member.at(times) for member in self.members]
        tails = [(1 - coverage) / 2, (1 + coverage) / 2]
        low, high = np.quantile([(path.x, path.y) for path in paths], tails, axis=0)
        return Band(Trajectory(paths[0].t, *low), Trajectory(paths[0].t, *high))


def ensemble(scene: Scene, law: Law = STATED_LAW, duration: float = 5.0) -> Ensemble:
    """The scene's ensemble. Scenes with one key, and so the arms of one base, share the draws.

    A scene with deflectors keeps the law's inertia and rolling resistance, as the paper's do.
    """
    draws = _draws(scene.members_key, law)
    if scene.deflectors:
        for field in ("inertia", "rolling_resistance"):
            draws[field] = np.full(law.ensemble.members, getattr(law, field))
    laws = np.tile(law_row(law), (law.ensemble.members, 1))
    for field in ("inertia", *UNIFORM_FIELDS):
        laws[:, LAW_COLUMNS.index(field)] = draws[field]
    path = centre_path(scene)
    starts = rail_starts(np.clip(draws["release_shift"], path.s[0], path.end))
    return Ensemble(simulate_rows(scene, laws, starts, duration), draws)


def _draws(key: str, law: Law) -> dict[str, Array]:
    """A member's values depend only on the key and its number, not on the ensemble's size."""
    ranges = law.ensemble
    shape = (ranges.members, 2 + len(UNIFORM_FIELDS))
    choice, release, *shares = keyed_generator("ensemble", key).random(shape).T
    normal = np.array(list(map(NormalDist().inv_cdf, np.maximum(release, 1e-16).tolist())))
    draws = {
        "inertia": np.array(ranges.inertia)[(choice * len(ranges.inertia)).astype(int)],
        "release_shift": ranges.release_sigma * normal,
    }
    for field, share in zip(UNIFORM_FIELDS, shares, strict=True):
        low, high = getattr(ranges, field)
        draws[field] = low + (high - low) * share
    return draws
