"""The schema: all that is known without looking at the rows."""

import codecs
import os
from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from reticent.core.errors import InputError, suggestion
from reticent.core.limits import MAX_PRIVATE_BINS, MAX_ROWS_PER_PERSON
from reticent.core.text import as_text, folded_name, normalized
from reticent.dp.columns import EPOCH, Bounded, Column, Listed, Unlisted, on_grid
from reticent.io.settings import read_toml, validated
from reticent.io.source import PathLike

ISO_DATE = "%Y-%m-%d"
_LARGEST_BOUND = 1e100


class Declared(BaseModel):
    """A column as it is written in the schema."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    values: Any = None
    bounds: Any = None
    step: Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)] | None = None
    bins: Any = None
    format: str | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self.column  # noqa: B018 - raises if it is not
        return self

    @cached_property
    def column(self) -> Column:
        if (self.values is None) == (self.bounds is None):
            raise ValueError('Give either `values` (a list, or "unknown") or `bounds`')
        if self.bounds is not None:
            return self._bounded()
        if (self.step, self.bins, self.format) != (None, None, None):
            raise ValueError("`step`, `bins` and `format` go with `bounds`, not with `values`")
        return Unlisted() if self.values == "unknown" else listed_column(self.values)

    def _bounded(self) -> Bounded:
        ends = _points(self.bounds, "bounds")
        if len(ends) != 2 or max(map(abs, ends)) < 1 / _LARGEST_BOUND:
            raise ValueError("`bounds` must be [lowest, highest]")
        dated = isinstance(self.bounds[0], str | date)
        if self.format is not None:
            _check_format(self.format, dated)
        bins = self.bins
        if bins is not None and not (type(bins) is int and 1 <= bins <= MAX_PRIVATE_BINS):
            if not isinstance(bins, list | tuple):
                raise ValueError(
                    f"`bins` must be a number up to {MAX_PRIVATE_BINS:,} or a list of edges"
                )
            bins = _points(bins, "bins")
            # The upper bound closes the last bin; it opens none.
            bins = tuple(edge for edge in bins if edge < ends[1]) or 1
        grid = on_grid(ends[0], ends[1], 1 if dated else self.step)
        return Bounded(*grid, bins, (self.format or ISO_DATE) if dated else None)


def listed_column(values: object) -> Listed:
    plain = str | int | float | date
    if not (isinstance(values, list | tuple) and values):
        raise ValueError('`values` must be a list of texts or numbers, or "unknown"')
    if not all(isinstance(value, plain) for value in values):
        raise ValueError("`values` may hold only texts, numbers and dates")
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        labels = pl.Series(values)
    else:
        spelled = (str(v) if type(v) in (str, int) else as_text(pl.Series([v]))[0] for v in values)
        labels = normalized(as_text(pl.Series(spelled, dtype=pl.String)), "NFC")
    if labels.has_nulls() or labels.is_duplicated().any():
        raise ValueError("`values` must differ from each other, and none may be empty")
    return Listed(tuple(labels))


def _points(points: object, key: str) -> tuple[float, ...]:
    """Rising numbers, or dates as days."""
    fault = ValueError(f"`{key}` must be a list of rising numbers, or of dates such as 2024-01-31")
    if not isinstance(points, list | tuple):
        raise fault
    if all(isinstance(point, str | date) for point in points):
        try:
            points = [(date.fromisoformat(str(point)) - EPOCH).days for point in points]
        except ValueError:
            raise fault from None
    usable = all(isinstance(p, int | float) and abs(p) <= _LARGEST_BOUND for p in points)
    if not usable or list(points) != sorted(set(points)):
        raise fault
    return tuple(map(float, points))


def _check_format(pattern: str, dated: bool) -> None:
    if not dated:
        raise ValueError("`format` is for dates: write the bounds as [2020-01-01, 2024-12-31]")
    try:
        sample = pl.Series(["2001-12-31"]).str.to_datetime().dt.to_string(pattern)
        usable = sample.str.to_date(pattern, strict=False)[0] == date(2001, 12, 31)
    except pl.exceptions.PolarsError:
        usable = False
    if not usable:
        raise ValueError('`format` must spell a whole date, as "%d/%m/%Y" does')


class Schema(BaseModel):
    """Public knowledge of a table. Nothing in it may be copied from the rows."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[1] = Field(1, exclude=True)
    person: str | None = None
    one_row_per_person: Annotated[bool, Field(strict=True)] = False
    max_rows_per_person: Annotated[int, Field(ge=1, le=MAX_ROWS_PER_PERSON, strict=True)] | None = (
        None
    )
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    missing: tuple[str | int, ...] = ()
    sheet: str | None = None
    columns: dict[str, Declared]

    @classmethod
    def read(cls, source: "SchemaLike") -> "Schema":
        """A schema from a TOML file, or from a dict with the same keys."""
        if isinstance(source, Schema):
            return source
        if isinstance(source, str | os.PathLike):
            return validated(cls, read_toml(source), Path(source).name)
        return validated(cls, source, "The schema")

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError('It is not a known encoding, such as "utf-8" or "cp1252"') from None
        return codecs.lookup(encoding).name

    @model_validator(mode="after")
    def _states_the_unit(self) -> Self:
        if (self.person is None) != self.one_row_per_person:
            raise ValueError("Give either `person` (a column) or `one_row_per_person = true`")
        if self.person is not None and self.max_rows_per_person is None:
            raise ValueError("With `person`, give `max_rows_per_person`: the rows that count")
        if self.one_row_per_person and self.most_rows > 1:
            raise ValueError("With `one_row_per_person`, leave out `max_rows_per_person`")
        names = [folded_name(name) for name in self.columns]
        if not names or len(set(names)) < len(names):
            raise ValueError("`columns` must name at least one column, and each only once")
        if self.person is not None and folded_name(self.person) in names:
            raise ValueError("The `person` column is never published. Take it out of `columns`")
        if any(name.startswith("^") and name.endswith("$") for name in self.columns):
            raise ValueError("A column's name may not start with ^ and end with $")
        return self

    @property
    def most_rows(self) -> int:
        """The most rows of one person that count."""
        return self.max_rows_per_person or 1

    @property
    def unit(self) -> str:
        if self.person is None:
            return "a person, who has one row"
        return f"a person, with all rows that have the same {self.person!r}"

    def resolve(self, name: str) -> str:
        """The schema's spelling of a column's name."""
        for known in self.columns:
            if folded_name(known) == folded_name(str(name)):
                return known
        raise InputError(
            f"The schema has no column {name!r}. {suggestion(str(name), self.columns)}"
        )

    def resolve_all(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.resolve, names)))

    def column(self, name: str) -> Column:
        return self.columns[name if name in self.columns else self.resolve(name)].column


SchemaLike: TypeAlias = Schema | PathLike | Mapping[str, Any]
