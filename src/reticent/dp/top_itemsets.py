"""The commonest itemsets, from noisy counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.labels import MISSING
from reticent.core.limits import MAX_PRIVATE_ITEMSETS
from reticent.dp.bounding import fair_choice
from reticent.dp.columns import Listed
from reticent.dp.cost import Cost
from reticent.dp.filters import Where, conditions, passing
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.dp.noisy_totals import NoisyTotals, records_of, variable_of
from reticent.dp.private import Private, receipt
from reticent.dp.reading import Rows, read_rows
from reticent.dp.request import Names
from reticent.io.baskets import Baskets, BasketsLike, Reading
from reticent.io.load import TableLike
from reticent.mine import frequent
from reticent.mine.features import read_table
from reticent.mine.totals import levelwise
from reticent.mine.totals.records import Records, Variable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Itemsets(Private, frequent.Itemsets):
    """Itemsets that may be shared. Each `count`, and the `total`, is noisy."""

    variables: tuple[Variable, ...] = ()
    """The columns that gave items, where a row was a basket."""

    def summary(self) -> str:
        return (
            f"The {self.table.height:,} commonest itemsets of about {self.total:,} baskets, by "
            "noisy counts. Those near the end may owe their place to noise."
        )

    def as_baskets(self, data: BasketsLike) -> Baskets:
        """Other data as baskets, with numbers in the bins that were mined."""
        if not self.variables or isinstance(data, Baskets):
            return super().as_baskets(data)
        table = read_table(cast(TableLike, data), [variable.name for variable in self.variables])
        return replace(
            _row_baskets(Records.read(table, self.variables), self.variables), source=table
        )


def itemsets(
    data: TableLike,
    *,
    top: int,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    columns: Names | None = None,
    item: str | None = None,
    where: Where = (),
    max_length: int = 3,
) -> Itemsets:
    """Find the `top` commonest sets of items.

    Args:
        data: A file or a frame.
        top: The number of sets.
        ledger: The budget, or its path.
        epsilon: The cost of the whole result. Each length up to `max_length` takes a share.
        delta: With one, noise is Gaussian, which is far less for long baskets.
        columns: Each row is a basket of items `column=value`, from these columns; by default, from
            all listed values and numbers. Numbers are cut into the schema's bins.
        item: Or else each person is a basket, of the values of this column in their rows.
        where: Conditions that a row must all meet.
        max_length: The most items in a set.
    """
    require_number("top", top, least=1, most=MAX_PRIVATE_ITEMSETS, whole=True)
    require_number("max_length", max_length, least=1, whole=True)
    ledger, cost = Ledger.open(ledger), Cost.of(epsilon, delta)
    schema = ledger.schema
    wanted = conditions(where, schema)
    if item is not None and (columns is not None or not schema.person):
        raise InputError("`item` needs a schema with a `person`, and goes without `columns`.")
    named = schema.resolve_all(names(columns if item is None else item))
    variables = tuple(filter(None, (variable_of(schema, name) for name in named or schema.columns)))
    if len(variables) < max(len(named), 1) or (
        item and not isinstance(schema.column(item), Listed)
    ):
        raise InputError("Items need `values` in the schema or, among `columns`, bounded numbers.")
    used = [variable.name for variable in variables]

    def read() -> Baskets:
        rows = passing(read_rows(data, schema, [*used, *(c.column for c in wanted)]), wanted)
        if item:
            return _person_baskets(rows, variables[0])
        return _row_baskets(records_of(rows, ()), variables)

    source = NoisyTotals(
        ledger, cost, f"itemsets on {', '.join(used)}", read, 1 if item else schema.most_rows
    )
    found = levelwise.itemsets(
        source,
        items=(variables[0].labels if item else _items(variables)).to_list(),
        top=top,
        max_length=max_length,
        widest=schema.most_rows if item else None,
        kinds=None if item else [at for at, v in enumerate(variables) for _ in v.labels],
    )
    return Itemsets(
        found.table,
        found.total,
        kind="frequent",
        min_count=found.min_count,
        reading=Reading(basket=schema.person, item=used[0]) if item else Reading(),
        variables=() if item else variables,
        **receipt(schema, cost),
    )


def _items(variables: Sequence[Variable]) -> pl.Series:
    items = pl.Series([f"{v.name}={label}" for v in variables for label in v.labels])
    if items.is_duplicated().any():
        raise InputError("Two columns give the same item column=value. Leave one out.")
    return items


def _row_baskets(records: Records, variables: Sequence[Variable]) -> Baskets:
    codes = np.stack([records.codes(variable) for variable in variables], axis=1)
    starts = np.cumsum([0, *(len(variable.labels) for variable in variables[:-1])])
    held = codes != MISSING
    return _baskets(_items(variables), (codes + starts)[held], held.sum(axis=1))


def _person_baskets(rows: Rows, variable: Variable) -> Baskets:
    """Each person's distinct items, capped by a fair choice among them."""
    rows, size = rows.having(variable.name), len(variable.labels)
    pairs = np.unique(np.asarray(rows.people, np.int64) * size + rows.codes[variable.name])
    pairs = pairs[fair_choice((pairs // size).astype(np.int32), rows.schema.most_rows)]
    return _baskets(variable.labels, pairs % size, np.unique(pairs // size, return_counts=True)[1])


def _baskets(labels: pl.Series, items: Ints, lengths: Ints) -> Baskets:
    """With the schema's labels, so that how an item is spelled never depends on who holds it."""
    order = labels.arg_sort().to_numpy()
    codes = np.argsort(order).astype(np.uint32)[items]
    counts = np.bincount(codes, minlength=len(labels))
    return Baskets(np.append(0, np.cumsum(lengths)), codes, labels.gather(order), counts)
