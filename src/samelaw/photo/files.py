"""The files of a photographed scene, which lie beside its scene file."""

from pathlib import Path
from typing import NamedTuple, Self

from samelaw.errors import InputError
from samelaw.world.scene_file import load_scene, scene_text

DESIGN_SUFFIX = ".design.yaml"


class BuiltFiles(NamedTuple):
    scene: Path
    first_frame: Path
    overlay: Path
    design: Path

    @classmethod
    def beside(cls, scene: Path) -> Self:
        name = scene.name.lower()
        if not name.endswith((".yaml", ".yml")) or name.endswith(DESIGN_SUFFIX):
            raise InputError(f"{scene}: the result is a scene; name it like built/NAME.yaml")
        suffixes = ".frame.png", ".overlay.jpg", DESIGN_SUFFIX
        return cls(scene, *(scene.with_name(scene.stem + suffix) for suffix in suffixes))

    def writable(self, image: Path, design: Path | None) -> dict[str, Path]:
        """The files to write, by field. They replace no input, and no scene but an earlier fit."""
        files: dict[str, Path] = self._asdict()
        if design and _same(design, self.design):
            del files["design"]
        for path in files.values():
            for role, source in (("photograph", image), ("design", design)):
                if source and _same(source, path):
                    raise InputError(f"{path}: this is the {role}; give the result another name")
        for field in ("scene", "design"):
            if field in files and files[field].exists() and not _is_result(files[field], field):
                raise InputError(
                    f"{files[field]}: this file is not as `samelaw photo` left it, and would be "
                    "lost; give the result another name, or delete the file"
                )
        return files


def _is_result(path: Path, field: str) -> bool:
    """Whether the file has a measurement's marks, and no comments or layout of a user's."""
    try:
        scene = load_scene(path)
    except InputError:
        return False
    marked = scene.board.markers if field == "scene" else scene.ensemble_key
    return bool(marked) and path.read_text("utf-8", "replace") == scene_text(scene)


def _same(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)
