"""Collections of items as one column and their lengths, and back."""

import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import reduce
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.io._lists import copied
from reticent.io.load import load


def flattened(lists: Any) -> tuple[Ints, pl.Series]:
    """The length of each collection of items, and all their items."""
    if isinstance(lists, pl.Series) and lists.dtype in (pl.List, pl.Array):
        lists = lists if lists.dtype == pl.List else lists.arr.to_list()
        lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
        return lengths, lists.explode(empty_as_null=False, keep_nulls=False)
    if quick := copied(lists):
        return quick[0], pl.Series(quick[1])
    try:
        lists = lists if isinstance(lists, list) else list(lists)
        kinds = set(map(type, lists))
        if any(issubclass(kind, str | bytes | bytearray | Mapping) for kind in kinds):
            raise TypeError
        if not kinds <= {list, tuple, set, frozenset}:
            lists = [[] if items is None else list(items) for items in lists]
        cells: list[Any] = reduce(operator.iadd, lists, [])
    except TypeError:
        raise InputError(
            "Give a list of items for each basket or itemset, as in [['tea', 'milk'], ['tea']]."
        ) from None
    return np.fromiter(map(len, lists), np.int64, len(lists)), item_series(cells)


def item_series(cells: list[Any]) -> pl.Series:
    """Polars would take the first item's type for all, and crashes on a list that holds itself."""
    kinds = set(map(type, cells)) - {NoneType}
    if kinds == {int}:
        with suppress(TypeError, OverflowError):
            return pl.Series("item", cells, pl.Int64)
    if not kinds <= {str, int, float}:
        cells = list(map(_plain, cells))
    try:
        if kinds == {str}:
            return pl.Series("item", cells, pl.String)
        return load({"item": cells}).frame.to_series()
    except UnicodeEncodeError:
        raise InputError("An item is not valid Unicode. Read its file as UTF-8.") from None


def as_lists(cells: pl.Series, lengths: Ints) -> pl.Series:
    """The inverse of `flattened`."""
    filled = lengths > 0
    places = np.cumsum(filled, dtype=np.uint32) - 1
    rows = pl.Series(places.repeat(lengths)).set_sorted()
    frame = pl.DataFrame({"row": rows, "cells": cells})
    lists = frame.group_by("row", maintain_order=True).agg("cells")["cells"]
    if filled.all():
        return lists
    lists.append(pl.Series([[]], dtype=lists.dtype))
    return lists.gather(np.where(filled, places, len(lists) - 1))


def in_rows(cells: pl.Series, length: int) -> pl.Series:
    """As `as_lists`, where all have one length. No item is copied."""
    return cells.reshape((len(cells) // length, length)).cast(pl.List(cells.dtype))


def _plain(cell: Any) -> Any:
    cell = cell.value if isinstance(cell, Enum) else cell
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | str):
        return int(cell) if isinstance(cell, int) else str(cell)
    if isinstance(cell, Iterable):
        raise InputError("An item is a text or a number, not a collection. Join its parts first.")
    return None if type(cell).__name__ in ("NAType", "NaTType") else cell  # pandas' blanks
