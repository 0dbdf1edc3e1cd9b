"""For the holder alone: what reading, clipping and capping take from the data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.errors import listed
from reticent.core.labels import MISSING, distinct_texts
from reticent.core.result import Result
from reticent.dp.columns import Bounded
from reticent.dp.files import Cells
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.parsing import numbers_of
from reticent.dp.reading import cells_for, coded
from reticent.dp.schema import Schema
from reticent.io.load import TableLike


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """Exact, and so as private as the data.

    `table` has each column's cells that are `empty`, `unparsable` (or unlisted), `clipped_low` and
    `clipped_high`, and the `sum_change` that clipping makes.
    """

    table: pl.DataFrame
    rows: int
    rows_without_person: int
    people: int
    people_capped: int
    rows_capped: int

    def summary(self) -> str:
        unread = self.table.filter(2 * pl.col("unparsable") > self.rows - pl.col("empty"))["column"]
        warning = (
            f"\nMost cells of {listed(unread)} cannot be read, and queries would take them as "
            "missing. Compare them with the schema's `values` or date `format`."
        )
        return (
            "For the holder alone: these figures are exact. Do not share them, nor copy bounds or "
            "values from them into a schema.\n"
            f"{self.rows:,} rows of {self.people:,} people. {self.rows_without_person:,} rows name "
            "no person and are left out.\n"
            f"Capping takes {self.rows_capped:,} rows ({self.rows_capped / max(self.rows, 1):.1%}) "
            f"from {self.people_capped:,} people; after a filter, fewer."
            f"{warning if len(unread) else ''}"
        )


def check(data: TableLike, *, ledger: LedgerLike) -> Check:
    """See what the schema does to a table. It is free, and protects nothing."""
    schema = Ledger.open(ledger).schema
    cells = cells_for(data, schema, list(schema.columns))
    table = pl.DataFrame(
        [_losses(cells, schema, name) for name in schema.columns],
        schema={"column": pl.String, "sum_change": pl.Float64}
        | dict.fromkeys(("empty", "unparsable", "clipped_low", "clipped_high"), pl.Int64),
    )
    total, rows = len(next(iter(cells.columns.values()))), coded(cells, schema, ())
    each = np.ones(rows.count, np.int64) if rows.people is None else np.bincount(rows.people)
    excess = (each - schema.most_rows).clip(0)
    return Check(
        table.select(pl.exclude("sum_change"), "sum_change"),
        total,
        total - rows.count,
        int(np.count_nonzero(each)),
        int(np.count_nonzero(excess)),
        int(excess.sum()),
    )


def _losses(cells: Cells, schema: Schema, name: str) -> dict[str, object]:
    column, stored = schema.column(name), cells.columns[name]
    if stored.dtype.is_float():
        empty = stored.fill_nan(None).null_count()
    else:
        places, texts = distinct_texts(stored)
        empty = int(texts.is_null().to_numpy()[places].sum())
    if not isinstance(column, Bounded):
        codes = coded(cells, schema.model_copy(update={"person": None}), [name]).codes[name]
        return {"column": name, "empty": empty, "unparsable": int((codes == MISSING).sum()) - empty}
    numbers = numbers_of(stored, column, schema.decimal, cells.separator)
    with np.errstate(over="ignore", invalid="ignore"):
        change = np.nansum(numbers.clip(column.low, column.high) - numbers)
    return {
        "column": name,
        "empty": empty,
        "unparsable": int(np.isnan(numbers).sum()) - empty,
        "clipped_low": int((numbers < column.low).sum()),
        "clipped_high": int((numbers > column.high).sum()),
        "sum_change": None if column.date_format else float(change),
    }
