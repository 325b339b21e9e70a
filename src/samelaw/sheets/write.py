"""Chooses a sheet by its file's suffix."""

from collections.abc import Callable
from pathlib import Path

from samelaw.errors import InputError
from samelaw.sheets.cut_files import write_dxf, write_svg
from samelaw.sheets.pieces import pieces
from samelaw.sheets.template import PAPERS, write_template
from samelaw.world.scene import Scene


def writer_for(out: Path, paper: str) -> Callable[[Scene, Path], None]:
    if paper not in PAPERS:
        raise InputError(f"paper {paper!r}: choose {' or '.join(PAPERS)}")
    match out.suffix.lower():
        case ".dxf":
            return lambda scene, path: write_dxf(pieces(scene), path)
        case ".svg":
            return lambda scene, path: write_svg(pieces(scene), path)
        case ".pdf":
            return lambda scene, path: write_template(scene, path, paper)
    raise InputError(f"{out}: name a .dxf or .svg for cutting, or a .pdf for the template")
