"""What the methods share that first put rows into groups, and then give each group its labels.

A partition is a group number for each row of a pool. Groups that fail the standard are dropped.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded, factorize
from reticent.core.grouping import group
from reticent.protect.problem import Problem, Recoded, Recoding
from reticent.protect.tally import Census

Cutter = Callable[[Codes, Mask, Mask], tuple[Mask, Ints]]
"""Given a partition, which groups to cut and the columns that each may not use: the rows that
leave their group, and the column along which each group is cut, or -1."""


class Pool:
    """The rows that may be released, in an order that owes nothing to the source's."""

    def __init__(self, problem: Problem, key: Floats | Ints) -> None:
        """`key` is made from each input row's quasi values."""
        self.problem = problem
        self.k = int(problem.standard.k)
        self.only_counts = problem.people.one_row_each and not problem.sensitive
        """Whether any k rows make a class, so that kernels need no judge."""
        rows = np.flatnonzero(problem.candidates)
        if self.only_counts:
            self.rows: Ints = rows[np.argsort(key[rows])]
            self.census = Census(np.ones(len(rows), np.int64), ((),))
            return
        ties = [problem.people.codes, *(each.column.codes for each in problem.sensitive)]
        self.rows = rows[np.lexsort([each[rows] for each in (*ties, key)])]
        place = np.zeros(problem.rows_in, np.int32)  # The other rows count for nothing.
        place[self.rows] = np.arange(len(rows))
        self.census = problem.census().regroup(place, len(rows))

    def __len__(self) -> int:
        return len(self.rows)

    def fails(self, groups: Codes, size: int = 0) -> Mask:
        """For each group, of `size` at the least."""
        size = max(size, int(groups.max()) + 1)
        return self.problem.judge.rule(self.census.regroup(groups, size)).fails

    def passing(self, groups: Codes) -> Mask:
        """For each row."""
        return ~self.fails(groups).take(groups)

    def in_input(self, chosen: Mask) -> Mask:
        rows = np.zeros(self.problem.rows_in, np.bool_)
        rows[self.rows[chosen]] = True
        return rows

    def tolerates(self, kept: Mask) -> bool:
        return bool(kept.any()) and self.problem.tolerates(self.in_input(kept))

    def classes(self, columns: Sequence[Encoded]) -> Codes:
        """The partition into rows that read the same."""
        codes = [np.zeros(len(self), np.int32), *(c.codes.take(self.rows) for c in columns)]
        return group(codes, [1, *(len(column.values) for column in columns)]).ids

    def written(self, source: Encoded, labels: pl.Series, codes: Codes, kept: Mask) -> Encoded:
        """A column in which the kept rows read `labels[codes]`, and all others `*`."""
        every = np.full(self.problem.rows_in, len(labels), np.int32)
        every[self.rows[kept]] = codes
        if len(codes) < len(every):
            labels = labels.extend_constant("*", 1)
        ranks, values = factorize(labels)
        return Encoded(source.name, ranks.take(every), values, source.origin)

    def answer(
        self, best: Codes | None, coarsest: Codes, write: Callable[[Codes, Mask], Recoded]
    ) -> Recoding | None:
        """Label the groups that pass, by `write(their numbers, their rows)`.

        Groups that read the same are one class. If its people then all share a sensitive value,
        it goes, and labels are made anew so that none owes anything to a dropped row.
        """
        for groups in (coarsest,) if best is None else (best, coarsest):
            kept = self.passing(groups)
            while self.tolerates(kept):
                recoded = write(renumbered(groups[kept]), kept)
                if self.only_counts:
                    return Recoding((recoded,), optimal=False)
                passing = self.passing(2 * self.classes(recoded.labels) + kept)
                if passing[kept].all():
                    return Recoding((recoded,), optimal=False)
                kept &= passing
        return None


def renumbered(groups: Codes) -> Codes:
    """The same partition without unused numbers."""
    return group([groups], [int(groups.max()) + 1]).ids


def divided(pool: Pool, groups: Codes, columns: int, cutter: Cutter, least: int) -> Codes:
    """Cut groups of at least `least` rows in two, again and again, while both parts pass."""
    is_open = ~pool.fails(groups)
    barred = np.zeros((len(is_open), columns), np.bool_)
    while (is_open := is_open & (np.bincount(groups, minlength=len(is_open)) >= least)).any():
        leaving, along = cutter(groups, is_open, barred)
        is_open = cut = along >= 0
        if not pool.only_counts:
            fails = pool.fails(2 * groups + leaving, 2 * len(cut)).reshape(-1, 2).any(axis=1)
            barred[cut & fails, along[cut & fails]] = True
            cut = cut & ~fails
            barred[cut] = False
        new = len(cut) + np.cumsum(cut, dtype=np.int32) - 1
        groups = np.where(leaving & cut.take(groups), new.take(groups), groups)
        is_open, barred = np.append(is_open, cut[cut]), np.vstack([barred, barred[cut]])
    return groups


def traded(pool: Pool, groups: Codes, trade: Callable[[Codes, Codes], None]) -> Codes:
    """Let `trade(groups, partners)` move rows between groups, and undo what breaks a model.

    A group may trade while its partner is -1. Unless the pool `only_counts`, it trades once, and
    the two groups then name each other.
    """
    fails = pool.fails(groups)
    partners = np.where(fails, np.arange(len(fails)), -1).astype(np.int32)
    after = groups.copy()
    trade(after, partners)
    if pool.only_counts:
        return after
    fails = pool.fails(after, len(fails))
    undone = fails | fails.take(partners)
    return np.where(undone.take(groups), groups, after)
