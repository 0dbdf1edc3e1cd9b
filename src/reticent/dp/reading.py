"""A table as codes that the schema defines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Mask
from reticent.core.blocks import in_blocks
from reticent.core.labels import MISSING, positions
from reticent.core.randomness import random_words
from reticent.core.text import as_text
from reticent.dp._rows import find_keys, grid_codes, slotted
from reticent.dp.columns import Bounded, Listed
from reticent.dp.files import Cells, read_cells
from reticent.dp.parsing import in_calendar, labels_of, numbers_of, person_codes
from reticent.dp.schema import Schema
from reticent.io.cells import without_missing
from reticent.io.load import TableLike

_FEW_CELLS = 100


@dataclass(frozen=True, eq=False)
class Rows:
    """Private rows. Nothing here may be shown, not even how many there are."""

    schema: Schema
    count: int
    codes: dict[str, Codes]
    """For each column that was read, in the source's order; `MISSING` where there is no value."""
    people: Codes | None
    """Each row's person, or None when everyone has one row."""
    labels: dict[str, pl.Series]
    """The sorted texts behind the codes of `Unlisted` columns."""
    headers: dict[str, str]
    """Public: each column's name as the source spells it."""
    separator: str | None
    """Public: that of a text file's header."""

    def having(self, name: str) -> Self:
        """The rows that have a value in a column."""
        codes = self.codes[name]
        return self.where(codes != MISSING) if codes.min(initial=0) == MISSING else self

    def where(self, kept: Mask) -> Self:
        if kept.all():
            return self
        at = np.flatnonzero(kept)
        codes = {name: codes.take(at) for name, codes in self.codes.items()}
        people = None if self.people is None else self.people.take(at)
        return replace(self, count=len(at), codes=codes, people=people)


def read_rows(data: TableLike, schema: Schema, columns: Sequence[str] | None = None) -> Rows:
    """Read columns of the schema, by default all. Rows without a person are left out.

    Each person's rows are not yet capped: filter first, then call `bounded`.
    """
    names = schema.resolve_all(schema.columns if columns is None else columns)
    return coded(cells_for(data, schema, names), schema, names)


def cells_for(data: TableLike, schema: Schema, names: Sequence[str]) -> Cells:
    """The cells of the columns and of the person, with the schema's `missing` codes emptied.

    Whatever is wrong with a table is raised here: `coded` takes any cells that this gives.
    """
    needed = [*names, schema.person] if schema.person else list(names)
    cells = read_cells(data, schema, needed or list(schema.columns)[:1])
    for column in cells.columns.values():
        if not (column.dtype.is_numeric() or column.dtype == pl.String):
            as_text(column.clear())  # It refuses lists and the like.
    codes = [str(code) for code in schema.missing]
    columns = {n: without_missing(in_calendar(c), codes) for n, c in cells.columns.items()}
    return replace(cells, columns=columns)


def coded(cells: Cells, schema: Schema, names: Sequence[str]) -> Rows:
    codes, labels = {}, {}
    for name in (name for name in cells.columns if name in names):
        column, stored = schema.column(name), cells.columns[name]
        if isinstance(column, Listed):
            codes[name] = _places(stored, column.labels)
        elif isinstance(column, Bounded):
            codes[name] = to_grid(
                numbers_of(stored, column, schema.decimal, cells.separator), column
            )
        else:
            codes[name], labels[name] = labels_of(stored)
    people = person_codes(cells.columns[schema.person]) if schema.person else None
    headers = {name: cells.columns[name].name for name in codes}
    count = len(next(iter(cells.columns.values())))
    rows = Rows(schema, count, codes, people, labels, headers, cells.separator)
    return rows if people is None else rows.where(people != MISSING)


def _places(cells: pl.Series, labels: pl.Series) -> Codes:
    """As `positions`. Most cells are spelled exactly, and those are looked up as 64-bit keys."""
    if cells.dtype != labels.dtype or len(cells) < _FEW_CELLS:
        return positions(cells, labels.cast(pl.String))
    if cells.dtype == pl.String or cells.has_nulls():
        # Under a fresh seed, a text is taken for a certain other with a chance of 1 in 2**64.
        seed = int(random_words(1)[0])
        keys, known = (each.hash(seed).to_numpy().view(np.int64) for each in (cells, labels))
    else:
        keys, known = cells.to_numpy(), labels.to_numpy()
    keys, codes = frozen(keys), np.empty(len(cells), np.int32)
    slots = slotted(known, bits := min(len(known).bit_length() + 4, 24))
    if sum(in_blocks(lambda at: find_keys(keys[at], slots, bits, codes[at]), len(keys))):
        rest = np.flatnonzero(codes == MISSING)
        codes[rest] = positions(cells.gather(rest), labels.cast(pl.String))
    return codes


def to_grid(numbers: Floats, column: Bounded) -> Codes:
    codes = np.empty(len(numbers), np.int32)
    numbers, grid = (
        frozen(numbers),
        (float(1 / column.step), float(column.first), float(column.span)),
    )
    in_blocks(lambda block: grid_codes(numbers[block], *grid, codes[block]), len(numbers))
    return codes


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Polars gives both kinds, and a kernel would be compiled for each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
