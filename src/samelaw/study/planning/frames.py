"""First frames: drawn once, named by their pixels, and pinned once a costly video starts from one.

A pinned frame outlives a change of renderer or of machine, so that neither buys its videos again.
"""

import hashlib
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

lazy from PIL import Image

from samelaw.errors import InputError
from samelaw.render.image_file import load_frame_image
from samelaw.render.look import Look
from samelaw.study.parallel import console, core_count, spread
from samelaw.study.planning.identity import compute_frame_identity
from samelaw.study.planning.scenes import Photograph
from samelaw.study.storage.digests import code_digest, digest
from samelaw.study.storage.integrity import discard_damaged_entries, verify_entries
from samelaw.study.storage.ledger import Ledger, list_ledgers
from samelaw.study.storage.store import Record, Shelf, Store, is_entry, read_record
from samelaw.study.storage.workspace import Workspace
from samelaw.world.camera import FRAME_SIZE
from samelaw.world.scene import Scene
lazy from samelaw.photo.first_frame import photographed_still
lazy from samelaw.render.archive import is_current_archive
lazy from samelaw.render.backdrop import Backdrop
lazy from samelaw.render.canvas import letterboxed
lazy from samelaw.render.still import Still, trace_still

PICTURE = "first_frame.png"
STILL = "still.npz"
DRAWINGS = "cache/drawings"
PIN_KINDS = ("pin", "frame")  # Ledger lines. Format 1 wrote the second.


@dataclass(frozen=True)
class Drawing:
    """A first frame to draw. An arm's is patched into its `base`'s, and differs nowhere else.

    With a `photograph` the frame is that, and its base is its rendered twin.
    """

    scene: Scene
    look: Look
    edition: int
    base: Drawing | None = None
    photograph: Photograph | None = None

    @cached_property
    def identity(self) -> str:
        """Stands for what the frame shows, whichever renderer draws it."""
        base = self.base.scene if self.base else None
        image = self.photograph.digest if self.photograph else None
        return compute_frame_identity(self.scene, self.look, self.edition, base, image)


def frame_shelf(workspace: Workspace) -> Shelf:
    return workspace.store.shelf("kept/frames", [workspace.data / "frames"])


def frame_entry(workspace: Workspace, key: str) -> Path:
    entry = frame_shelf(workspace).find(key)
    if entry is None:
        raise InputError(
            f"the first frame {key} is in neither data/frames nor the store, and videos were made "
            "from it; run `dvc pull`, and if that does not bring it, `samelaw recover`"
        )
    return entry


def pin(
    workspace: Workspace, subject: str, drawings: Iterable[Drawing], keys: Mapping[str, str]
) -> None:
    """Fixes these frames, and their bases, for good."""
    pins = {
        each.identity: keys[each.identity]
        for drawing in drawings
        for each in (drawing.base, drawing)
        if each
    }
    for identity, key in pins.items():
        frame_shelf(workspace).keep(frame_entry(workspace, key))
        workspace.store.shelf("kept/pins").ensure(identity, partial(_pin_record, key))
    if workspace.is_study:
        Ledger.of(workspace, subject).add("pin", pins)


def _pin_record(key: str, _folder: Path) -> Record:
    return {"frame": key}


def draw_frames(
    workspace: Workspace,
    wanted: Mapping[str, Sequence[Drawing]],
    workers: int | None,
    *,
    draw: bool = True,
) -> dict[str, dict[str, str]]:
    """For each subject, each drawing's first-frame key by identity.

    Draws what is missing; without `draw`, such a frame gets a key that no video has.
    """
    ledgers = list_ledgers(workspace.store)
    pinned = {ledger.path.stem: ledger.entries(*PIN_KINDS) for ledger in ledgers}
    anyones = {identity: key for pins in pinned.values() for identity, key in pins.items()}
    entries = filter(is_entry, sorted((workspace.data / "frames").glob("[!.]*/")))
    drawn = {read_record(entry)["recipe"]: entry.name for entry in entries}
    keys: dict[str, dict[str, str]] = {subject: {} for subject in wanted}

    for arms in (False, True):
        jobs: dict[tuple[str, str], _Job] = {}
        for subject, drawings in wanted.items():
            pins = anyones | pinned.get(subject, {})
            for drawing in drawings if arms else [each.base or each for each in drawings]:
                identity = drawing.identity
                base = keys[subject][drawing.base.identity] if drawing.base else None
                recipe = digest(identity, base, code_digest("frames"))
                pinned_key = pins.get(identity) or _noted(workspace.store, "kept/pins", identity)
                key = pinned_key or drawn.get(recipe) or _noted(workspace.store, DRAWINGS, recipe)
                keys[subject][identity] = key or recipe
                jobs[subject, identity] = _Job(workspace, drawing, base, recipe, pinned_key)
        if draw:
            label = "First frames of arms" if arms else "First frames"
            _run_jobs(workspace, jobs, keys, label, workers)
    return keys


def _run_jobs(
    workspace: Workspace,
    jobs: Mapping[tuple[str, str], _Job],
    keys: dict[str, dict[str, str]],
    label: str,
    workers: int | None,
) -> None:
    """Runs the jobs whose frame in `keys` is missing or damaged, and updates `keys`."""
    shelf = frame_shelf(workspace)
    verify_frames(workspace, {job.pinned_key for job in jobs.values() if job.pinned_key})
    unpinned = {keys[s][identity] for (s, identity), job in jobs.items() if not job.pinned_key}
    discard_damaged_entries(workspace.store, shelf, unpinned, _validate_image)
    pending = {
        (subject, identity): job
        for (subject, identity), job in jobs.items()
        if not _has_still(shelf, keys[subject][identity])
    }
    distinct = {(job.recipe, job.pinned_key): job for job in pending.values()}
    for job in distinct.values():
        _backdrop_file(workspace.store, job.drawing, workers or core_count())
    drawn = dict(zip(distinct, spread(_Job.run, [*distinct.values()], label, workers), strict=True))
    for (subject, identity), job in pending.items():
        keys[subject][identity] = drawn[job.recipe, job.pinned_key]


def verify_frames(workspace: Workspace, keys: Collection[str]) -> None:
    """Restores damaged frames that videos were generated from, or raises InputError."""
    shelf = frame_shelf(workspace)
    errors = verify_entries(workspace.store, shelf, keys, validate_without_digests=_validate_image)
    for error in errors.values():
        raise InputError(
            f"a first frame that videos were generated from has no intact copy: {error}. Move that "
            "directory away and run `dvc pull`, or raise `edition` to draw new frames and videos"
        )
    for key in keys:
        frame_entry(workspace, key)


def _validate_image(entry: Path) -> None:
    try:
        with Image.open(entry / PICTURE) as image:
            image.verify()
    except (OSError, SyntaxError) as error:
        raise InputError(f"{entry / PICTURE} is not a readable PNG ({error})") from None


def _has_still(shelf: Shelf, key: str) -> bool:
    entry = shelf.find(key)
    return entry is not None and is_current_archive(entry / STILL, "still")


def _noted(store: Store, shelf: str, key: str) -> str | None:
    entry = store.shelf(shelf).find(key)
    return read_record(entry)["frame"] if entry else None


@dataclass(frozen=True)
class _Job:
    """Draws one frame. With `pinned_key`, only that frame's still is replaced."""

    workspace: Workspace
    drawing: Drawing
    base: str | None
    recipe: str
    pinned_key: str | None

    def __str__(self) -> str:
        return self.drawing.scene.name

    def run(self) -> str:
        store, frames = self.workspace.store, frame_shelf(self.workspace)
        with store.shelf("renders").lock(self.recipe):
            key = self.pinned_key or _noted(store, DRAWINGS, self.recipe)
            if key and _has_still(frames, key):  # Another process was faster.
                return key
            key = self._store_frame(self._render_still())
            if not self.pinned_key:
                shutil.rmtree(store.shelf(DRAWINGS).folder / self.recipe, ignore_errors=True)
                store.shelf(DRAWINGS).ensure(self.recipe, lambda _: {"frame": key})
            return key

    def _render_still(self) -> Still:
        drawing, base = self.drawing, None
        if drawing.base and self.base:
            base = drawing.base.scene, Still.load(frame_entry(self.workspace, self.base) / STILL)
        if drawing.photograph and base:
            image = letterboxed(load_frame_image(drawing.photograph.path), FRAME_SIZE)
            return photographed_still(image, *base)
        backdrop = _backdrop(_backdrop_file(self.workspace.store, drawing, workers=1))
        return trace_still(drawing.scene, drawing.look, backdrop, base)

    def _store_frame(self, still: Still) -> str:
        """The pixels are write-once. The still is derived data, and is replaced in every copy."""
        if self.pinned_key:
            image_path = frame_entry(self.workspace, self.pinned_key) / PICTURE
            still = replace(still, first_frame=load_frame_image(image_path))

        def save(directory: Path) -> Record:
            Image.fromarray(still.first_frame).save(directory / PICTURE, compress_level=3)
            return {"scene": self.drawing.scene.name, "recipe": self.recipe}

        shelf = frame_shelf(self.workspace)
        key = self.pinned_key or digest(hashlib.sha256(still.first_frame.tobytes()).hexdigest())
        shelf.ensure(key, save)
        with shelf.lock(key):
            for copy in shelf.list_copies(key):
                still.save(temporary_path := copy / f".{STILL}")
                temporary_path.replace(copy / STILL)
        return key


def _backdrop_file(store: Store, drawing: Drawing, workers: int) -> Path:
    setting = drawing.scene.board, drawing.scene.camera, drawing.look

    def trace(folder: Path) -> Record:
        from samelaw.render.backdrop import trace_backdrop

        with console.status("Tracing the empty set, once"):
            trace_backdrop(*setting, workers=workers).save(folder / "backdrop.npz")
        return {}

    key = digest(setting, code_digest("frames"))
    discard_damaged_entries(store, store.shelf("cache/backdrops"), [key])
    return store.shelf("cache/backdrops").ensure(key, trace) / "backdrop.npz"


@lru_cache(maxsize=1)
def _backdrop(path: Path) -> Backdrop:

    return Backdrop.load(path)
