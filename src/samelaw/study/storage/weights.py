"""The digests of local weights, noted in the study for the machines that lack those weights.

A teammate can then use a checkpoint's videos without it, and so can its owner after deleting it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from samelaw.errors import InputError
from samelaw.world.tables import read_text

FILE = "ledger/weights.tsv"
HEADER = "format\t1"


@dataclass(frozen=True)
class NotedWeights:
    """Lines of a digest and a path, of which the last wins. Without a `file` there are none."""

    file: Path | None = None

    def of_absent(self, paths: Iterable[Path]) -> dict[Path, str]:
        """The digests that are noted for those of the paths that do not exist here."""
        absent = [path for path in paths if not path.exists()]
        noted = self._noted() if absent else {}
        return {path: noted[_portable(path)] for path in absent if _portable(path) in noted}

    def add(self, digests: Mapping[Path, str]) -> None:
        """Appends what has changed. The caller holds a lock."""
        noted, named = self._noted(), {_portable(path): each for path, each in digests.items()}
        lines = [f"{each}\t{name}" for name, each in named.items() if noted.get(name) != each]
        if self.file and lines:
            with self.file.open("a", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in [HEADER] * (not file.tell()) + lines)

    def _noted(self) -> dict[str, str]:
        lines = read_text(self.file).splitlines() if self.file and self.file.exists() else []
        if any(line.startswith("format") and line != HEADER for line in lines):
            raise InputError(f"{self.file}: written by a newer samelaw; upgrade to read it")
        return {line.partition("\t")[2]: line.partition("\t")[0] for line in lines}


def _portable(path: Path) -> str:
    """A back end expands `~`, which is another folder for each teammate."""
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
