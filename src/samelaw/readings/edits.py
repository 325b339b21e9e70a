"""Local edits: what one video shows at the edit, and how an arm differs from its base."""

from functools import partial

import numpy as np

from samelaw.readings.result import Found, NoValue, Readings, single
from samelaw.readings.take import Take
from samelaw.world.profile import Hump
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

ANCHOR = 0.10
PRE_START, PRE_CLEARANCE = 0.05, 0.03
LEAST_STRETCH = 0.02
CHANGES = {
    "dv": "edit_speed_ratio",
    "dv_raw": "edit_speed",
    "dt": "run_time_ratio",
    "pre_time_change": "pre_time",
}


def humps_of(scene: Scene) -> list[Hump]:
    return [term for term in scene.rail.profile if isinstance(term, Hump)]


def edit_arcs(take: Take) -> tuple[float, float]:
    """Where the ball enters and leaves the edit, along this arm's own path."""
    humps = humps_of(take.scene)
    if len(humps) != 1:
        raise NoValue("the rail needs one hump, of height 0 in a base scene, to mark the edit")
    enters, leaves = (take.path.arc_at(humps[0].x + side * humps[0].width / 2) for side in (-1, 1))
    if enters < ANCHOR + LEAST_STRETCH:
        raise NoValue("the edit starts less than 0.12 m from the release point")
    return enters, leaves


def local_edit(take: Take) -> Found:
    run = take.run

    def speed(start: float, end: float) -> float:
        return (end - start) / (run.time_at(end) - run.time_at(start))

    def pre_speed() -> float:
        return speed(PRE_START, edit_arcs(take)[0] - PRE_CLEARANCE)

    def pre_time() -> float:
        return run.time_at(edit_arcs(take)[0]) - run.time_at(ANCHOR)

    def run_time() -> float:
        return run.arrival - run.time_at(ANCHOR)

    return {
        "pre_speed": single(pre_speed),
        "edit_speed": single(lambda: speed(*edit_arcs(take))),
        "edit_speed_ratio": single(lambda: speed(*edit_arcs(take)) / pre_speed()),
        "edit_time": single(lambda: run.time_at(edit_arcs(take)[0])),
        "pre_time": single(pre_time),
        "run_time": single(run_time),
        "run_time_ratio": single(lambda: run_time() / pre_time()),
    }


def edit_changes(
    arm: Readings, arm_path: Trajectory, base: Readings, base_path: Trajectory
) -> Found:
    """The paired readings, from each clip's own readings and trajectory."""

    def both(name: str) -> list[float]:
        values = []
        for readings, whose in ((arm, ""), (base, "in the base clip, ")):
            value = readings.values.get(name)
            if not isinstance(value, float):
                raise NoValue(whose + readings.notes.get(name, "the scene is not a local edit"))
            values.append(value)
        return values

    def change(name: str) -> float:
        own, other = both(name)
        return own / other - 1

    found: Found = {paired: single(partial(change, name)) for paired, name in CHANGES.items()}
    found["pre_path_rms"] = single(lambda: _path_rms(arm_path, base_path, min(both("edit_time"))))
    return found


def _path_rms(arm: Trajectory, base: Trajectory, until: float) -> float:
    """The distance between the two balls at equal times, until the first enters the edit."""
    early = arm.t < until
    dx, dy = (
        own[early] - np.interp(arm.t[early], base.t, other, left=np.nan, right=np.nan)
        for own, other in ((arm.x, base.x), (arm.y, base.y))
    )
    squares = dx * dx + dy * dy
    if np.count_nonzero(np.isfinite(squares)) < 3:
        raise NoValue("the clips share fewer than 3 frames with a ball before the edit")
    return float(np.sqrt(squares[np.isfinite(squares)].mean()))
