"""`samelaw recover`: fetches what the ledgers list but `dvc.lock` no longer points to."""

import tempfile
from pathlib import Path

from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException
from dvc.repo import Repo

from samelaw.study.planning.frames import frame_shelf
from samelaw.study.planning.requests import list_recorded_frames
from samelaw.study.storage.ledger import list_ledgers
from samelaw.study.storage.store import KEPT_VIDEOS, RECORD, Shelf
from samelaw.study.storage.workspace import Workspace
from samelaw.study.team.git import git


def recover(workspace: Workspace) -> tuple[list[str], list[str]]:
    """The absent entries that an earlier commit's data had, now in the store, and the others."""
    absent, fetched = _absent(workspace), []
    with Repo(str(workspace.root)) as repo:  # An old commit may name a remote that has moved.
        remotes = {part: repo.config[part] for part in ("core", "remote")}
    history = git(workspace.root, "rev-list", "--all", "--full-history", "--", "dvc.lock")
    for commit in history.split():
        if not absent:
            break
        files = DVCFileSystem(str(workspace.root), rev=commit, config=remotes)
        for path, shelf in list(absent.items()):
            if _fetch(files, path, shelf):
                fetched.append(path)
                del absent[path]
        files.close()
    return fetched, list(absent)


def _absent(workspace: Workspace) -> dict[str, Shelf]:
    videos = workspace.store.shelf(KEPT_VIDEOS, workspace.versioned("videos"))
    listed: dict[str, Shelf] = {}
    for ledger in list_ledgers(workspace.store):
        subject = ledger.path.stem
        listed |= {f"data/videos/{subject}/{key}": videos for key in ledger.entries("video")}
    frames = list_recorded_frames(workspace.store)
    listed |= {f"data/frames/{key}": frame_shelf(workspace) for key in frames}
    return {path: shelf for path, shelf in listed.items() if not shelf.find(Path(path).name)}


def _fetch(files: DVCFileSystem, path: str, shelf: Shelf) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        entry = Path(scratch) / Path(path).name
        try:
            if not files.exists(f"{path}/{RECORD}"):
                return False
            files.get(path, str(entry), recursive=True)
        except FileNotFoundError, DvcException:  # That commit's data was never pushed.
            return False
        shelf.keep(entry)
    return True
