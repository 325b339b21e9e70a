"""Writes a study's report, with as many of its videos as a folder that is sent should hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from samelaw.errors import InputError
from samelaw.report import footage as playing
from samelaw.report.gallery import Footage, FootageByVideo
from samelaw.report.results import SubjectResult, VideoResult
from samelaw.report.write import write_metrics, write_report
from samelaw.study.parallel import core_count, process_pool, spread
from samelaw.study.storage.digests import digest, source_digest
from samelaw.study.storage.integrity import discard_damaged_entries
from samelaw.study.storage.store import Record, Shelf, read_record
from samelaw.study.storage.workspace import Workspace
from samelaw.vision.clip import TABLE_SUFFIXES

MOST_PAINTERS = 8
PREVIEW = "preview.mp4"
PREVIEW_BYTES = 1_000_000  # Allowed for each preview, which bounds how many are ever encoded.


def report(
    workspace: Workspace,
    results: Sequence[SubjectResult],
    folder: Path,
    metrics: Path,
    workers: int | None = None,
) -> Path:
    """Returns the front page."""
    write_metrics(results, metrics)
    footage = _footage(workspace, results, workers)
    cores = min(workers or core_count(), MOST_PAINTERS)
    return write_report(
        results, folder, footage, partial(process_pool, cores) if cores > 1 else None
    )


def _footage(
    workspace: Workspace, results: Sequence[SubjectResult], workers: int | None
) -> FootageByVideo:
    """Each video is probed once, and converted once if it is unplayable or holds private tags."""
    videos = _by_interest(workspace, results)
    files = [workspace.root / video.file for _, video in videos]
    code = source_digest([Path(playing.__file__)])
    shelves = [workspace.store.shelf(f"cache/{name}") for name in ("stamps", "previews")]
    jobs = [
        _Job(digest(content, file.suffix, code), file, video, *shelves)
        for (_, video), file, content in zip(
            videos, files, workspace.store.external_digests(files), strict=True
        )
    ]
    unlisted = [job for job in jobs if not job.stamps.find(job.key)]
    spread(_Job.probe, unlisted, "Listing videos", workers, 8, _Job.record_probe_crash)
    found, previews, room = {}, {}, 1e6 * workspace.params.report_megabytes
    for (name, video), job in zip(videos, jobs, strict=True):
        stamps, is_tagged = job.probe()
        as_it_is = bool(stamps) and not is_tagged
        size = job.file.stat().st_size if as_it_is else PREVIEW_BYTES
        fits = size <= room and (as_it_is or video.track is not None)
        room -= size * fits
        if stamps:
            found[name, video.key] = Footage(job.file, stamps, fits and as_it_is)
        if fits and not as_it_is:
            previews[name, video.key] = job
    preview_keys = [job.preview_key for job in previews.values()]
    discard_damaged_entries(workspace.store, shelves[1], preview_keys)
    missing = [job for job in previews.values() if not job.previews.find(job.preview_key)]
    spread(_Job.preview, missing, "Converting videos", workers)
    return found | {key: made for key, job in previews.items() if (made := job.preview())}


def _by_interest(
    workspace: Workspace, results: Sequence[SubjectResult]
) -> list[tuple[str, VideoResult]]:
    """The videos that are here, taken in turn from each subject, level, arm and set of flags."""
    groups: dict[object, list[tuple[str, VideoResult]]] = {}
    seen = set()
    for result in results:
        for video in result.videos:
            file = workspace.root / video.file
            is_video = file.suffix.lower() not in TABLE_SUFFIXES and file.exists()
            if is_video and (result.name, video.key) not in seen:
                seen.add((result.name, video.key))
                flags = frozenset(flag.kind for flag in video.flags)
                place = result.name, video.experiment, video.scene.level, video.arm, flags
                groups.setdefault(place, []).append((result.name, video))
    return [each for turn in zip_longest(*groups.values()) for each in turn if each]


@dataclass(frozen=True)
class _Job:
    key: str
    file: Path
    video: VideoResult
    stamps: Shelf
    previews: Shelf

    def __str__(self) -> str:
        return str(self.file)

    def probe(self) -> playing.Probe:
        entry = self.stamps.ensure(self.key, lambda _: {"probe": playing.probe(self.file)})
        return playing.Probe(*read_record(entry)["probe"])

    def record_probe_crash(self) -> playing.Probe:
        self.stamps.ensure(self.key, lambda _: {"probe": playing.Probe([], False)})
        return self.probe()

    @property
    def timing(self) -> tuple[int, float]:
        path = self.video.clip.path
        return len(path.t), round(path.fps, 3)

    @property
    def preview_key(self) -> str:
        return digest(self.key, self.timing)

    def preview(self) -> Footage | None:
        entry, (frames, fps) = self.previews.ensure(self.preview_key, self._convert), self.timing
        stamps = (np.arange(frames) / fps).tolist()
        return Footage(entry / PREVIEW, stamps, True) if read_record(entry)["made"] else None

    def _convert(self, folder: Path) -> Record:
        frames, fps = self.timing
        try:
            playing.write_pictures(playing.pictures(self.file, frames), folder / PREVIEW, fps)
        except InputError:
            return {"made": False}
        return {"made": True}
