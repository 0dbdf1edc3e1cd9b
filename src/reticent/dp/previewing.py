"""A query's cost and error, from the schema alone."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.result import Result
from reticent.dp.columns import MOST_STEPS
from reticent.dp.cost import Cost
from reticent.dp.estimating import noise_of, quantile_of, stretched, sum_width
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.mechanisms import CONFIDENCE, Allowance
from reticent.dp.querying import notes_on
from reticent.dp.request import RANK_UNITS, Asked, Request, Statistic, request_of


@dataclass(frozen=True, eq=False, repr=False)
class Preview(Result):
    """`table` has each `statistic`, the 95% `error` of its noise, and how that is `measured`."""

    table: pl.DataFrame
    cost: Cost
    left: Cost
    """What the ledger holds now."""
    notes: tuple[str, ...]

    @property
    def affordable(self) -> bool:
        return self.left.covers(self.cost)

    def summary(self) -> str:
        after = f"leave {self.left - self.cost}" if self.affordable else "be refused"
        lines = [f"Nothing was charged. This would cost {self.cost}, and {after}.", *self.notes]
        return "\n".join(lines)


def preview(
    ledger: LedgerLike,
    *,
    epsilon: float,
    delta: float = 0.0,
    rows: int = 1000,
    **asked: Unpack[Asked],
) -> Preview:
    """What `query` would cost and how far it would err. It is free, and reads no data.

    The error of a mean or a variance shrinks with its group, which is taken to have so many `rows`.
    """
    require_number("rows", rows, least=1)
    ledger = Ledger.open(ledger)
    request = request_of(ledger.schema, Cost.of(epsilon, delta), **asked)
    table = pl.DataFrame(
        [(part.name, *_error(request, part, rows)) for part in request.statistics],
        schema={"statistic": str, "error": float, "measured": str},
        orient="row",
    )
    return Preview(table, request.cost, ledger.statement().left, notes_on(request))


def _error(request: Request, part: Statistic, rows: int) -> tuple[float, str]:
    if not part.column:
        return noise_of(
            request, part
        ).half_width(), "in rows" if part.kind == "count" else "in people"
    column = request.bounds(part)
    if part.kind == "sum":
        return float(column.amount(np.array(sum_width(request, part)))), "in the column's unit"
    if part.kind == "quantile":
        quantile = quantile_of(request, part, request.public_groups)
        margin = quantile.margin(Allowance(request.for_statistics))
        return margin / RANK_UNITS, "in rows on either side of the true rank"
    mean, reach = noise_of(request, Statistic("mean", part.column)), column.high - column.low
    assumed = f"at most, in a group of {rows:,} rows"
    if part.kind == "mean":
        return reach * mean.half_width() / stretched(column) / rows, assumed
    each = (1 + CONFIDENCE) / 2
    square = noise_of(request, part).half_width(each) / MOST_STEPS
    return reach**2 * (square / 4 + mean.half_width(each) / stretched(column)) / rows, assumed
