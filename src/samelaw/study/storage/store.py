"""The write-once store, outside the checkout, where everything slow or costly is written first.

An entry is a folder named by its key. It is made under a lock and appears by one rename, so it is
whole or absent, and is made once however many processes want it. `kept/` holds what cannot be made
again for free, and `cache/` the rest.
"""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from samelaw.errors import InputError
from samelaw.study.storage.digests import content_digest, digest, file_digest, files_under
from samelaw.study.storage.locks import locked
from samelaw.study.storage.weights import NotedWeights
from samelaw.world.file_names import escape_name

FORMAT = 1
RECORD = "record.json"
KEPT_VIDEOS = "kept/videos"

Record = dict[str, Any]


def read_record(entry: Path) -> Record:
    """What an entry says about itself."""
    try:
        record: Record = json.loads((entry / RECORD).read_bytes())
        is_newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{entry / RECORD} is not a valid record ({error}); delete it, so that the entry is "
            "restored"
        ) from None
    if is_newer:
        raise InputError(f"{entry}: written by a newer samelaw; upgrade to read it")
    return record


def is_entry(path: Path) -> bool:
    """Whether the directory has a complete record. An empty or truncated one does not count."""
    try:
        return (path / RECORD).read_bytes().rstrip().endswith(b"\n}")
    except FileNotFoundError, NotADirectoryError:
        return False


def write_atomically(path: Path, text: str) -> None:
    """Replaces a file's text so that no reader ever sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


@contextmanager
def _drafted(entry: Path) -> Iterator[Path]:
    """An empty folder that becomes `entry` if the block succeeds. Needs the entry's lock."""
    draft = entry.with_name(f".{entry.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        if entry.parent.parent.name == "kept":  # A power cut must not leave it named but empty.
            for path in draft.iterdir():
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
        shutil.rmtree(entry, ignore_errors=True)  # What an interrupted checkout left of it.
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _compute_digests(directory: Path) -> dict[str, str]:
    files = files_under(directory)
    return {file.relative_to(directory).as_posix(): file_digest(file) for file in files}


def copy_entry(source: Path, entry: Path) -> None:
    """Copies an entry unless it is there already."""
    if not is_entry(entry):
        with _drafted(entry) as draft:
            shutil.copytree(source, draft, copy_function=shutil.copyfile, dirs_exist_ok=True)


@dataclass(frozen=True)
class Shelf:
    """Entries of one kind. The study's `versioned` folders are looked in before the store."""

    folder: Path
    locks: Path
    versioned: tuple[Path, ...] = ()

    def find(self, key: str) -> Path | None:
        places = (folder / key for folder in (*self.versioned, self.folder))
        return next(filter(is_entry, places), None)

    def list_copies(self, key: str) -> list[Path]:
        """Every non-empty directory of `key`, intact or not."""
        paths = (folder / key for folder in (*self.versioned, self.folder))
        return [path for path in paths if path.is_dir() and any(path.glob("*"))]

    def lock(self, key: str) -> AbstractContextManager[None]:
        """Held by one process at a time, and released when its holder dies."""
        return locked(self.locks / f"{self.folder.name}-{key}")

    def ensure(self, key: str, make: Callable[[Path], Record]) -> Path:
        """The entry. If there is none, `make` fills an empty folder and returns its record."""
        if found := self.find(key):
            return found
        with self.lock(key):
            if not self.find(key):
                with _drafted(self.folder / key) as draft:
                    record = {"format": FORMAT} | make(draft)
                    record.setdefault("digests", _compute_digests(draft))
                    (draft / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
        return self.find(key) or self.folder / key

    def keep(self, entry: Path) -> None:
        """Takes a copy of an entry that lies elsewhere."""
        with self.lock(entry.name):
            copy_entry(entry, self.folder / entry.name)


@dataclass(frozen=True)
class Store:
    """The store, as the study in `study_root` sees it, or a run outside any study.

    With an `overlay` directory, all writes go there and `root` is only read.
    """

    root: Path
    weights: NotedWeights = field(default_factory=NotedWeights)
    overlay: Path | None = None
    study_root: Path | None = None

    @property
    def ledger_directory(self) -> Path:
        return (self.study_root or self.root / "kept") / "ledger"

    @classmethod
    def default(cls) -> Store:
        """The store that SAMELAW_STORE names, or the one in the user's data folder."""
        root = os.environ.get("SAMELAW_STORE") or user_data_path("samelaw") / "store"
        return cls(Path(root).expanduser().absolute())

    def shelf(self, name: str, versioned: Iterable[Path] = ()) -> Shelf:
        """`name` is a folder such as `kept/videos` or `cache/tracks`."""
        if self.overlay:
            return Shelf(
                self.overlay / name, self.overlay / "locks", (*versioned, self.root / name)
            )
        return Shelf(self.root / name, self.root / "locks", tuple(versioned))

    def load_known_digests(self) -> KnownDigests:
        return KnownDigests(self.root / "cache/digests", is_writable=not self.overlay)

    def memo(self, name: str, key: str, compute: Callable[[], Any]) -> Any:
        """A JSON value, computed once for each key."""
        entry = self.shelf(f"cache/{name}").ensure(key, lambda _: {"value": compute()})
        return read_record(entry)["value"]

    def external_digests(self, paths: Sequence[Path]) -> list[str]:
        """What stands for each of a user's files or folders. Only changed files are read again."""
        noted, known = self.weights.of_absent(paths), self.load_known_digests()
        digests = [noted.get(path) or content_digest(path, known.of) for path in paths]
        known.save()
        return digests


class KnownDigests:
    """Files' digests by their stamps, in a note for each folder of entries, whoever asks."""

    def __init__(self, folder: Path, *, is_writable: bool) -> None:
        self.folder, self.is_writable = folder, is_writable
        self._notes: dict[str, dict[str, str]] = {}
        self._changed: set[str] = set()

    def of(self, file: Path) -> str:
        place, status = str(file.absolute()).rsplit("/", 2)[0], file.stat()
        if place not in self._notes:
            try:
                self._notes[place] = json.loads(self._file(place).read_bytes())
            except FileNotFoundError, ValueError:
                self._notes[place] = {}
        stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if stamp not in self._notes[place]:
            self._notes[place][stamp] = file_digest(file)
            self._changed.add(place)
        return self._notes[place][stamp]

    def save(self) -> None:
        for place in self._changed if self.is_writable else ():
            write_atomically(self._file(place), json.dumps(self._notes[place]))

    def _file(self, place: str) -> Path:
        return self.folder / f"{digest(escape_name(place))}.json"


def publish(entries: Iterable[Path], folder: Path, *, prune: bool) -> None:
    """Copies entries into a DVC output; with `prune`, removes the others that it holds."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = set()
    for entry in entries:
        keys.add(entry.name)
        copy_entry(entry, folder / entry.name)
    for other in list(folder.glob("*/")) if prune else []:
        if other.name not in keys:
            shutil.rmtree(other)
