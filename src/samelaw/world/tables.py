"""Reads tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

lazy import ftfy

from samelaw.errors import InputError

MAX_BYTES = 16 * 2**20
MAX_ROWS = 100_000
HEADER_SEARCH_ROWS = 30
SEPARATORS = ",;\t| "
SPELLINGS = {"time": "t", "color": "colour"}
COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # Not a spreadsheet's error value.
OUR_UNIT = re.compile(r"(\s*[(\[](s|m|sec|seconds|metres|meters)[)\]]|(?<=^[txy])_[sm])$")
OTHER_UNIT = re.compile(r"(\w+?)[\s_(\[]+(mm|cm|ms|px|pixels)[)\]]?")


class MissingHeaderError(InputError):
    """No row of a table names the required columns."""


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a file that must be UTF-8, because DVC or samelaw also writes it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / 2**20:g} MB")
    return text


def read_saved_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a file in an editor's or a spreadsheet's encoding, with universal newlines."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"{path}: larger than the limit of {limit / 2**20:g} MB")
        text, _ = ftfy.guess_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: truncated or damaged UTF-16 text") from None
    return re.sub(r"\r\n?", "\n", text.removeprefix("\N{BYTE ORDER MARK}"))


def read_table(
    path: Path, required: Collection[str], max_rows: int = MAX_ROWS
) -> list[tuple[int, dict[str, str]]]:
    """Each filled row with its line number, keyed by lower-case column name.

    The header is the first row that names every `required` column, under any usual separator.
    """
    text = read_saved_text(path)
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for row, _ in zip(rows, range(HEADER_SEARCH_ROWS), strict=False):
                header = [_column_name(cell) for cell in row]
                if set(required) <= set(header):
                    _refuse_repeats(path, header, required)
                    filled = (
                        (rows.line_num, _record(f"{path}, line {rows.line_num}", header, cells))
                        for cells in rows
                        if "".join(cells).strip() and not COMMENT.match(cells[0])
                    )
                    records = list(islice(filled, max_rows + 1))
                    if len(records) > max_rows:
                        raise InputError(f"{path}: beyond the limit of {max_rows} rows")
                    return records
                _refuse_other_units(f"{path}, line {rows.line_num}", row, required)
        except csv.Error as error:
            raise InputError(f"{path}, line {rows.line_num}: {error}") from None
    raise MissingHeaderError(f"{path}: no header row names the columns {', '.join(required)}")


def has_columns(path: Path, names: Collection[str]) -> bool:
    """Whether the file has a header row with these columns, even if it is otherwise invalid."""
    try:
        read_table(path, names)
    except InputError as error:
        return not isinstance(error, MissingHeaderError)
    return True


def _column_name(cell: str) -> str:
    """Drops case, a comment sign, and a unit that is ours anyway: `X (m)` is `x`."""
    name = re.sub(r"[\s-]+", "_", OUR_UNIT.sub("", cell.strip().lstrip("# ").lower()))
    return SPELLINGS.get(name, name)


def _refuse_other_units(place: str, row: list[str], required: Collection[str]) -> None:
    for cell in row:
        match = OTHER_UNIT.fullmatch(cell.strip().lower())
        if match and _column_name(match[1]) in required:
            raise InputError(f"{place}: the column {cell.strip()} must be in metres or seconds")


def _refuse_repeats(path: Path, header: list[str], required: Collection[str]) -> None:
    for name in required:
        if header.count(name) > 1:
            raise InputError(f"{path}: the column {name} appears twice")


def _record(place: str, header: list[str], cells: list[str]) -> dict[str, str]:
    if "".join(cells[len(header) :]).strip():
        raise InputError(
            f"{place}: {len(cells)} cells under {len(header)} column names; "
            "decimal commas need another separator, such as a semicolon"
        )
    padded = cells + [""] * len(header)
    return {name: cell.strip() for name, cell in zip(header, padded, strict=False)}


def plain_number(text: str) -> str:
    """A number as Python spells it. A comma is decimal: nothing here is large enough to group."""
    return text.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def parse_number(text: str) -> float:
    """A number with a decimal point or comma."""
    if "_" in text:  # float() takes underscores as digit separators.
        raise ValueError(f"{text!r} is not a number")
    return float(plain_number(text))
