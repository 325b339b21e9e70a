"""One job: a run's or a shard's way from first frames to trajectories.

Its submitter writes what to do into its folder, and it writes back what it has done. All its work
goes through the store, so a job that starts again does only what is left.
"""

from pathlib import Path
from typing import Self

from pydantic import Field

from samelaw.errors import InputError
from samelaw.study.generation.generate import generate, stored_videos
from samelaw.study.generation.videos import verify_videos
from samelaw.study.measuring.track import track
from samelaw.study.planning.frames import draw_frames
from samelaw.study.planning.plan import Plan, keyed
from samelaw.study.settings.config import Part
from samelaw.study.settings.subjects import record_subject
from samelaw.study.storage.digests import code_digest
from samelaw.study.storage.store import write_atomically
from samelaw.study.storage.workspace import Workspace
from samelaw.world.base import Frozen

ORDER, DONE, FAILURE = "job.json", "done.json", "failure.txt"


class Done(Frozen):
    """The cases that a job has settled, and each video's file and trajectory by its key."""

    plans: tuple[Plan, ...] = ()
    videos: dict[str, Path] = Field(default_factory=dict)
    tracks: dict[str, Path] = Field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        file = folder / DONE
        return cls.model_validate_json(file.read_bytes()) if file.exists() else cls()


class Job(Frozen):
    """`tracker` is the digest of the submitter's, under whose version the results are reported."""

    title: str
    subject: str
    overrides: tuple[str, ...]
    plans: tuple[Plan, ...]
    only: Part | None
    workers: int | None
    tracker: str

    def save(self, folder: Path) -> None:
        write_atomically(folder / ORDER, self.model_dump_json())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / ORDER).read_bytes())

    def perform(self, workspace: Workspace, folder: Path) -> None:
        """If generation fails, the videos made until then are measured all the same."""
        measures = self.only in (None, "measure")
        if measures and self.tracker != code_digest("track"):
            raise InputError("this job's samelaw tracks differently from its submitter's")
        wanted = {each.subject: each.drawings for each in self.plans}
        frames = draw_frames(workspace, wanted, self.workers)
        plans = [keyed(each, frames[each.subject], workspace.store) for each in self.plans]
        failure = None
        try:
            for plan in plans if self.only in (None, "generate") else ():
                generate(workspace, plan, self.workers)
        except Exception as error:
            failure = error

        settled = []
        videos: dict[str, Path] = {}
        tracks: dict[str, Path] = {}
        for plan in plans if self.only != "frames" else ():
            verify_videos(workspace, plan, plan.videos)
            stored = stored_videos(workspace, plan)
            if stored and workspace.is_study:
                record_subject(workspace, self.subject, self.overrides)
            videos |= stored
            tracks |= track(workspace, plan, stored, self.workers) if measures else {}
            is_cut_short = failure or self.only == "measure"
            cases = tuple(case for case in plan.cases if case.key in stored or not is_cut_short)
            settled.append(plan.model_copy(update={"cases": cases}))
        done = Done(plans=tuple(settled), videos=videos, tracks=tracks)
        write_atomically(folder / DONE, done.model_dump_json())
        if failure:
            raise failure
