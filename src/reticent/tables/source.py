"""The rows behind a table: whose they are, where they fall, and what they add."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.hierarchies.hierarchy import Hierarchy, HierarchyLike, builtin_named
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers
from reticent.report.words import count
from reticent.tables.dimensions import TOTAL, Dimension, dimension

VALUE = "value"
_EXACT_DIGITS = 15

Spans: TypeAlias = str | Sequence[str] | Sequence[Sequence[str]]
"""The columns of one table, or a list of such lists for several."""


@dataclass(frozen=True, eq=False)
class Amounts:
    """Numbers as whole units of their last decimal place, so that every sum is exact."""

    units: Floats
    decimals: int = 0

    def spell(self, units: float) -> str:
        return f"{Decimal(int(units)).scaleb(-self.decimals):f}"


@dataclass(frozen=True, eq=False)
class Source:
    dimensions: list[Dimension]
    spans: list[tuple[int, ...]]
    """The dimensions of each table."""
    people: People
    amounts: Amounts
    summed: str | None
    """The column that is summed; None where rows are counted."""
    notes: tuple[str, ...]
    stand_ins: tuple[Ints, int] | None = None
    """Where the rows were reduced: the people whom each code stands for, and the rows in all."""

    @property
    def heads(self) -> int:
        return self.people.count if self.stand_ins is None else int(self.stand_ins[0].sum())

    @property
    def columns(self) -> list[str]:
        return [each.name for each in self.dimensions]

    def attested(self, labels: pl.DataFrame) -> Mask:
        """Which cells are the total of a label that enough people are known to hold."""
        named = sum((column != TOTAL).to_numpy().astype(int) for column in labels)
        sides = zip(labels, self.dimensions, strict=True)
        known = [column.is_in(list(side.attested)).to_numpy() for column, side in sides]
        return np.asarray(np.any(known, axis=0) & (named == 1))


def spans_of(by: Spans) -> list[tuple[str, ...]]:
    given = names(by)  # type: ignore[arg-type]
    spans = [given] if all(isinstance(each, str) for each in given) else list(map(names, given))
    if not all(spans):
        raise InputError("Name at least one column for each table (by).")
    return spans


def read_source(
    data: TableLike,
    by: Spans,
    summed: str | None,
    hierarchies: Mapping[str, HierarchyLike] | None,
    person: str | None,
    one_row_per_person: bool,
    least: int = 1,
    public_labels: Sequence[str] = (),
) -> Source:
    """Categories of fewer than `least` people are merged, unless their labels are public."""
    wanted = spans_of(by)
    expected = [name for span in wanted for name in span] + list(names(summed) + names(person))
    table = load(data, expect=expected)
    spans = [[table.resolve(name) for name in span] for span in wanted]
    columns = list(dict.fromkeys(name for span in spans for name in span))
    trees = {table.resolve(name): tree for name, tree in (hierarchies or {}).items()}
    summed = None if summed is None else table.resolve(summed)
    notes = table.notes
    if summed is not None and (column := table.column(summed)).has_missing:
        table = table.take(np.flatnonzero(column.present))
        notes += (f"Left out {count(len(column) - len(table), 'row')} with no {summed!r}.",)
    if not len(table):
        raise InputError(f"There are no rows to tabulate in {table.origin.name}.")
    people = people_of(table, person, one_row_per_person)
    for name, use in ((people.column, "identifies people"), (summed, "is summed")):
        if name in columns:
            raise InputError(f"{name!r} {use}, so its values cannot label a table's cells.")
    if VALUE in columns:
        raise InputError(f"A table's own numbers go in a column {VALUE!r}. Rename yours.")
    if unused := trees.keys() - columns:
        raise InputError(f"There is a hierarchy for {listed(unused)}, which is in no table.")
    public = {table.resolve(name) for name in names(public_labels)}
    public |= {name for name, tree in trees.items() if _lists_labels(tree)}
    holders = {name: None if name in public or least < 2 else people.codes for name in columns}
    return Source(
        [dimension(table.column(name), trees.get(name), holders[name], least) for name in columns],
        [tuple(sorted({columns.index(name) for name in span})) for span in spans],
        people,
        Amounts(np.ones(len(table))) if summed is None else _contributions(table, summed),
        summed,
        notes,
    )


def _lists_labels(hierarchy: HierarchyLike) -> bool:
    if isinstance(hierarchy, Hierarchy):
        return hierarchy.tree is not None
    return hierarchy is not None and builtin_named(hierarchy) is None


def read_amounts(column: Encoded) -> Amounts:
    numbers = parse_numbers(column.values)
    if numbers.has_nulls():
        place = column.where(numbers.is_null().arg_true()[0])
        raise InputError(f"{place}: this is not a number. Correct it or remove the row.")
    values = numbers.to_numpy()
    total = float(np.abs(values) @ column.counts)
    if total >= 10**_EXACT_DIGITS:
        raise InputError(
            f"The sum of {column.name!r} has more than {_EXACT_DIGITS} digits, too many to add "
            "exactly. State it in a larger unit, such as thousands."
        )
    most = _EXACT_DIGITS - len(str(int(total)))
    fitting = (d for d in range(most) if np.allclose(values.round(d), values, 1e-15, 0))
    decimals = next(fitting, most)
    return Amounts(np.rint(values * 10**decimals)[column.codes], decimals)


def _contributions(table: Table, name: str) -> Amounts:
    column = table.column(name)
    amounts = read_amounts(column)
    if (negative := amounts.units < 0).any():
        raise InputError(
            f"{column.where(column.codes[negative.argmax()])}: a contribution is negative, and the "
            "rules hold only for amounts from 0 up. Tabulate gains and losses as two columns."
        )
    return amounts
