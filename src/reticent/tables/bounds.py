"""`rt.tables.cell_bounds`: what published marginals say about the table behind them."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from reticent.check.table_audit import public_intervals
from reticent.check.table_cells import read_cells
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BOUNDED_CELLS
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.report.words import count
from reticent.tables.claim import beside
from reticent.tables.dimensions import TOTAL
from reticent.tables.published import Tables, read_published
from reticent.tables.source import VALUE


@dataclass(frozen=True, eq=False, repr=False)
class CellBounds(Result):
    """`table` has a row for each combination of categories, with its `low` and `high` bound."""

    table: pl.DataFrame

    def summary(self) -> str:
        exact = int((self.table["low"] == self.table["high"]).sum())
        return f"The marginals settle {exact:,} of {count(len(self.table), 'cell')} exactly."


def cell_bounds(marginals: Tables, *, value: str = VALUE, amounts: bool = False) -> CellBounds:
    """The least and the greatest that each cell of the full table can be, given its marginals.

    Args:
        marginals: Tables with one row for each cell. A cell without a row is empty.
        value: The column that holds the numbers.
        amounts: The cells are sums, so they need not be whole.
    """
    published = read_published(marginals, value)
    labels, decimals = published.labels, published.amounts.decimals
    trees = [dict.fromkeys(sorted(set(column) - {TOTAL}), TOTAL) for column in labels]
    if (size := math.prod(map(len, trees))) > MAX_BOUNDED_CELLS:
        raise InputError(
            f"The full table has {size:,} cells, and bounds are worked out for at most "
            f"{MAX_BOUNDED_CELLS:,}. Use fewer columns or coarser categories."
        )
    given = read_cells(labels.rows(), published.amounts.units, trees, 0)
    inner = list(product(*trees))
    known = dict.fromkeys(inner, np.nan) | dict(zip(given.keys, given.shown, strict=True))
    cells = read_cells(list(known), np.array(list(known.values())), trees, 0)
    with progress("Deriving bounds"):
        ends = public_intervals(cells, not (amounts or decimals))
    if ends is None:
        raise InputError("No table has these marginals. Check that they count the same rows.")
    low, high = ((end[:size] / 10**decimals).round(9) for end in ends)
    frame = pl.DataFrame(inner, labels.schema, orient="row")
    return CellBounds(beside(frame, {"low": low, "high": high}))
