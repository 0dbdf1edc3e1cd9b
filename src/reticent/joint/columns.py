"""Sources of totals for columns that are split between holders.

No holder can run a request's tally here, for none has a whole row. So each source reads what was
asked from the tally's bound arguments, and works out the same totals on shares.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from inspect import getclosurevars
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.core.labels import positions
from reticent.core.limits import MAX_ROWS
from reticent.joint.aligning import Aligned, align, holders_of, owners_of
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.reading import Holding, checked_records, keys_of
from reticent.joint.shares import words
from reticent.joint.summed import Counted, all_counts, no_counts
from reticent.joint.svm import Terms, dense
from reticent.mine.totals.design import Design
from reticent.mine.totals.records import Categorical, Records, Variable
from reticent.mine.totals.source import Request, Totals, fixed

_BLOCK_CELLS = 2**20
# An SVM's terms keep 26 bits, its margins 61, and its shortfalls three limbs of 14.
_TERM, _MARGIN, _LIMB, _LIMBS = 26, 61, 14, 3
_MOST_SVM_ROWS = 2 ** (62 - _TERM - _LIMB) - 1


@dataclass(frozen=True, eq=False)
class Shared:
    party: Party
    k: int
    answer: Callable[[Any], Ints]
    """The opened totals for a request's tally."""
    counted: Counted = all_counts

    def total(self, request: Request[Any]) -> Totals:
        values = self.answer(request.tally)
        self.party.note(request.name, request.size, self.counted(values), self.k)
        return Totals(values)


Opening: TypeAlias = Callable[[Party], Shared]
Coding: TypeAlias = Callable[[Records, Any], np.ndarray]


def prepared(
    holding: Holding,
    variables: Sequence[Variable],
    coding: Coding,
    *,
    needed: Sequence[Variable] = (),
    most_rows: int = MAX_ROWS,
) -> Callable[[Party], Aligned]:
    """Code this holder's variables as columns of whole numbers; rows lacking a `needed` one go."""
    key, holders = str(holding.job.key), holders_of(holding.job, [v.name for v in variables])
    held = [variable for variable in variables if holders[variable.name] == holding.name]
    table = holding.table(key, *(variable.name for variable in held))
    keys, records = keys_of(table, key, unique=True), checked_records(table, held)
    kept = np.ones(records.count, np.bool_)
    for variable in set(held) & set(needed):
        kept &= records.present(variable)
    blocks = [np.zeros((records.count, 0), np.int64), *(coding(records, v) for v in held)]
    empty = Records(0, {variable.name: np.zeros(0, np.int32) for variable in variables})
    owners = owners_of(holders, {v.name: coding(empty, v).shape[1] for v in variables})
    own, listed = np.hstack(blocks)[kept], keys.to_text().filter(kept).to_list()
    return lambda party: align(party, listed, own, owners, most_rows=most_rows)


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


def class_counts(holding: Holding, target: Categorical, features: Sequence[Variable]) -> Opening:
    aligned = prepared(
        holding,
        [*features, target],
        lambda records, variable: _one_hot(records, variable, missing=variable is not target),
    )
    starts = np.cumsum([0, *(len(feature.labels) + 1 for feature in features)])

    def answer(rows: Aligned, tally: Any) -> Ints:
        paths: list[tuple[tuple[int, int], ...]] = [()]
        if part_of := getclosurevars(tally).nonlocals["part_of"]:
            nodes, _, growing = part_of.args
            paths = [nodes[at].path for at in growing]
        tests = [[starts[f] + slot for f, slot in path] for path in paths]
        classes = starts[-1] + np.arange(len(target.values))
        conditions = np.array([[*test, column] for test in tests for column in classes])
        return rows.shares.open_numbers(_counts(rows, np.arange(starts[-1]), conditions).ravel())

    return lambda party: Shared(party, holding.job.k, partial(answer, aligned(party)))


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
    return lambda party: align(party, keys.values.to_list(), own, owners, most_rows=MAX_ROWS)


def agreed(rows: Aligned, numbers: Floats) -> Words:
    """Public factors of shares. Holders' floats may differ in the last bit, and these must not."""
    party = rows.shares.party
    whole = np.rint(numbers).astype(np.int64).tolist()
    return words(party.announce(party.holders[0], "factors", whole))


def slopes(holding: Holding, terms: Terms) -> Opening:
    def coding(records: Records, variable: Variable) -> np.ndarray:
        if variable is terms.target:
            return 2 * records.codes(variable)[:, None] - 1
        return np.asarray(np.rint(dense(Design((variable,)), records)[:, 1:] * 2**_TERM), np.int64)

    used = [terms.target, *terms.design.features]
    aligned = prepared(holding, used, coding, needed=used, most_rows=_MOST_SVM_ROWS)

    def answer(rows: Aligned, signed: Words, tally: Any) -> Ints:
        shares, (weights, gain) = rows.shares, tally.args
        bound = 2 ** int(agreed(rows, np.ceil(np.log2([1 + np.abs(weights).sum()])))[0])
        margins = signed @ agreed(rows, weights / bound * 2 ** (_MARGIN - _TERM))
        excess = margins - shares.known(2**_MARGIN // bound)
        short = -shares.times(shares.negative(excess), excess)
        limbs = []
        for place in range(1, _LIMBS + 1):
            limbs.append(shares.shifted(short, bits := _MARGIN - place * _LIMB))
            short = short - (limbs[-1] << bits)
        sums = shares.cross(np.stack(limbs[::-1], axis=1), signed)
        pull = shares.open_numbers(
            reduce(lambda low, high: high + shares.shifted(low, _LIMB), sums)
        )
        return fixed(pull / 2 ** (_TERM + _LIMB) * bound * gain)

    def source(party: Party) -> Shared:
        rows = aligned(party)
        # A row that some holder lacks gets the sign 0, and so pulls on nothing.
        signs = rows.shares.times(rows.present, rows.cells[:, :1])
        signed = np.hstack([signs << _TERM, rows.shares.times(signs, rows.cells[:, 1:])])
        return Shared(party, holding.job.k, partial(answer, rows, signed), no_counts)

    return source
