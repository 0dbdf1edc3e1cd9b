"""A column as integer codes into its distinct values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.text import as_text
from reticent.core.threads import mapped

FEW_ROWS = 10_000
"""Up to here, work on every cell costs less than a call or a thread for each column."""
_FEW_CELLS = 200


@dataclass(frozen=True, eq=False)
class Origin:
    """Where rows came from, so that an error can point at one."""

    name: str = "the table"
    first_row: int = 1
    row_numbers: Ints | None = None
    """Each row's number as its owner sees it, where they do not simply count up."""

    def row_number(self, row: int) -> int:
        return self.first_row + row if self.row_numbers is None else int(self.row_numbers[row])

    def take(self, rows: Ints) -> Self:
        numbers = rows + self.first_row if self.row_numbers is None else self.row_numbers[rows]
        return replace(self, row_numbers=numbers)


@dataclass(frozen=True, eq=False)
class Encoded:
    """A text column. `values` are distinct and sorted, with null last if a cell is missing."""

    name: str
    codes: Codes
    values: pl.Series
    origin: Origin = field(default_factory=Origin)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that hold each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    @property
    def has_missing(self) -> bool:
        return self.values.has_nulls()

    @property
    def present(self) -> Mask:
        """Which rows hold a value."""
        return self.codes < self.values.count()

    def where(self, code: int) -> str:
        """The file, row and column of the first cell that holds a value, for an error."""
        row = self.origin.row_number(int(np.argmax(self.codes == code)))
        return f"{self.origin.name}, row {row}, column {self.name!r}"

    def relabel(self, labels: pl.Series) -> Self:
        """The column with each value replaced by its label; equal labels become one value."""
        codes, values = factorize(labels)
        return replace(self, codes=codes.take(self.codes), values=values)

    def take(self, rows: Ints) -> Self:
        """The given rows, and only the values that they hold."""
        codes = self.codes.take(rows)
        used = np.bincount(codes, minlength=len(self.values)) > 0
        if not used.all():
            codes = (np.cumsum(used, dtype=np.int32) - 1).take(codes)
        return type(self)(self.name, codes, self.values.filter(used), self.origin.take(rows))

    def to_text(self) -> pl.Series:
        return self.values[self.codes].alias(self.name)

    def to_enum(self) -> pl.Series:
        """The cells at a fraction of text's memory."""
        dtype = pl.Enum(self.values[: self.values.count()])
        return self.values.cast(dtype)[self.codes].alias(self.name)


def _physical(cells: pl.Series, missing: int) -> np.ndarray:
    """The codes behind categorical cells."""
    codes = cells.to_physical()
    return (codes.cast(pl.UInt32).fill_null(missing) if codes.has_nulls() else codes).to_numpy()


def factorize(text: pl.Series) -> tuple[Codes, pl.Series]:
    """Each cell's code, and the sorted distinct values with null last."""
    ranks = text.rank("dense")
    if ranks.has_nulls():
        ranks = ranks.fill_null(cast("int", ranks.max() or 0) + 1)
    codes = ranks.to_numpy().astype(np.int32) - 1
    holders = np.zeros(codes.max(initial=-1) + 1, np.int64)
    holders[codes] = np.arange(len(codes))
    return codes, text[holders]


def text_dtype() -> pl.Categorical:
    return pl.Categorical(pl.Categories.random())


def mostly_distinct(cells: pl.Series, first: int = 100) -> bool:
    """Whether a column's first cells suggest that codes would cost more than they save."""
    sample = cells.head(first)
    return sample.n_unique() > 0.9 * sample.count()


def categories(cells: pl.Series) -> pl.Series:
    """What an Enum or a categorical column may hold, in the order of its codes."""
    if isinstance(cells.dtype, pl.Enum):
        return cells.dtype.categories.alias(cells.name)
    return cells.to_frame().select(categories_at(0, cells)).to_series()


def categories_at(place: int, cells: pl.Series) -> pl.Expr:
    """As `categories`, for the categorical column at a place in a frame."""
    # `Categories.to_series` goes through Python, value by value.
    count = (pl.nth(place).to_physical().max().cast(pl.UInt32) + 1).fill_null(0)
    return (
        pl.int_range(count, dtype=pl.UInt32).cat.to(cells.dtype).cast(pl.String).alias(cells.name)
    )


def categorized(cells: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each cell's position in a list of texts that ends with null, with no tidying or order."""
    if not isinstance(cells.dtype, pl.Categorical | pl.Enum):
        text = cells if cells.dtype == pl.String else as_text(cells)
        cells = text.cast(text_dtype())
    texts = categories(cells).append(pl.Series([None], dtype=pl.String))
    return _physical(cells, len(texts) - 1), texts


def encode(cells: pl.Series, origin: Origin | None = None) -> Encoded:
    """Encode cells of any plain type as the text that they would be in a file."""
    return encode_all([cells], origin)[0]


def encode_all(columns: Sequence[pl.Series], origin: Origin | None = None) -> list[Encoded]:
    """As `encode`. Short lists of values are tidied and sorted as one, which saves many calls."""
    together = len(columns) > 1 and len(columns[0]) > FEW_ROWS
    parts = mapped(_distinct, columns, together=together)
    lengths = [len(texts) for _, texts in parts]
    short = [texts for _, texts in parts if len(texts) <= FEW_ROWS]
    pool = pl.concat(short, rechunk=True) if short else pl.Series(dtype=pl.String)
    ranks, pooled = factorize(as_text(pool))
    ends = np.cumsum([length * (length <= FEW_ROWS) for length in lengths], dtype=np.int64)

    def finished(at: int) -> Encoded:
        name, (rows, texts) = columns[at].name, parts[at]
        if lengths[at] > FEW_ROWS:
            lookup, values = factorize(as_text(texts))
        else:
            held, places = np.unique(ranks[ends[at] - lengths[at] : ends[at]], return_inverse=True)
            lookup, values = places.astype(np.int32), pooled[held]
        return Encoded(name, rows(lookup), values.alias(name), origin or Origin())

    return mapped(finished, range(len(columns)), together=together)


def _distinct(cells: pl.Series) -> tuple[Callable[[Codes], Codes], pl.Series]:
    """Texts that cover the cells, and what turns a code for each text into one for each cell."""
    if not (numbered := _numbered(cells)):
        cells = cells if cells.dtype == pl.String else as_text(cells)
        if len(cells) <= _FEW_CELLS or mostly_distinct(cells, max(len(cells) // 50, 100)):
            return lambda codes: codes, cells
        return _distinct(cells.cast(text_dtype()))
    keys, size = numbered
    holders = np.full(size, -1, np.int32)
    holders[keys] = np.arange(len(keys), dtype=np.int32)
    used = np.flatnonzero(holders >= 0)

    def spread(codes: Codes) -> Codes:
        holders[used] = codes
        return holders.take(keys)

    texts = cells[holders[used]]
    is_coded = isinstance(cells.dtype, pl.Categorical | pl.Enum)
    return spread, texts.cast(pl.String) if is_coded else as_text(texts)


def _numbered(cells: pl.Series) -> tuple[np.ndarray, int] | None:
    """A small number for each cell, the same for equal ones, if its type has one; and a bound."""
    if not (span := narrow_range(whole := cells.to_physical(), 2**16)):
        return None
    whole = whole.cast(pl.Int64) - span.start if span.start else whole
    return _physical(whole.cast(pl.UInt32), len(span)), len(span) + 1


def narrow_range(cells: pl.Series, spare: int = 0) -> range | None:
    """The range of a column of whole numbers, if it is within `spare` or the number of cells.

    It starts at 0 where that is as near, so that the cells need no shifting.
    """
    if not cells.dtype.is_integer() or not cells.count():
        return None
    least, most = cast("tuple[int, int]", (cells.min(), cells.max()))
    if most - least >= (room := max(len(cells), spare)) or max(-least, most) >= 2**62:
        return None
    return range(0 if 0 <= least <= room else least, most + 1)
