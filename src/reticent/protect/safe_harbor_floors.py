"""The finest labels that Safe Harbor allows for an age, a date or a ZIP code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.hierarchies.bands import impossible_ages
from reticent.hierarchies.dates import parse_dates
from reticent.hierarchies.hierarchy import DateOrder
from reticent.hierarchies.periods import as_first_days
from reticent.hierarchies.prefixes import parse_zips
from reticent.hierarchies.sketch import refuse
from reticent.hierarchies.spans import parse_spans, spelled
from reticent.protect.safe_harbor_columns import are_wide_places, are_years

BLOCKED_LABEL = "000**"


class Floor(Protocol):
    """Labels come one for each of a column's values, null for the missing one."""

    @property
    def finest(self) -> pl.Series: ...

    @property
    def description(self) -> str: ...

    def lift(self, labels: pl.Series) -> pl.Series | None:
        """A hierarchy's level, changed so that it obeys the rule; None if it cannot."""


@dataclass(frozen=True, eq=False)
class AgeFloor:
    values: pl.Series
    limit: int
    """90 years, in the column's unit."""
    description: str = "original values, with 90 years or older as one group"

    @classmethod
    def of(cls, column: Encoded, limit: int) -> "AgeFloor":
        spans = parse_spans(column.values.drop_nulls())
        in_years = spans._replace(low=spans.low * 90 / limit)
        refuse(column, spans.unreadable | impossible_ages(in_years), "an age")
        return cls(column.values, limit)

    @property
    def finest(self) -> pl.Series:
        return self.lift(self.values)

    def lift(self, labels: pl.Series) -> pl.Series:
        """Every label that reaches 90 joins one that is open at the top."""
        (least, most), (low, high) = ends(self.values), ends(labels)
        old = _sharing(labels, (most >= self.limit) | (high >= self.limit))
        if not old.any() or (
            _one(labels, old) and (high[old] == np.inf).all() and (low[old] <= self.limit).all()
        ):
            return labels
        start = max(np.nanmin([*np.fmin(low, least)[old], self.limit]), 0)
        return labels.set(pl.Series(old), f"{spelled(np.floor([start]))[0]}+")


@dataclass(frozen=True, eq=False)
class DateFloor:
    years: pl.Series
    first_year: int
    """Earlier years would show that someone is 90 or older."""
    description: str = "years"

    @property
    def finest(self) -> pl.Series:
        return self._pooled(self.years)

    def lift(self, labels: pl.Series) -> pl.Series | None:
        labels = labels.str.replace(r"^(<\d{4})-(?:01-01|M01|Q1)$", "${1}")
        labels = labels.str.replace(r"^(\d{4})-(?:\d\d-\d\d|M\d\d|Q\d)(\+?)$", "${1}${2}")
        labels = labels.str.replace(r"^(\d{3})(?:0s|[*xX])$", "${1}0 to ${1}9")
        return self._pooled(labels) if are_years(labels) else None

    def _pooled(self, labels: pl.Series) -> pl.Series:
        low, high = ends(labels)
        early = low < self.first_year
        end = np.floor(high[early].max(initial=self.first_year - 1)) + 1
        return labels.set(pl.Series(early), f"<{end:.0f}" if np.isfinite(end) else "*")


@dataclass(frozen=True, eq=False)
class ZipFloor:
    finest: pl.Series
    description: str = "first 3 digits"

    @classmethod
    def of(cls, column: Encoded, blocked: Sequence[str]) -> "ZipFloor":
        text = column.values
        cut = text.str.extract(r"^([0-9]{3})(?:\*\*|[xX]{2})$")
        if text.str.contains(r"^[0-9]{1,3}$").all():  # The column holds three digits already.
            cut = text.str.zfill(3)
        areas = cut.fill_null(parse_zips(text).str.head(3))
        refuse(column, areas.is_null().to_numpy()[: text.count()], "a US ZIP code")
        return cls((areas + "**").set(areas.is_in(blocked).fill_null(False), BLOCKED_LABEL))

    def lift(self, labels: pl.Series) -> pl.Series | None:
        """Blocked areas stay together: a shorter prefix, or a state, would name them."""
        blocked = (self.finest == BLOCKED_LABEL).fill_null(False)
        shown = labels.filter(~blocked)
        if shown.str.contains(r"^[0-9]{1,3}[*xX]+$").all() or are_wide_places(shown):
            return labels.set(blocked, BLOCKED_LABEL)
        return None


def years_of(column: Encoded, order: DateOrder | None) -> tuple[pl.Series, DateOrder | None]:
    """Each value's year, and an order of day and month in which the column can be read."""
    if are_years(column.values) and as_first_days(column.values) is None:
        return column.values, order
    if (first_days := as_first_days(column.values)) is not None:
        column = replace(column, values=first_days)
    orders: tuple[DateOrder, ...] = ()
    if order is None and column.values.str.contains(r"(?:18|19|20)\d\d").all():
        orders = ("dmy", "mdy")  # Either gives the same year.
    for tried in orders:
        with suppress(InputError):
            return parse_dates(column, tried).dt.year().cast(pl.String), tried
    return parse_dates(column, order).dt.year().cast(pl.String), order


def ends(labels: pl.Series) -> tuple[Floats, Floats]:
    """The least and greatest number in each label; NaN where it holds none."""
    spans = parse_spans(labels.fill_null(""))
    return spans.low, np.where(spans.high_open, np.nextafter(spans.high, -np.inf), spans.high)


def _sharing(labels: pl.Series, chosen: Mask) -> Mask:
    return labels.is_in(labels.filter(chosen).implode()).fill_null(False).to_numpy()


def _one(labels: pl.Series, chosen: Mask) -> bool:
    return labels.filter(chosen).n_unique() == 1
