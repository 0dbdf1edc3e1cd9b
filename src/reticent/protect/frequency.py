"""The frequency set: distinct combinations of quasi values with their totals, at any levels."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.grouping import Groups, group
from reticent.hierarchies.ladder import Ladder
from reticent.protect import _frequency
from reticent.protect.tally import Census

Entry = TypeVar("Entry", np.int32, np.int64)

_STORED_SETS = 256
_STORED_CELLS = 20_000_000
_WIDE_COMBINATIONS = 32


class Cells:
    """Groups of rows that read the same at some levels."""

    def __init__(self, census: Census, finer_values: Codes, members: Codes | None = None) -> None:
        self.census = census
        self._values = finer_values
        self._members = members

    def pick(self, groups: Ints) -> Codes:
        """For the given groups, one member's value in each column, as columns x groups."""
        at = groups.astype(np.int32) if self._members is None else self._members.take(groups)
        return _frequency.members(self._values, at)

    @property
    def values(self) -> Codes:
        # Gathered late, since most sets are never rolled up further.
        if self._members is not None:
            self._values, self._members = _frequency.members(self._values, self._members), None
        return self._values


class LevelTable(Generic[Entry]):
    """One number for each column, level and value, flattened for kernels."""

    def __init__(self, tables: Sequence[Sequence[NDArray[Entry]]]) -> None:
        self.entries: NDArray[Entry] = np.concatenate([row for column in tables for row in column])
        lengths = by_level([[len(row) for row in column] for column in tables])
        self.starts: Ints = np.cumsum(lengths).reshape(lengths.shape) - lengths
        """Where the entries of each column and level begin."""


def by_level(numbers: Sequence[Sequence[int] | Ints]) -> Ints:
    """As a table of columns x levels, with at least one 0 after each column's last level."""
    table = np.zeros((len(numbers), max(map(len, numbers)) + 1), np.int64)
    for row, own in zip(table, numbers, strict=True):
        row[: len(own)] = own
    return table


class FrequencySet:
    """Counts classes at any levels, from the smallest set counted before that can serve."""

    def __init__(self, ladders: Sequence[Ladder], rows: Census) -> None:
        columns = [ladder.column for ladder in ladders]
        cells = group([c.codes for c in columns], [len(c.values) for c in columns])
        values = np.stack([column.codes.take(cells.first) for column in columns])
        self._cells = cells
        self.finest = Cells(rows.regroup(cells.ids, cells.size), values)
        self._labels = LevelTable([[level.codes for level in l.levels] for l in ladders])
        self._label_counts = by_level([[len(level.labels) for level in l.levels] for l in ladders])
        self._nested = np.array([ladder.nested for ladder in ladders], np.int64)
        self._wide = _widest(ladders)
        self._wide_sets: dict[bytes, Cells] = {}
        capacity = max(2, min(_STORED_SETS, _STORED_CELLS * 8 // (len(columns) * cells.size)))
        self._stored = [self.finest] * capacity
        self._stored_levels = np.zeros((capacity, len(columns)), np.int64)
        self._stored_sizes = np.full(capacity, cells.size)
        self._turn = 0

    def classify(self, cells: Cells, levels: Ints) -> Groups:
        """The class of each of the cells."""
        labels = self._labels
        return Groups(
            *_frequency.classify(
                cells.values, levels, labels.entries, labels.starts, self._label_counts
            )
        )

    def classify_rows(self, levels: Ints) -> Groups:
        classes = self.classify(self.finest, levels)
        return Groups(classes.ids.take(self._cells.ids), self._cells.first.take(classes.first))

    def rows_in(self, chosen_cells: Mask) -> Mask:
        return chosen_cells.take(self._cells.ids)

    def at(self, levels: Ints) -> Cells:
        """The classes at the given levels."""
        slot = _frequency.best_source(self._stored_levels, self._stored_sizes, levels, self._nested)
        source = self._stored[slot]
        wide = self._wide_set(levels)
        if len(wide.census) < self._stored_sizes[slot]:
            source = wide
        classes = self._roll_up(source, levels)
        if 2 * len(classes.census) < len(wide.census):
            self._turn = self._turn % (len(self._stored) - 1) + 1
            self._stored[self._turn] = classes
            self._stored_levels[self._turn] = levels
            self._stored_sizes[self._turn] = len(classes.census)
        return classes

    def _wide_set(self, levels: Ints) -> Cells:
        """The set with only the widest columns coarsened, which many nodes have in common."""
        wide_levels = levels * self._wide
        key = wide_levels.tobytes()
        if key not in self._wide_sets:
            slot = _frequency.best_source(
                self._stored_levels, self._stored_sizes, wide_levels, self._nested
            )
            cells = self._roll_up(self._stored[slot], wide_levels)
            shrinks = 4 * len(cells.census) < 3 * len(self.finest.census)
            self._wide_sets[key] = cells if shrinks else self.finest
        return self._wide_sets[key]

    def _roll_up(self, source: Cells, levels: Ints) -> Cells:
        class_of, first = self.classify(source, levels)
        return Cells(source.census.regroup(class_of, len(first)), source.values, first)


def _widest(ladders: Sequence[Ladder]) -> Ints:
    """Mark the columns with most values, while their levels have few combinations."""
    wide = np.zeros(len(ladders), np.int64)
    combinations = 1
    for column in np.argsort([-len(ladder.column.values) for ladder in ladders], kind="stable"):
        combinations *= len(ladders[column].levels)
        if combinations > _WIDE_COMBINATIONS:
            break
        wide[column] = 1
    return wide
