"""`samelaw compare`."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from pydantic_core import to_jsonable_python

from samelaw.errors import InputError
from samelaw.report.comparison import compare_results
from samelaw.report.comparison_text import comparison_text
from samelaw.report.results import SubjectResult
from samelaw.report.subjects import label_of
from samelaw.report.wording import printable
from samelaw.stats.summary import ANALYSES
from samelaw.study.storage.workspace import Workspace

STATUS = {"pass": 0, "regression": 1, "undecided": 3}


def compare(arguments: Namespace) -> int:
    files = {"a": _located(arguments.a), "b": _located(arguments.b)}
    results = {side: SubjectResult.load(file) for side, file in files.items()}
    if files["a"].samefile(files["b"]):
        print(f"samelaw: note that A and B are both {files['a']}", file=sys.stderr)
    _load_own_analyses(*results.values())
    finding = compare_results(*results.values())
    if arguments.json:
        sides = {
            side: {"name": each.name, "synthetic": each.synthetic, "file": str(files[side])}
            for side, each in results.items()
        }
        document = sides | to_jsonable_python(finding, inf_nan_mode="null")
        print(json.dumps(document, indent=1))
    else:
        for side, each in results.items():
            print(printable(f"{side.upper()}: {label_of(each)}, from {files[side]}"))
        print("\n" + comparison_text(finding, arguments.all))
    return STATUS[finding.outcome] if arguments.fail_on_regression else 0


def _located(name: str) -> Path:
    """The newest results of the subject with this name, or else those at this path."""
    if not name:  # An unset shell variable would otherwise mean this folder's only subject.
        raise InputError("a subject's name is empty")
    data, path = Path("data"), Path(name)
    every = [*data.glob("readings/*.json"), *data.glob("runs/*/readings/*.json")]
    if own := [file for file in every if file.stem == name]:
        return max(own, key=lambda file: file.stat().st_mtime)
    if path.is_file():
        return path
    if not path.is_dir():
        known = ", ".join(sorted({file.stem for file in every}))
        hint = f"this study has {known}" if known else "run this in a study that has results"
        raise InputError(f"{name}: neither a subject with results nor a file; {hint}")
    folder = next((f for f in (path / "readings", path / "data/readings") if f.is_dir()), path)
    files = sorted(folder.glob("*.json"))
    if len(files) != 1:
        hint = f"name one, such as {files[0]}" if files else "name a run's folder or a subject"
        raise InputError(f"{name}: holds the results of {len(files)} subjects; {hint}")
    return files[0]


def _load_own_analyses(*results: SubjectResult) -> None:
    used = {name for each in results for design in each.designs for name in design.analyses}
    if used - ANALYSES.keys():
        from samelaw.study.settings.compose import load_plugins  # Slow, and seldom needed.

        load_plugins(Workspace.here())
