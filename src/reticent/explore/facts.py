"""The finest cells of a cube, from which every coarser view is added up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.explore.codes import cells_of
from reticent.explore.dimensions import Dimension
from reticent.explore.measures import (
    HOLISTIC,
    Measure,
    Moments,
    added,
    holistic,
    holistic_input,
)
from reticent.explore.reading import numbers_of

COUNT, PEOPLE = "count", "people"


@dataclass(frozen=True, eq=False)
class Facts:
    source: Table
    dimensions: dict[str, Dimension]
    measures: tuple[Measure, ...]
    cell_of_row: Ints
    leaves: dict[str, Codes]
    """By dimension, each cell's leaf."""
    counts: Ints
    moments: dict[str, Moments]
    row_values: dict[str, pl.Series]
    """By the name of a holistic measure, what it reads."""

    @classmethod
    def gather(
        cls,
        source: Table,
        dimensions: Sequence[Dimension],
        measures: Sequence[Measure],
        person: str | None,
    ) -> Self:
        made = [COUNT, *([PEOPLE] if person else []), *(measure.name for measure in measures)]
        if clash := {each.name for each in dimensions} & set(made):
            raise InputError(f"The result has a column {listed(clash)} of its own. Rename yours.")
        sizes = [len(each.finest.labels) for each in dimensions]
        ids, first = cells_of([each.leaves for each in dimensions], sizes, len(source))
        moments = {}
        for column in {m.column for m in measures if m.function not in HOLISTIC}:
            functions = [measure.function for measure in measures if measure.column == column]
            rows = Moments.of_rows(numbers_of(source, column), functions)
            moments[column] = rows.merged(ids, len(first))
        values = {m.name: holistic_input(source, m) for m in measures if m.function in HOLISTIC}
        if person is not None:
            values[PEOPLE] = pl.Series(people_of(source, person, False).codes)
        return cls(
            source,
            {each.name: each for each in dimensions},
            tuple(measures),
            ids,
            {each.name: each.leaves[first] for each in dimensions},
            np.bincount(ids, minlength=len(first)),
            moments,
            values,
        )

    def codes(self, name: str, level: int) -> Codes:
        """Each finest cell's label at a level."""
        leaves = self.leaves[name]
        return self.dimensions[name].rungs[level].codes.take(leaves) if level else leaves

    def table(self, levels: Mapping[str, int], kept: Mask | None = None) -> pl.DataFrame:
        """The kept cells, added up to these levels of these dimensions."""
        rungs = {name: self.dimensions[name].rung(level) for name, level in levels.items()}
        codes = [self.codes(name, level) for name, level in levels.items()]
        counts, moments = self.counts, self.moments
        if kept is not None:
            parts = np.flatnonzero(kept)
            codes, counts = [each[parts] for each in codes], counts[parts]
            moments = {column: each.take(parts) for column, each in moments.items()}
        ids, first = cells_of(codes, [len(rung.labels) for rung in rungs.values()], len(counts))
        size = len(first) if levels else 1
        columns = [
            rung.labels.gather(each[first]).alias(name)
            for (name, rung), each in zip(rungs.items(), codes, strict=True)
        ]
        columns.append(pl.Series(COUNT, added(counts, ids, size)))
        merged = {column: each.merged(ids, size) for column, each in moments.items()}
        from_rows = self._from_rows(ids, size, kept) if self.row_values else {}
        if PEOPLE in from_rows:
            columns.append(from_rows[PEOPLE])
        columns += [
            from_rows[m.name] if m.name in from_rows else merged[m.column].measured(m)
            for m in self.measures
        ]
        return pl.DataFrame(columns)

    def _from_rows(self, ids: Ints, size: int, kept: Mask | None) -> dict[str, pl.Series]:
        functions = {measure.name: measure.function for measure in self.measures}
        if kept is None:
            cells, values = ids.take(self.cell_of_row), self.row_values
        else:
            rows = np.flatnonzero(kept[self.cell_of_row])
            cells = ids[(np.cumsum(kept) - 1)[self.cell_of_row[rows]]]
            values = {name: each.gather(rows) for name, each in self.row_values.items()}
        return {
            name: holistic(functions.get(name, "distinct"), each, cells, size).alias(name)
            for name, each in values.items()
        }
