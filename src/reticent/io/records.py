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
from reticent.core.columns import text_dtype
from reticent.core.errors import InputError
from reticent.core.limits import MAX_COLUMNS
from reticent.core.threads import prefetched

Row: TypeAlias = tuple[int, list[str]]
"""The number of the line on which a row starts, and its cells."""

SEPARATORS = "\t;,|"
# A total and footnotes may be ragged; more such rows than this cannot all be those.
MAX_FOOTER_ROWS = 12
_QUOTE = ord('"')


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


def read_body(
    blocks: Iterable[bytes], separator: str, width: int, name: str, first: int, *, exact: bool
) -> Body:
    """Read blocks of whole lines, the first of them line `first`, into categorical columns."""
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns. Leave some out.")
    schema = pl.Schema({str(place): text_dtype() for place in range(width)})
    parts, numbers = [pl.DataFrame(schema=schema)], [np.empty(0, np.int64)]
    ragged: dict[int, int] = {}
    unclosed, rest = None, b""
    counted = ((block, _regular_rows(block, separator, width)) for block in blocks if block)
    for block, count in prefetched(counted):
        if count and not rest:
            # The extra line keeps Polars from taking the first bytes for a compression mark.
            text = pl.scan_csv(
                b"\n" + block,
                skip_lines=1,
                has_header=False,
                separator=separator,
                quote_char='"' if b'"' in block else None,
                schema=dict.fromkeys(schema, pl.String),
            )
            if (part := text.cast(schema).collect()).height == count:
                parts.append(part)
                numbers.append(np.arange(first, first + count))
                first += count
                continue
        lines, unclosed, rest = lines_of((rest + block).decode()), None, b""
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
        flat = pl.Series(cells, dtype=pl.String).replace("", None)
        columns = {key: flat.gather_every(width, int(key)).cast(schema[key]) for key in schema}
        parts.append(pl.DataFrame(columns))
        numbers.append(np.array(starts, np.int64))
    if unclosed:
        raise unclosed
    return Body(pl.concat(parts).get_columns(), np.concatenate(numbers), ragged)


def _regular_rows(block: bytes, separator: str, width: int) -> int:
    """The number of lines if each is one row of `width` well-quoted cells, else 0.

    Polars pads short rows and misreads odd quotes in silence, so it is given only such blocks.
    """
    gap = separator.encode()
    marks = block.translate(None, bytes(set(range(256)) - set(gap + b'"\r\n')))
    data = np.frombuffer(block, np.uint8)
    ending = b"\r\n" if block.endswith(b"\r\n") else b"\n"
    if not block.endswith(ending):
        return 0
    if b"\r" in marks and (data[np.flatnonzero(data == ord("\r")) + 1] != ord("\n")).any():
        return 0
    count = marks.count(b"\n")
    if b'"' in marks:
        quotes = np.flatnonzero(data == _QUOTE)
        edge = np.zeros(256, np.bool_)
        edge[list(gap + b'"\r\n')] = True
        if not (edge[data[quotes[::2] - 1]].all() and edge[data[quotes[1::2] + 1]].all()):
            return 0
        kept = np.frombuffer(marks, np.uint8)
        is_quote = kept == _QUOTE
        marks = kept[~(np.logical_xor.accumulate(is_quote) | is_quote)].tobytes()
    return count if marks == (gap * (width - 1) + ending) * count else 0
