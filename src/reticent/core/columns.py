"""A column as integer codes into its distinct values."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.text import as_text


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
    rows, texts = categorized(cells)
    used = np.bincount(rows, minlength=len(texts)) > 0
    # Text is tidied once per distinct value, not once per row.
    lookup = np.zeros(len(used), np.int32)
    lookup[used], values = factorize(as_text(texts.filter(pl.Series(used))))
    return Encoded(cells.name, lookup.take(rows), values, origin or Origin())
