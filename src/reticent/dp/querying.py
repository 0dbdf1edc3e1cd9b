"""Counts, sums, means, variances, quantiles and histograms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from reticent.core.arguments import names
from reticent.core.result import Result
from reticent.core.threads import meanwhile
from reticent.dp.cost import Cost
from reticent.dp.estimating import estimates
from reticent.dp.filters import Where
from reticent.dp.groups import contributing, grouped
from reticent.dp.intervals import Estimate
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.private import Private, receipt
from reticent.dp.reading import Rows, cells_for, coded
from reticent.dp.request import Names, Request, Statistic, request_of
from reticent.engine.choosing import is_large
from reticent.io.load import TableLike


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Private, Result):
    """`table` has the `by` columns, and each statistic with its `_low` and `_high`."""

    table: pl.DataFrame
    notes: tuple[str, ...]

    def summary(self) -> str:
        charged = f"Differentially private. Charged: {Cost.of(self.epsilon, self.delta)}."
        return "\n".join([charged, *self.notes])


def query(
    data: TableLike,
    *,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    by: Names = (),
    bins: Mapping[str, int] | None = None,
    where: Where = (),
    count: bool = False,
    people: bool = False,
    sum: Names = (),
    mean: Names = (),
    variance: Names = (),
    median: Names = (),
    quantiles: Mapping[str, float | Sequence[float]] | None = None,
) -> Answer:
    """Answer with noise, after charging the ledger. Every call is charged, even a repeated one.

    Args:
        data: A file or a frame. How it is read follows from the ledger's schema.
        ledger: The budget, or its path.
        epsilon: The cost of the whole answer, which its statistics share.
        delta: Needed to group by unlisted values. Otherwise it is spent only if it lessens noise.
        by: Columns to group by. Those with bounds are cut into bins.
        bins: A number of equal bins for some of them, in place of the schema's.
        where: Conditions that a row must all meet, such as "cost >= 10" or "region in N, S".
        count: Count rows.
        people: Count people.
        sum: Columns to add up.
        mean: Columns to average.
        variance: Columns whose variance is wanted.
        median: Columns whose median is wanted.
        quantiles: For some columns, shares between 0 and 1.
    """
    ledger = Ledger.open(ledger)
    request = request_of(
        ledger.schema,
        Cost.of(epsilon, delta),
        by=by,
        bins=bins,
        where=where,
        count=count,
        people=people,
        sum=sum,
        mean=mean,
        variance=variance,
        median=median,
        quantiles=quantiles,
    )
    ledger.require(request.cost)
    if is_large(data):
        from reticent.dp.large_queries import answered

        keys, found = answered(data, ledger, request)
    else:
        groups = grouped(_paid_rows(data, ledger, request), request)
        keys, found = groups.keys, estimates(request, groups)
    columns = [cells for part, ends in found.items() for cells in _columns(request, part, ends)]
    table = pl.DataFrame([*keys, *columns])
    return Answer(table, notes_on(request), **receipt(ledger.schema, request.cost))


def histogram(
    data: TableLike,
    *,
    columns: Names,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    bins: int | None = None,
    where: Where = (),
) -> Answer:
    """Count the rows with each value of some columns, or in each bin.

    The edges are the schema's, or those of so many equal `bins` between its bounds.
    """
    ledger = Ledger.open(ledger)
    schema = ledger.schema
    cut = [name for name in schema.resolve_all(names(columns)) if schema.columns[name].bounds]
    return query(
        data,
        ledger=ledger,
        epsilon=epsilon,
        delta=delta,
        by=columns,
        bins=None if bins is None else dict.fromkeys(cut or names(columns), bins),
        where=where,
        count=True,
    )


def notes_on(request: Request) -> tuple[str, ...]:
    most = request.schema.most_rows
    notes = [
        f"Intervals (95%) cover the noise only: they are for the data after capping each person at "
        f"{most:,} row{'s' * (most > 1)} and clipping values to the schema's bounds."
    ]
    if request.by:
        notes.append("Rows whose group is missing, or is not among the schema's, are left out.")
    if request.threshold:
        notes.append(f"Groups of fewer than about {request.threshold:,} people are not shown.")
    return tuple(notes)


def _paid_rows(data: TableLike, ledger: Ledger, request: Request) -> Rows:
    """The rows that count, once the charge is on disk. It is flushed while cells are parsed."""
    cells = cells_for(data, ledger.schema, request.columns)
    with meanwhile(partial(ledger.charge, request.cost, str(request))):
        rows = coded(cells, ledger.schema, request.columns)
        del cells  # Capping needs the memory.
        return contributing(rows, request)


def _columns(request: Request, statistic: Statistic, estimate: Estimate) -> list[pl.Series]:
    labels = (statistic.name + end for end in ("", "_low", "_high"))
    value, low, high = (pl.Series(*pair) for pair in zip(labels, estimate, strict=True))
    if statistic.column and not request.bounds(statistic).date_format:
        return [value, low, high]
    dtype = pl.Date if statistic.column else pl.Int64
    return [cells.cast(pl.Int64).cast(dtype) for cells in (value.round(), low.floor(), high.ceil())]
