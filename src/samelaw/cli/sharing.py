"""The commands that start a study and share it."""

import shlex
from argparse import Namespace

from samelaw.errors import InputError
from samelaw.study.storage.workspace import Workspace


def init(arguments: Namespace) -> None:
    from samelaw.study.team.start import start_study

    start_study(arguments.folder, subdir=arguments.subdir)
    print(f"A new study is in {arguments.folder}. params.yaml says what it runs:")
    print(f"  cd {shlex.quote(str(arguments.folder))}\n  dvc repro")


def recover(_: Namespace) -> None:
    from samelaw.study.team.recover import recover as recover_entries

    workspace = Workspace.here()
    if not workspace.is_study:
        raise InputError(f"{workspace.root}: not a study; run this beside its dvc.yaml")
    fetched, lost = recover_entries(workspace)
    print(f"Fetched {len(fetched)} videos and first frames into the store.")
    if lost:
        raise InputError(
            f"{len(lost)} more, such as {lost[0]}, are in no commit's pushed data; "
            "whoever made them must run `dvc repro`, commit and `dvc push`"
        )


def merge_file(arguments: Namespace) -> int:
    from samelaw.study.team import merge

    sides = merge.Sides(arguments.base, arguments.ours, arguments.theirs)
    return 0 if merge.merge_file(sides, arguments.path.name) else 1
