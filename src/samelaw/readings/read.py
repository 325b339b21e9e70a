"""A clip and its scene in, readings out."""

import difflib
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from samelaw.errors import InputError
from samelaw.readings import deflector, destination, edits, energy, track
from samelaw.readings.integrity import first_spoiler, table_fault
from samelaw.readings.release import CLOCK_READINGS, starts_after_release
from samelaw.readings.result import Found, NoValue, Readings, Value, single
from samelaw.readings.seen import seen_frames
from samelaw.readings.take import Take
from samelaw.vision.observation import Observation
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory

__all__ = ["NoValue", "Readings", "read_clip", "read_pair", "register"]

Clip = Observation | Trajectory
OwnReader = Callable[[Trajectory, Scene, Law], Mapping[str, Value | NoValue]]


class Family(NamedTuple):
    """`reaches` raises NoValue unless the ball gets to where the main reading is taken."""

    reaches: Callable[[Take], object]
    readers: tuple[Callable[[Take], Found], ...]


def _leaves_ramp(take: Take) -> None:
    if take.route.left_ramp == math.inf:
        raise NoValue("the ball does not leave the launch ramp")


_FLIGHT = (deflector.launch, deflector.contacts, destination.destination, destination.rollouts)
FAMILIES = {
    "track": Family(lambda take: take.timing, (track.pace, track.track)),
    "shared_front": Family(track.front_time, (track.pace, track.shared_front)),
    "local_edit": Family(
        lambda take: take.run.time_at(edits.edit_arcs(take)[1]), (track.pace, edits.local_edit)
    ),
    "ramp": Family(energy.valley_time, (track.pace, energy.ramp)),
    "barrier": Family(energy.passed, (track.pace, energy.barrier)),
    "chute": Family(_leaves_ramp, (deflector.launch, destination.destination)),
    "deflector": Family(_leaves_ramp, _FLIGHT),
    "permuted": Family(_leaves_ramp, _FLIGHT),
    "near_miss": Family(_leaves_ramp, (*_FLIGHT, deflector.near_miss)),
}
_OWN_FAMILY = Family(lambda take: None, ())
_own_readers: dict[str, list[OwnReader]] = {}


def register(family: str, function: OwnReader) -> None:
    """Adds readings to a family, which may be a new one.

    `function(trajectory, scene, law)` returns values by name. For a value that it cannot give,
    it returns `NoValue("why")`, None or NaN.
    """
    readers = _own_readers.setdefault(family, [])
    if function not in readers:
        readers.append(function)


def read_clip(
    clip: Clip, scene: Scene, law: Law = STATED_LAW, *, intervals: bool = True
) -> Readings:
    """The readings that the scene's family selects, with the same names for every clip of a scene.

    A video that is unreadable or untrackable has None for all but its integrity.
    """
    trajectory = _trajectory(clip)
    fps = clip.fps if isinstance(clip, Observation) else None
    take = Take(scene, law, seen_frames(trajectory, scene, fps), intervals)
    if isinstance(clip, Trajectory):
        return _read(take, trajectory, None, table_fault(take.seen))
    fault = None
    if spoiler := first_spoiler(clip.flags, take):
        fault = NoValue(f"the video is not readable: {spoiler.part}, {spoiler.detail}")
    return _read(take, trajectory, clip, fault)


def read_simulated(trajectory: Trajectory, scene: Scene, law: Law) -> Readings:
    """`read_clip` without intervals, and without the checks that a table from elsewhere needs."""
    take = Take(scene, law, seen_frames(trajectory, scene), intervals=False)
    return _read(take, trajectory, None, None)


def _read(
    take: Take, trajectory: Trajectory, video: Observation | None, fault: NoValue | None
) -> Readings:
    """`fault` says why the clip is not readable."""
    seen, family = take.seen, _family(take.scene)
    reached = not isinstance(single(lambda: bool(family.reaches(take))), NoValue)
    dynamics: Found = {}
    for reader in family.readers:
        dynamics |= reader(take)
    if starts_after_release(seen):
        reason = NoValue("the ball is under way in the first frame, so the release time is unknown")
        dynamics |= dict.fromkeys(filter(CLOCK_READINGS.fullmatch, dynamics), reason)
    for own in _own_readers.get(take.scene.family, ()):
        dynamics |= own(trajectory, take.scene, take.law)

    refusal = fault
    if not (fault or seen.trackable):
        refusal = NoValue(f"the ball is seen in only {len(seen.t)} of {seen.frames} frames")
    flags = video.flags if video else ()
    return _readings(
        {
            "intact": not flags if video else NoValue("a trajectory has no integrity verdict"),
            "readable": not fault,
            "trackable": seen.trackable,
            "reached": reached and not refusal,
            "flags": sorted({str(flag.kind) for flag in flags}),
            "frames": seen.frames,
            "fps": video.fps if video else seen.fps,
            **(video.drawn if video else {}),
            **(dict.fromkeys(dynamics, refusal) if refusal else dynamics),
        }
    )


def read_pair(
    clip: Clip, scene: Scene, base_clip: Clip, base_scene: Scene, law: Law = STATED_LAW
) -> Readings:
    """The readings of a local edit's arm, and those that compare it with its base."""
    for each in (scene, base_scene):
        if each.family != "local_edit":
            raise InputError(
                f"{each.name}: a clip is compared with a base only in the family local_edit, "
                f"not {each.family}; read each clip on its own"
            )
    if _edits(scene) != _edits(base_scene):
        raise InputError(f"{base_scene.name}: not the base of {scene.name}; its edit is elsewhere")
    own, base = read_clip(clip, scene, law), read_clip(base_clip, base_scene, law)
    paired = paired_readings(own, _trajectory(clip), base, _trajectory(base_clip))
    return Readings(own.values | paired.values, own.notes | paired.notes)


def paired_readings(
    arm: Readings, arm_trajectory: Trajectory, base: Readings, base_trajectory: Trajectory
) -> Readings:
    """dv, dv_raw, dt, pre_time_change and pre_path_rms, from two clips that are already read."""
    return _readings(edits.edit_changes(arm, arm_trajectory, base, base_trajectory))


def _edits(scene: Scene) -> list[tuple[float, float]]:
    return [(hump.x, hump.width) for hump in edits.humps_of(scene)]


def _trajectory(clip: Clip) -> Trajectory:
    return clip.trajectory if isinstance(clip, Observation) else clip


def _family(scene: Scene) -> Family:
    known = [*FAMILIES, *_own_readers]
    if scene.family not in known:
        meant = difflib.get_close_matches(scene.family, known, n=1)
        advice = f"did you mean {meant[0]}?" if meant else f"use one of {', '.join(known)}"
        raise InputError(f"{scene.name}: the family {scene.family!r} has no readings; {advice}")
    return FAMILIES.get(scene.family, _OWN_FAMILY)


def _readings(found: Found) -> Readings:
    readings = Readings({}, {})
    for name, result in found.items():
        value = result.item() if isinstance(result, np.generic) else result
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            value = NoValue("the estimate has no finite value")
        if isinstance(value, NoValue):
            readings.values[name], readings.notes[name] = None, str(value)
        elif isinstance(value, float | int | str) or (
            isinstance(value, list) and all(isinstance(each, int | str) for each in value)
        ):
            readings.values[name] = value
        else:
            raise InputError(
                f"the reading {name} is {value!r}; give a number, a truth value, a word, or a list "
                "of whole numbers or words"
            )
    return readings
