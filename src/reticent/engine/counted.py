"""The frequency set of a large table, as a table whose every line stands for some rows.

People who have one row and read alike share a line. Someone with several rows has a line for
each, under a code. Hierarchies, privacy models and searches take it like any other table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded, Origin
from reticent.core.errors import InputError
from reticent.core.limits import MAX_FREQUENCY_LINES
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.engine.grouping import FEWER_VALUES, MARK, PERSON, ROWS, too_many, totals, with_people
from reticent.engine.large import Large

_FEWER_REPEATS = (
    " People with several rows are counted one by one: keep one row of each, or split the table "
    "by region."
)


@dataclass(frozen=True, eq=False)
class Lines(Origin):
    repeats: Ints = field(kw_only=True)
    """The rows that each line stands for."""

    def take(self, rows: Ints) -> Self:
        return replace(self, repeats=self.repeats[rows])


@dataclass(frozen=True, eq=False)
class CountedColumn(Encoded):
    @cached_property
    def counts(self) -> Ints:
        return rows_by(self.codes, len(self.values), cast("Lines", self.origin).repeats)

    def where(self, code: int) -> str:
        return f"{self.origin.name}, column {self.name!r}"


@dataclass(frozen=True, eq=False)
class CountedTable(Table):
    def column(self, name: str) -> Encoded:
        found = super().column(name)
        if not isinstance(found, CountedColumn):
            found = CountedColumn(found.name, found.codes, found.values, found.origin)
            self._encoded[found.name] = found
        return found


@dataclass(frozen=True, eq=False)
class CountedPeople(People):
    """The people of one line share a code, so there are fewer codes than `count`."""

    repeats: Ints = field(kw_only=True)

    @cached_property
    def rows(self) -> Ints:
        return np.bincount(self.codes)

    @property
    def one_row_each(self) -> bool:
        return bool(self.rows.max(initial=0) <= 1)

    @property
    def weights(self) -> Floats:
        return super().weights * self.repeats


def repeats_of(rows: People | Origin) -> Ints | None:
    """None where every line is one row."""
    return rows.repeats if isinstance(rows, CountedPeople | Lines) else None


def rows_by(codes: Codes, size: int, repeats: Ints | None, chosen: Mask | None = None) -> Ints:
    """The rows under each code, among the chosen lines."""
    if chosen is not None:
        codes, repeats = codes[chosen], None if repeats is None else repeats[chosen]
    return np.bincount(codes, repeats, size).astype(np.int64, copy=False)


@dataclass(frozen=True, eq=False)
class Frequencies:
    table: CountedTable
    """It has all the source's columns. Those that were not counted are empty."""
    people: CountedPeople
    marks: pl.Series
    """The sum of `marks_of` over each line's rows."""
    visits: pl.DataFrame
    """The `ROWS` of each `PERSON` who has several, under the hash of their id."""


def marks_of(block: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """A number for each row's cells. Its sums show if rows were changed, lost or doubled."""
    if not columns:
        return pl.zeros(block.height, pl.UInt64, eager=True).alias(MARK)
    return (block[list(columns)].hash_rows() // 2**32).alias(MARK)


def frequencies(
    large: Large, columns: Sequence[str], person: str | None, marked: Sequence[str] = ()
) -> Frequencies:
    """Count the combinations of some columns on the engine. `marked` ones stay there."""
    keys = [*dict.fromkeys(columns), PERSON]
    blocks = large.blocks([*columns, *marked, *filter(None, [person])])
    if person is not None:
        blocks, marked = with_people(blocks, person, large.name), [*marked, PERSON]

    def counted(block: pl.DataFrame) -> pl.DataFrame:
        who = pl.lit(None, pl.UInt64).alias(PERSON) if person is None else pl.col(PERSON)
        one = pl.lit(1, pl.Int64).alias(ROWS)
        return block.select(*keys[:-1], who, one, marks_of(block, marked))

    blocks, way_out = blocks.map(counted), FEWER_VALUES
    if person is not None:
        several = pl.when(pl.col(PERSON).is_duplicated()).then(pl.col(PERSON).hash())
        blocks = blocks.together([PERSON]).map(lambda block: block.with_columns(several))
        way_out += _FEWER_REPEATS
    lines = totals(blocks, keys, way_out)
    if lines.is_empty():
        raise InputError(f"There are no rows in {large.name}.")
    visits = lines.drop_nulls(PERSON).group_by(PERSON).agg(pl.col(ROWS).sum())
    if visits[ROWS].sum() > MAX_FREQUENCY_LINES:
        raise too_many(way_out)
    if visits.height:
        lines = _one_for_each_visit(lines)
    alone, repeats = lines[PERSON].is_null().to_numpy(), lines[ROWS].to_numpy().copy()
    codes = lines[PERSON].rank("dense").fill_null(1).to_numpy().astype(np.int32) - 1
    codes[alone] = visits.height + np.arange(np.count_nonzero(alone))
    heads = visits.height + int(repeats[alone].sum())
    people = CountedPeople(codes, heads, person, repeats=repeats)
    return Frequencies(counted_table(large, lines, repeats), people, lines[MARK], visits)


def counted_table(large: Large, lines: pl.DataFrame, repeats: Ints) -> CountedTable:
    frame = lines.with_columns(pl.lit(None).alias(n) for n in large.columns if n not in lines)
    return CountedTable(frame[large.columns], Lines(large.name, repeats=repeats))


def _one_for_each_visit(lines: pl.DataFrame) -> pl.DataFrame:
    copies = np.where(lines[PERSON].is_null().to_numpy(), 1, lines[ROWS].to_numpy())
    source = np.repeat(np.arange(lines.height), copies)
    is_first = pl.Series(np.diff(source, prepend=-1) > 0)
    return lines[source].with_columns(
        pl.when(pl.col(PERSON).is_null()).then(ROWS).otherwise(1).alias(ROWS),
        pl.when(is_first).then(MARK).otherwise(0).alias(MARK),
    )
