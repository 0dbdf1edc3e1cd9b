"""A column as one side of a cube: its values and their labels at every level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import as_text, folded, folded_name
from reticent.engine.counted import CountedTable
from reticent.explore.codes import coded, is_typed, spellings, value_codes
from reticent.explore.reading import only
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


class Fitted(NamedTuple):
    """What a hierarchy adds to a dimension's leaves."""

    coarser: tuple[Rung, ...] = ()
    kind: str = "category"
    """A built-in hierarchy's name, "file" or "columns"."""
    guessed: bool = False
    """Whether other rows may settle how a cell is read, as with 01/02/2024."""


@dataclass(frozen=True, eq=False)
class Dimension:
    name: str
    leaves: Codes
    """Each row's leaf."""
    finest: Rung
    above: Fitted | Table
    """A table holds the column, whose built-in hierarchy is fitted when it is first needed."""

    @cached_property
    def fitted(self) -> Fitted:
        if isinstance(self.above, Fitted):
            return self.above
        full = _under(self.above, coded(self.above, self.name), None)
        theirs = np.zeros(len(self.finest.labels), np.int32)
        theirs[self.leaves] = full.leaves
        coarser = tuple(replace(rung, codes=rung.codes[theirs]) for rung in full.fitted.coarser)
        return full.fitted._replace(coarser=coarser)

    @property
    def rungs(self) -> tuple[Rung, ...]:
        """Finest first. Above the last, the dimension is left out."""
        return (self.finest, *self.fitted.coarser)

    def rung(self, level: int) -> Rung:
        return self.rungs[level] if level else self.finest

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
                dates = ", such as 2024-01-31," * (self.fitted.kind == "date" and not level)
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
            if self.fitted.kind == "date" and name == "day" and "month" in spelled[1:]:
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
    table.encoded(name for name in columns if table.frame[name].dtype == pl.String)
    return [_dimension(table, name, given.get(name)) for name in columns]


def _dimension(table: Table, name: str, hierarchy: HierarchyLike | Sequence[str]) -> Dimension:
    if isinstance(hierarchy, Sequence) and not isinstance(hierarchy, str):
        return _from_columns(table, name, hierarchy)
    cells = table.frame[name]
    if not len(cells) or (hierarchy is None and is_typed(cells)):
        leaves, values = value_codes(table, name)
        kept = table if isinstance(table, CountedTable) else only(table, [name])
        return Dimension(name, leaves, _own(name, values), kept if len(cells) else Fitted())
    column = coded(table, name)
    if hierarchy is None and cells.dtype != pl.Enum and not column.values.str.contains(r"\d").any():
        codes, words = spellings(column)
        leaves = np.append(codes, len(words)).astype(np.int32).take(column.codes)
        words = words.extend_constant(None, 1) if column.has_missing else words
        return Dimension(name, leaves, _own(name, words), Fitted())
    return _under(table, column, hierarchy)


def _own(name: str, labels: pl.Series) -> Rung:
    return Rung(name, np.arange(len(labels), dtype=np.int32), labels)


def _under(table: Table, column: Encoded, hierarchy: HierarchyLike) -> Dimension:
    name = column.name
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
    above = Fitted(tuple(rungs[1:]), ladder.kind, guessed)
    return Dimension(name, leaves.take(column.codes), rungs[0], above)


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


def _from_columns(table: Table, column: str, coarser: Sequence[str]) -> Dimension:
    own = _dimension(table, column, None)
    rungs = [own.finest]
    for name in map(table.resolve, coarser):
        above, below = _dimension(table, name, None), rungs[-1].codes.take(own.leaves)
        parent = np.zeros(len(rungs[-1].labels), np.int32)
        parent[below[::-1]] = above.leaves[::-1]
        if len(strays := np.flatnonzero(parent[below] != above.leaves)):
            raise InputError(
                f"{table.origin.name}, row {table.origin.row_number(int(strays[0]))}: an earlier "
                f"row has the same {rungs[-1].name!r} and another {name!r}, so these columns are "
                "no hierarchy. Make the finer values distinct, or use both columns as dimensions."
            )
        rungs.append(Rung(name, parent[rungs[-1].codes], above.finest.labels))
    guessed = isinstance(own.above, Fitted) and own.above.guessed
    return replace(own, above=Fitted(tuple(rungs[1:]), "columns", guessed))


def distinct_headers(labels: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Labels as column names that neither repeat nor read as patterns."""
    seen, headers = set(map(folded_name, taken)), []
    for label in labels:
        key = folded_name(label)
        while key in seen or (label.startswith("^") and label.endswith("$")):
            label, key = f"{label} (value)", f"{key} (value)"
        seen.add(key)
        headers.append(label)
    return headers
