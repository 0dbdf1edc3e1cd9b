"""Sources of totals for columns that are split between holders.

No holder can run a request's tally here, for none has a whole row. So each source reads what was
asked from the tally's bound arguments, and works out the same totals on shares.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.labels import positions
from reticent.joint.aligning import Aligned, align, holders_of, prepared
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.reading import Holding, keys_of
from reticent.mine.totals.contingency import ClassCounts
from reticent.mine.totals.records import Categorical, Records, Variable
from reticent.mine.totals.source import Request, Totals

_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Shared:
    party: Party
    k: int
    answer: Callable[[Any], Ints]
    """The opened totals for a request's tally."""

    def total(self, request: Request[Any]) -> Totals:
        values = self.answer(request.tally)
        self.party.note(request.name, request.size, values, self.k)
        return Totals(values)


Opening: TypeAlias = Callable[[Party], Shared]


def _one_hot(records: Records, variable: Variable, *, missing: bool = False) -> np.ndarray:
    values = np.array([*range(len(variable.labels)), *[-1] * missing])
    return np.asarray(records.codes(variable)[:, None] == values)


def _counts(rows: Aligned, columns: Ints, conditions: Ints) -> Words:
    """Shares of the number of rows with a 1 in each column and in all of each condition's."""
    counts = np.zeros((len(columns), len(conditions)), np.uint64)
    height = max(1, _BLOCK_CELLS // (len(columns) + len(conditions)))
    # Conditions that start alike share the product of their start.
    steps, places = [], np.zeros(len(conditions), np.int64)
    for column in conditions.T:
        pairs, places = np.unique(np.column_stack([places, column]), axis=0, return_inverse=True)
        steps.append(pairs.T)
    for start in range(0, len(rows.cells), height):
        cells, met = rows.cells[start : start + height], rows.present[start : start + height]
        for earlier, column in steps:
            met = rows.shares.times(met[:, earlier], cells[:, column])
        counts += rows.shares.cross(cells[:, columns], met)[:, places]
    return counts


def class_counts(
    holding: Holding, target: Categorical, features: Sequence[Variable]
) -> Callable[[Party], Callable[[ClassCounts], Words]]:
    """What gives a holder its shares of such counts."""
    aligned = prepared(
        holding,
        [*features, target],
        lambda records, variable: _one_hot(records, variable, missing=variable is not target),
    )
    starts = np.cumsum([0, *(len(feature.labels) + 1 for feature in features)])
    classes = starts[-1] + np.arange(len(target.values))

    def counts(rows: Aligned, asked: ClassCounts) -> Words:
        tests = [[starts[f] + slot for f, slot in path] for path in asked.paths]
        conditions = np.array([[*test, column] for test in tests for column in classes])
        return _counts(rows, np.arange(starts[-1]), conditions).ravel()

    return lambda party: partial(counts, aligned(party))


def supports(holding: Holding, features: Sequence[Variable], items: Sequence[Any]) -> Opening:
    aligned = prepared(holding, features, _one_hot) if features else _baskets(holding)
    place = {item: at for at, item in enumerate(items)}

    def answer(rows: Aligned, tally: Any) -> Ints:
        if not isinstance(tally, partial):
            return rows.shares.open_numbers(rows.present.sum(axis=0))
        sets = np.array([[place[item] for item in each] for each in tally.args[0].to_list()])
        prefixes, prefix = np.unique(sets[:, :-1], axis=0, return_inverse=True)
        lasts, last = np.unique(sets[:, -1], return_inverse=True)
        return rows.shares.open_numbers(_counts(rows, lasts, prefixes)[last, prefix])

    return lambda party: Shared(party, holding.job.k, partial(answer, aligned(party)))


def _baskets(holding: Holding) -> Callable[[Party], Aligned]:
    """From a table with a row for each key and item."""
    job = holding.job
    key, item = str(job.key), job.item or "item"
    holders = holders_of(job, [str(name) for name in job.items])
    held = pl.Series([name for name in holders if holders[name] == holding.name], dtype=pl.String)
    table = holding.table(key, item)
    keys, places = (
        keys_of(table, key, unique=False),
        positions(table.frame[table.resolve(item)], held),
    )
    own = np.zeros((len(keys.values), len(held)), np.bool_)
    own[keys.codes[places >= 0], places[places >= 0]] = True
    owners = list(holders.values())
    return lambda party: align(party, keys.values.to_list(), own, owners)
