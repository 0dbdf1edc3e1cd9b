"""Conditions on rows and patterns. Each judges a row by that row alone, which plans rely on."""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import reduce
from numbers import Real
from typing import Any

import polars as pl

from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.explore.bins import as_numbers

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Condition:
    """Made with `rt.col`, and combined with `&`, `|` and `~`. A blank meets no comparison."""

    test: str
    column: str | None
    value: Any = None

    def __and__(self, other: "Condition") -> "Condition":
        return Condition("&", None, (*self.parts(), *required(other).parts()))

    def __or__(self, other: "Condition") -> "Condition":
        return Condition("|", None, (*self.parts("|"), *required(other).parts("|")))

    def __invert__(self) -> "Condition":
        return Condition("~", None, (self,))

    def __bool__(self) -> bool:
        raise InputError(
            "Combine conditions with &, | and ~, each in brackets, not with and or or."
        )

    def parts(self, joint: str = "&") -> tuple["Condition", ...]:
        return tuple(self.value) if self.test == joint else (self,)

    def columns(self) -> Iterator[str]:
        if self.column is not None:
            yield self.column
        else:
            for part in self.value:
                yield from part.columns()

    def holds(self, table: Table, strict: bool = True) -> pl.Series:
        """True, false, or null where a cell is missing."""
        if self.column is None:
            parts = [part.holds(table, strict) for part in self.value]
            joint = operator.and_ if self.test == "&" else operator.or_
            whole: pl.Series = ~parts[0] if self.test == "~" else reduce(joint, parts)
            return whole
        cells = table.frame[table.resolve(self.column)]
        if self.test == "is missing":
            return cells.is_null() if cells.dtype.is_nested() else as_text(cells).is_null()
        if self.test == "has":
            if cells.dtype != pl.List or cells.dtype == pl.List(pl.List):
                raise InputError(f"`has` is for lists of items, and {cells.name!r} holds none.")
            return cells.cast(pl.List(pl.String)).list.contains(str(self.value))
        if self.test == "contains":
            return as_text(cells).str.contains(str(self.value), literal=True)
        if self.test == "in":
            values = self.value.to_series() if isinstance(self.value, pl.DataFrame) else self.value
            wanted = as_text(pl.Series(values, strict=False)).drop_nulls()
            return as_text(cells).is_in(wanted.implode())
        compared: pl.Series = _COMPARISONS[self.test](*_alike(cells, self.value, strict))
        return compared


def _alike(cells: pl.Series, value: Any, strict: bool) -> tuple[pl.Series, Any]:
    """Cells and a value in one type. A column of lists compares by their lengths."""
    if isinstance(value, bool):
        return as_text(cells).str.to_lowercase(), str(value).lower()
    if isinstance(value, Real):
        if cells.dtype == pl.List:
            return cells.list.len(), value
        exact = cells.dtype.is_integer() and isinstance(value, int) and abs(value) < 2**63
        if not exact:
            return as_numbers(cells, strict=strict), value
        return cells if cells.dtype == pl.Int64 else cells.cast(pl.Int128), value
    text = as_text(cells)
    if isinstance(value, date):
        days = text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
        known = days.is_not_null() & text.str.contains(r"^\d{4}-\d\d-\d\d").fill_null(False)
        if strict and known.sum() < text.count():
            raise InputError(f"Column {cells.name!r} must hold dates, written like 2027-01-31.")
        if not isinstance(value, datetime):
            return days.set(~known, None), value
        text = text.str.replace("T", " ").str.strip_suffix(" 00:00:00").set(~known, None)
        return text, as_text(pl.Series([value]))[0]
    if not isinstance(value, str):
        raise InputError(
            f"Compare {cells.name!r} with a number, a text or a date, or use is_missing()."
        )
    return text, value


def required(condition: object) -> Condition:
    if not isinstance(condition, Condition):
        raise InputError('A condition is written with rt.col, as in rt.col("age") >= 18.')
    return condition


@dataclass(frozen=True, eq=False)
class Column:
    """A column in a condition. What it is compared with may be a plan."""

    name: str

    def __eq__(self, value: object) -> Condition:  # type: ignore[override]
        return Condition("==", self.name, value)

    def __ne__(self, value: object) -> Condition:  # type: ignore[override]
        return Condition("!=", self.name, value)

    def __lt__(self, value: object) -> Condition:
        return Condition("<", self.name, value)

    def __le__(self, value: object) -> Condition:
        return Condition("<=", self.name, value)

    def __gt__(self, value: object) -> Condition:
        return Condition(">", self.name, value)

    def __ge__(self, value: object) -> Condition:
        return Condition(">=", self.name, value)

    def is_in(self, values: Any) -> Condition:
        """Among a list of values, or in the first column of a table."""
        if values is None or isinstance(values, str | Real | date):
            values = [values]
        # Arrays, frames and plans stay as they are, so that a plan can tell that they hold data.
        listed = isinstance(values, Iterable) and not hasattr(values, "shape")
        return Condition("in", self.name, list(values) if listed else values)

    def is_missing(self) -> Condition:
        return Condition("is missing", self.name)

    def contains(self, text: str) -> Condition:
        return Condition("contains", self.name, text)

    def has(self, item: object) -> Condition:
        """For a column of lists, such as the `items` of itemsets."""
        return Condition("has", self.name, item)


def col(name: str) -> Column:
    """Start a condition: `rt.col("age") >= 18`."""
    if not isinstance(name, str):
        raise InputError(f"A column is named by a text, not by {name!r}.")
    return Column(name)
