"""Calls a `callable` model with batches of requests, and stores each video on its own."""

import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.models.own import Function
from samelaw.study.generation.videos import Wanted
from samelaw.study.storage.store import Record, read_record


class BatchGenerator:
    """`videos` are the run's missing videos, in the order of generation."""

    def __init__(self, backend: Function, videos: Iterable[Wanted]) -> None:
        self.backend = backend
        self._pending = {video.case.key: video for video in videos}

    def get_or_generate(
        self, video: Wanted, provenance: Record, verify: Callable[[], None]
    ) -> Record:
        """Return the record of `video`, after generating the batch that starts with it if needed.

        `verify` is called between generating and storing.
        """
        while not (entry := video.shelf.find(video.case.key)):
            batch = self._select_batch(video)
            with ExitStack() as stack:
                # Sorted keys prevent a deadlock. `Wanted.store` takes the entry's own lock.
                for key in sorted(each.case.key for each in batch):
                    stack.enter_context(video.shelf.lock(f"batch-{key}"))
                if missing := [each for each in batch if not each.shelf.find(each.case.key)]:
                    self._generate(missing, provenance, verify)
        return read_record(entry)

    def _select_batch(self, first: Wanted) -> list[Wanted]:
        """Return `first` and the next missing videos that one sampling call can share with it."""
        self._pending.pop(first.case.key, None)
        others = (
            video
            for key, video in self._pending.items()
            if _get_batch_shape(video) == _get_batch_shape(first) and not video.shelf.find(key)
        )
        batch = [first, *islice(others, self.backend.batch_size - 1)]
        for video in batch[1:]:
            del self._pending[video.case.key]
        return batch

    def _generate(
        self, batch: list[Wanted], provenance: Record, verify: Callable[[], None]
    ) -> None:
        """An unusable result raises InputError only after the batch's other videos are stored."""
        errors = []
        with tempfile.TemporaryDirectory() as directory:
            paths = [Path(directory, f"{video.case.key}.mp4") for video in batch]
            results = self.backend.generate_batch([video.request for video in batch], paths)
            verify()
            for video, result, path in zip(batch, results, paths, strict=True):
                try:
                    video.store(partial(self._write, video, result, path), provenance)
                except InputError as error:
                    errors.append(f"{video.case.label}: {error}")
        if errors:
            raise InputError(errors[0])

    def _write(self, video: Wanted, result: Any, temporary_path: Path, output_path: Path) -> None:
        self.backend.write_result(result, video.request, temporary_path)
        shutil.copyfile(temporary_path, output_path)


def _get_batch_shape(video: Wanted) -> tuple[int, float | None]:
    """Return the frame count and the noise level. Canvas, fps and steps are the same in a run."""
    request = video.request
    return request.frames, request.source.level if request.source else None
