"""Quotes the paths in overrides, which Hydra's grammar would reject or read as other types."""

import os
import re
from pathlib import Path

lazy from hydra.core.override_parser.types import Quote, QuotedString

from samelaw.world.file_names import require_utf8

PATH_KEY = re.compile(
    r"\+*(clips|scenes\.folder|(.+\.)?(backend|backends\.\w+)\."
    r"(path|table|workflow|weights|checkpoint))"
)
# Quotes, escapes, interpolations and sweep functions: the user has written Hydra's grammar.
HYDRA_SYNTAX = re.compile(r"""(^|[,\[]) *['"]|\\|\$\{|^(choice|range|sort|shuffle)\(""")
PLAIN_PATH = re.compile(r"(?!(true|false|inf|nan)$)[a-z_/][\w./-]*", re.ASCII | re.IGNORECASE)


def quote_path_override(override: str) -> str:
    """The override with each path in its value quoted; other overrides are returned unchanged.

    A value that names an existing file is one path, even with commas or brackets in it.
    """
    require_utf8(override)
    key, _, value = override.partition("=")
    if not PATH_KEY.fullmatch(key) or value in ("", "???"):
        return override
    if os.path.lexists(value):
        return f"{key}={_quote_path(value)}"
    if HYDRA_SYNTAX.search(value):
        return override
    element = r"[^\[\],]+" if value[0] + value[-1] == "[]" else r"[^,]+"
    return f"{key}={re.sub(element, lambda match: _quote_path(match[0].strip()), value)}"


def _quote_path(path: str) -> str:
    if path.startswith("~/"):
        path = str(Path(path).expanduser())
    if not path or PLAIN_PATH.fullmatch(path):
        return path
    return QuotedString(path.replace("${", r"\${"), Quote.single).with_quotes()
