"""Who was dropped: the share of its rows that each group lost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.columns import Encoded
from reticent.hierarchies.ladder import Ladder
from reticent.report.words import count

_MOST_CATEGORIES = 300
_MOST_BANDS = 24
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class GroupDrops:
    column: str
    groups: list[str]
    rows: Ints
    dropped: Ints


def is_grouping(column: Encoded) -> bool:
    """Whether a column's values are few enough, and words enough, to be groups of people."""
    size = len(column.values)
    return size <= _MOST_BANDS or (size <= 60 and _in_words(column))


def _in_words(column: Encoded) -> bool:
    return any(value[0].isalpha() for value in column.values.head(_MOST_CATEGORIES) if value)


def groups_of(ladder: Ladder) -> Encoded:
    """A quasi column's categories; or, for numbers, dates and codes, its first broad bands."""
    words = ladder.kind == "category" or (ladder.kind == "file" and _in_words(ladder.column))
    most = _MOST_CATEGORIES if words else _MOST_BANDS
    sizes = [len(level.labels) for level in ladder.levels]
    return ladder.at(next((at for at, size in enumerate(sizes) if size <= most), len(sizes) - 1))


def drop_rates(groups: Encoded, dropped_rows: Ints) -> GroupDrops:
    dropped = np.bincount(groups.codes[dropped_rows], minlength=len(groups.values))
    names = [value or "(blank)" for value in groups.values.to_list()]
    return GroupDrops(groups.name, names, groups.counts, dropped)


def vanished(columns: Sequence[GroupDrops]) -> list[str]:
    """A sentence for each column in which whole groups were dropped."""
    sentences = []
    for column in columns:
        gone = np.flatnonzero((column.dropped == column.rows) & (column.rows > 0))
        gone = gone[np.argsort(-column.rows[gone], kind="stable")]
        named = [f"{column.groups[at]} ({count(column.rows[at], 'row')})" for at in gone]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED:] = [f"and {len(named) - _MOST_NAMED:,} more"]
        if named:
            sentences.append(f"Dropped entirely, by {column.column}: {', '.join(named)}.")
    return sentences
