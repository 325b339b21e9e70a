"""`python -m samelaw`, for where the command is not on the PATH."""

from samelaw.cli.main import main

raise SystemExit(main())
