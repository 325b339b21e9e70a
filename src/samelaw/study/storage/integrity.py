"""Verifies entries against their recorded digests, and restores them from an intact copy."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from samelaw.errors import InputError
from samelaw.study.storage.store import (
    RECORD,
    KnownDigests,
    Shelf,
    Store,
    copy_entry,
    is_entry,
    read_record,
)

type Validator = Callable[[Path], None]


def verify_entries(
    store: Store,
    shelf: Shelf,
    keys: Iterable[str],
    *,
    restore: bool = True,
    discard: bool = False,
    validate_without_digests: Validator | None = None,
) -> dict[str, str]:
    """Returns the error of each key that has copies, none of them intact.

    With `restore`, a damaged copy is replaced by an intact one from the store or `data/`.
    With `discard`, it is deleted if there is no intact one.
    """
    digests = store.load_known_digests()

    def find_errors(key: str) -> dict[Path, str | None]:
        copies = shelf.list_copies(key)
        return {copy: _find_error(copy, digests, validate_without_digests) for copy in copies}

    unrestored = {}
    for key in keys:
        if not any(find_errors(key).values()):
            continue
        with shelf.lock(key):  # Another process may be restoring the entry.
            errors = find_errors(key)
            damaged = {copy: error for copy, error in errors.items() if error}
            intact = next((copy for copy in errors if copy not in damaged), None)
            if damaged and not intact:
                unrestored[key] = next(iter(damaged.values()))
            for copy in damaged if (restore if intact else discard) else ():
                shutil.rmtree(copy)
                if intact:
                    copy_entry(intact, copy)
    digests.save()
    return unrestored


def discard_damaged_entries(
    store: Store,
    shelf: Shelf,
    keys: Iterable[str],
    validate_without_digests: Validator | None = None,
) -> None:
    """For entries that are free to recompute: deletes those that cannot be restored."""
    verify_entries(
        store, shelf, keys, discard=True, validate_without_digests=validate_without_digests
    )


def _find_error(entry: Path, digests: KnownDigests, validate: Validator | None) -> str | None:
    if not is_entry(entry):
        return f"{entry / RECORD} is missing or incomplete"
    try:
        record = read_record(entry)
        # Earlier records have the digest of a costly video alone.
        single_digest = {record["file"]: record.get("digest")} if "file" in record else {}
        for name, expected in record.get("digests", single_digest).items():
            if not (entry / name).exists():
                return f"{entry / name} is missing"
            if expected and digests.of(entry / name) != expected:
                return f"{entry / name} differs from its recorded digest"
    except FileNotFoundError as error:  # Another process is restoring the entry.
        return f"{error.filename} is missing"
    try:
        if validate and "digests" not in record:
            validate(entry)
    except InputError as error:
        return str(error)
    return None
