"""Moving all of a person's dates by one random number of days, so that intervals survive."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core.errors import PrivacyError, listed
from reticent.core.randomness import uniform
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.hierarchies.dates import parse_dates
from reticent.hierarchies.hierarchy import DateOrder
from reticent.protect.job import Part
from reticent.risk.cells import Cells


def _ids(people: People) -> pl.Series:
    if people.ids is None:
        return pl.int_range(1, people.count + 1, eager=True).cast(pl.String)
    return people.ids


def draw_shifts(everyone: list[People], most: int, earlier: pl.DataFrame | None) -> pl.DataFrame:
    """Each `person`'s `days`, up to `most` either way and never 0. Earlier ones are kept."""
    ids = pl.concat([_ids(people).alias("person") for people in everyone]).unique()
    draws = np.floor(uniform(len(ids)) * 2 * most).astype(np.int64) - most
    fresh = pl.DataFrame({"person": ids, "days": draws + (draws >= 0)})
    if earlier is None:
        return fresh
    return pl.concat([earlier, fresh]).unique("person", keep="first")


def shifted(
    table: Table, people: People, columns: Mapping[str, DateOrder | None], shifts: pl.DataFrame
) -> Table:
    """The table with these columns as shifted ISO dates. A time of day is left out."""
    days = _ids(people).replace_strict(shifts["person"], shifts["days"]).gather(people.codes)
    moved = []
    for name, order in columns.items():
        column = table.column(name)
        dates = parse_dates(column, order).gather(column.codes)
        moved.append((dates.cast(pl.Int32) + days).cast(pl.Date).alias(column.name))
    return replace(table, frame=table.frame.with_columns(moved))


def require_hidden_shifts(part: Part, moved: Collection[str]) -> None:
    """A true date beside a shifted one, now or in an earlier release, tells the shift."""
    others = [name for name in part.exposed if name not in (*moved, *part.accepted)]
    true = [name for name in others if Cells(part.table.column(name), part.people).dated]
    if true:
        raise PrivacyError(
            f"The true dates of {listed(true)} would give away how far each person's other dates "
            'are shifted. Give each shift_dates = true, drop it, or give it accept = "your reason".'
        )
