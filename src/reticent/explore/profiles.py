"""What each column holds."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Floats
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.core.threads import mapped
from reticent.explore.codes import coded, spellings
from reticent.explore.reading import Columns, chosen, is_numbers, numbers_of
from reticent.hierarchies.dates import looks_like_dates
from reticent.hierarchies.sketch import rows_under
from reticent.io.cells import is_plain
from reticent.io.load import TableLike, load

_FIVE = {"min": 0.0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1.0}
_SCHEMA = pl.Schema(
    {"column": pl.String, "kind": pl.String}
    | dict.fromkeys(("filled", "missing", "distinct"), pl.Int64)
    | {"mode": pl.String, "mode_count": pl.Int64}
    | dict.fromkeys(("mean", "std", *_FIVE), pl.Float64)
    | {"outliers": pl.Int64}
)
_MANY_ROWS = 20_000


def profile(data: TableLike, *, columns: Columns | None = None) -> pl.DataFrame:
    """One row for each column: its kind, gaps, mode, mean, spread, five numbers and outliers.

    Outliers lie over 1.5 interquartile ranges outside the quartiles, or are infinite. A column
    whose values all differ has no mode.
    """
    table = load(data, expect=names(columns))
    wanted = chosen(table, columns) or table.frame.columns
    rows = mapped(partial(_profiled, table), wanted, together=len(table) > _MANY_ROWS)
    return pl.DataFrame(rows, _SCHEMA)


def _profiled(table: Table, name: str) -> dict[str, Any]:
    cells = table.frame[name]
    if not is_plain(cells):
        return {
            "column": name,
            "kind": "other",
            "filled": cells.count(),
            "missing": cells.null_count(),
        }
    if is_numbers(table, name):
        numbers = (cells if cells.dtype.is_float() else numbers_of(table, name)).drop_nulls()
        ordered = np.sort(numbers.to_numpy())
        ordered = ordered[: len(ordered) - np.count_nonzero(np.isnan(ordered))]
        starts = np.flatnonzero(np.append(len(ordered) > 0, ordered[1:] != ordered[:-1]))
        values, counts = pl.Series(ordered[starts]), np.diff(starts, append=len(ordered))
        facts = {"kind": "number", **_spread(ordered.astype(np.float64, copy=False))}
    else:
        column = coded(table, name)
        leaves, values = spellings(column)
        counts = rows_under(column, leaves)
        facts = {"kind": "date" if len(values) and looks_like_dates(column) else "text"}
    filled = int(counts.sum())
    if not filled:
        facts["kind"] = "empty"
    elif counts[at := int(counts.argmax())] > 1 or filled == 1:
        mode = as_text(values[at : at + 1])[0] if values.dtype.is_float() else str(values[at])
        facts |= {"mode": mode, "mode_count": int(counts[at])}
    sizes = {"filled": filled, "missing": len(cells) - filled, "distinct": len(values)}
    return {"column": name, **facts, **sizes}


def _spread(ordered: Floats) -> dict[str, Any]:
    finite = ordered[np.searchsorted(ordered, -np.inf, "right") : np.searchsorted(ordered, np.inf)]
    if not len(finite):
        return {}
    places = np.multiply(list(_FIVE.values()), len(finite) - 1)
    under, over = finite[places.astype(np.int64)], finite[np.ceil(places).astype(np.int64)]
    with np.errstate(over="ignore", invalid="ignore"):
        five = dict(zip(_FIVE, (under + (over - under) * (places % 1)).tolist(), strict=True))
    reach = 1.5 * (five["q3"] - five["q1"])
    low, high = five["q1"] - reach, five["q3"] + reach
    outliers = len(ordered) - int(finite.searchsorted(high, "right") - finite.searchsorted(low))
    cells = pl.Series(finite)
    return {"mean": cells.mean(), "std": cells.std(), **five, "outliers": outliers}
