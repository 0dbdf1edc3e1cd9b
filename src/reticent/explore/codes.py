"""Columns as codes into their distinct values, and rows as cells of such codes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import Encoded, encode, factorize
from reticent.core.table import Table
from reticent.core.text import folded
from reticent.engine.counted import CountedTable
from reticent.hierarchies.sketch import commonest_spellings, distinct

_DENSE = 2**16


class Cells(NamedTuple):
    ids: Ints
    """Each part's cell. Cells are numbered in the order of their codes."""
    first: Ints
    """One part of each cell."""


def cells_of(columns: Sequence[Codes | Ints], sizes: Sequence[int], parts: int) -> Cells:
    """Group parts that agree in every column. Codes in column j are below `sizes[j]`."""
    keys, space = np.zeros(parts, np.int64), 1
    for codes, size in zip(columns, sizes, strict=True):
        if space * size > 2**63 - 1:
            keys, space = _numbered(keys, space).ids, parts
        keys *= size
        keys += codes
        space *= size
    return _numbered(keys, space)


def _numbered(keys: Ints, space: int) -> Cells:
    if space > max(4 * len(keys), _DENSE):
        _, first, ids = np.unique(keys, return_index=True, return_inverse=True)
        return Cells(ids, first)
    holder = np.full(space, -1)
    holder[keys] = np.arange(len(keys))
    used = holder >= 0
    return Cells(keys if used.all() else (np.cumsum(used) - 1).take(keys), holder[used])


def is_typed(cells: pl.Series) -> bool:
    """Whether each value has one spelling, so that cells need not be compared as texts."""
    return cells.dtype.is_integer() or cells.dtype in (pl.Float64, pl.Date, pl.Boolean)


def value_codes(table: Table, name: str) -> tuple[Codes, pl.Series]:
    """Each row's code, and the distinct values in order, with null last."""
    cells = table.frame[name]
    if not is_typed(cells):
        column = table.column(name)
        return column.codes, column.values
    if cells.dtype == pl.Float64:
        return factorize(cells.fill_nan(None))
    if not len(cells) or cells.has_nulls() or cells.dtype in (pl.UInt64, pl.Int128, pl.UInt128):
        return factorize(cells)
    keys = cells.to_physical().to_numpy().astype(np.int64, copy=False)
    low, high = int(keys.min()), int(keys.max())
    if high - low >= max(4 * len(keys), _DENSE):
        return factorize(cells)
    ids, first = _numbered(keys - low, high - low + 1)
    return ids.astype(np.int32), cells.gather(first)


def coded(table: Table, name: str) -> Encoded:
    """As `Table.column`, but typed values are spelled once each, not once a row."""
    if isinstance(table, CountedTable) or not is_typed(table.frame[name]):
        return table.column(name)
    codes, values = value_codes(table, name)
    few = encode(values, table.origin)
    return replace(few, codes=few.codes.take(codes))


def spellings(column: Encoded) -> tuple[Ints, pl.Series]:
    """Values that differ only in case or spacing as one: each one's code, and how most spell it."""
    leaves, _ = distinct(folded(column.values.drop_nulls()))
    return leaves, commonest_spellings(column, leaves)
