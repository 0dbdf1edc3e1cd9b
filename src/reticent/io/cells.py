"""Work on a column's cells, done once for each distinct value."""

from collections.abc import Callable, Sequence

import polars as pl

from reticent.core.text import as_text, folded


def text_dtype() -> pl.Categorical:
    return pl.Categorical(pl.Categories.random())


def is_text(dtype: pl.DataType) -> bool:
    # A Categorical with categories of its own is not equal to `pl.Categorical`.
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def is_plain(cells: pl.Series) -> bool:
    return not (cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object))


def categorical(cells: pl.Series) -> pl.Series:
    """Cells of any plain type as categorical text; text itself is left as it is."""
    return (cells.cast(pl.String) if is_text(cells.dtype) else as_text(cells)).cast(text_dtype())


def categories(cells: pl.Series) -> pl.Series:
    """What an Enum or a column from `categorical` may hold, in the order of its codes."""
    dtype = cells.dtype
    assert isinstance(dtype, pl.Enum | pl.Categorical)
    values = dtype.categories if isinstance(dtype, pl.Enum) else dtype.categories.to_series()
    return values.alias(cells.name)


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
