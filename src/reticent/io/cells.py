"""Work on a column's cells, done once for each distinct value."""

from collections.abc import Callable, Collection, Sequence
from itertools import compress

import numpy as np
import polars as pl

from reticent.core.columns import FEW_ROWS, categories, categories_at, mostly_distinct, text_dtype
from reticent.core.text import as_text, folded, normalized
from reticent.core.threads import mapped


def is_text(dtype: pl.DataType) -> bool:
    # A Categorical with categories of its own is not equal to `pl.Categorical`.
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def is_plain(cells: pl.Series) -> bool:
    return not (cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object))


def categorical(cells: pl.Series) -> pl.Series:
    """Cells of any plain type as categorical text; text itself is left as it is."""
    return (cells.cast(pl.String) if is_text(cells.dtype) else as_text(cells)).cast(text_dtype())


def values_of(cells: pl.Series) -> pl.Series:
    """The texts to work on: a categorical column's categories, or else its cells."""
    return cells if cells.dtype == pl.String else categories(cells)


def text_rows(frame: pl.DataFrame) -> list[list[str | None]]:
    """A few rows, with any numbers in figures."""

    def spelled(cell: str | float | None) -> str | None:
        if isinstance(cell, float):
            return np.format_float_positional(cell, trim="-")
        return None if cell is None else str(cell)

    return [list(map(spelled, row)) for row in frame.rows()]


class Pooled:
    """The values of many columns end to end, so that one call tests them all."""

    def __init__(self, lists: pl.DataFrame) -> None:
        """`lists` has one row, with a list of texts for each column."""
        joined = pl.concat(lists.get_columns(), rechunk=True)
        self.values = joined.explode(empty_as_null=False)
        self._names, self._ends = lists.columns, joined.list.len().cum_sum().to_numpy()

    def holding(self, passes: pl.Series) -> set[str]:
        """The columns with a value that passes."""
        passed = np.searchsorted(passes.arg_true().to_numpy(), self._ends)
        return {self._names[place] for place in np.flatnonzero(np.diff(passed, prepend=0))}


def columns_holding(frame: pl.DataFrame, test: Callable[[pl.Series], pl.Series]) -> set[str]:
    """The text columns in which some value passes a test, found in one pass."""
    texts = {cells.name: cells for cells in frame if is_text(cells.dtype)}
    long = frame.height > FEW_ROWS
    # Pooling would copy a long column of plain text.
    apart = {name for name, cells in texts.items() if long and cells.dtype == pl.String}
    passes = mapped(lambda name: test(fewer(texts[name])).any(), apart, together=len(apart) > 1)
    held = set(compress(apart, passes))
    if pooled := {name: cells for name, cells in texts.items() if name not in apart}:
        pool = Pooled(_value_lists(pl.DataFrame(pooled)))
        held |= pool.holding(test(pool.values))
    return held


def fewer(cells: pl.Series) -> pl.Series:
    """The distinct values, or all cells where finding those would cost more than it saves."""
    return cells if mostly_distinct(cells) else cells.unique()


def _value_lists(texts: pl.DataFrame) -> pl.DataFrame:
    if texts.height <= FEW_ROWS:
        return texts.select(pl.all().unique().cast(pl.String).implode())
    return texts.select(categories_at(place, cells).implode() for place, cells in enumerate(texts))


def tidied(frame: pl.DataFrame, plain: Collection[str] = ()) -> pl.DataFrame:
    """Text stripped, with one coding of accents, and null where empty. `plain` columns are so."""

    def tidy(values: pl.Series) -> pl.Series:
        return normalized(as_text(values), "NFC")

    doubtful = pl.DataFrame({cells.name: cells for cells in frame if cells.name not in plain})
    untidy = columns_holding(doubtful, lambda values: tidy(values).ne_missing(values))
    return frame.with_columns(recode(frame[name], tidy) for name in untidy) if untidy else frame


def recode(cells: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply `change` to the `values_of` a column."""
    values = values_of(cells)
    changed = change(values)
    if cells.dtype == pl.String:
        return changed.alias(cells.name)
    if changed.equals(values):
        return cells
    return changed.cast(text_dtype()).gather(cells.to_physical()).alias(cells.name)


def is_missing(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Which stripped texts are one of the codes, whatever their case."""
    codes = folded(pl.Series([str(code).strip() for code in missing], dtype=pl.String))
    # A column of decimals writes -99 as -99.0. Positive codes stay exact: 999.0 is a diagnosis.
    negative = codes.filter(codes.str.contains("^-[0-9]+$"))
    spellings = [code + zeros for code in negative for zeros in (".0", ".00", ",0", ",00")]
    spellings += codes.to_list()
    if len(text) <= FEW_ROWS or any(" " in code for code in spellings):
        return folded(text).is_in(spellings).fill_null(False)
    # Folding shortens plain ASCII only at its spaces.
    size, longest = pl.first().str.len_bytes(), max(map(len, spellings), default=0)
    may_be = (size <= longest) | (size != pl.first().str.len_chars())
    rows = text.to_frame().select(may_be.arg_true()).to_series()
    found = rows.filter(folded(text.gather(rows)).is_in(spellings))
    return pl.repeat(False, len(text), eager=True).scatter(found, True)


def text_without_missing(frame: pl.DataFrame, missing: Sequence[str]) -> pl.DataFrame:
    """A `tidied` frame with null in place of the codes, which its categories then lack."""
    if not missing:
        return frame
    held = columns_holding(frame, lambda text: is_missing(text, missing))
    return frame.with_columns(
        recode(frame[name], lambda text: text.set(is_missing(text, missing), None)) for name in held
    )


def without_missing(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """A column of any type with null in place of the codes."""
    if not missing or not is_plain(cells):
        return cells
    values = fewer(cells)
    coded = values.filter(is_missing(as_text(values), missing))
    if coded.is_empty():
        return cells
    kept = pl.when(~pl.first().is_in(pl.lit(coded.implode()))).then(pl.first())
    return cells.to_frame().select(kept).to_series()


def cleared_columns(frame: pl.DataFrame, missing: Sequence[str]) -> list[pl.Series]:
    """The columns that may hold a code, `without_missing`. One pass rules most texts out."""
    held = columns_holding(frame, lambda text: is_missing(as_text(text), missing))
    doubtful = [c for c in frame if c.name in held or not is_text(c.dtype)]
    together = frame.height > FEW_ROWS
    return mapped(lambda cells: without_missing(cells, missing), doubtful, together=together)
