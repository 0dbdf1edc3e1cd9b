"""The one door through which baskets come in."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias, TypedDict

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.arguments import names, require_choice
from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.columns import factorize
from reticent.core.errors import InputError
from reticent.core.grouping import order_by
from reticent.core.limits import MAX_BASKET_CELLS
from reticent.core.table import Table
from reticent.io._baskets import tidy
from reticent.io.basket_files import basket_lines, read_lines
from reticent.io.cells import categorical
from reticent.io.items import coded, coded_lists, spelled
from reticent.io.lists import as_lists, flattened
from reticent.io.load import TableLike, load
from reticent.io.source import existing_file

Item: TypeAlias = str | int
Layout: TypeAlias = Literal["auto", "lines", "table"]


class Reading(TypedDict, total=False):
    """The keyword arguments of `read_baskets`, which every function on baskets passes on."""

    basket: str | None
    item: str | None
    columns: Sequence[str]
    ignore: Sequence[str]
    missing: Sequence[str]
    sheet: str | None
    layout: Layout


@dataclass(frozen=True, eq=False)
class Baskets:
    """Sets of items. Basket i holds the `labels` at `codes[starts[i] : starts[i + 1]]`."""

    starts: Ints
    codes: NDArray[np.uint32]
    labels: pl.Series
    """Sorted whole numbers or texts, some of which no basket may hold."""
    counts: Ints
    """The number of baskets that hold each label."""
    source: Table | None = None
    owners: Codes | None = None
    """Where the source has a row per item, each row's basket."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def source_table(self) -> Table:
        """The source, for a caller that names one of its columns."""
        if self.source is None:
            raise InputError("A column is named, but these baskets have no columns.")
        return self.source

    def find(self, items: pl.Series) -> Codes:
        """Each item's code, or -1. The number 7 and the text "7" are the same item."""
        if items.dtype == pl.Categorical:
            distinct = items.unique()
            physical = distinct.to_physical().to_numpy()
            lookup = np.zeros(int(physical.max(initial=0)) + 1, np.int32)
            lookup[physical] = self.find(distinct.cast(pl.String))
            return lookup.take(items.to_physical().to_numpy())
        labels = self.labels
        if items.dtype.is_integer() and labels.dtype.is_integer():
            items, labels = items.cast(pl.Int64), labels.cast(pl.Int64)
        else:
            items, labels = spelled(items), labels.cast(pl.String)
        if labels.is_empty():
            return np.full(len(items), -1, np.int32)
        codes = np.arange(len(labels), dtype=np.int32)
        return items.replace_strict(labels, codes, default=-1).fill_null(-1).to_numpy(writable=True)

    def holding(self, code: int) -> Mask:
        """Which baskets hold an item."""
        held = np.zeros(len(self), np.bool_)
        held[np.searchsorted(self.starts, np.flatnonzero(self.codes == code), "right") - 1] = True
        return held

    def where(self, kept: Mask) -> Self:
        """Some of the baskets, with the same labels."""
        codes = self.codes[np.repeat(kept, self.lengths)]
        starts = np.concatenate([[0], np.cumsum(self.lengths[kept])])
        counts = np.bincount(codes, minlength=len(self.labels))
        return type(self)(starts, codes, self.labels, counts, notes=self.notes)

    def to_lists(self) -> pl.Series:
        return as_lists(self.labels.gather(self.codes), self.lengths).alias("items")

    def to_frame(self) -> pl.DataFrame:
        """The table that was read, or else a list column `items`."""
        return self.source.frame if self.source is not None else self.to_lists().to_frame()


BasketsLike: TypeAlias = Baskets | TableLike | Iterable[Iterable[Item]]


def read_baskets(
    data: BasketsLike,
    *,
    basket: str | None = None,
    item: str | None = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    layout: Layout = "auto",
) -> Baskets:
    """Bring in baskets, for example to mine them several times. A repeated item counts once.

    Args:
        data: Lists of items, a file of one basket a line, or a table. A row of a table is a basket
            of items `column=value`; if all its columns are Boolean, of the names of the true ones;
            and if one column holds lists, of that list.
        basket: With `item`, for a table of one row per item: the column that names the basket.
        item: The column of items, or of lists of items.
        columns: The columns that give items `column=value`. By default, all.
        ignore: Columns that give no items, such as an id.
        missing: Codes that stand for no item, besides the empty cell.
        sheet: The sheet of a workbook.
        layout: Whether a text file is "lines" of baskets or a "table", where that is not plain.
    """
    require_choice("layout", layout, ("auto", "lines", "table"))
    columns, ignore, missing = names(columns), names(ignore), names(missing)
    named = [name for name in (basket, item, *columns, *ignore) if name is not None]
    if isinstance(data, Baskets):
        if named or missing:
            raise InputError("These baskets are read already. To name columns, give their table.")
        return data
    is_path = isinstance(data, str | os.PathLike)
    if named and (layout == "lines" or not (is_path or is_table(data))):
        raise InputError(f"Column {named[0]!r} is named, but these baskets have no columns.")
    if isinstance(data, str | os.PathLike) and not named and layout != "table":
        path = existing_file(data)
        if lines := basket_lines(path, certain=layout == "lines"):
            found = from_cells(*read_lines(path, lines), missing=missing, numbers=True)
            return replace(found, notes=(str(lines),))
    if not (is_path or is_table(data)):
        return _from_lists(data, missing)
    table = load(data, missing=missing, sheet=sheet, expect=named)  # type: ignore[arg-type]
    if basket is not None:
        found = _from_long(table, basket, item, numbers=is_path)
    else:
        found = _from_rows(table, item, columns, ignore, missing)
    return replace(found, source=table, notes=(*table.notes, *found.notes))


def is_table(data: object) -> bool:
    return isinstance(data, Table | Mapping) or hasattr(data, "columns")


def from_cells(
    lengths: Ints, cells: pl.Series, *, missing: Sequence[str] = (), numbers: bool = False
) -> Baskets:
    """Baskets of so many cells each. With `numbers`, texts are read as integers if all can be."""
    _require_size(len(cells) + len(lengths))
    return _tidied(lengths, *coded(cells, missing, numbers=numbers))


def _require_size(cells: int) -> None:
    if cells > MAX_BASKET_CELLS:
        raise InputError(f"The baskets hold more than {MAX_BASKET_CELLS:,} items. Mine a sample.")


def _from_lists(lists: object, missing: Sequence[str]) -> Baskets:
    if not (quick := coded_lists(lists, missing, numbers=False)):
        return from_cells(*flattened(lists), missing=missing)
    lengths, items = quick
    _require_size(len(lengths) + len(items.places))
    return _tidied(lengths, *items)


def _tidied(
    lengths: Ints, cells: NDArray[np.uint32], meanings: Codes, labels: pl.Series
) -> Baskets:
    starts, counts = np.empty(len(lengths) + 1, np.int64), np.zeros(len(labels), np.int64)
    tidy(lengths, cells, meanings, starts, counts, np.zeros(len(labels), np.int32))
    return Baskets(starts, cells[: starts[-1]], labels.alias("item"), counts)


def _from_long(table: Table, basket: str, item: str | None, *, numbers: bool) -> Baskets:
    if item is None:
        raise InputError("With the column of baskets (basket), name the column of items (item).")
    ids = table.column(basket)
    if ids.has_missing:
        raise InputError(
            f"{ids.where(len(ids.values) - 1)}: the basket is missing. Fill the cell in or remove "
            "the row."
        )
    cells = table.frame[table.resolve(item)].gather(order_by(ids.codes, len(ids.values)))
    return replace(from_cells(ids.counts, cells, numbers=numbers), owners=ids.codes)


def _from_rows(
    table: Table,
    item: str | None,
    columns: Sequence[str],
    ignore: Sequence[str],
    missing: Sequence[str],
) -> Baskets:
    frame, ignored = table.frame, {table.resolve(name) for name in ignore}
    wanted = [item] if item is not None else columns or frame.columns
    chosen = [name for name in dict.fromkeys(map(table.resolve, wanted)) if name not in ignored]
    if not chosen:
        raise InputError(f"No column of {table.origin.name} is left to give items.")
    lists = [name for name in chosen if frame.schema[name] in (pl.List, pl.Array)]
    if len(lists) == 1 and (not columns or chosen == lists):
        found = from_cells(*flattened(frame[lists[0]]), missing=missing)
        return replace(found, notes=(f"Read each list in column {lists[0]!r} as a basket.",))
    if item is not None:
        raise InputError(
            f"Column {chosen[0]!r} holds single items. Name the column of their baskets (basket)."
        )
    if all(frame.schema[name] == pl.Boolean for name in chosen):
        held = np.column_stack([frame[name].fill_null(False).to_numpy() for name in chosen])
        cells = categorical(pl.Series(chosen)).gather(np.nonzero(held)[1])
        return from_cells(held.sum(axis=1), cells)

    codes = np.empty((len(table), len(chosen)), np.uint32)
    texts: list[pl.Series] = []
    used = 0
    for place, column in enumerate(table.encoded(chosen)):
        codes[:, place], used = column.codes + used, used + len(column.values)
        texts.append(f"{column.name}=" + column.values)
    meanings, labels = factorize(spelled(pl.concat(texts)))
    meanings[meanings == labels.count()] = -1
    found = _tidied(np.full(len(table), len(chosen)), codes.ravel(), meanings, labels.drop_nulls())
    return replace(found, notes=("Read each row as a basket of items column=value.",))
