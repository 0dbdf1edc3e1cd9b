"""A large table as the source of synthetic rows: its marginals are counted on the engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from typing import Any, Self

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.labels import MISSING
from reticent.dp.bounding import bounded
from reticent.dp.columns import Bounded
from reticent.dp.large_rows import LargeRows
from reticent.dp.reading import Rows
from reticent.dp.schema import Schema
from reticent.dp.synthesis.axes import Axis, decimal_places
from reticent.dp.synthesis.marginals import Clique, Coded

_CELLS_A_PASS, _CLIQUES_A_PASS = 5_000_000, 1_000
_SMALL_MARGINAL = 20_000


@dataclass(frozen=True, eq=False)
class Tallied(Coded):
    """A table that lies elsewhere. A pass over it counts many marginals, as most will be asked for.

    Each pass caps people afresh. Any one marginal comes from one pass, and is never counted again.
    """

    source: LargeRows
    cells_of: Callable[[Rows], list[Codes]]
    rows: int
    _counts: dict[Clique, Ints] = field(default_factory=dict, init=False)

    @property
    def height(self) -> int:
        return self.rows

    def counts(self, clique: Clique) -> Ints:
        if clique not in self._counts:
            alike = combinations(range(len(self.sizes)), len(clique))
            others = (
                c for c in alike if c not in self._counts and self.cells(c) <= _SMALL_MARGINAL
            )
            wanted = [clique, *islice(others, _CLIQUES_A_PASS)]
            self.count(
                wanted[: np.searchsorted(np.cumsum([*map(self.cells, wanted)]), _CELLS_A_PASS) + 1]
            )
        return self._counts[clique]

    def count(self, cliques: Sequence[Clique]) -> None:
        cells_of, sizes, cliques = self.cells_of, self.sizes, list(dict.fromkeys(cliques))

        def tally(rows: Rows) -> list[Ints]:
            table = Coded(cells_of(rows), sizes)
            return [table.counts(clique) for clique in cliques]

        self._counts.update(zip(cliques, self.source.summed(tally), strict=True))

    def recoded(self, codes: Sequence[Codes], sizes: tuple[int, ...]) -> Self:
        finer = self.cells_of
        return replace(
            self,
            sizes=sizes,
            cells_of=lambda rows: [
                new.take(old) for new, old in zip(codes, finer(rows), strict=True)
            ],
        )


@dataclass(frozen=True, eq=False)
class LargeSource:
    """What a first pass found. It is made before the charge, so a faulty file costs nothing."""

    rows: LargeRows
    count: int
    capped: int
    blank: dict[str, int]
    places: dict[str, Ints]
    """For each column of numbers, the `decimal_places` of its capped rows."""

    @classmethod
    def read(cls, data: Any, schema: Schema, columns: Sequence[str]) -> Self:
        source = LargeRows.of(data, schema, columns)
        names = list(source.empty.codes)
        numbers = {n: column for n in names if isinstance(column := schema.column(n), Bounded)}

        def tally(rows: Rows) -> list[Ints]:
            kept = bounded(rows)
            blank = [np.count_nonzero(rows.codes[name] == MISSING) for name in names]
            places = [decimal_places(kept.codes[name], column) for name, column in numbers.items()]
            return [np.array([rows.count, rows.count - kept.count]), np.array(blank), *places]

        (count, capped), blank, *places = source.summed(tally)
        blanks = dict(zip(names, blank.tolist(), strict=True))
        return cls(source, int(count), int(capped), blanks, dict(zip(numbers, places, strict=True)))

    @property
    def schema(self) -> Schema:
        return self.rows.empty.schema

    @property
    def headers(self) -> dict[str, str]:
        return self.rows.empty.headers

    @property
    def separator(self) -> str | None:
        return self.rows.empty.separator

    def in_cells(self, axes: Sequence[Axis], *, capped: bool = True) -> Tallied:
        def cells_of(rows: Rows) -> list[Codes]:
            codes = (bounded(rows) if capped else rows).codes.values()
            return [axis.cells(own) for axis, own in zip(axes, codes, strict=True)]

        sizes = tuple(axis.size for axis in axes)
        return Tallied([], sizes, self.rows, cells_of, self.count - self.capped * capped)
