"""A column as one side of a cube: its values and their labels at every level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import as_text, folded, folded_name
from reticent.explore.reading import coded
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import Hierarchy, HierarchyLike
from reticent.hierarchies.ladder import Ladder

Hierarchies: TypeAlias = Mapping[str, HierarchyLike | Sequence[str]]
"""By column, a hierarchy as in a release, or a list of ever coarser columns."""
_CALENDAR = ("months", "quarters", "years")


@dataclass(frozen=True, eq=False)
class Rung:
    """One level of a dimension."""

    name: str
    codes: Codes
    """For each of the dimension's leaves, its label."""
    labels: pl.Series
    """In their natural order."""
    learnt: bool = False
    """Whether a row's label may depend on other rows, as the edges of built-in bands do."""


@dataclass(frozen=True, eq=False)
class Dimension:
    name: str
    leaves: Codes
    """Each row's leaf."""
    rungs: tuple[Rung, ...]
    """Finest first. Above the last, the dimension is left out."""
    kind: str
    """A built-in hierarchy's name, "file" or "columns"."""
    guessed: bool = False
    """Whether other rows may settle how a cell is read, as with 01/02/2024."""

    @property
    def top(self) -> int:
        return len(self.rungs)

    def matching(self, wanted: object, level: int) -> Mask:
        """Which leaves lie under one of the wanted labels."""
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        rung = self.rungs[level]
        # One rule for all labels: a fallback would let one row decide which others are kept.
        known = folded(as_text(rung.labels))
        found = np.zeros(len(known), np.bool_)
        for label in wanted if several else [wanted]:  # type: ignore[attr-defined]
            same = known.eq_missing(folded(as_text(pl.Series([label]))))
            if not same.any():
                dates = ", such as 2024-01-31," * (self.kind == "date" and not level)
                raise InputError(
                    f"No row has {label!r} as its {self.name!r} at the level {rung.name!r}. "
                    f"Check the spelling{dates} and the level."
                )
            found |= same.to_numpy()
        return found[rung.codes]

    def level(self, wanted: int | str) -> int:
        """The level with a number or a name."""
        if isinstance(wanted, str) and not wanted.isdecimal():
            known = [*(rung.name for rung in self.rungs), "all"]
            spelled = [folded_name(name).removesuffix("s") for name in known]
            name = folded_name(wanted).removesuffix("s")
            if self.kind == "date" and name == "day" and "month" in spelled[1:]:
                return 0
            if name not in spelled:
                raise InputError(f"{self.name!r} has no level {wanted!r}. It has {listed(known)}.")
            return spelled.index(name)
        number = int(wanted) if isinstance(wanted, str) else wanted
        require_number(f"The level of {self.name!r}", number, least=0, most=self.top, whole=True)
        return int(number)


def dimensions_of(
    table: Table, columns: Sequence[str], hierarchies: Hierarchies | None
) -> list[Dimension]:
    if not isinstance(hierarchies, Mapping | None):
        raise InputError('hierarchies must be a dict, such as {"city": "cities.csv"}.')
    given = {table.resolve(name): each for name, each in (hierarchies or {}).items()}
    if unused := given.keys() - set(columns):
        raise InputError(f"There is a hierarchy for {listed(unused)}, which is not in use.")
    return [_dimension(table, name, given.get(name)) for name in columns]


def _dimension(table: Table, name: str, hierarchy: HierarchyLike | Sequence[str]) -> Dimension:
    column = coded(table, name)
    if not len(column):
        return Dimension(name, column.codes, (Rung(name, column.codes, column.values),), "category")
    if isinstance(hierarchy, Sequence) and not isinstance(hierarchy, str):
        return _from_columns(table, column, hierarchy)
    ladder = fit(hierarchy, column, keep=_CALENDAR)
    levels = list(ladder.levels)
    if hierarchy is None and ladder.kind == "category":
        del levels[1:]  # Pooling rare categories is for releases, unless it is asked for.
    elif len(levels) > 1 and len(levels[-1].labels) == 1:
        del levels[-1]
    capped = isinstance(hierarchy, Hierarchy) and {hierarchy.top, hierarchy.bottom} != {None}
    iso = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    guessed = ladder.kind == "date" and not column.values.str.contains(iso).all()
    fixed = _CALENDAR if ladder.kind == "date" and not guessed else ()
    values, leaves = _leaves(ladder, table.frame.schema[name])
    rungs = [
        _rung(
            level.description if at else name,
            level.codes[values],
            level.labels if at else _typed(level.labels, table.frame.schema[name]),
            learnt=ladder.kind != "file"
            and (capped or (at > 0 and level.description not in fixed)),
        )
        for at, level in enumerate(levels)
    ]
    return Dimension(name, leaves.take(column.codes), tuple(rungs), ladder.kind, guessed)


def _leaves(ladder: Ladder, dtype: pl.DataType) -> tuple[Ints, Codes]:
    """One of the column's values for each leaf, in natural order, and each value's leaf."""
    order, values = ladder.leaf_order, ladder.column.values
    if ladder.kind == "category" and (dtype.is_numeric() or dtype == pl.Enum):
        order = values.cast(dtype, strict=False).arg_sort(nulls_last=True).to_numpy()
    finest = ladder.levels[0].codes
    first = np.sort(np.unique(finest[order], return_index=True)[1])
    holders = order[first].astype(np.int64)
    return holders, np.argsort(finest[holders]).astype(np.int32)[finest]


def _rung(name: str, codes: Codes, labels: pl.Series, learnt: bool = False) -> Rung:
    """Labels are put in the order of their first leaves."""
    used, first, places = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return Rung(name, np.argsort(order).astype(np.int32)[places], labels[used[order]], learnt)


def _typed(labels: pl.Series, dtype: pl.DataType) -> pl.Series:
    """A frame's numbers and dates stay so, where the labels still are its values."""
    if dtype == pl.Boolean:
        return labels == "true"
    if dtype == pl.Date:
        typed = labels.str.to_date("%Y-%m-%d", strict=False)
    else:
        typed = labels.cast(dtype, strict=False) if dtype.is_numeric() else labels
    return typed if as_text(typed).equals(labels) else labels


def _from_columns(table: Table, column: Encoded, coarser: Sequence[str]) -> Dimension:
    finest = _dimension(table, column.name, None)
    rungs = [finest.rungs[0]]
    for name in map(table.resolve, coarser):
        above, below = _dimension(table, name, None), rungs[-1].codes.take(finest.leaves)
        parent = np.zeros(len(rungs[-1].labels), np.int32)
        parent[below[::-1]] = above.leaves[::-1]
        if len(strays := np.flatnonzero(parent[below] != above.leaves)):
            raise InputError(
                f"{table.origin.name}, row {table.origin.row_number(int(strays[0]))}: an earlier "
                f"row has the same {rungs[-1].name!r} and another {name!r}, so these columns are "
                "no hierarchy. Make the finer values distinct, or use both columns as dimensions."
            )
        rungs.append(Rung(name, parent[rungs[-1].codes], above.rungs[0].labels))
    return Dimension(column.name, finest.leaves, tuple(rungs), "columns", finest.guessed)


def distinct_headers(labels: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Labels as column names that neither repeat nor read as patterns."""
    seen = set(folded(pl.Series(taken, dtype=pl.String)))
    headers = []
    for label, key in zip(labels, folded(pl.Series(labels, dtype=pl.String)), strict=True):
        while key in seen or (label.startswith("^") and label.endswith("$")):
            label, key = f"{label} (value)", f"{key} (value)"
        seen.add(key)
        headers.append(label)
    return headers
