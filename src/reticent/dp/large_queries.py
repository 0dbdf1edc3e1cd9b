"""A query on a large table: the engine adds up exact totals, and this process adds the noise."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.grouping import group
from reticent.dp.columns import MOST_STEPS
from reticent.dp.estimating import estimates_from, exact
from reticent.dp.groups import Grouped, by_codes, contributing, grouped, shown_groups
from reticent.dp.intervals import Estimate
from reticent.dp.large_rows import LargeRows
from reticent.dp.ledger import Ledger
from reticent.dp.reading import Rows
from reticent.dp.request import Request, Statistic
from reticent.engine.large import streamed

_MOST_ROWS = 2**63 // (2 * MOST_STEPS + 1)


def answered(
    data: Any, ledger: Ledger, request: Request
) -> tuple[list[pl.Series], dict[Statistic, Estimate]]:
    """The groups' keys and their estimates. The first pass is made before anything is charged."""
    large, parts = streamed(data), list(request.shares)
    if large.rows > _MOST_ROWS and any(part.column and part.kind != "quantile" for part in parts):
        raise InputError(
            f"Sums, means and variances take at most {_MOST_ROWS:,} rows, so that their totals "
            "fit 64 bits. Query the table in parts."
        )
    source, shown = LargeRows.of(large, ledger.schema, request.columns), None
    if request.threshold is not None:
        candidates = _candidates(source, request)
        ledger.charge(request.cost, str(request))
        shown = candidates[shown_groups(candidates["people"].to_numpy(), request)].drop("people")

    def groups_in(rows: Rows) -> Grouped:
        rows = contributing(rows, request)
        return grouped(rows, request) if shown is None else _among(rows, request, shown)

    def tally(rows: Rows) -> list[Ints]:
        groups = groups_in(rows)
        return [exact(request, part, groups) for part in parts]

    totals = dict(zip(parts, source.summed(tally), strict=True))
    if shown is None:
        ledger.charge(request.cost, str(request))
    public = groups_in(source.empty)
    return public.keys, estimates_from(request, public.size, totals.__getitem__)


def _keys(rows: Rows, request: Request, chosen: Ints) -> pl.DataFrame:
    """Codes where the schema gives them. Unlisted values have codes only within a block."""
    columns = [
        pl.Series(codes[chosen]) if name in request.keys else rows.labels[name][codes[chosen]]
        for name, codes in zip(request.by, by_codes(rows, request), strict=True)
    ]
    return pl.DataFrame({str(at): cells for at, cells in enumerate(columns)})


def _own_groups(rows: Rows, request: Request) -> tuple[Grouped, pl.DataFrame]:
    codes = by_codes(rows, request)
    ids, first = group(codes, [int(column.max(initial=0)) + 1 for column in codes])
    return Grouped(rows, ids, len(first), []), _keys(rows, request, first.astype(np.int64))


def _candidates(source: LargeRows, request: Request) -> pl.DataFrame:
    """Every group that someone is in, in the order of its keys, with its `people`."""

    def tally(rows: Rows) -> pl.DataFrame:
        groups, keys = _own_groups(contributing(rows, request), request)
        return keys.with_columns(people=pl.Series(groups.people(), dtype=pl.Int64))

    nobody = tally(source.empty)
    found = source.lines(tally, nobody.columns[:-1])
    return found if found.height else nobody


def _among(rows: Rows, request: Request, shown: pl.DataFrame) -> Grouped:
    own, keys = _own_groups(rows, request)
    places = keys.join(shown.with_row_index(), on=keys.columns, how="left", maintain_order="left")
    ids = places["index"].cast(pl.Int32).fill_null(-1).to_numpy()[own.ids]
    labels = [
        request.keys[n][c] if n in request.keys else c
        for n, c in zip(request.by, shown, strict=True)
    ]
    # Gathered text would still point into the buffer that holds every private label.
    named = [pl.Series(n, c.to_list(), c.dtype) for n, c in zip(request.by, labels, strict=True)]
    return Grouped(replace(rows.where(ids >= 0), labels={}), ids[ids >= 0], shown.height, named)
