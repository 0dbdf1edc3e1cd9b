"""CSV files and their kin, as people save them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import polars as pl

from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.decimals import has_odd_numbers, with_plain_numbers
from reticent.io.grid import to_table
from reticent.io.header import (
    SAMPLE_ROWS,
    column_names,
    extent,
    filled_rows,
    find_header,
    hits,
    is_figure,
    refuse_headerless,
    usual_length,
)
from reticent.io.numbers import held_exactly
from reticent.io.parsing import NotNumbersError, Parser
from reticent.io.records import (
    SEPARATORS,
    Row,
    declared_separator,
    read_body,
    split_rows,
)
from reticent.io.source import utf8_blocks

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LONG_LINES = 2_000
_TRIES = 3


def read_delimited(
    path: Path, missing: Sequence[str], expect: Sequence[str], *, numbers: bool
) -> Table:
    """The table in a text file. With `numbers`, columns of plain ones may come parsed."""
    texts = set[int]()
    # A column that turns out to hold more than numbers costs another reading.
    for _ in range(_TRIES * numbers):
        try:
            return _read(path, missing, expect, texts)
        except NotNumbersError as error:
            texts |= error.places
    return _read(path, missing, expect, None)


def _read(
    path: Path, missing: Sequence[str], expect: Sequence[str], texts: set[int] | None
) -> Table:
    """Columns other than `texts` may be parsed as numbers; without `texts`, none is."""
    name = path.name
    blocks = _with_line_feeds(utf8_blocks(path))
    start = next(blocks, b"")
    lines = [line[0].decode() for line in islice(_LINE.finditer(start), SAMPLE_ROWS)]
    declared = declared_separator(lines)
    skipped = 1 if declared else 0
    samples = {
        separator: _sample(lines[skipped:], separator, name, skipped + 1)
        for separator in declared or SEPARATORS
        if separator in (declared, ",", ";") or any(separator in line for line in lines)
    }
    separator = declared or _choose_separator(samples, expect)
    if not (rows := samples[separator]):
        list(split_rows(lines, separator, name))  # Raises if a quote is the cause.
        raise InputError(f"{name} starts with no table. Save or export it again.")
    index = find_header(rows, expect)
    number, labels = rows[index]
    if not hits(labels, expect):
        refuse_headerless(rows[index:], name)

    # Trailing separators are harmless on the header or on all rows; on a few, cells have shifted.
    width = usual_length(rows[index + 1 :], len(labels))
    if width < extent(labels):
        width = len(labels)
    last = number + sum(len(re.findall(r"\r\n?|\n", label)) for label in labels)
    below = start[len("".join(lines[:last]).encode()) :]
    sample = [cells for _, cells in rows[index + 1 :] if len(cells) == width]
    long = below.count(b"\n", 0, 2**20) > _LONG_LINES
    # A name that is a number could be repeated below unseen.
    named = {place for place, label in enumerate(labels) if not is_figure(label[:2])}
    numeric = set() if texts is None else named - texts
    parser = Parser.suiting(sample, separator, width, numeric, long=long)
    rest = chain([below], blocks)
    body = read_body(rest, separator, width, name, last + 1, exact=False, parser=parser)
    if inexact := [place for place in parser.floats if not held_exactly(body.columns[place])]:
        raise NotNumbersError(inexact)
    table = to_table(rows[index], rows[:index], body, name, missing)
    plain = {each for at, each in enumerate(column_names(labels[:width], name)) if at in body.plain}
    doubtful = pl.DataFrame({cells.name: cells for cells in table.frame if cells.name not in plain})
    if not has_odd_numbers(doubtful, separator):
        return table
    if parser.floats:
        raise NotNumbersError(parser.floats)  # Their marks are evidence on the other columns.
    return with_plain_numbers(table, separator)


def _with_line_feeds(blocks: Iterator[bytes]) -> Iterator[bytes]:
    return (block if b"\n" in block else block.replace(b"\r", b"\n") for block in blocks)


def _sample(lines: list[str], separator: str, name: str, first: int) -> list[Row]:
    rows: list[Row] = []
    # The full reading reports faults; here they may only mean that the separator is wrong.
    with suppress(InputError):
        rows.extend(split_rows(lines, separator, name, first))
    return filled_rows(rows)


def _choose_separator(samples: dict[str, list[Row]], expect: Sequence[str]) -> str:
    def fit(separator: str) -> tuple[int, bool, int]:
        if not (rows := samples[separator]):
            return -1, False, 0
        rows = rows[find_header(rows, expect) :]
        labels = rows[0][1]
        agreeing = sum(extent(cells) <= len(labels) <= len(cells) for _, cells in rows)
        return hits(labels, expect), len(labels) > 1, agreeing

    # Of equals the first wins: commas are commoner inside cells than tabs and semicolons.
    fits = {separator: fit(separator) for separator in samples}
    best = max(fits, key=lambda separator: fits[separator])
    if fits[best][1]:
        return best
    # In a single column a comma is either a decimal mark or a sign of a missing header cell.
    with_commas = [cells[0] for _, cells in samples[";"] if "," in cells[0]]
    decimals = all(is_figure(cell) and cell.count(",") == 1 for cell in with_commas)
    return ";" if with_commas and decimals else ","
