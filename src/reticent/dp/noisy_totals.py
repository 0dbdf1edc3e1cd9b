"""The source of totals through which learners spend one charge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from reticent.core.errors import InputError
from reticent.core.labels import MISSING
from reticent.core.limits import MAX_NOISY_TOTALS
from reticent.core.threads import mapped
from reticent.dp.bounding import bounded
from reticent.dp.columns import Bounded, Listed
from reticent.dp.cost import Cost
from reticent.dp.ledger import Ledger
from reticent.dp.mechanisms import Allowance
from reticent.dp.reading import Rows
from reticent.dp.schema import Schema
from reticent.mine.totals.records import Categorical, Numeric, Records, Variable
from reticent.mine.totals.source import Data, Request, Totals


@dataclass(eq=False)
class NoisyTotals(Generic[Data]):
    """It reads and charges at the first request, so a learner's own refusals are free."""

    ledger: Ledger
    cost: Cost
    purpose: str
    read: Callable[[], Data]
    per_person: int
    """The most rows, or baskets, that one person has in what `read` returns."""
    _charged: tuple[Data, Allowance] | None = None

    def total(self, request: Request[Data]) -> Totals:
        require_noisy_room(request)
        if self._charged is None:
            self.ledger.require(self.cost)
            data = self.read()
            self.ledger.charge(self.cost, self.purpose)
            self._charged = data, Allowance(self.cost)
        data, allowance = self._charged
        share, l1, l2 = request.share, self.per_person * request.l1, self.per_person * request.l2
        values = allowance.measure(request.tally(data), share=share, l1=l1, l2=l2)
        return Totals(values, allowance.noise(share=share, l1=l1, l2=l2).deviation)


def require_noisy_room(request: Request[Data]) -> None:
    if request.size > MAX_NOISY_TOTALS:
        raise InputError(
            f"The {request.name} need more than {MAX_NOISY_TOTALS:,} noisy totals. Use fewer "
            "columns or values, or ask for a smaller result."
        )


def variable_of(schema: Schema, name: str) -> Variable | None:
    """None for dates and unlisted values, which learners do not take."""
    column = schema.column(name)
    if isinstance(column, Listed):
        return Categorical(name, column.values)
    if isinstance(column, Bounded) and not column.date_format:
        return Numeric(name, column.low, column.high, tuple(column.value(column.edges()[1:])))
    return None


def records_of(rows: Rows, needed: Sequence[str]) -> Records:
    """Capped rows. Those that lack a `needed` value go first, so that they take nobody's place."""
    for name in needed:
        rows = rows.having(name)
    rows = bounded(rows)

    def cells(name: str) -> np.ndarray:
        codes, column = rows.codes[name], rows.schema.column(name)
        if not isinstance(column, Bounded):
            return codes
        values = column.value(codes)
        values[codes == MISSING] = np.nan
        return values

    columns = mapped(cells, rows.codes, together=rows.count > 2**16)
    return Records(rows.count, dict(zip(rows.codes, columns, strict=True)))
