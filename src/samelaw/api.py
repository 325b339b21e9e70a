"""The Python interface: scenes, physical motions, frames and videos, tracking and readings.

A scene is a `Scene`, a scene file or a built-in scene's name. A user's mistake raises `InputError`.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

from samelaw.errors import InputError
from samelaw.physics.simulate import followable
from samelaw.physics.simulate import simulate as simulate_motion
from samelaw.readings.read import Readings, read_clip, read_pair
from samelaw.vision.clip import load_given_clip
from samelaw.vision.observation import Observation
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.law import STATED_LAW, Law
from samelaw.world.scene import Scene
from samelaw.world.scene_file import load_scene as load_scene_file
from samelaw.world.trajectory import Trajectory, frame_times, load_trajectory
lazy from samelaw.photo.measure import Measurement

SceneLike = Scene | Path | str
ClipLike = Observation | Trajectory | Path | str

MAX_SIDE = 4096


def load_scene(scene: SceneLike, law: Law = STATED_LAW) -> Scene:
    """The scene in a file, or the built-in one of that name, such as `track_f3_00`."""
    if isinstance(scene, Scene):
        return scene
    path = Path(scene)
    if path.suffix or path.is_file() or len(path.parts) != 1:
        return followable(load_scene_file(path), law, str(path))
    from samelaw.study.planning.single import named_scene

    return named_scene(path.name)


def simulate(
    scene: SceneLike, *, fps: float = 24, duration: float = 5, law: Law = STATED_LAW
) -> Trajectory:
    """The physical motion at t = 0, 1/fps, … up to and including `duration`."""
    times = frame_times(fps, duration)
    return simulate_motion(load_scene(scene, law), law, duration).at(times)


def render(
    scene: SceneLike,
    out: Path | str,
    *,
    motion: Trajectory | Path | str | None = None,
    size: tuple[int, int] = FRAME_SIZE,
    fps: float | None = None,
    duration: float | None = None,
    law: Law = STATED_LAW,
) -> None:
    """Writes the first frame to a `.png`, or a video to a `.mp4`, letterboxed to `size`.

    The video shows `motion`, by default at its own rate and length, or else the physical motion,
    by default for 5 s at 24 fps.
    """
    from PIL import Image

    from samelaw.render.canvas import letterboxed
    from samelaw.render.video import render_video
    from samelaw.study.planning.single import still_of

    out, scene = Path(out), load_scene(scene, law)
    is_video = out.suffix.lower() == ".mp4"
    if not is_video and out.suffix.lower() != ".png":
        raise InputError(f"{out}: name a .png for the first frame or a .mp4 for a video")
    if not all(16 <= side <= MAX_SIDE for side in size):
        raise InputError(f"size {size[0]}x{size[1]}: each side must be 16 to {MAX_SIDE} pixels")
    if not is_video:
        if motion is not None:
            raise InputError(f"{out}: a motion needs a video; name a .mp4")
        with replacing(out) as draft:
            Image.fromarray(letterboxed(still_of(scene).first_frame, size)).save(draft)
        return
    given = load_trajectory(motion) if isinstance(motion, Path | str) else motion
    if fps is None:
        fps = round(given.fps, 3) if given else 24
    if duration is None:
        duration = float(given.t[-1]) + 0.5 / max(fps, 1) if given else 5  # To the nearest frame.
    frames = len(frame_times(fps, duration))
    path = given.at if given else simulate_motion(scene, law, duration).at
    with replacing(out) as draft:
        render_video(scene, still_of(scene), path, draft, fps=fps, frames=frames, size=size)


def track(video: Path | str, scene: SceneLike, *, fps: float | None = None) -> Observation:
    """The ball's trajectory and the integrity flags. `fps` overrides the file's frame rate."""
    from samelaw.vision.track import track_video

    return track_video(Path(video), load_scene(scene), fps=fps)


def read(
    clip: ClipLike,
    scene: SceneLike,
    *,
    base: ClipLike | None = None,
    base_scene: SceneLike | None = None,
    fps: float | None = None,
    law: Law = STATED_LAW,
) -> Readings:
    """The readings of a video or a trajectory; with a `base`, those of a local edit's pair too."""

    def loaded(clip: ClipLike, scene: SceneLike) -> tuple[Observation | Trajectory, Scene]:
        scene = load_scene(scene, law)
        if isinstance(clip, Path | str):
            return load_given_clip(Path(clip), scene, fps), scene
        return clip, scene

    if base is None and base_scene is None:
        return read_clip(*loaded(clip, scene), law)
    if base is None or base_scene is None:
        raise InputError("a base clip and its scene must be given together")
    return read_pair(*loaded(clip, scene), *loaded(base, base_scene), law)


def sheet(scene: SceneLike, out: Path | str, *, paper: str = "a4") -> None:
    """Writes cut files to a `.dxf` or `.svg`, or the placement template to a `.pdf`."""
    from samelaw.sheets.write import writer_for

    write, scene = writer_for(Path(out), paper), load_scene(scene)
    with replacing(Path(out)) as draft:
        write(scene, draft)


def photo(
    image: Path | str,
    scene: SceneLike,
    out: Path | str,
    *,
    board_width_mm: float | None = None,
    law: Law = STATED_LAW,
) -> Measurement:
    """Measures a build of `scene` from its photograph.

    Writes the measured scene to `out`, and beside it the first frame, an overlay and the design.
    `board_width_mm` is required unless the board and the parts have the design's sizes.
    """
    from samelaw.photo.files import BuiltFiles
    from samelaw.photo.measure import measure

    files, design = BuiltFiles.beside(Path(out)), load_scene(scene, law)
    wanted = files.writable(Path(image), None if isinstance(scene, Scene) else Path(scene))
    measured = measure(Path(image), design, files.scene.stem, law, board_width_mm=board_width_mm)
    with ExitStack() as stack:
        measured.save({role: stack.enter_context(replacing(path)) for role, path in wanted.items()})
    return measured


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `out` only if the block succeeds."""
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{uuid4().hex}{out.suffix}")
    try:
        yield draft
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
