"""Reading tables that were published by anyone: one row for each cell."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.check.release import unescaped
from reticent.core.arrays import Floats
from reticent.core.columns import Origin
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import folded, folded_name
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers
from reticent.io.rows import read_rows
from reticent.io.source import existing_file, file_kind
from reticent.io.workbook import read_sheets
from reticent.tables.dimensions import MISSING, TOTAL
from reticent.tables.source import Amounts, read_amounts

HIDDEN_MARKS = ("x", "*", "c", "[c]", "[x]", "..", "...")
Tables: TypeAlias = TableLike | Sequence[TableLike]


@dataclass(frozen=True, eq=False)
class Published:
    labels: pl.DataFrame
    """Distinct rows; a column that a table lacks reads Total."""
    amounts: Amounts
    """NaN where a cell is hidden in every table that has it."""

    def in_units(self, decimals: int) -> Floats:
        return np.asarray(self.amounts.units * 10.0 ** (decimals - self.amounts.decimals)).round(6)


def read_published(tables: Tables, value: str, total: str = TOTAL) -> Published:
    given: list[Any] = list(tables) if isinstance(tables, list | tuple) else [tables]
    if not given:
        raise InputError("Give at least one table.")
    spelling: dict[str, str] = {}
    frames, numbers = [], []
    for table in (_load(each, value) for each in given):
        name = table.resolve(value)
        labels = {
            spelling.setdefault(folded_name(column), column): _labels(table, column, total)
            for column in table.frame.columns
            if column != name
        }
        if not labels or not len(table):
            raise InputError(f"{table.origin.name} needs rows of labels beside {name!r}.")
        frames.append(pl.DataFrame(labels))
        numbers.append(_numbers(table, name))
    every = pl.concat(frames, how="diagonal").fill_null(TOTAL)
    decimals = max(each.decimals for each in numbers)
    units = np.concatenate([each.units * 10 ** (decimals - each.decimals) for each in numbers])
    merged: dict[tuple[str, ...], float] = {}
    for key, unit in zip(every.rows(), units, strict=True):
        if np.isnan(known := merged.get(key, np.nan)):
            merged[key] = unit
        elif abs(known - unit) > 0:
            raise InputError(f"The cell {listed(key)} is given twice, with different values.")
    distinct = pl.DataFrame(list(merged), every.schema, orient="row")
    return Published(distinct, Amounts(np.array(list(merged.values())), decimals))


def _load(data: TableLike, value: str) -> Table:
    """Files are read row by row, since the usual reader would set a last row of totals aside."""
    if not isinstance(data, str | os.PathLike) or file_kind(existing_file(data)) == "parquet":
        return load(data)
    name, rows = existing_file(data).name, read_rows(data)
    if file_kind(existing_file(data)) == "workbook":
        sheets = read_sheets(existing_file(data), None).values()
        if sum(not sheet.is_empty() for sheet in sheets) > 1:
            raise InputError(f"{name} has several sheets. Save each table as a file, and give all.")
    heads = (n for n, (_, row) in enumerate(rows) if folded_name(value) in map(folded_name, row))
    if (start := next(heads, None)) is None:
        raise InputError(
            f"{name} has no column {value!r}. A table has one row for each cell: its labels, and "
            "its number in the column named by value."
        )
    header, body = rows[start][1], [row for row in rows[start + 1 :] if row[1] != rows[start][1]]
    margin = next(place for place, head in enumerate(header) if head)
    if len(set(header[margin:]) - {""}) < len(header) - margin:
        raise InputError(f"{name}, row {rows[start][0]}: give each column a name of its own.")
    for number, row in body:
        if len(row) > len(header) or len(row) < len(header) - 1:
            raise InputError(f"{name}, row {number} does not fit the header. Correct or remove it.")
    cells = [[*row, ""][margin : len(header)] for _, row in body]
    frame = pl.DataFrame(cells, dict.fromkeys(header[margin:], pl.String), orient="row")
    return Table(frame, Origin(name, row_numbers=np.array([number for number, _ in body])))


def _labels(table: Table, name: str, total: str) -> pl.Series:
    text = table.column(name).to_text().fill_null(MISSING)
    text = text.zip_with(~text.str.contains(r"^'[=+\-@]"), unescaped(text))
    return text.set(folded(text) == total.lower(), TOTAL)


def _numbers(table: Table, name: str) -> Amounts:
    column = table.column(name)
    hidden = folded(column.values).is_in(HIDDEN_MARKS).fill_null(True).to_numpy()
    numbers = parse_numbers(column.values)
    if (odd := ~hidden & ~(numbers >= 0).fill_null(False).to_numpy()).any():
        raise InputError(
            f"{column.where(int(odd.argmax()))}: this is neither a number from 0 up, nor empty, "
            f"nor one of the marks {listed(HIDDEN_MARKS)} for a hidden cell."
        )
    shown = np.flatnonzero(~hidden[column.codes])
    amounts, units = read_amounts(column.take(shown)), np.full(len(table), np.nan)
    units[shown] = amounts.units
    return Amounts(units, amounts.decimals)
