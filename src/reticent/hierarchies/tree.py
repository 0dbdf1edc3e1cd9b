"""A user's own hierarchy: checked once, and kept as codes so that fitting it is quick."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.columns import factorize
from reticent.core.errors import InputError
from reticent.core.limits import MAX_HIERARCHY_LEAVES, MAX_HIERARCHY_LEVELS
from reticent.core.text import as_text, folded


@dataclass(frozen=True, eq=False)
class Tree:
    """Leaves are numbered as in `labels[0]`: sorted, with the missing value last."""

    source: str
    labels: tuple[pl.Series, ...]
    """Each level's distinct labels."""
    codes: tuple[Codes, ...]
    """For each level, each leaf's label."""
    rows: Ints
    """The row in which each leaf first stands."""

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[int, Sequence[str | None]]], source: str) -> Self:
        if len(rows) > MAX_HIERARCHY_LEAVES:
            raise InputError(
                f"There are more than {MAX_HIERARCHY_LEAVES:,} rows in {source}. Use a built-in "
                "hierarchy, or coarsen the column first."
            )
        depths = [_depth(cells) for _, cells in rows]
        if not any(depths):
            raise InputError(f"There are no rows in {source}. It needs one row per value.")
        if max(depths) > MAX_HIERARCHY_LEVELS:
            raise InputError(
                f"There are more than {MAX_HIERARCHY_LEVELS} levels in {source}. It needs one "
                "row per value, with the levels as columns."
            )
        usual = Counter(filter(None, reversed(depths))).most_common(1)[0][0]
        filled = [row for row, depth in zip(rows, depths, strict=True) if depth]
        for (number, _), depth in zip(rows, depths, strict=True):
            if depth not in (0, usual):
                raise InputError(
                    f"{source}, row {number}: the row fills {depth} of the columns where others "
                    f"fill {usual}. Give every value a label at every level (repeat a label if "
                    "need be), and remove titles and notes."
                )
        columns = [
            as_text(pl.Series([cells[level] for _, cells in filled], dtype=pl.String))
            for level in range(usual)
        ]
        leaves, *above = (column for column in columns if column.count())
        numbers = np.array([number for number, _ in filled])
        return cls._from_columns([leaves, *map(_one_spelling, above)], numbers, source)

    @classmethod
    def _from_columns(cls, columns: Sequence[pl.Series], rows: Ints, source: str) -> Self:
        levels = [factorize(column) for column in columns]
        leaves = levels[0][0]
        first = np.unique(leaves, return_index=True)[1]
        for level, (codes, labels) in enumerate(levels[1:], start=1):
            if (differs := codes != codes[first][leaves]).any():
                row = differs.argmax()
                raise InputError(
                    f"{source}, rows {rows[first[leaves[row]]]} and {rows[row]}: one value has "
                    f"two different labels in column {level + 1}. Keep one of the rows."
                )
            if (blank := (codes == labels.count()) & (leaves < levels[0][1].count())).any():
                raise InputError(
                    f"{source}, row {rows[blank.argmax()]}, column {level + 1}: the label is "
                    "empty. Give every value a label at every level."
                )
        return cls(
            source,
            tuple(labels for _, labels in levels),
            tuple(codes[first] for codes, _ in levels),
            rows[first],
        )

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def leaves_under(self) -> tuple[Ints, ...]:
        return tuple(np.bincount(codes) for codes in self.codes)

    def path(self, leaf: int) -> list[str | None]:
        """A leaf's label at each level."""
        return [self.labels[level][int(codes[leaf])] for level, codes in enumerate(self.codes)]

    def only(self, kept: Mask) -> Self:
        columns = [column.filter(kept) for column in self._columns()]
        return self._from_columns(columns, self.rows[kept], self.source)

    def with_missing(self, missing: Sequence[str]) -> Self:
        """The tree in which these texts, as leaves or as labels of their own, are missing."""
        if not missing or not (absent := self.labels[0].is_in(missing).fill_null(True)).any():
            return self
        columns = []
        for column in self._columns():
            blank = set(missing) - set(column.filter(~absent).unique())
            columns.append(column.replace(list(blank), None) if blank else column)
        return self._from_columns(columns, self.rows, self.source)

    def _columns(self) -> list[pl.Series]:
        return [self.labels[level].gather(codes) for level, codes in enumerate(self.codes)]

    def __str__(self) -> str:
        sizes = ", ".join(f"{len(labels):,}" for labels in self.labels)
        paths = [self.path(leaf) for leaf in np.argsort(self.rows)[:5]]
        return "\n".join(
            [
                f"Hierarchy of {len(self):,} values; labels at each level: {sizes}",
                *("  " + " > ".join(label or "(missing)" for label in path) for path in paths),
                *(["  ..."] if len(self) > len(paths) else []),
            ]
        )


def _one_spelling(labels: pl.Series) -> pl.Series:
    """Labels typed in another case or spacing take the commonest spelling; Aa and aa stay two."""
    words = labels.unique().drop_nulls()
    words = words.filter(words.str.len_chars() > 3)
    words = words.filter(folded(words).is_duplicated())
    if words.is_empty():
        return labels
    rows = Counter(labels.filter(labels.is_in(words.to_list())))
    words = pl.Series(sorted(rows, key=lambda word: (rows[word], word)))
    commonest = dict(zip(folded(words), words, strict=True))
    return labels.replace(words, folded(words).replace(commonest))


def _depth(cells: Sequence[str | None]) -> int:
    """The number of cells up to the last one that is filled."""
    depth = len(cells)
    while depth and not (cells[depth - 1] or "").strip():
        depth -= 1
    return depth
