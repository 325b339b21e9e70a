"""`samelaw init`: a new study's files."""

from pathlib import Path

from samelaw.errors import InputError
from samelaw.study.settings.compose import PACKAGED
from samelaw.study.team.git import git
from samelaw.study.team.merge import ATTRIBUTES, register_driver
from samelaw.world.tables import read_text

# Beside conf/ in a checkout, and so it is packaged.
STAGES = PACKAGED.resolve().parent / "dvc.yaml"
PARAMS = """\
# What `dvc repro` runs. A subject is a model in conf/model/, or a name in subjects.yaml.
subjects:
  - oracle
  - cruise
  - low_restitution
  - imitator

preset: default     # default, quick, table1 or paper
experiments: null   # A list of names from conf/experiment/; by default the preset's.
overrides: []       # Hydra overrides for every subject, such as scenes.key=fresh
"""
DVC_SETTINGS = "[core]\n    analytics = false\n    check_update = false\n"
# What a repository that has such a file already gets added to it.
LINES = {
    ".gitignore": ("/.venv/", "__pycache__/", "/data/*", "!/data/metrics.json"),
    ".gitattributes": ATTRIBUTES,
    ".dvc/.gitignore": ("/config.local", "/tmp", "/cache"),
}


def start_study(folder: Path, *, subdir: bool = False) -> None:
    """Makes `folder` a study, and a repository unless it is a `subdir` of one."""
    files = {
        "dvc.yaml": read_text(STAGES),
        "params.yaml": PARAMS,
        "conf/config.yaml": read_text(PACKAGED / "config.yaml"),
    }
    later = "subjects.yaml", "data", "ledger"
    if taken := [name for name in (*files, *later) if (folder / name).exists()]:
        raise InputError(f"{folder}: already holds {taken[0]}; name a new folder")
    if subdir:
        git(next(path for path in folder.absolute().parents if path.exists()), "rev-parse")
    folder.mkdir(parents=True, exist_ok=True)
    if not subdir:
        git(folder, "init", "--quiet")
    if not (folder / ".dvc/config").exists():
        files[".dvc/config"] = DVC_SETTINGS
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    for name, lines in LINES.items():
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write("\n" * bool(file.tell()) + "".join(f"{line}\n" for line in lines))
    register_driver(folder)
