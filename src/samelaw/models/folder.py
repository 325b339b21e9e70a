"""Clips made elsewhere: videos or trajectories named `<scene>[_<arm>]_s<seed>.<ext>`."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import field_validator

from samelaw.errors import InputError
from samelaw.models.base import Backend
from samelaw.world.file_names import escape_name
from samelaw.world.tables import has_columns, read_table

TABLE = "requests.csv"
SIDECARS = {
    *(".json", ".jsonl", ".yaml", ".yml", ".toml", ".xml", ".log", ".md", ".html", ".dvc"),
    *(".prompt", ".caption", ".srt", ".vtt"),
    *(".png", ".jpg", ".jpeg", ".wav", ".mp3", ".m4a", ".aac", ".flac"),
    *(".pt", ".pth", ".safetensors", ".latent", ".npy", ".npz", ".pkl"),
    *(".db", ".ini", ".part", ".crdownload", ".tmp"),
}
# A doubled extension, ComfyUI's counter and its copy with audio, and a browser's download number.
ADDED_SUFFIX = re.compile(r"(\.mp4)?(_\d{5,}_?)?(-audio)?( ?\(\d+\))?$")
CLIP_NAME = re.compile(r"(.+)_s(\d+)", re.IGNORECASE)
SEED = re.compile(r"(\d+)(?:[.,]00?)?")  # 1,000 and a spreadsheet's 1.23E+14 are other seeds.


class Listing(NamedTuple):
    """Clips by lower-case `<scene>[_<arm>]` and seed, and why each other file is not a clip.

    `table` is the request table that named them, if one did.
    """

    clips: dict[tuple[str, int], Path]
    strays: dict[Path, str]
    table: Path | None = None


class FolderBackend(Backend):
    """`path` holds one model's clips, or a folder of them for each model."""

    costly: ClassVar[bool] = False

    path: Path
    table: Path | None = None

    @field_validator("path", mode="before")
    @classmethod
    def _given(cls, path: object) -> object:
        if path is None:
            raise ValueError("say where the clips are, with clips=FOLDER")
        return path

    def files(self) -> list[Path]:
        if self.table is None:
            return [self.path]
        return [self.table, *_from_table(self.table).clips.values()]

    def models(self, subject: str) -> dict[str, Listing]:
        """Each model's clips; only the subject's own, if a subfolder has its name."""
        if self.table is not None:
            return {subject: _from_table(self.table)}
        if not self.path.is_dir():
            raise InputError(f"{self.path}: no such folder of clips")
        own = _listing(self.path / subject if (self.path / subject).is_dir() else self.path)
        if own.clips or _table_in(self.path):
            return {subject: own}
        found = {folder.name: _listing(folder) for folder in own.strays if folder.is_dir()}
        return {name: listing for name, listing in found.items() if listing.clips} or {subject: own}


def _table_in(folder: Path) -> Path | None:
    return next((path for path in _entries(folder) if path.name.lower() == TABLE), None)


def _listing(folder: Path) -> Listing:
    if table := _table_in(folder):
        return _from_table(table)
    listing, candidates = Listing({}, {}), defaultdict[tuple[str, int], list[Path]](list)
    for path in _entries(folder):
        if match := CLIP_NAME.fullmatch(_get_base_name(path)):
            candidates[match[1], int(match[2])].append(path)
        else:
            listing.strays[path] = "not named <scene>[_<arm>]_s<seed>"
    for (label, seed), paths in candidates.items():
        _add_clip(listing, label, seed, paths)
    return listing


def _from_table(table: Path) -> Listing:
    """The clips that a request table's file column names.

    A clip may have another extension than the table says, or a suffix that its generator added.
    """
    named, requests = [], dict[Path, tuple[str, int]]()
    for line, row in read_table(table, ("file", "scene", "seed")):
        if row["file"]:
            label = "_".join(filter(None, [row["scene"], row.get("arm")]))
            path = table.parent / row["file"].replace("\\", "/")
            request = row["scene"].lower(), _seed(row["seed"], f"{table}, line {line}")
            if requests.setdefault(path, request) != request:
                raise InputError(
                    f"{table}, line {line}: {row['file']} is already the clip of another scene "
                    "or seed"
                )
            named.append((label, request[1], path))
    requested_stems = {path.parent / _get_stem(path) for path in requests}
    listing, present = Listing({}, {}, table), defaultdict[Path, list[Path]](list)
    for directory in sorted({path.parent for path in requests if path.parent.is_dir()}):
        for path in _entries(directory):
            stems = directory / _get_stem(path), directory / _get_base_name(path)
            if stem := next((stem for stem in stems if stem in requested_stems), None):
                present[stem].append(path)
            elif path != table:
                listing.strays[path] = f"has no row in {table}"
    for label, seed, path in named:
        paths = [other for other in present[path.parent / _get_stem(path)] if other not in requests]
        if path.exists():
            others = [other for other in paths if not _is_prompt(other)]
            listing.strays.update(dict.fromkeys(others, f"has no row in {table}"))
        _add_clip(listing, label, seed, [path] if path.exists() else paths)
    return listing


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files and what generators save beside a clip."""
    paths = [
        path
        for path in sorted(folder.iterdir())
        if not path.name.startswith(".") and (path.is_dir() or path.suffix.lower() not in SIDECARS)
    ]
    audio_copies = {f"{path.stem}-audio" for path in paths if path.suffix.lower() != ".txt"}
    return [path for path in paths if path.stem not in audio_copies]


def _get_stem(path: Path) -> str:
    """The name without its extension, in one letter case and one Unicode normal form."""
    return unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem).lower()


def _get_base_name(path: Path) -> str:
    return ADDED_SUFFIX.sub("", _get_stem(path), count=1)


def _is_prompt(path: Path) -> bool:
    """Whether this is a text file that is not a trajectory table."""
    return path.suffix.lower() == ".txt" and not has_columns(path, ("t", "x", "y"))


def _seed(text: str, place: str) -> int:
    if match := SEED.fullmatch(text):
        return int(match[1])
    raise InputError(f"{place}: seed is {text!r}; write a whole number in plain digits")


def _add_clip(listing: Listing, label: str, seed: int, candidates: list[Path]) -> None:
    """Adds the one clip among `candidates`. A name without an added suffix takes precedence."""
    clips = [path for path in candidates if not _is_prompt(path)]
    if not clips:
        listing.strays.update(dict.fromkeys(candidates, "has no columns t, x, y"))
    selected = [path for path in clips if _get_stem(path) == _get_base_name(path)] or clips
    for path in clips:
        if path not in selected:
            listing.strays[path] = f"{escape_name(selected[0].name)} is used instead"
        elif (other := listing.clips.setdefault((label.lower(), seed), path)) != path:
            raise InputError(f"{other} and {path} are both {label} with seed {seed}; keep one")
