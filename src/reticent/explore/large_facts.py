"""The finest cells of a cube, added up on the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.engine.choosing import refuse
from reticent.engine.counted import counted_table
from reticent.engine.grouping import FEWER_VALUES, ROWS, gathered
from reticent.engine.large import Large
from reticent.explore.dimensions import Hierarchies, dimensions_of
from reticent.explore.facts import Facts
from reticent.explore.measures import HOLISTIC, Measure, Moments, added
from reticent.explore.reading import numbers_of

_ALL = ("min", "std")
_PARTS = ("filled", "total", "squares", "low", "high")


def large_facts(
    large: Large,
    columns: Sequence[str],
    hierarchies: Hierarchies | None,
    measures: Sequence[Measure],
    person: str | None,
) -> Facts:
    asked: dict[str, object] = {f"a cube's {m.function}": m.function in HOLISTIC for m in measures}
    refuse(asked | {"a cube's count of people": person})
    given = hierarchies.values() if isinstance(hierarchies, Mapping) else ()
    coarser = [n for each in given if isinstance(each, list | tuple) for n in each]
    keys = list(dict.fromkeys([*columns, *map(large.header.resolve, coarser)]))
    measured = list(dict.fromkeys(measure.column for measure in measures))
    origin = replace(large.header.origin, name=f"a block of {large.name}")

    def merged(lines: pl.DataFrame, moments: Mapping[str, Moments]) -> pl.DataFrame:
        earliest = pl.first().first().over(keys).rank("dense")
        cells = lines[keys].with_row_index("\tline").select(earliest).to_series()
        ids, first = cells.to_numpy().astype(np.int64) - 1, cells.arg_unique()
        rows = pl.Series(ROWS, added(lines[ROWS].to_numpy(), ids, len(first)))
        stored = [c for n, own in moments.items() for c in _stored(n, own.merged(ids, len(first)))]
        return lines[keys][first].with_columns(rows, *stored)

    def of_rows(block: pl.DataFrame) -> pl.DataFrame:
        table = Table(block, origin)
        moments = {name: Moments.of_rows(numbers_of(table, name), _ALL) for name in measured}
        return merged(block.with_columns(pl.lit(1, pl.Int64).alias(ROWS)), moments)

    def of_lines(lines: pl.DataFrame) -> pl.DataFrame:
        return merged(lines, {name: _restored(name, lines) for name in measured})

    blocks = large.blocks([*keys, *measured]).map(of_rows).together(keys).map(of_lines)
    if (lines := gathered(blocks, FEWER_VALUES)).is_empty():
        raise InputError(f"There are no rows in {large.name}.")
    table = counted_table(large, lines, lines[ROWS].to_numpy())
    bare = Facts.gather(table, dimensions_of(table, columns, hierarchies), (), None)
    if clash := {measure.name for measure in measures} & set(columns):
        raise InputError(f"The result has a column {min(clash)!r} of its own. Rename yours.")
    ids, size = bare.cell_of_row, len(bare.counts)
    return replace(
        bare,
        measures=tuple(measures),
        counts=added(lines[ROWS].to_numpy(), ids, size),
        moments={name: _restored(name, lines).merged(ids, size) for name in measured},
    )


def _stored(name: str, moments: Moments) -> list[pl.Series]:
    assert moments.ends is not None
    empty = pl.Series(moments.filled == 0)
    ends = [pl.Series(end).set(empty, None) for end in moments.ends]
    parts = [*map(pl.Series, (moments.filled, moments.total, moments.squares)), *ends]
    return [cells.alias(f"\t{part} {name}") for part, cells in zip(_PARTS, parts, strict=True)]


def _restored(name: str, lines: pl.DataFrame) -> Moments:
    filled, total, squares, low, high = (lines[f"\t{part} {name}"] for part in _PARTS)
    # `of_rows` turns whole numbers into floats before their sum could overflow.
    sums = pl.Series(Moments.of_rows(total, ()).total)
    lows, highs = (Moments.of_rows(end.cast(sums.dtype), _ALL).ends for end in (low, high))
    assert lows is not None
    assert highs is not None
    return Moments(filled.to_numpy(), sums.to_numpy(), squares.to_numpy(), (lows[0], highs[1]))
