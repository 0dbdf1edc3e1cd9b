"""Small files without a header, such as hierarchies."""

import re
from collections import Counter

from reticent.core.errors import InputError
from reticent.io.header import filled_rows
from reticent.io.records import SEPARATORS, Row, declared_separator, lines_of, split_rows
from reticent.io.source import PathLike, existing_file, file_kind, utf8_blocks

_ENCLOSED = re.compile(r'"[^"]*"|[\[(\]{][^\[\](){};\t|]*[\])\[}]')


def read_rows(path: PathLike, sheet: str | None = None) -> list[Row]:
    """The number and the stripped cells of each row of a text file, or of a workbook's sheet.

    Rows may differ in length. Blank rows and empty last cells are left out; other empty cells stay.
    """
    file = existing_file(path)
    if file_kind(file) == "workbook":
        from reticent.io.workbook import read_sheets, sheet_rows

        sheets = (sheet_rows(cells, cells.height) for cells in read_sheets(file, sheet).values())
        rows = next(filter(None, sheets), [])
    else:
        lines = lines_of(b"".join(utf8_blocks(file)).decode())
        declared = declared_separator(lines)
        skipped = 1 if declared else 0
        separator = declared or _separator(lines)
        rows = filled_rows(split_rows(lines[skipped:], separator, file.name, skipped + 1))
    if not rows:
        raise InputError(f"{file.name} has no rows. Save or export it again.")
    for _, cells in rows:
        while not cells[-1]:
            cells.pop()
    return rows


def _separator(lines: list[str]) -> str:
    """The mark on most lines, outside quotes and labels such as `[0,4]`."""
    bare = (_ENCLOSED.sub("", line) for line in lines[:1000])
    seen = Counter(mark for line in bare for mark in SEPARATORS if mark in line)
    # Commas also stand in labels and numbers, so they must be far commoner to win.
    return max(SEPARATORS, key=lambda mark: seen[mark] * (0.6 if mark == "," else 1))
