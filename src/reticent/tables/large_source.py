"""The source of a table whose rows are too many to load.

The rules ask only how many people a cell has, and what its largest contributors hold. So each
inner cell keeps those, and everyone who is also in another cell. A few stand-ins share the rest.
A stand-in can only look larger than those it replaces, so no cell is judged safer than it is.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.limits import MAX_FREQUENCY_LINES
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.engine.blocks import Blocks
from reticent.engine.counted import CountedTable, Lines
from reticent.engine.grouping import PERSON, ROWS, gathered, too_many, with_people
from reticent.engine.large import Large, streamed
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.report.words import count
from reticent.tables.rules import Rules
from reticent.tables.source import Amounts, Source, Spans, _contributions, read_source, spans_of

_UNITS, _HEADS, _POOLED = "\tunits", "\theads", "\tpooled"
_STAND_INS = 50
_EXACT_UNITS = 10**15
_WAY_OUT = (
    "People with rows in several cells are counted one by one: use fewer columns or coarser "
    "categories, or tabulate one region at a time."
)


def read_large_source(
    data: Any,
    by: Spans,
    summed: str | None,
    hierarchies: Mapping[str, HierarchyLike] | None,
    person: str | None,
    one_row_per_person: bool,
    rules: Rules,
    public_labels: Sequence[str],
) -> Source:
    large = streamed(data)
    columns = list(dict.fromkeys(large.header.resolve(n) for span in spans_of(by) for n in span))
    person = people_of(large.header, person, one_row_per_person).column
    summed = None if summed is None else large.header.resolve(summed)
    for name, use in ((person, "identifies people"), (summed, "is summed")):
        if name in columns:
            raise InputError(f"{name!r} {use}, so its values cannot label a table's cells.")
    decimals, blank = (0, 0) if summed is None else _decimals(large, summed)
    largest = max(2, int(rules.dominance[0]) if rules.dominance else 0)

    def thinned(block: pl.DataFrame) -> pl.DataFrame:
        alone = pl.col(PERSON).is_null() & ~pl.col(_POOLED)
        rank = pl.when(alone).then(_UNITS).rank("ordinal", descending=True).over(columns)
        block = block.with_columns(
            (pl.col(_POOLED) | (rank > largest).fill_null(False)).alias(_POOLED)
        )
        rest = block.filter(_POOLED).group_by(*columns, PERSON, _POOLED).sum()
        return pl.concat([block.filter(~pl.col(_POOLED)), rest[block.columns]])

    shares = _shares(large, columns, person, summed, decimals)
    lines = gathered(shares.map(thinned).together(columns).map(thinned), _WAY_OUT)
    if lines.is_empty():
        raise InputError(f"There are no rows to tabulate in {large.name}.")
    judges_amounts = rules.p_percent or rules.dominance
    parts = _STAND_INS * largest if judges_amounts else 0
    lines = _with_stand_ins(lines.sort(lines.columns), max(parts, int(rules.min_count)))
    table = CountedTable(
        lines[[*columns, PERSON]], Lines(large.name, repeats=lines[ROWS].to_numpy())
    )
    source = read_source(
        table, by, None, hierarchies, PERSON, False, rules.min_count, public_labels
    )
    heads = np.zeros(source.people.count, np.int64)
    heads[source.people.codes] = lines[_HEADS].to_numpy()
    return replace(
        source,
        people=replace(source.people, column=person, ids=None),
        amounts=Amounts(lines[_UNITS].cast(pl.Float64).to_numpy(), decimals),
        summed=summed,
        notes=(f"Left out {count(blank, 'row')} with no {summed!r}.",) if blank else (),
        stand_ins=(heads, int(lines[ROWS].sum())),
    )


def _amounts(cells: pl.Series, source: str) -> Amounts:
    lines = Lines(source, repeats=np.ones(len(cells), np.int64))
    table: Table = CountedTable(cells.to_frame(), lines)
    return _contributions(table, cells.name)


def _decimals(large: Large, summed: str) -> tuple[int, int]:
    """The decimal places in which the whole column adds up exactly, and its empty cells."""
    source = large.name

    def measured(block: pl.DataFrame) -> pl.DataFrame:
        cells = block[summed].drop_nulls()
        found = _amounts(cells, source) if len(cells) else Amounts(np.zeros(0))
        total = float(found.units.sum()) / 10**found.decimals
        return pl.DataFrame(
            {"places": found.decimals, "total": total, "blank": len(block) - len(cells)}
        )

    found = list(large.blocks([summed]).map(measured).results())
    total = sum(each["total"].item() for each in found)
    if total >= _EXACT_UNITS:
        raise InputError(
            f"The sum of {summed!r} has too many digits to add exactly. State it in a larger unit, "
            "such as thousands."
        )
    room = round(math.log10(_EXACT_UNITS)) - len(str(int(total)))
    places = max((each["places"].item() for each in found), default=0)
    return min(places, room), sum(each["blank"].item() for each in found)


def _shares(
    large: Large, columns: list[str], person: str | None, summed: str | None, decimals: int
) -> Blocks:
    """What each person adds to each inner cell. `PERSON` is null for those who are in one."""
    source, blocks = large.name, large.blocks([*columns, *filter(None, (person, summed))])
    if summed is not None:
        blocks = blocks.map(lambda block: block.drop_nulls(summed))
    if person is not None:
        blocks = with_people(blocks, person, source)
    one = pl.lit(1, pl.Int64)

    def in_units(block: pl.DataFrame) -> pl.DataFrame:
        units = one
        if summed is not None:
            found = _amounts(block[summed], source)
            exact = np.rint(found.units * 10.0 ** (decimals - found.decimals))
            units = pl.lit(pl.Series(exact.astype(np.int64)))
        who = pl.col(PERSON) if person else pl.lit(None, pl.UInt64).alias(PERSON)
        return block.select(*columns, who, units.alias(_UNITS), one.alias(ROWS))

    blocks = blocks.map(in_units)
    if person is not None:
        several = pl.when(pl.col(PERSON).is_duplicated()).then(pl.col(PERSON).hash())
        blocks = blocks.together([PERSON]).map(
            lambda block: block.group_by(*columns, PERSON).sum().with_columns(several)
        )
    return blocks.map(lambda b: b.with_columns(one.alias(_HEADS), pl.lit(False).alias(_POOLED)))


def _with_stand_ins(lines: pl.DataFrame, most: int) -> pl.DataFrame:
    """Each pooled line in equal parts, and a number for every person and stand-in."""
    parts = np.minimum(lines[_HEADS].to_numpy(), most)
    if parts.sum() > MAX_FREQUENCY_LINES:
        raise too_many(_WAY_OUT)
    line = np.repeat(np.arange(len(parts)), parts)
    turn, among = np.arange(len(line)) - (np.cumsum(parts) - parts)[line], parts[line]
    lines = lines[line]
    split = [pl.Series(n, (lines[n].to_numpy() + turn) // among) for n in (_UNITS, ROWS, _HEADS)]
    number = (
        pl.col(PERSON).rank("dense").cast(pl.Int64).fill_null(pl.int_range(pl.len()) + pl.len() + 1)
    )
    return lines.with_columns(*split, number)
