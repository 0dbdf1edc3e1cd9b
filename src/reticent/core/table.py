"""A user's table, with what is needed to name its columns and rows in messages."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import polars as pl

from reticent.core.arrays import Ints
from reticent.core.columns import Encoded, Origin, encode, encode_all
from reticent.core.errors import InputError, suggestion
from reticent.core.text import folded_name


def refuse_patterns(names: Iterable[str], source: str) -> None:
    """Polars takes a name such as `^cost$` for a pattern, and would act on other columns."""
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise InputError(
                f"{source}: a column's name may not start with ^ and end with $. Rename {name!r}."
            )


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame
    origin: Origin = field(default_factory=Origin)
    notes: tuple[str, ...] = ()
    """What the reader set aside, such as a title or a total row, in words for the user."""
    _encoded: dict[str, Encoded] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        refuse_patterns(self.frame.columns, self.origin.name)

    def __len__(self) -> int:
        return self.frame.height

    def find(self, name: str) -> str | None:
        """The column that a user means by `name`, whatever its case or spacing."""
        return name if name in self._names else self._by_folded_name.get(folded_name(name))

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.frame.columns)

    @cached_property
    def _by_folded_name(self) -> dict[str, str | None]:
        """None stands for a name that several columns share."""
        found: dict[str, str | None] = {}
        for column in self.frame.columns:
            key = folded_name(column)
            found[key] = None if key in found else column
        return found

    def resolve(self, name: str) -> str:
        """As `find`, but a column that is not there is an error."""
        if not isinstance(name, str):
            raise InputError(f"A column is named by a text, not by {name!r}.")
        if (found := self.find(name)) is None:
            hint = suggestion(name, self.frame.columns)
            raise InputError(f"There is no column {name!r} in {self.origin.name}. {hint}")
        return found

    def column(self, name: str) -> Encoded:
        """A column as encoded text, worked out once."""
        name = self.resolve(name)
        if name not in self._encoded:
            self._encoded[name] = encode(self.frame[name], self.origin)
        return self._encoded[name]

    def encoded(self, names: Iterable[str]) -> list[Encoded]:
        """As `column`, for several side by side."""
        names = [self.resolve(name) for name in names]
        new = [name for name in dict.fromkeys(names) if name not in self._encoded]
        if new:
            found = encode_all([self.frame[name] for name in new], self.origin)
            self._encoded.update(zip(new, found, strict=True))
        return [self.column(name) for name in names]

    def with_columns(self, columns: Iterable[pl.Series]) -> Self:
        """The table with some columns replaced. The others need not be encoded again."""
        new = {column.name: column for column in columns}
        table = replace(self, frame=pl.DataFrame(self.frame.to_dict() | new))
        table._encoded.update({n: each for n, each in self._encoded.items() if n not in new})
        return table

    def take(self, rows: Ints) -> Self:
        return type(self)(self.frame[rows], self.origin.take(rows), self.notes)
