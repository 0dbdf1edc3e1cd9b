"""Work on a column's cells, done once for each distinct value."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from reticent.core.columns import categories, categories_at, text_dtype
from reticent.core.text import as_text, folded, normalized


def is_text(dtype: pl.DataType) -> bool:
    # A Categorical with categories of its own is not equal to `pl.Categorical`.
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def is_plain(cells: pl.Series) -> bool:
    return not (cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object))


def categorical(cells: pl.Series) -> pl.Series:
    """Cells of any plain type as categorical text; text itself is left as it is."""
    return (cells.cast(pl.String) if is_text(cells.dtype) else as_text(cells)).cast(text_dtype())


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
    """The categorical columns in which some value passes a test, found in one pass."""
    coded = pl.DataFrame({column.name: column for column in frame if is_plain(column)})
    if not coded.width:
        return set()
    pool = Pooled(_category_lists(coded))
    return pool.holding(test(pool.values))


def _category_lists(coded: pl.DataFrame) -> pl.DataFrame:
    if coded.height < coded.width:
        # One expression for all columns. It finds every category unless some are no longer used.
        used = pl.all().unique().drop_nulls()
        gaps = coded.select((used.len() <= pl.all().to_physical().max()).fill_null(False))
        if not any(gaps.row(0)):
            return coded.select(used.cast(pl.String).implode())
    return coded.select(categories_at(place, cells).implode() for place, cells in enumerate(coded))


def tidied(frame: pl.DataFrame, missing: Sequence[str] = ()) -> pl.DataFrame:
    """Categorical text stripped, with one coding of accents, and null where empty or missing."""

    def tidy(values: pl.Series) -> pl.Series:
        values = normalized(as_text(values), "NFC")
        return values.set(is_missing(values, missing), None) if missing else values

    untidy = columns_holding(frame, lambda values: tidy(values).ne_missing(values))
    return frame.with_columns(recode(frame[name], tidy) for name in untidy)


def recode(cells: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply `change` to the `categories` of a column."""
    values = categories(cells)
    changed = change(values)
    if changed.equals(values):
        return cells
    return changed.cast(text_dtype()).gather(cells.to_physical()).alias(cells.name)


def is_missing(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Which stripped texts are one of the codes, whatever their case."""
    codes = folded(pl.Series([str(code).strip() for code in missing], dtype=pl.String))
    # A column of decimals writes -99 as -99.0. Positive codes stay exact: 999.0 is a diagnosis.
    negative = codes.filter(codes.str.contains("^-[0-9]+$"))
    spellings = [code + zeros for code in negative for zeros in (".0", ".00", ",0", ",00")]
    return folded(text).is_in([*codes, *spellings]).fill_null(False)


def without_missing(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """A column of any type with null in place of the codes."""
    if not missing or not is_plain(cells):
        return cells
    values = cells.unique()
    coded = values.filter(is_missing(as_text(values), missing))
    if coded.is_empty():
        return cells
    kept = pl.when(~pl.first().is_in(pl.lit(coded.implode()))).then(pl.first())
    return cells.to_frame().select(kept).to_series()


def frame_without_missing(frame: pl.DataFrame, missing: Sequence[str]) -> pl.DataFrame:
    """As `without_missing`, after one pass that clears most categorical columns."""
    coded = {c.name: c for c in frame if isinstance(c.dtype, pl.Categorical)}
    held = columns_holding(pl.DataFrame(coded), lambda text: is_missing(as_text(text), missing))
    clear = coded.keys() - held
    return pl.DataFrame([c if c.name in clear else without_missing(c, missing) for c in frame])
