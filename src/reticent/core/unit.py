"""The unit of protection: who each row is about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.text import folded


@dataclass(frozen=True, eq=False)
class People:
    codes: Codes
    """Each row's person, from 0 to `count - 1`."""
    count: int
    column: str | None = None
    ids: pl.Series | None = None
    """Each person's value in `column`, in the spelling that is the same in every file."""

    @property
    def one_row_each(self) -> bool:
        return self.count == len(self.codes)

    @cached_property
    def rows(self) -> Ints:
        """The number of rows of each person."""
        return np.bincount(self.codes, minlength=self.count)

    @cached_property
    def most_rows(self) -> int:
        return int(self.rows.max(initial=1))

    @property
    def weights(self) -> Floats:
        """What each row weighs in a distribution, so that every person weighs 1."""
        return (1 / self.rows).take(self.codes)

    @property
    def description(self) -> str:
        if self.column is None:
            return "a person, who has one row"
        return f"a person, with all rows that have the same {self.column!r}"


def people_of(table: Table, person: str | None, one_row_per_person: bool) -> People:
    """Read the unit of protection from the two arguments that state it; never guess it."""
    if (person is None) != (one_row_per_person is True):
        raise InputError(
            "Say who the rows are about, in exactly one way: name the column that identifies a "
            "person (person), or state that nobody has more than one row (one_row_per_person)."
        )
    if person is None:
        return People(np.arange(len(table), dtype=np.int32), len(table))
    ids = table.column(person)
    if ids.has_missing:
        raise InputError(
            f"{ids.where(len(ids.values) - 1)}: the person is missing, so people cannot be "
            "counted. Fill the cell in or remove the row."
        )
    ids = as_key(ids)
    return People(ids.codes, len(ids.values), ids.name, ids.values)


def key_spelling(ids: pl.Series) -> pl.Series:
    """One spelling for each id: P17 and p17, or 17 and 017, as two people overstate a class."""
    ids = folded(ids)
    padded = ids.str.contains(r"^0|\.0").any()
    return ids.str.replace(r"^0*(\d+)(\.0+)?$", "${1}") if padded else ids


def as_key(ids: Encoded) -> Encoded:
    return ids.relabel(key_spelling(ids.values))
