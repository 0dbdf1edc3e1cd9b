"""Telling a file's columns of numbers from its columns of text, all columns in one pass."""

import polars as pl

from reticent.core.columns import categories
from reticent.io.cells import Pooled, is_plain
from reticent.io.numbers import parse_numbers

# Up to here, parsing every cell costs less than a call for each column that parses each value once.
_FEW_ROWS = 10_000


def typed(frame: pl.DataFrame) -> pl.DataFrame:
    """Categorical columns as Int64 or Float64 where every value is such a number, else String."""
    columns = {column.name: column for column in frame}
    coded = pl.DataFrame({name: cells for name, cells in columns.items() if is_plain(cells)})
    if not coded.width:
        return frame
    pool = Pooled(coded.select(pl.all().unique().drop_nulls().cast(pl.String).implode()))
    values = pool.values

    padded_or_words = values.str.contains(r"^[-+]?0[0-9]") | ~values.str.contains("[0-9]")
    figures = pool.holding(values.is_not_null()) - pool.holding(padded_or_words)
    whole = figures - pool.holding(values.cast(pl.Int64, strict=False).is_null())
    figures -= whole | pool.holding(values.str.contains(r"^[-+]?[0-9]{16,}$"))
    finite = values.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    plain = figures - pool.holding(~finite)

    def cast(names: set[str], dtype: type[pl.DataType]) -> dict[str, pl.Series]:
        chosen = pl.DataFrame({name: columns[name] for name in names})
        return chosen.select(pl.all().cast(pl.String).cast(dtype)).to_dict()

    done = cast(set(coded.columns) - whole - figures, pl.String)
    if frame.height <= _FEW_ROWS:
        done |= cast(whole, pl.Int64) | cast(plain, pl.Float64)
    done |= {name: _whole(columns[name]) for name in whole - done.keys()}
    done |= {name: _numbers_or_text(columns[name]) for name in figures - done.keys()}
    return pl.DataFrame(columns | done)


def _whole(column: pl.Series) -> pl.Series:
    return categories(column).cast(pl.Int64, strict=False).gather(column.to_physical())


def _numbers_or_text(column: pl.Series) -> pl.Series:
    used = column.unique().drop_nulls()
    if (numbers := parse_numbers(used)).has_nulls():
        return column.cast(pl.String)
    return column.to_physical().replace_strict(used.to_physical(), numbers, default=None)
