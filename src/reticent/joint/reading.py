"""A holder's own data, read as the job describes it and checked before anyone is contacted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed, suggestion
from reticent.core.labels import positions
from reticent.core.limits import MAX_JOINT_TOTAL
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.core.unit import as_key
from reticent.dp.noisy_totals import records_of, variable_of
from reticent.dp.reading import read_rows
from reticent.dp.schema import Schema
from reticent.io.baskets import Baskets, read_baskets
from reticent.io.lists import as_lists
from reticent.io.load import TableLike, load
from reticent.io.settings import validated
from reticent.joint.job import Job
from reticent.mine.features import numbers
from reticent.mine.totals.records import Numeric, Records, Variable

DECIMALS = 12
UNIT: int = 10**DECIMALS
"""What 1 reads as in `Holding.exact`."""
_DECIMAL = pl.Decimal(38, DECIMALS)


@dataclass(frozen=True, eq=False)
class Holding:
    job: Job
    name: str
    data: TableLike
    sheet: str | None = None
    pay: Callable[[], None] = lambda: None
    """Called before each noisy total, so that a learner's own refusals cost no budget."""

    @cached_property
    def schema(self) -> Schema:
        job = self.job
        if not job.variables:
            raise InputError(
                "The job needs `[variables]`: the `values` or `bounds` of each column, agreed "
                "beforehand."
            )
        unit = job.model_dump(include={"person", "one_row_per_person", "max_rows_per_person"})
        raw = {"columns": job.variables, "missing": job.missing, "sheet": self.sheet}
        try:
            return validated(
                Schema, raw | (unit if job.noise else {"one_row_per_person": True}), ""
            )
        except InputError as error:
            raise InputError("The job" + str(error).replace("`columns", "`variables")) from None

    def variable(self, name: str) -> Variable:
        if name not in self.schema.columns:
            hint = suggestion(name, self.schema.columns)
            raise InputError(f"The job's `variables` do not describe {name!r}. {hint}")
        if (variable := variable_of(self.schema, name)) is None:
            raise InputError(f"In `variables`, give {name!r} a list of values, or numeric bounds.")
        return variable

    @property
    def target(self) -> Variable:
        return self.variable(str(self.job.target))

    @property
    def features(self) -> list[Variable]:
        """The job's `columns`; by default, all variables but the target."""
        names = self.job.columns or [n for n in self.schema.columns if n != self.job.target]
        return [self.variable(name) for name in names]

    @property
    def missing(self) -> list[str]:
        return [str(code) for code in self.job.missing]

    def table(self, *names: str) -> Table:
        return load(self.data, missing=self.missing, sheet=self.sheet, expect=names)

    def records(self, variables: Sequence[Variable]) -> Records:
        """With noise, cells are clipped and people capped as for any private query."""
        names = [variable.name for variable in variables]
        if self.job.noise:
            return records_of(read_rows(self.data, self.schema, names), ())
        return checked_records(self.table(*names), variables)

    def exact(self, table: Table, name: str) -> pl.Series:
        """A column in whole `UNIT`s, as written and with no float's rounding; null where empty."""
        floats = numbers(table, name)
        if np.nanmax(np.abs(floats), initial=0) > MAX_JOINT_TOTAL:
            _refuse(
                table, name, np.abs(floats) > MAX_JOINT_TOTAL, "is too large. Use a larger unit"
            )
        units = as_text(table.frame[table.resolve(name)]).cast(_DECIMAL, strict=False)
        alike = np.isclose(units.cast(pl.Float64).to_numpy(), floats, 1e-12, 1e-12, equal_nan=True)
        units = units.to_physical()
        if len(rest := np.flatnonzero(~alike)):
            respelled = as_text(pl.Series(floats[rest])).cast(_DECIMAL, strict=False)
            units = units.scatter(rest, respelled.to_physical())
        return units

    def require_room(self, name: str, total: int) -> None:
        most = MAX_JOINT_TOTAL // len(self.job.holders)
        if abs(total) > most * UNIT:
            raise InputError(
                f"This party's total of {name!r} is above {most:,}, its part of the limit on a "
                "sum. Use a larger unit."
            )

    def baskets(self) -> Baskets:
        """Baskets of the job's `items` alone, in the job's spelling."""
        job, items = self.job, pl.Series(self.job.items)
        own = read_baskets(
            self.data, basket=job.basket, item=job.item, missing=self.missing, sheet=self.sheet
        )
        places = pl.Series(positions(own.labels, items.cast(pl.String))).replace(-1, None)
        lists = as_lists(items.gather(places).gather(own.codes), own.lengths)
        return read_baskets(lists.list.drop_nulls())


def checked_records(table: Table, variables: Sequence[Variable]) -> Records:
    """Rows that fit the job. Clipping or skipping the others would quietly change the result."""
    records = Records.read(table, variables)
    for variable in variables:
        name, cells = variable.name, records.cells[variable.name]
        if isinstance(variable, Numeric):
            outside = (cells < variable.low) | (cells > variable.high)
            _refuse(table, name, outside, "is outside the job's `bounds`. Correct it or widen them")
        elif (cells < 0).any():
            fault = (
                f"is none of the job's values, {listed(variable.values, 5)}. Correct it, or add it "
                "to `values` or `missing`"
            )
            _refuse(table, name, (cells < 0) & table.column(name).present, fault)
    return records


def keys_of(table: Table, name: str, *, unique: bool) -> Encoded:
    """A column of keys in the spelling that all holders share."""
    _refuse(table, name, ~table.column(name).present, "has no key. Fill it in or remove the row")
    keys = as_key(table.column(name))
    if unique:
        repeated = keys.counts[keys.codes] > 1
        _refuse(table, name, repeated, "has the same key as a later row. Keep one row for each key")
    return keys


def _refuse(table: Table, name: str, wrong: Mask, fault: str) -> None:
    if wrong.any():
        row = table.origin.row_number(int(wrong.argmax()))
        raise InputError(f"{table.origin.name}, row {row}, column {name!r} {fault}.")
