"""`rt.dp.synthesize`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_SYNTHETIC_CELLS, MAX_SYNTHETIC_COLUMNS, MAX_SYNTHETIC_VALUES
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.dp.bounding import bounded
from reticent.dp.columns import Bounded, Listed, Unlisted
from reticent.dp.cost import Cost
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.mechanisms import Allowance
from reticent.dp.private import Private, receipt
from reticent.dp.reading import Rows, read_rows
from reticent.dp.schema import Schema
from reticent.dp.synthesis import aim, mst
from reticent.dp.synthesis.axes import (
    Axis,
    axis_of,
    decimal_places,
    noisy_unit,
    possible_units,
    values_of,
)
from reticent.dp.synthesis.curator import Curator
from reticent.dp.synthesis.large_source import LargeSource, Tallied
from reticent.dp.synthesis.marginals import Coded, Measured, estimated_rows
from reticent.dp.synthesis.model import Model
from reticent.dp.synthesis.pooling import Pools, pooled
from reticent.engine.choosing import is_large
from reticent.io.load import TableLike
from reticent.report.words import count

_METHODS = {"mst": (mst.mst, mst.SINGLES_SHARE), "aim": (aim.aim, aim.SINGLES_SHARE)}
_UNITS_SHARE = 0.04
_CLEAR_SIGNAL = 10
_ROWS_OF_NOISE = 1_000
SWAMPED = (
    "The noise is large beside the number of rows, so these rows say little about the source. "
    "That takes more people, fewer columns or a larger epsilon."
)


@dataclass(frozen=True, eq=False, repr=False)
class Synthetic(Private, Result):
    """Synthetic rows. Every field is covered by the guarantee, the number of rows included."""

    table: pl.DataFrame
    method: str
    marginals: tuple[tuple[str, ...], ...]
    """The sets of columns that were measured together. Other relations follow from these."""
    swamped: bool
    """Whether the noise hides even the number of rows."""
    schema: Schema

    def summary(self) -> str:
        shape = f"{count(self.table.height, 'synthetic row')}, {count(self.table.width, 'column')}"
        cost = Cost.of(self.epsilon, self.delta)
        return f"{shape}, by {self.method.upper()} at {cost}." + f"\n{SWAMPED}" * self.swamped


def synthesize(
    data: TableLike,
    *,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    method: Literal["mst", "aim"] = "mst",
    columns: str | Sequence[str] | None = None,
    rows: int | None = None,
) -> Synthetic:
    """Draw a differentially private table with the source's columns, and charge the ledger.

    Args:
        delta: Above 0 the noise is Gaussian, which is smaller on all but the narrowest tables.
        method: "mst" keeps a tree of pairs of columns. "aim" is slower and keeps more.
        columns: Columns of the schema; by default all. The person is never one.
        rows: How many rows to draw; by default a noisy count of the rows that were used.
    """
    request = Request.checked(ledger, epsilon, delta, method, columns, rows)
    read = LargeSource.read if is_large(data) else read_rows
    return request.fulfil(read(data, request.ledger.schema, request.columns))


@dataclass(frozen=True)
class Request:
    """Arguments that were checked against the schema and the budget, without any row."""

    ledger: Ledger
    cost: Cost
    method: str
    columns: tuple[str, ...]
    rows: int | None

    @classmethod
    def checked(
        cls,
        ledger: LedgerLike,
        epsilon: float,
        delta: float,
        method: str,
        columns: str | Sequence[str] | None,
        rows: int | None,
    ) -> Self:
        cost = Cost.of(epsilon, delta)
        method = method.lower() if isinstance(method, str) else method
        require_choice("method", method, _METHODS)
        ledger = Ledger.open(ledger)
        chosen = ledger.schema.resolve_all(names(columns) or ledger.schema.columns)
        if len(chosen) > MAX_SYNTHETIC_COLUMNS:
            raise InputError(
                f"A synthetic table has at most {MAX_SYNTHETIC_COLUMNS} columns, not "
                f"{len(chosen):,}. Name those that matter as `columns`."
            )
        sizes = {name: axis_of(known_column(ledger.schema, name)).size - 1 for name in chosen}
        if large := [name for name, size in sizes.items() if size > MAX_SYNTHETIC_VALUES]:
            raise InputError(
                f"The schema has more than {MAX_SYNTHETIC_VALUES:,} values or bins for "
                f"{listed(large)}. Name the other columns as `columns`."
            )
        if rows is not None:
            require_number(
                "rows", rows, least=1, most=MAX_SYNTHETIC_CELLS // len(chosen), whole=True
            )
        ledger.require(cost)
        return cls(ledger, cost, method, chosen, rows)

    def fulfil(self, source: Rows | LargeSource) -> Synthetic:
        source = bounded(source) if isinstance(source, Rows) else source
        self.ledger.charge(self.cost, f"synthesize {listed(self.columns)} by {self.method}")
        curator = Curator(Allowance(self.cost), source.schema.most_rows)
        with progress("Synthesizing") as show:
            return self._drawn(source, curator, show)

    def _drawn(
        self, source: Rows | LargeSource, curator: Curator, show: Callable[[str], None]
    ) -> Synthetic:
        improve, singles_share = _METHODS[self.method]
        axes, headers = _axes(source, curator), list(source.headers.values())
        share = curator.allowance.left * (singles_share if axes[1:] else 1)
        table, pools, singles = _singles(source, axes, curator, share)
        model = Model(singles)
        if axes[1:]:
            improve(table, model, curator, show)
        total, error = estimated_rows(list(model.measured.values()))
        swamped = total < _CLEAR_SIGNAL * error
        most = _ROWS_OF_NOISE if total < 3 * error else MAX_SYNTHETIC_CELLS // len(axes)
        sample = model.sample(int(self.rows or min(round(total), most)))
        drawn = zip(headers, axes, pools, sample.columns, strict=True)
        frame = pl.DataFrame(
            {
                header: values_of(axis.codes(pool.cells(codes)), axis.column, axis.unit)
                for header, axis, pool, codes in drawn
            }
        )
        marginals = tuple(tuple(headers[at] for at in c) for c in model.measured if c[1:])
        schema = source.schema
        return Synthetic(
            frame, self.method, marginals, swamped, schema, **receipt(schema, self.cost)
        )


def known_column(schema: Schema, name: str) -> Listed | Bounded:
    column = schema.column(name)
    if isinstance(column, Unlisted):
        raise InputError(
            f"The values of {name!r} are unknown to the schema, so none can be drawn. Name the "
            "other columns as `columns`."
        )
    return column


def _axes(source: Rows | LargeSource, curator: Curator) -> list[Axis]:
    columns = {name: known_column(source.schema, name) for name in source.headers}
    unstated = {
        name: column
        for name, column in columns.items()
        if isinstance(column, Bounded)
        and source.schema.columns[name].step is None
        and possible_units(column)[1:]
    }
    units = {}
    for name, column in unstated.items():
        if isinstance(source, Rows):
            places = decimal_places(source.codes[name], column)
        else:
            places = source.places[name]
        units[name] = noisy_unit(places, column, curator, _UNITS_SHARE / len(unstated))
    return [axis_of(column, units.get(name, 1)) for name, column in columns.items()]


def _singles(
    source: Rows | LargeSource, axes: list[Axis], curator: Curator, share: float
) -> tuple[Coded, list[Pools], list[Measured]]:
    """Measure every column alone. Gives the private table in pools, and what is known of them."""
    # This split gives the least noise summed over all cells.
    parts = np.array([axis.size for axis in axes]) ** (2 / 3 if curator.allowance.gaussian else 0.5)
    shares = (share * parts / parts.sum()).tolist()
    if isinstance(source, Rows):
        cells = [axis.cells(own) for axis, own in zip(axes, source.codes.values(), strict=True)]
        fine = Coded(cells, tuple(axis.size for axis in axes))
    else:
        fine = source.in_cells(axes)
    noisy = [curator.measure(fine.counts((at,)), part) for at, part in enumerate(shares)]
    deviations = list(map(curator.deviation, shares))
    rows, _ = estimated_rows(
        [Measured((), n, np.full(len(n), d**2)) for n, d in zip(noisy, deviations, strict=True)]
    )
    pools = [pooled(noisy[at], deviations[at], rows, axis.layout) for at, axis in enumerate(axes)]
    singles = [pool.measured(at, noisy[at], deviations[at]) for at, pool in enumerate(pools)]
    sizes = tuple(len(single.counts) for single in singles)
    if isinstance(fine, Tallied):
        return fine.recoded([pool.of_cell for pool in pools], sizes), pools, singles
    for at, pool in enumerate(pools):
        cells[at] = pool.of_cell.take(cells[at])
    return Coded(cells, sizes), pools, singles
