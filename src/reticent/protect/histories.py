"""Sorting rows that a reader can join: units stand or fall with all who share their history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.grouping import KEY_SPACE, Groups, group, number_keys
from reticent.core.randomness import permutation
from reticent.protect.criteria import Judge
from reticent.protect.frequency import FrequencySet
from reticent.protect.linkage import Linkage
from reticent.protect.objectives import Outcome
from reticent.protect.problem import Problem
from reticent.protect.tally import Census

Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Shown:
    """A table of an earlier release. Its eligible rows are those that it showed."""

    problem: Problem
    classes: Groups
    has_quasi: bool


def _mixed(words: Hashes) -> Hashes:
    """Scramble, so that sums tell multisets apart. The checker compares them exactly."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(factor)
    return words ^ (words >> np.uint64(31))


def _numbered(words: Hashes) -> Groups:
    return Groups(*number_keys(words.view(np.int64), KEY_SPACE))


class _Rows:
    """One table's rows as members of units."""

    def __init__(self, problem: Problem, at: int, linkage: Linkage, has_quasi: bool) -> None:
        self.eligible = problem.candidates
        self.people = linkage.people[at]
        self.units = linkage.unit_of_person[self.people]
        self._at = at
        self._linkage = linkage
        self._tells = has_quasi or linkage.history != "person-columns"
        # Where rows are joined, k is counted in units and only the sensitive models are left.
        skipped = 0 if linkage.history == "set" else 1
        self._judge = Judge(problem.rows_in, problem.judge.criteria[skipped:])
        self._census = self._judge.census().only(self.eligible)

    def colours(self, classes: Groups) -> Hashes:
        """A word for each row's label; 0 for a row that adds nothing to its unit's history."""
        telling = self.eligible & self._tells
        if self._linkage.history != "multiset":
            owner = np.where(telling, self.people + 1, 0)
            sizes = [classes.size, len(self._linkage.unit_of_person) + 1]
            first = np.zeros(len(telling), np.bool_)
            first[group([classes.ids, owner], sizes).first] = True
            telling = telling & first
        labels = np.arange(1, classes.size + 1, dtype=np.uint64) + np.uint64(self._at << 32)
        return np.asarray(_mixed(labels).take(classes.ids) * telling)

    def _fails(self, census: Census) -> Mask:
        return np.asarray(self._judge.rule(census).fails & (census.rows > 0))

    def failing(self, classes: Groups, histories: Groups) -> Mask:
        """The histories that fail a model as a whole, or within one class."""
        if not self._judge.criteria:
            return np.zeros(histories.size, np.bool_)
        history = histories.ids.take(self.units)
        cells = group([history, classes.ids], [histories.size, classes.size])
        census = self._census.regroup(cells.ids, cells.size)
        history_of_cell = history.take(cells.first)
        failing = self._fails(census.regroup(history_of_cell, histories.size))
        failing[history_of_cell[self._fails(census)]] = True
        return failing

    def in_failing_class(self, classes: Groups, present: Mask) -> Codes:
        """Units in a class that fails although each history in it passes, which is rare."""
        if not self._judge.criteria:
            return self.units[:0]
        shown = present.take(self.units) & self.eligible
        census = self._census.only(shown).regroup(classes.ids, classes.size)
        return self.units[self._fails(census).take(classes.ids) & shown]


class HistorySorter:
    drops_whole_classes = False

    def __init__(
        self, problems: Sequence[Problem], linkage: Linkage, earlier: Sequence[Shown] = ()
    ) -> None:
        self.problems = tuple(problems)
        self._linkage = linkage
        self._k = problems[0].standard.k
        self._now = [_Rows(p, at, linkage, bool(p.quasi)) for at, p in enumerate(problems)]
        self._earlier = [
            (_Rows(shown.problem, at, linkage, shown.has_quasi), shown.classes)
            for at, shown in enumerate(earlier, start=len(problems))
        ]
        self._frequencies = [
            FrequencySet([q.ladder for q in p.quasi], Judge(p.rows_in, ()).census())
            if p.quasi
            else None
            for p in problems
        ]
        self._rows_of_unit = sum(
            np.bincount(rows.units[rows.eligible], minlength=linkage.units) for rows in self._now
        )
        self._past = np.zeros(linkage.units, np.uint64)
        for rows, classes in self._earlier:
            np.add.at(self._past, rows.units, rows.colours(classes))
        self._past = _mixed(self._past)
        self._pasts = _numbered(self._past)
        self._lots = permutation(linkage.units) if earlier else None

    def past_holds(self) -> bool:
        """Whether the earlier releases' own histories meet the standard."""
        failing = np.bincount(self._pasts.ids) < self._k
        for rows, classes in self._earlier:
            failing |= rows.failing(classes, self._pasts)
        return not (failing.take(self._pasts.ids) & (self._past != 0)).any()

    def _classes(self, levels: Ints) -> list[Groups]:
        classes = []
        for problem, frequencies in zip(self.problems, self._frequencies, strict=True):
            own, levels = np.split(levels, [len(problem.quasi)])
            if frequencies is None:
                classes.append(Groups(np.zeros(problem.rows_in, np.int32), np.zeros(1, np.int32)))
            else:
                classes.append(frequencies.classify_rows(own))
        return classes

    def _signatures(self, classes: Sequence[Groups]) -> Hashes:
        colours = [rows.colours(own) for rows, own in zip(self._now, classes, strict=True)]
        for key in self._linkage.keys:
            # A row is also known by the rows that share its key, such as one visit's.
            around = np.zeros(len(key.values) + 1, np.uint64)
            for (at, _), codes in key.columns.items():
                np.add.at(around, codes, colours[at])
            around[-1] = 0
            for (at, _), codes in key.columns.items():
                telling = colours[at] != 0
                colours[at] = _mixed(colours[at] + _mixed(around[codes])) * telling
        signatures = np.ones(self._linkage.units, np.uint64)
        for rows, own in zip(self._now, colours, strict=True):
            np.add.at(signatures, rows.units, own)
        return signatures

    def _settle(self, classes: Sequence[Groups], limit: float) -> tuple[Mask, int]:
        """The units that can be shown, and the rows doomed. It stops early past `limit` rows."""
        signatures = self._signatures(classes)
        present = np.asarray(self._rows_of_unit > 0)
        doomed, extra = None, 1
        while True:
            histories = _numbered(self._past + _mixed(signatures * present))
            sharing = np.bincount(histories.ids)
            failing = sharing < self._k
            if doomed is None:
                doomed = int(self._rows_of_unit @ failing.take(histories.ids))
                if doomed > limit:
                    return present & ~failing.take(histories.ids), doomed
            for rows, own in self._earlier:
                failing |= rows.failing(own, histories)
            exposed = failing.take(histories.ids) & ~present & (self._past != 0)
            for rows, own in zip(self._now, classes, strict=True):
                failing |= rows.failing(own, histories)
            leaving = failing.take(histories.ids) & present
            if not leaving.any():
                for rows, own in zip(self._now, classes, strict=True):
                    leaving[rows.in_failing_class(own, present)] = True
            if not leaving.any() and exposed.any():
                leaving = self._cover(exposed, present, sharing.take(histories.ids), extra)
                extra *= 2
            present = present & ~leaving
            if not leaving.any() or self._rows_of_unit @ ~present > limit:
                return present, doomed

    def _cover(self, exposed: Mask, present: Mask, company: Ints, extra: int) -> Mask:
        """Others with the same past to withhold, so that those who left do not stand out."""
        past = self._pasts.ids
        gone = np.bincount(past[exposed], minlength=self._pasts.size)
        wanted = np.where(gone > 0, np.maximum(self._k - gone, extra), 0)
        candidates = np.flatnonzero(present & (wanted.take(past) > 0))
        assert self._lots is not None
        order = np.lexsort((self._lots[candidates], -company[candidates], past[candidates]))
        candidates = candidates[order]
        turn = np.arange(len(candidates)) - np.searchsorted(past[candidates], past[candidates])
        leaving = np.zeros(len(present), np.bool_)
        leaving[candidates[turn < wanted[past[candidates]]]] = True
        return leaving

    def outcome(self, levels: Ints) -> Outcome:
        classes = self._classes(levels)
        present, doomed = self._settle(classes, sum(p.allowance for p in self.problems))
        sizes, lost = [], []
        for rows, own in zip(self._now, classes, strict=True):
            gone = rows.eligible & ~present.take(rows.units)
            sizes.append(np.bincount(own.ids[rows.eligible], minlength=own.size))
            lost.append(np.bincount(own.ids[gone], minlength=own.size))

        def values_of(chosen: Ints) -> Codes:
            values, start = [], 0
            for problem, own in zip(self.problems, classes, strict=True):
                ours = (start <= chosen) & (chosen < start + own.size)
                members = own.first.take(chosen - start, mode="clip")
                values += [
                    np.where(ours, q.ladder.column.codes[members], -1) for q in problem.quasi
                ]
                start += own.size
            return np.stack(values)

        all_lost = np.concatenate(lost)
        return Outcome(np.concatenate(sizes), all_lost, int(all_lost.sum()), doomed, values_of)

    def kept(self, levels: Ints) -> list[Mask]:
        present, _ = self._settle(self._classes(levels), np.inf)
        return [rows.eligible & present.take(rows.units) for rows in self._now]
