"""The rows of a large table, capped and counted where they lie. Noise is never drawn there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.dp.reading import Rows, cells_for, coded, read_rows
from reticent.dp.schema import Schema
from reticent.engine.blocks import Blocks
from reticent.engine.grouping import PERSON, block_totals, person_keys
from reticent.engine.large import streamed

_FEWER = "Ask for fewer groups or columns."


@dataclass(frozen=True, eq=False)
class LargeRows:
    """In blocks that each hold all the rows of their people."""

    blocks: Blocks
    read: Callable[[pl.DataFrame], Rows]
    empty: Rows
    """What is public: the schema, the headers and the separator."""

    @classmethod
    def of(cls, data: Any, schema: Schema, columns: Sequence[str]) -> Self:
        large = streamed(data)
        separator = large.separator
        stored = {n: c.name for n, c in cells_for(large.header, schema, columns).columns.items()}
        blocks = (large.blocks if large.missing else large.stored)(list(stored.values()))
        if schema.person:
            person = stored[schema.person]
            keyed = blocks.map(lambda b: b.with_columns(person_keys(b[person])).drop_nulls(PERSON))
            blocks = keyed.together([PERSON]).map(lambda block: block.drop(PERSON))

        def read(block: pl.DataFrame) -> Rows:
            cells = replace(cells_for(block, schema, columns), separator=separator)
            return coded(cells, schema, columns)

        empty = replace(read_rows(large.header, schema, columns), separator=separator)
        return cls(blocks, read, empty)

    def lines(self, tally: Callable[[Rows], pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame:
        """The sum of each block's lines by their keys."""
        read = self.read
        return block_totals(self.blocks.map(lambda block: tally(read(block))), keys, _FEWER)

    def summed(self, tally: Callable[[Rows], Sequence[Ints]]) -> list[Ints]:
        """The sum of each block's arrays, whose shapes are public."""
        sums = [np.zeros(np.shape(part), np.int64) for part in tally(self.empty)]

        def filled(rows: Rows) -> pl.DataFrame:
            flat = np.concatenate([np.ravel(part) for part in tally(rows)]).astype(np.int64)
            return pl.DataFrame({"at": (at := np.flatnonzero(flat)), "sum": flat[at]})

        whole = np.zeros(sum(part.size for part in sums), np.int64)
        if (found := self.lines(filled, ["at"])).height:
            whole[found["at"].to_numpy()] = found["sum"].to_numpy()
        parts = np.split(whole, np.cumsum([part.size for part in sums])[:-1])
        return [part.reshape(own.shape) for part, own in zip(parts, sums, strict=True)]
