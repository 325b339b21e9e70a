"""Tracks each video once: the result is kept under the video's bytes and the tracker's digest."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from samelaw.errors import InputError
from samelaw.study.parallel import CRASH_MESSAGE, spread
from samelaw.study.planning.identity import geometry
from samelaw.study.planning.plan import Plan
from samelaw.study.storage.digests import code_digest, digest
from samelaw.study.storage.integrity import discard_damaged_entries
from samelaw.study.storage.store import Record, Shelf, read_record
from samelaw.study.storage.workspace import Workspace
from samelaw.vision.clip import load_clip
from samelaw.vision.observation import Observation, load_observation, save_observation
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory, load_trajectory, save_trajectory

TABLE = "trajectory.csv"


def track(
    workspace: Workspace, plan: Plan, videos: Mapping[str, Path], workers: int | None
) -> dict[str, Path]:
    """The entry of each video's trajectory, or of the reason that it has none, by video key."""
    shelf = workspace.store.shelf("cache/tracks", workspace.versioned("tracks"))
    rates, cases = (plan.model.true_fps, plan.model.fps), plan.videos
    contents = workspace.store.external_digests(list(videos.values()))
    jobs = {}
    for (key, video), content in zip(videos.items(), contents, strict=True):
        scene, timing = cases[key].scene, (*rates, cases[key].duration)
        name = digest(content, video.name, geometry(scene), timing, code_digest("track"))
        jobs[key] = _Job(name, video, scene, *timing, shelf)
    discard_damaged_entries(workspace.store, shelf, [job.key for job in jobs.values()])
    missing = {job.key: job for job in jobs.values() if not shelf.find(job.key)}
    label = f"Tracking {plan.subject}"
    entries = spread(_Job.run, [*missing.values()], label, workers, on_crash=_Job.record_crash)
    tracked = dict(zip(missing, entries, strict=True))
    return {key: tracked.get(job.key) or job.run() for key, job in jobs.items()}


def load_track(entry: Path) -> Observation | Trajectory | str:
    """What an entry holds: a tracked video, a user's trajectory, or why the clip was refused."""
    record = read_record(entry)
    if "refused" in record:
        return str(record["refused"])
    return (load_observation if record["from_video"] else load_trajectory)(entry / TABLE)


@dataclass(frozen=True)
class _Job:
    key: str
    video: Path
    scene: Scene
    fps: float | None
    declared_fps: float | None
    requested_duration: float
    shelf: Shelf

    def run(self) -> Path:
        return self.shelf.ensure(self.key, self._measure)

    def record_crash(self) -> Path:
        """Stores a refusal under another key, so that the next run tracks the video again."""
        refusal = {"refused": f"{self.video.name}: {CRASH_MESSAGE}"}
        return self.shelf.ensure(
            digest(self.key, "crash"), lambda _: self._build_record() | refusal
        )

    def _build_record(self) -> Record:
        return {"clip": self.video.name, "tracker": code_digest("track")}

    def _measure(self, folder: Path) -> Record:
        record = self._build_record()
        try:
            clip = load_clip(
                self.video,
                self.scene,
                fps=self.fps,
                declared_fps=self.declared_fps,
                requested_duration=self.requested_duration,
            )
        except InputError as error:
            return record | {"refused": str(error).replace(str(self.video), self.video.name)}
        if isinstance(clip, Observation):
            save_observation(clip, folder / TABLE)
        else:
            save_trajectory(clip, folder / TABLE)
        return record | {"from_video": isinstance(clip, Observation)}
