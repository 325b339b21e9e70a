"""`samelaw validate`: our figures beside the paper's."""

import json
from argparse import Namespace
from itertools import groupby

from rich.console import Console
from rich.table import Table

from samelaw.study.measuring.validate import validate as run_checks
from samelaw.study.storage.workspace import Workspace
from samelaw.validation import floors


def validate(arguments: Namespace) -> int:
    """Exits with 1 if the chain reads something wrong.

    A floor beyond its limit is marked, and is no failure: verdicts use our floors, not the paper's.
    """
    checks = run_checks(Workspace.here(), arguments.overrides, full=arguments.full)
    if arguments.json:
        print(json.dumps([vars(check) for check in checks], indent=1, ensure_ascii=False))
    else:
        console = Console(markup=False, highlight=False, width=100)
        for section, members in groupby(checks, key=lambda check: check.section):
            own = list(members)
            title = f"{section}: {sum(check.passed for check in own)} of {len(own)} within limits"
            table = Table(
                "", "paper", "ours", "limit", "", title=title, title_justify="left", box=None
            )
            miss = "wider" if section == floors.SECTION else "FAILS"
            for check in own:
                table.add_row(
                    check.name, check.paper, check.ours, check.limit, "" if check.passed else miss
                )
            console.print(table, "")
    return int(any(not check.passed and check.section != floors.SECTION for check in checks))
