"""Tables as LaTeX, in which a user's text stays text."""

import re
from collections.abc import Sequence

from samelaw.report.tables import Entry, Table
from samelaw.report.wording import printable

MATHS = {
    **{"−": "-", "±": r"\pm", "≤": r"\le", "≥": r"\ge", "×": r"\times", "·": r"\cdot"},
    **{"°": r"^\circ", "²": "^2", "α": r"\alpha", "γ": r"\gamma", "σ": r"\sigma", "χ": r"\chi"},
}
ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # After \\ these would be read as options.
    | {letter: f"${symbol}$" for letter, symbol in MATHS.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}", "–": r"\textendash{}"}
)
MARKS = {"differs": "$^{*}$", "undecided": "$^{?}$"}
KEY = "*: differs from physics; ?: undecided. Brackets hold 95% intervals."


def escape(text: str) -> str:
    return re.sub(r"([-'])(?=\1)", r"\1{}", printable(text).translate(ESCAPES))


def latex(table: Table, notes: Sequence[str] = ()) -> str:
    """A `tabular` for `\\input`, with `notes` under it. It needs the booktabs package."""
    width = len(table.header)
    entries = [entry for block in table.blocks for line in block.lines for entry in line]
    notes = [KEY] * any(entry.verdict for entry in entries) + list(notes)
    lines = [rf"\begin{{tabular}}{{l{'c' * (width - 1)}}}", r"\toprule"]
    if table.groups:
        spans = (rf"\multicolumn{{{n}}}{{c}}{{{escape(title)}}}" for title, n in table.groups)
        lines.append(" & ".join(spans) + r" \\")
    lines.append(_line(table.header))
    for block in table.blocks:
        lines.append(r"\midrule")
        if block.heading:
            lines.append(rf"\multicolumn{{{width}}}{{l}}{{\emph{{{escape(block.heading)}}}}} \\")
        lines += map(_line, block.lines)
    lines.append(r"\bottomrule")
    for note in notes:
        text = rf"\footnotesize {escape(note)}"
        lines.append(rf"\multicolumn{{{width}}}{{p{{0.95\linewidth}}}}{{{text}}} \\")
    return "\n".join([r"% Needs \usepackage{booktabs}.", *lines, r"\end{tabular}", ""])


def _line(entries: Sequence[Entry]) -> str:
    return " & ".join(_cell(each, "c" if n else "l") for n, each in enumerate(entries)) + r" \\"


def _cell(entry: Entry, align: str) -> str:
    text = escape(entry.text) + MARKS.get(entry.verdict, "")
    small = [rf"\scriptsize {escape(each)}" for each in (entry.interval, *entry.details) if each]
    if not small:
        return text
    stack = r" \\[-3pt] ".join([text, *small])
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{stack}\end{{tabular}}"
