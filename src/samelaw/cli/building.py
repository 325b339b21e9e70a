"""The commands for building a scene and measuring it."""

import sys
from argparse import Namespace

from samelaw import api
from samelaw.photo.files import BuiltFiles


def sheet(arguments: Namespace) -> None:
    api.sheet(arguments.scene, arguments.out, paper=arguments.paper)


def photo(arguments: Namespace) -> None:
    measured = api.photo(
        arguments.image, arguments.scene, arguments.out, board_width_mm=arguments.board_width_mm
    )
    findings = {"stable": measured.stable, "nominal band": measured.in_band}
    words = {"stable": ("no", "yes"), "nominal band": ("outside", "inside")}
    lines = measured.departures | {
        name: f"{words[name][holds]}: {detail}" for name, (holds, detail) in findings.items()
    }
    width = max(map(len, lines))
    for name, line in lines.items():
        print(f"{name:<{width}}  {line}")
    files = BuiltFiles.beside(arguments.out)
    print(
        f"Wrote {files.scene} and its first frame, {files.first_frame}. Check the fit in "
        f"{files.overlay}.",
        file=sys.stderr,
    )
