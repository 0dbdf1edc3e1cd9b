"""Getting a table's cells without learning anything from its rows.

`io.load` guesses the encoding, header and decimal mark from the rows, so one person could change
how everyone is read. Here only the schema and the lines down to the header decide.
"""

import codecs
import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import polars as pl

from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.fitted_rows import FittedRows
from reticent.core.labels import distinct_texts
from reticent.core.table import Table
from reticent.core.text import folded, folded_name
from reticent.dp.columns import Listed
from reticent.dp.schema import Schema
from reticent.io.load import TableLike, load
from reticent.io.records import SEPARATORS, ragged_error, read_body
from reticent.io.source import existing_file, file_kind, raw_blocks, readable_as
from reticent.io.typed_files import STATISTICS_READERS, read_statistics

_HEADER_WITHIN = 50
_LINE = re.compile(rb"[^\n]*\n")
_MARKS_OF_LINES = re.compile(b"(?m)^" + codecs.BOM_UTF8)
_TOTALS = ("total", "totals", "total:", "grand total", "subtotal", "sum")
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


@dataclass(frozen=True, eq=False)
class Cells:
    columns: dict[str, pl.Series]
    """By the schema's names, in the source's order. Each is named as the source spells it."""
    separator: str | None = None
    """None unless the source is a text file."""


def read_cells(data: TableLike, schema: Schema, names: Sequence[str]) -> Cells:
    """At least one named column, as it is stored."""
    if isinstance(data, FittedRows):
        raise PrivacyError(
            "These rows have labels that were fitted to the data (learnt_labels=True), so one "
            "person can change everyone's. Nothing was charged. Use a hierarchy of your own, or "
            "the schema's bins."
        )
    if not isinstance(data, str | os.PathLike):
        return _picked(load(data).frame, names, "the table")
    path = existing_file(data)
    if (kind := file_kind(path)) == "workbook":
        return _read_workbook(path, schema, names)
    if kind == "parquet":
        with readable_as(path, "Parquet"), path.open("rb") as file:
            places = _require(list(pl.read_parquet_schema(file)), names, path.name)
            file.seek(0)
            return _picked(pl.read_parquet(file, columns=list(places.values())), names, path.name)
    if path.suffix.lower() in STATISTICS_READERS:
        return _picked(read_statistics(path), names, path.name)
    return _read_text(path, schema, names)


def _picked(frame: pl.DataFrame, names: Sequence[str], source: str) -> Cells:
    places = _require(Table(frame).frame.columns, names, source)
    return Cells({name: frame.to_series(place) for name, place in places.items()})


def _absent(header: Sequence[str], names: Sequence[str]) -> list[str]:
    present = set(map(folded_name, header))
    return [name for name in names if folded_name(name) not in present]


def _require(header: Sequence[str], names: Sequence[str], source: str) -> dict[str, int]:
    """Each name's place. Messages quote no part of `header`, which may be a row of data."""
    if absent := _absent(header, names):
        raise InputError(
            f"There is no column {listed(absent)} in {source}. Check that it has a header row "
            "with the schema's names."
        )
    wanted, places = {folded_name(name): name for name in names}, {}
    for place, label in enumerate(header):
        if (name := wanted.get(folded_name(label))) in places:
            raise InputError(f"Two columns of {source} are named {name!r}. Rename one.")
        if name is not None:
            places[name] = place
    return places


def _read_text(path: Path, schema: Schema, names: Sequence[str]) -> Cells:
    blocks = _as_utf8(path, schema.encoding)
    start = next(blocks, b"")
    candidates = (
        (number, line.end(), separator, _split(line[0].decode(), separator))
        for number, line in enumerate(islice(_LINE.finditer(start), _HEADER_WITHIN), 1)
        for separator in ("," + SEPARATORS)
    )
    # The first line with every name; where several separators give one, the one that cuts most.
    number, end, separator, header = min(
        candidates,
        key=lambda found: (len(_absent(found[3], names)), found[0], -len(found[3])),
        default=(0, 0, ",", []),
    )
    places = _require(header, names, path.name)
    if len(header) == 1 and schema.decimal == ",":
        separator = ";"
    rest = chain([start[end:]], blocks)
    body = read_body(rest, separator, len(header), path.name, number + 1, exact=False)
    if body.ragged:
        raise ragged_error(path.name, *min(body.ragged.items()), len(header))
    return Cells(_data_rows(body.columns, header, places, schema), separator)


def _split(line: str, separator: str) -> list[str]:
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:
        return []


def _as_utf8(path: Path, encoding: str) -> Iterator[bytes]:
    """Blocks of lines that end in a line feed. A byte-order mark overrules the schema."""
    lines = 0
    for block in raw_blocks(path):
        if not lines:
            encoding = next((e for mark, e in _MARKS.items() if block.startswith(mark)), encoding)
        try:
            text = (
                block
                if encoding == "utf-8" and block.isascii()
                else block.decode(encoding).encode()
            )
        except UnicodeError as error:
            row = lines + block.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{path.name}, row {row} is not in the schema's encoding, {encoding}. Save the "
                "whole file in that encoding. Nothing was charged."
            ) from None
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # Joined files have marks on later lines too. Where a block starts must not matter.
        if codecs.BOM_UTF8 in text:
            text = _MARKS_OF_LINES.sub(b"", text)
        text = text.removesuffix(b"\x1a")
        lines += text.count(b"\n")
        yield text if text.endswith(b"\n") else text + b"\n"


def _read_workbook(path: Path, schema: Schema, names: Sequence[str]) -> Cells:
    from reticent.io.workbook import read_sheets, sheet_rows

    sheets = read_sheets(path, schema.sheet)
    tops = {title: sheet_rows(cells, _HEADER_WITHIN) for title, cells in sheets.items()}
    headers = {
        title: min(rows, key=lambda row: len(_absent(row[1], names)), default=(0, []))
        for title, rows in tops.items()
    }
    fitting = [title for title, (_, header) in headers.items() if not _absent(header, names)]
    if len(fitting) > 1:
        raise InputError(
            f"{path.name} has these columns on several sheets: {listed(fitting)}. Choose one with "
            "`sheet`."
        )
    title = next(iter(fitting or headers), "")
    number, header = headers.get(title, (0, []))
    places = _require(header, names, path.name)
    return Cells(_data_rows(sheets[title].slice(number).get_columns(), header, places, schema))


def _data_rows(
    columns: list[pl.Series], header: list[str], places: dict[str, int], schema: Schema
) -> dict[str, pl.Series]:
    """Without empty rows, repeated headers and rows of totals, each told from its own cells."""
    blank = _reading(columns[0], [])
    for column in columns[1:]:
        if blank.any():
            blank &= _reading(column, [])
    lead = next(place for place, label in enumerate(header) if label)
    own = [
        folded_name(str(value))
        for name, declared in schema.columns.items()
        if folded_name(name) == folded_name(header[lead]) and isinstance(declared.column, Listed)
        for value in declared.column.values
    ]
    words = [word for word in (*_TOTALS, header[lead]) if folded_name(word) not in own]
    kept = ~(blank | _reading(columns[lead], words))
    return {name: columns[at].filter(kept).alias(header[at]) for name, at in places.items()}


def _reading(cells: pl.Series, words: Iterable[str]) -> pl.Series:
    """Which cells are one of the words or, given none, empty."""
    rows, texts = distinct_texts(cells)
    wanted = folded(pl.Series(words, dtype=pl.String)).to_list()
    found = folded(texts).is_in(wanted).fill_null(False) if wanted else texts.is_null()
    return found.gather(rows)
