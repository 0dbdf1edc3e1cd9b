"""Telling a file's columns of numbers from its columns of text, all columns in one pass."""

import re

import polars as pl

from reticent.core.columns import FEW_ROWS
from reticent.io.cells import Pooled, fewer, is_text, values_of
from reticent.io.numbers import parse_numbers

_NO_NUMBER = r"^[-+]?0[0-9]|^[^0-9]*$|[A-DF-Za-df-z]|^[eE]"
_FIRST_ROWS = 20


def typed(frame: pl.DataFrame) -> pl.DataFrame:
    """Text columns as Int64 or Float64 where every value is such a number, else as String."""
    columns = frame.to_dict()
    texts = {name: cells for name, cells in columns.items() if is_text(cells.dtype)}
    no_number = re.compile(_NO_NUMBER).search
    words = {
        name
        for name, cells in texts.items()
        if any(map(no_number, filter(None, cells.head(_FIRST_ROWS).to_list())))
    }
    doubtful = pl.DataFrame({name: cells for name, cells in texts.items() if name not in words})
    numbers = _numbers(doubtful) if doubtful.width else {}
    rest = pl.DataFrame({name: cells for name, cells in texts.items() if name not in numbers})
    return pl.DataFrame(columns | rest.cast(pl.String).to_dict() | numbers)


def _numbers(texts: pl.DataFrame) -> dict[str, pl.Series]:
    if texts.height > FEW_ROWS:
        lists = pl.DataFrame([fewer(c).drop_nulls().cast(pl.String).implode() for c in texts])
    else:
        lists = texts.select(pl.all().unique().drop_nulls().cast(pl.String).implode())
    pool = Pooled(lists)
    values = pool.values
    figures = pool.holding(values.is_not_null()) - pool.holding(values.str.contains(_NO_NUMBER))
    whole = figures - pool.holding(values.cast(pl.Int64, strict=False).is_null())
    figures -= whole | pool.holding(values.str.contains(r"^[-+]?[0-9]{16,}$"))
    finite = values.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    plain = figures - pool.holding(~finite)

    done: dict[str, pl.Series] = {}
    for names, dtype in ((whole, pl.Int64), (plain, pl.Float64)):
        chosen = pl.DataFrame({name: texts[name] for name in names})
        if texts.height <= FEW_ROWS:
            done |= chosen.cast(pl.String).cast(dtype).to_dict()
        else:
            done |= {c.name: _spread(values_of(c).cast(dtype, strict=False), c) for c in chosen}
    for name in figures - plain:
        used = texts[name].unique().drop_nulls().cast(pl.String)
        if not (numbers := parse_numbers(used)).has_nulls():
            done[name] = texts[name].cast(pl.String).replace_strict(used, numbers, default=None)
    return done


def _spread(values: pl.Series, column: pl.Series) -> pl.Series:
    return values if column.dtype == pl.String else values.gather(column.to_physical())
