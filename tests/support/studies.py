"""Small studies, driven as a user drives them."""

import re
import subprocess
from pathlib import Path

import yaml

from samelaw.cli.main import main
from samelaw.report.results import SubjectResult
from samelaw.study.team.start import start_study

CHECKOUT = Path(__file__).parents[2]
SMALL = [
    "render=draft",
    "preset.select.tracks.scenes=[track_f3_00]",
    "preset.select.deflectors.scenes=[deflector_regular_00]",
]


def new_study(folder, **params):
    """A DVC study of two scenes in the draft look."""
    start_study(folder)
    defaults = {"subjects": ["oracle"], "preset": "default", "overrides": SMALL}
    defaults["experiments"] = ["tracks", "deflectors"]
    (folder / "params.yaml").write_text(yaml.safe_dump(defaults | params))
    return folder


def set_params(folder, **params):
    path = folder / "params.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | params))


def repro(folder):
    """The stages that `dvc repro` runs, apart from the fingerprint, which always does."""
    done = subprocess.run(["dvc", "repro"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return set(re.findall(r"Running stage '(.+)'", done.stdout)) - {"fingerprint"}


def samelaw(*arguments):
    """The command line, in this process; its exit status."""
    return main([str(argument) for argument in arguments])


def results(folder):
    """The subjects of the only run in `folder`, by name."""
    [run] = (folder / "data/runs").iterdir()
    return {file.stem: SubjectResult.load(file) for file in (run / "readings").glob("*.json")}
