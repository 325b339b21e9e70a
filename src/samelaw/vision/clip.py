"""A clip as users have it: a video to track, or a trajectory that they tracked themselves."""

from pathlib import Path

from samelaw.errors import InputError
from samelaw.vision.observation import Observation, has_record, load_observation
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory, load_trajectory

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}


def load_clip(
    path: Path,
    scene: Scene,
    *,
    fps: float | None = None,
    declared_fps: float | None = None,
    requested_duration: float | None = None,
) -> Observation | Trajectory:
    """Tracks a video, or reads a table, with its flags if `samelaw track` left them beside it."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return load_observation(path) if has_record(path) else load_trajectory(path)
    from samelaw.vision.track import track_video  # A table needs no decoder.

    return track_video(
        path, scene, fps=fps, declared_fps=declared_fps, requested_duration=requested_duration
    )


def load_given_clip(path: Path, scene: Scene, fps: float | None) -> Observation | Trajectory:
    """As `load_clip`, for a rate that was stated for this very file and must not be ignored."""
    if fps is not None and path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{path}: fps is for videos; a table has its own times")
    return load_clip(path, scene, fps=fps)
