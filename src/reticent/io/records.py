"""Delimited text into cells: by Polars where a block is provably regular, else row by row."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_COLUMNS
from reticent.core.threads import mapped_ahead
from reticent.io.parsing import NotNumbersError, Parser
from reticent.io.regular import Regular, regular_start

Row: TypeAlias = tuple[int, list[str]]
"""The number of the line on which a row starts, and its cells."""

SEPARATORS = "\t;,|"
# A total and footnotes may be ragged; more such rows than this cannot all be those.
MAX_FOOTER_ROWS = 12
_PLAIN_CELL = "^([A-Za-z]([ -~]*[!-~])?|[-0-9]+)$"


class UnclosedQuoteError(InputError):
    def __init__(self, name: str, row: int) -> None:
        super().__init__(
            f"{name}, row {row}: a quote opens a cell and is never closed. Close or remove it."
        )
        self.row = row


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def split_rows(
    lines: Iterable[str], separator: str, name: str, first: int = 1, *, exact: bool = False
) -> Iterator[Row]:
    """Rows as the csv module reads them; unless `exact`, spaces may surround a quoted cell."""
    if not exact:
        # It matches every quoted cell, padded or not, so that it never starts inside one.
        padded = re.compile(
            rf'((?:^|[{separator}]) *"[^"]*+(?:""[^"]*+)*+")(?: +(?![^{separator}\r\n]))?'
        )
        lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=not exact)
    number = first
    try:
        for cells in reader:
            following = first + reader.line_num
            if following - number > 1 and not exact and _swallows_rows(cells, separator):
                raise InputError(
                    f"{name}, row {number}: a stray quote makes one cell of rows {number} to "
                    f"{following - 1}. Remove it, or double it inside a quoted cell."
                )
            yield number, cells
            number = following
    except csv.Error as error:
        if "end of data" in str(error):
            raise UnclosedQuoteError(name, number) from None
        raise InputError(
            f"{name}, row {number}: a quote opens a cell and is not closed at the cell's end, or "
            f"within {csv.field_size_limit():,} characters. Close or remove the quote."
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether the lines inside a quoted cell would be whole rows but for the quotes."""
    gaps = len(cells) - 1
    for place, cell in enumerate(cells):
        counts = [line.count(separator) for line in re.split(r"[\r\n]+", cell)]
        telling = len(counts) > (1 if gaps > 1 else 2)
        if telling and counts == [gaps - place, *[gaps] * (len(counts) - 2), place]:
            return True
    return False


def declared_separator(lines: list[str]) -> str | None:
    """The separator that Excel's `sep=` line names."""
    found = re.match(rf'"?sep=([{SEPARATORS}:])"?[{SEPARATORS} ]*\r?$', "".join(lines[:1]), re.I)
    return found[1] if found else None


def ragged_error(name: str, row: int, cells: int, width: int) -> InputError:
    fix = "Quote any cell that holds the separator" if cells > width else "Add the missing cells"
    return InputError(
        f"{name}, row {row}: {cells} cell{'s' * (cells != 1)} where the table has {width}. {fix}, "
        "or delete the row."
    )


@dataclass(frozen=True)
class Body:
    """The rows below a header. Ragged ones are padded or cut, and listed with their lengths."""

    columns: list[pl.Series]
    numbers: Ints
    ragged: dict[int, int]
    plain: frozenset[int] = frozenset()
    """The columns that are known to need no tidying or respelling."""


def read_body(
    blocks: Iterable[bytes],
    separator: str,
    width: int,
    name: str,
    first: int,
    *,
    exact: bool,
    parser: Parser | None = None,
) -> Body:
    """Read blocks of whole lines, the first of them line `first`.

    Columns are categorical, unless a `parser` says otherwise.
    """
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns. Leave some out.")
    parser = parser or Parser(separator, width, {})
    parts, numbers = [], [np.empty(0, np.int64)]
    ragged: dict[int, int] = {}
    plain, unclosed, rest = set(range(width)), None, b""

    def attempt(block: bytes) -> tuple[bytes, Regular, pl.DataFrame | None]:
        block += b"" if block.endswith((b"\n", b"\r")) else b"\n"
        start = regular_start(block, separator, width, decimal_comma=parser.decimal_comma)
        return block, start, parser.parsed(block[: start.size]) if start.size else None

    for attempted in mapped_ahead(attempt, filter(None, blocks)):
        block, start, part = attempt(rest + attempted[0]) if rest else attempted
        unclosed, rest = None, b""
        if odd := parser.numeric & (start.untidy | start.padded):
            raise NotNumbersError(odd)
        if start.size and part is None:
            part = parser.from_text(parser.as_text(block[: start.size]))
        for above, text in start.doubtful:
            list(split_rows(lines_of(text.decode()), separator, name, first + above, exact=exact))
        if part is not None and part.height == len(start.lines) - 1:
            parts.append(part)
            numbers.append(first + start.lines[:-1])
            first, block = first + int(start.lines[-1]), block[start.size :]
            plain -= start.untidy
        if not block:
            continue
        lines = lines_of(block.decode())
        starts, cells = [], []
        try:
            for number, row in split_rows(lines, separator, name, first, exact=exact):
                if len(row) != width:
                    if not exact and not "".join(row).strip():
                        continue
                    if row or width > 1:
                        ragged[number] = len(row)
                    if len(ragged) > MAX_FOOTER_ROWS:
                        raise ragged_error(name, min(ragged), ragged[min(ragged)], width)
                    row = (row + [""] * width)[:width]
                starts.append(number)
                cells.extend(row)
            first += len(lines)
        except UnclosedQuoteError as error:
            # The cell may go on in the next block.
            unclosed, rest, first = error, "".join(lines[error.row - first :]).encode(), error.row
        if cells:
            flat = pl.Series(cells, dtype=pl.String).replace("", None)
            columns = {str(place): flat.gather_every(width, place) for place in range(width)}
            parts.append(parser.from_text(pl.DataFrame(columns)))
            numbers.append(np.array(starts, np.int64))
            plain -= set(((~flat.str.contains(_PLAIN_CELL)).arg_true() % width).unique())
    if unclosed:
        raise unclosed
    frame = pl.concat(parts) if parts else pl.DataFrame(schema=parser.schema)
    plain &= parser.numeric if parser.decimal_comma else plain
    return Body(frame.get_columns(), np.concatenate(numbers), ragged, frozenset(plain))
