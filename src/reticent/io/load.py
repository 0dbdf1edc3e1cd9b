"""The one door through which tables come in."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from reticent.core.columns import Origin
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.io.cells import frame_without_missing, tidied
from reticent.io.column_types import typed
from reticent.io.decimals import with_plain_numbers
from reticent.io.delimited import read_delimited
from reticent.io.source import PathLike, existing_file, file_kind
from reticent.io.typed_files import STATISTICS_READERS, read_parquet, read_statistics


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

    A file's cells become stripped, categorical text, so `01104` and `NA` survive, and the table's
    `notes` say what was set aside. A frame keeps its types.

    Args:
        data: A CSV, TSV or text file (also gzipped), a Parquet, SPSS, Stata or SAS file, a
            workbook, or a frame.
        missing: Codes that stand for no value, in any case, besides the empty cell.
        sheet: The sheet to read, where a workbook has several tables.
        expect: Column names that the caller needs. They help to find the header and the sheet.
    """
    missing = [missing] if isinstance(missing, str) else missing
    if isinstance(data, str | os.PathLike):
        return _load_file(existing_file(data), missing, sheet, expect)
    if isinstance(data, Table):
        table = data
    elif isinstance(data, pl.DataFrame):
        table = Table(data)
    else:
        from reticent.io.frames import to_polars

        table = Table(to_polars(data))
    if not missing:
        return table
    return replace(table, frame=frame_without_missing(table.frame, missing))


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
    table = load(data, missing=missing, sheet=sheet, expect=expect)
    if not isinstance(data, str | os.PathLike):
        return table
    return Table(typed(table.frame), table.origin, table.notes)


def _load_file(
    path: Path, missing: Sequence[str], sheet: str | None, expect: Sequence[str]
) -> Table:
    kind, separator = file_kind(path), None
    if kind == "workbook":
        from reticent.io.workbook import read_workbook

        table = read_workbook(path, sheet, expect)
    elif kind == "parquet":
        table = Table(tidied(read_parquet(path)), Origin(path.name))
    elif path.suffix.lower() in STATISTICS_READERS:
        table = Table(tidied(read_statistics(path)), Origin(path.name))
    elif path.suffix.lower() in (".json", ".jsonl", ".xml", ".html", ".pdf"):
        raise InputError(f"Tables are not read from {path.name}. Save it as CSV, Parquet or xlsx.")
    else:
        table, separator = read_delimited(path, expect)

    if missing:
        table = replace(table, frame=tidied(table.frame, missing))
    return with_plain_numbers(table, separator) if separator else table
