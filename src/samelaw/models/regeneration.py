"""The video of a request's source, and synthetic controls whose answer to a source is known."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from samelaw.families import regeneration
from samelaw.families.regeneration import Level, Source
from samelaw.models.base import Request
from samelaw.models.control import ControlBackend
from samelaw.physics.drive import MotionFn
from samelaw.physics.simulate import simulate
lazy from samelaw.render.film import Picture

SOURCE_CRF = 4  # Far finer than any autoencoder, and still in a profile that every player reads.


def source_frames(source: Source, request: Request) -> Iterator[Picture]:
    """The source's RGB frames, at the request's size and rate. They pass through no codec."""
    from samelaw.render.still import Still
    from samelaw.render.video import video_frames

    return video_frames(
        request.scene,
        Still.load(request.still),
        source.motion(request.scene, request.law),
        fps=request.fps,
        frames=request.frames,
        size=request.canvas,
    )


def write_source(source: Source, request: Request, out: Path) -> None:
    """Writes the same frames as H.264, for a model that takes a file."""
    from samelaw.render.still import Still
    from samelaw.render.video import render_video

    render_video(
        request.scene,
        Still.load(request.still),
        source.motion(request.scene, request.law),
        out,
        fps=request.fps,
        frames=request.frames,
        size=request.canvas,
        crf=SOURCE_CRF,
    )


class RegeneratingControl(ControlBackend):
    """Copies a source that is noised less than `switch`, and otherwise `returns` another motion.

    Its own version of a scene is that of `control`.
    """

    returns: Literal["source", "physics", "own"]
    switch: Level = 0.01

    @property
    def regenerates(self) -> bool:
        return True

    def files(self) -> list[Path]:
        return [Path(__file__), Path(regeneration.__file__)]

    def motion(self, request: Request) -> MotionFn:
        source = request.source
        if source and (self.returns == "source" or source.level < self.switch):
            return source.motion(request.scene, request.law)
        if source and self.returns == "physics":
            return simulate(request.scene, request.law, request.frames / request.fps).at
        return super().motion(request)
