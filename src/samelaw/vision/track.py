"""A video and its scene in; the ball's trajectory and the integrity flags out."""

from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samelaw.errors import InputError
from samelaw.vision.apparatus import drawn_geometry
from samelaw.vision.clock import read_clock, repeated_share
from samelaw.vision.decode import Video, reduction
from samelaw.vision.exposure import smeared
from samelaw.vision.integrity import Breaches
from samelaw.vision.observation import Observation, View
from samelaw.vision.repetition import count_original_frames
from samelaw.vision.resampling import detect_blend_period, detect_resampling
from samelaw.vision.watcher import NOWHERE, NotTheSceneError, Watcher
from samelaw.world.base import Array
from samelaw.world.scene import Scene
from samelaw.world.trajectory import MAX_RATE, Trajectory

OPENING_FRAMES = 3  # Some generators garble the very first frames.
RATE_TOLERANCE = 0.005  # 23.976 is 24.
NATIVE_RATES = (8, 12, 15, 16, 20, 24, 25, 30, 32, 48, 50, 60)
MAX_EXTRA_FRAMES = 5  # Models round a frame count up, such as to 4k + 1.
DURATION_TOLERANCE, MAX_DURATION_RATIO = 0.1, 1.75


def track_video(
    path: Path | str,
    scene: Scene,
    *,
    fps: float | None = None,
    declared_fps: float | None = None,
    requested_duration: float | None = None,
) -> Observation:
    """Measures a video, an animated image or a folder of numbered frames, in one pass.

    `fps` replaces the file's frame rate. `declared_fps` is the rate that the generator is said to
    have: it serves where the file has none, and the file must not contradict it. Nor must it
    contradict `requested_duration`, in seconds, unless a rate is given that confirms the file's.
    A file that is damaged, or that does not open on `scene`, raises InputError.
    """
    for rate in (fps, declared_fps):
        if rate is not None and not 1 < rate <= MAX_RATE:
            raise InputError(f"{path}: fps must lie between 1 and {MAX_RATE:g}, not {rate:g}")
    video, breaches = Video(path), Breaches()
    watcher, faults, centres = None, [], []
    with closing(video.frames()) as frames:
        for index, frame in enumerate(frames):
            if watcher is None:
                try:
                    watcher = Watcher(scene, frame, breaches)
                except NotTheSceneError as fault:
                    faults.append(fault)
                    breaches.without_board.append(index)
            if len(faults) == OPENING_FRAMES:
                break
            centres.append(watcher.measure(index, frame) if watcher else NOWHERE)
    if watcher is None:
        raise InputError(f"{path}: does not show the scene {scene.name}: {faults[-1]}")

    rate, times, repeats, notes = _timing(video, len(centres), fps, declared_fps)
    if faults:
        notes.append(f"the scene shows from frame {len(faults)}; before it, {faults[0]}")
    points = np.repeat(centres, repeats, axis=0)
    patches = [watcher.patches.get(index, (*NOWHERE, np.nan)) for index in range(len(centres))]
    _reject_upsampling(path, points, np.repeat(patches, repeats, axis=0))
    if (frame_count := count_original_frames(points)) < len(points):
        notes.append(
            f"only the first {frame_count} of {len(points)} frames are read, because the rest "
            "repeat them as a loop or mirror them as a ping-pong"
        )
        points, times = points[:frame_count], times[:frame_count]
        repeats = np.diff(np.minimum(np.cumsum(repeats), frame_count), prepend=0)
    is_uniform = np.allclose(np.diff(times), 1 / rate)
    tolerance = RATE_TOLERANCE if is_uniform else 0.1
    if declared_fps and not fps and abs(rate / declared_fps - 1) > tolerance:
        durations = (
            f" ({requested_duration:g} s were requested, and it lasts {frame_count / rate:.1f} s)"
            if requested_duration
            else ""
        )
        raise InputError(
            f"{path}: the file says {rate:.4g} fps, but the model declares {declared_fps:g}"
            f"{durations}. Every speed depends on which is right: state the true rate as fps"
        )
    if requested_duration and not (fps or declared_fps):
        _check_duration(path, frame_count, rate, requested_duration)

    # A model that generates at the file's rate made any uneven steps itself.
    if is_uniform and not declared_fps and (resampling := detect_resampling(points, rate)):
        notes.append(
            f"the ball advances as after a conversion from {resampling.source_fps} to {rate:.4g} "
            "fps, so the frames are timed as in the source"
        )
        is_repeat = np.diff(resampling.source_indices, prepend=-1) == 0
        times = (resampling.source_indices + is_repeat / 2) / resampling.source_fps
        points[is_repeat] = np.nan
    else:
        points[smeared(points, watcher.shutter)] = np.nan
    views = _views(watcher.warps, reduction(*video.size), repeats)
    return Observation(
        Trajectory(times, *points.T.copy()),
        breaches.flags(repeats, times),
        rate,
        video.size,
        drawn_geometry(watcher.bodies, scene),
        tuple(notes),
        tuple(view for view in views if view.frame < frame_count),
    )


def _reject_upsampling(path: Path | str, points: Array, patches: Array) -> None:
    """Raises InputError if a conversion has repeated or blended many of the frames."""
    if period := detect_blend_period(patches):
        symptom = f"the moving ball fades into ghosts every {period} frames, as in blended frames"
    elif share := repeated_share(points):
        symptom = f"{share:.0%} of the frames repeat the one before while the ball moves, as"
    else:
        return
    raise InputError(
        f"{path}: {symptom} after a conversion to a higher frame rate; use the file that the "
        "model wrote"
    )


def _check_duration(path: Path | str, frame_count: int, fps: float, requested: float) -> None:
    """Raises InputError if the duration suggests that the frames were saved under another rate.

    Many models have fixed lengths, so another duration alone does not suggest it.
    """
    delivered = frame_count / fps
    fits_usual_rate = any(
        0 <= frame_count - int(rate * requested) <= MAX_EXTRA_FRAMES for rate in NATIVE_RATES
    )
    ratio = delivered / requested
    if ratio > MAX_DURATION_RATIO or (fits_usual_rate and abs(ratio - 1) > DURATION_TOLERANCE):
        raise InputError(
            f"{path}: {requested:g} s were requested, but {frame_count} frames at {fps:.4g} fps "
            f"last {delivered:.1f} s, as when a video is saved under another frame rate. Every "
            "speed depends on the rate: state the true one as model.true_fps"
        )


def _views(warps: dict[int, Array], factor: int, repeats: NDArray[np.int64]) -> tuple[View, ...]:
    """The warps of stored frames, which were measured `factor` times smaller, as displayed."""
    shown_at = np.cumsum(repeats) - repeats
    views = []
    for index, warp in warps.items():
        enlarged = warp * [[factor], [factor], [1]] / warp[2, 2]
        first, second, third = ((a, b, c) for a, b, c in enlarged.round(9).tolist())
        views.append(View(int(shown_at[index]), (first, second, third)))
    return tuple(views)


def _timing(
    video: Video, stored: int, fps: float | None, declared: float | None
) -> tuple[float, Array, NDArray[np.int64], list[str]]:
    """The rate, the times of the frames shown, how often each stored one is shown, and notes."""
    repeats = np.ones(stored, np.int64)
    notes: list[str] = []
    if not video.stamps:
        rate = fps or declared
        if rate is None:
            raise InputError(f"{video.path}: its frames carry no times; state their rate as fps")
        return rate, np.arange(stored) / rate, repeats, notes

    stamps = np.array(video.stamps)
    clock = read_clock(stamps, video.tick, fps or declared)
    rate = fps or clock.fps
    tolerance = RATE_TOLERANCE if clock.counts is not None else 0.1
    if abs(rate / clock.fps - 1) > tolerance:
        notes.append(f"read at {rate:g} fps, although the file says {clock.fps:.4g}")
    elif clock.rivals and video.holds and not (fps or declared):
        rates = " and ".join(f"{each:g}" for each in sorted([rate, *clock.rivals]))
        raise InputError(
            f"{video.path}: this format rounds frame times, and stores {rates} fps alike. "
            "Every speed depends on which is right: state the true rate as fps"
        )

    if clock.counts is None and not fps:
        notes.append("the frame rate varies, so times come from the file's timestamps")
        return rate, stamps[:stored] - stamps[0], repeats, notes
    if clock.counts is not None and not video.holds:
        return rate, np.concatenate([[0], np.cumsum(clock.counts)]) / rate, repeats, notes
    if clock.counts is not None:
        repeats = clock.counts
        video.check_length(int(repeats.sum()))
    return rate, np.arange(repeats.sum()) / rate, repeats, notes
