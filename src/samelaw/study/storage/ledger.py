"""A subject's ledger: the Git-tracked list of its costly videos and of their inputs.

Each line is `KIND KEY VALUE`. Lines are only ever added, so Git merges two ledgers by their union.
A listed video is never generated again: if it is in neither the store nor `data/`, the user is
asked to pull it. docs/spending.md lists the kinds.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from samelaw.errors import InputError
from samelaw.study.storage.digests import digest
from samelaw.study.storage.store import Shelf, Store, write_atomically
from samelaw.study.storage.workspace import Workspace

FORMAT = 2
SUPPORTED_FORMATS = ("1", "2")

type Line = tuple[str, str, str]

_parsed: dict[Path, tuple[tuple[int, ...], list[Line]]] = {}  # With each file's signature.


@dataclass(frozen=True)
class Ledger:
    path: Path
    locks: Shelf

    @classmethod
    def of(cls, workspace: Workspace, subject: str) -> Ledger:
        store = workspace.store
        return cls(store.ledger_directory / f"{subject}.txt", store.shelf("ledgers"))

    @classmethod
    def listed(cls, workspace: Workspace, kind: str) -> dict[str, str]:
        """The entries of all the study's ledgers."""
        ledgers = list_ledgers(workspace.store)
        return {key: value for ledger in ledgers for key, value in ledger.entries(kind).items()}

    @classmethod
    def charges(cls, workspace: Workspace) -> dict[str, float]:
        """What each purchase cost, by its ticket."""
        try:
            return {ticket: float(cost) for ticket, cost in cls.listed(workspace, "charge").items()}
        except ValueError as error:
            raise InputError(f"{workspace.root / 'ledger'}: a charge is damaged: {error}") from None

    def list_lines(self, *kinds: str) -> list[tuple[str, str]]:
        """The key and value of each line of `kinds`, in file order."""
        return [(key, value) for kind, key, value in self._read_lines() if kind in kinds]

    def entries(self, *kinds: str) -> dict[str, str]:
        """The values by key. The first line of a key wins."""
        return dict(reversed(self.list_lines(*kinds)))

    def add(self, kind: str, entries: dict[str, str]) -> None:
        """Appends the entries whose key is new."""
        known = self.entries(kind)
        self.append_lines((kind, key, value) for key, value in entries.items() if key not in known)

    def append_lines(self, lines: Iterable[Line]) -> None:
        """Appends the lines that are new, and creates the file if there is none."""
        with self.locks.lock(digest(self.path.resolve())):
            known = set(self._read_lines())
            new_lines = [" ".join(line) for line in dict.fromkeys(lines) if line not in known]
            if new_lines or not self.path.exists():
                old_lines = _read_text_lines(self.path) if self.path.exists() else []
                header = [] if f"format {FORMAT}" in old_lines else [f"format {FORMAT}"]
                write_atomically(self.path, "\n".join([*old_lines, *header, *new_lines, ""]))

    def _read_lines(self) -> list[Line]:
        if not self.path.exists():
            return []
        status = self.path.stat()
        signature = status.st_ino, status.st_size, status.st_ctime_ns
        if self.path not in _parsed or _parsed[self.path][0] != signature:
            _parsed[self.path] = signature, _parse_ledger(self.path)
        return _parsed[self.path][1]


def list_ledgers(store: Store) -> list[Ledger]:
    paths = sorted(store.ledger_directory.glob("*.txt"))
    return [Ledger(path, store.shelf("ledgers")) for path in paths]


def _parse_ledger(path: Path) -> list[Line]:
    rows = [line.strip().split(maxsplit=2) for line in _read_text_lines(path)]
    if any(row[:1] == ["format"] and row[-1] not in SUPPORTED_FORMATS for row in rows):
        raise InputError(f"{path}: written by a newer samelaw; upgrade to read it")
    return [(row[0], row[1], row[2]) for row in rows if len(row) == 3]


def _read_text_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
