"""Text files and tables, as people and spreadsheets save them."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from swath.errors import InputError

Row = tuple[int, list[str]]
"""A line's number, and its cells."""
_MOST_TITLE_ROWS = 20


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _rows(path: Path, lines: list[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}") from error


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], needs: str
) -> tuple[list[str], Iterator[Row]]:
    """Return the header in lower case, and the rows under it, padded to its length."""
    lines = read_text(path).splitlines()
    for delimiter in ",;\t|":
        rows = _rows(path, lines, delimiter)
        for _, cells in islice(rows, _MOST_TITLE_ROWS):
            if is_header(header := [cell.lower() for cell in cells]):
                return header, ((n, row + [""] * (len(header) - len(row))) for n, row in rows)
    raise InputError(f"{path}: no header row names {needs}")
