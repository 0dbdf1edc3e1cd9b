"""The one door through which tables come in."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import polars as pl

from reticent.core.arguments import names
from reticent.core.columns import Origin
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.cells import cleared_columns, text_without_missing, tidied
from reticent.io.column_types import typed
from reticent.io.delimited import read_delimited
from reticent.io.source import PathLike, existing_file, file_kind
from reticent.io.typed_files import STATISTICS_READERS, load_parquet, read_statistics


class Frame(Protocol):
    """Any data frame that narwhals accepts, eager or lazy."""

    @property
    def columns(self) -> Any: ...


TableLike: TypeAlias = PathLike | Table | Frame | Mapping[Any, Any]


def load(
    data: TableLike,
    *,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    expect: Sequence[str] = (),
) -> Table:
    """Bring in a table from a path, a data frame or a dict of lists.

    A file's cells become stripped text, so `01104` and `NA` survive, held as categorical where
    values repeat. The table's `notes` say what was set aside. A frame keeps its types.

    Args:
        data: A CSV, TSV or text file (also gzipped), a Parquet, SPSS, Stata or SAS file, a
            workbook, or a frame.
        missing: Codes that stand for no value, in any case, besides the empty cell.
        sheet: The sheet to read, where a workbook has several tables.
        expect: Column names that the caller needs. They help to find the header and the sheet.
    """
    missing = names(missing)
    if isinstance(data, str | os.PathLike):
        return _load_file(data, missing, sheet, expect, numbers=False)
    if isinstance(data, Table):
        table = data
    elif isinstance(data, pl.DataFrame):
        table = Table(data)
    else:
        from reticent.io.frames import to_polars

        table = Table(to_polars(data))
    if not missing:
        return table
    return table.with_columns(cleared_columns(table.frame, missing))


def read_frame(
    data: TableLike,
    *,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    expect: Sequence[str] = (),
) -> pl.DataFrame:
    """As `load`, for analysis: a file's columns of numbers are Int64 or Float64, the rest String.

    Zero-padded codes, and whole numbers too long to be held exactly, stay text.
    """
    return load_typed(data, missing=missing, sheet=sheet, expect=expect).frame


def load_typed(
    data: TableLike,
    *,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    expect: Sequence[str] = (),
) -> Table:
    """As `read_frame`, with the table's origin and notes."""
    if not isinstance(data, str | os.PathLike):
        return load(data, missing=missing)
    missing = names(missing)
    # A code that is a number is told by its spelling, so numbers cannot be parsed first.
    coded = any(character.isnumeric() for code in missing for character in str(code))
    table = _load_file(data, missing, sheet, expect, numbers=not coded)
    return Table(typed(table.frame), table.origin, table.notes)


def _load_file(
    data: PathLike,
    missing: Sequence[str],
    sheet: str | None,
    expect: Sequence[str],
    *,
    numbers: bool,
) -> Table:
    """With `numbers`, a column that `typed` would make numbers may come as numbers already."""
    path = existing_file(data)
    kind = file_kind(path)
    if kind == "workbook":
        from reticent.io.workbook import read_workbook

        return read_workbook(path, sheet, missing, expect)
    if kind == "parquet":
        frame = load_parquet(path, numbers=numbers)
    elif path.suffix.lower() in STATISTICS_READERS:
        frame = tidied(read_statistics(path))
    elif path.suffix.lower() in (".json", ".jsonl", ".xml", ".html", ".pdf"):
        raise InputError(f"Tables are not read from {path.name}. Save it as CSV, Parquet or xlsx.")
    else:
        return read_delimited(path, missing, expect, numbers=numbers)
    return Table(text_without_missing(frame, missing), Origin(path.name))
