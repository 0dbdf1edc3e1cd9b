"""Perturbed records in one pile, with no trace of whose each is.

Each holder adds each of its records to three random rows of a table. In the secure sum of the
tables, a row with one record spells it out, and taking that record away frees further rows.
"""

import math

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_CELLS
from reticent.core.randomness import random_words
from reticent.dp.responses import Response
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.results import Outcome, Play, rows_of
from reticent.joint.sums import SumProtocol, add_up
from reticent.mine.totals.contingency import slots

_WAYS = 3


class _Direct(Response):
    """A pooled record is made of values, however many there are to choose from."""

    @property
    def direct(self) -> bool:
        return True


def pool(holding: Holding) -> Play:
    job, features = holding.job, holding.features
    epsilon = (job.noise.epsilon if job.noise else math.nan) / (job.max_rows_per_person or 1)
    responses = [_Direct(len(f.labels) + 1, epsilon / len(features)) for f in features]
    records = holding.records(features)
    own = np.column_stack(
        [r.randomize(slots(records, f)) for r, f in zip(responses, features, strict=True)]
    )

    def play(party: Party) -> Outcome:
        pile = pooled(party, own, job.protocol)
        party.note("the perturbed records", len(pile))
        labels = (feature.labels.extend_constant(None, 1) for feature in features)
        table = pl.DataFrame([each.gather(at) for each, at in zip(labels, pile.T, strict=True)])
        kept = {f.name: 1 - response.lie for f, response in zip(features, responses, strict=True)}
        return Outcome(table, {"chance_unchanged": kept, "rows": rows_of(table)})

    return play


def pooled(party: Party, own: Ints, protocol: SumProtocol) -> Ints:
    """All holders' rows of small whole numbers, sorted."""
    count = int(add_up(party, np.array([len(own)]), "records", protocol=protocol)[0])
    part, width = count // 2 + 16, 1 + _WAYS + own.shape[1]
    if _WAYS * part * width > MAX_JOINT_CELLS:
        raise InputError("There are too many records to pool. Use fewer rows or columns.")
    while True:
        draws = random_words(_WAYS * len(own)).reshape(-1, _WAYS)
        places = (draws % part).astype(np.int64) + part * np.arange(_WAYS)
        table = np.zeros((_WAYS * part, width), np.int64)
        _enter(table, np.column_stack([np.ones(len(own), np.int64), places, own]))
        table = add_up(party, table.ravel(), "pile", protocol=protocol).reshape(table.shape).copy()
        found = [table[:0]]
        while len(alone := np.unique(table[table[:, 0] == 1], axis=0)):
            found.append(alone)
            _enter(table, alone, -1)
        # Rarely some records block each other, and all holders draw their places again.
        if not table.any():
            pile = np.vstack(found)[:, 1 + _WAYS :]
            return np.asarray(pile[np.lexsort(pile.T[::-1])])


def _enter(table: Ints, entries: Ints, sign: int = 1) -> None:
    for places in entries[:, 1 : 1 + _WAYS].T:
        np.add.at(table, places, sign * entries)
