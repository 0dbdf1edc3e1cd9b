"""The column that a model predicts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.text import as_text, folded
from reticent.mine.features import numbers, positions


@dataclass(frozen=True, eq=False)
class Target:
    """The predicted column, as numbers or as positions in `classes`."""

    name: str
    classes: pl.Series | None

    @classmethod
    def of_classes(cls, table: Table, name: str) -> Self:
        column = table.column(name)
        firsts = pl.Series(column.codes).arg_unique()
        cells, known = table.frame[name].gather(firsts), int(column.present.sum())
        keys = folded(as_text(cells))
        classes = cells.filter(keys.is_first_distinct() & keys.is_not_null()).sort()
        if len(classes) < 2 or len(classes) > max(20, known / 2):
            raise InputError(
                f"Column {name!r} has {len(classes):,} values in {known:,} rows. Classes "
                "must be two or more, and repeat. To predict a number, use regress."
            )
        return cls(name, classes)

    def read(self, table: Table) -> tuple[np.ndarray, Mask]:
        """Each row's value, with -1 for an unseen class; and which rows have one."""
        if self.classes is None:
            values = numbers(table, self.name)
            return values, ~np.isnan(values)
        column = table.column(self.name)
        codes = positions(folded(column.values), folded(as_text(self.classes)))
        return codes.take(column.codes), column.present
