"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(rows: Sequence[Mapping[str, object]], path: Path) -> None:
    """Writes rows under the union of their keys. Text that would run as a formula gains a `'`."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_inert, columns))
        writer.writerows([_inert(row.get(name)) for name in columns] for row in rows)


def _inert(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value
