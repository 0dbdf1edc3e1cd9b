"""A whole request for protection: its tables, what each column is, and how rows connect."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from reticent.core.arguments import require_number
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.protect.models import Sensitive
from reticent.protect.problem import DropCap, QuasiColumn, Standard


@dataclass(frozen=True, eq=False)
class Part:
    """One table and the roles of its columns. A column with no role is dropped."""

    name: str
    table: Table
    people: People
    quasi: tuple[QuasiColumn, ...]
    sensitive: tuple[Sensitive, ...] = ()
    keep: tuple[str, ...] = ()
    keys: Mapping[str, str] = field(default_factory=dict)
    """Each pseudonym column's key. Columns with one key get the same pseudonyms."""
    accepted: Mapping[str, str] = field(default_factory=dict)
    """The steward's reason for releasing a column in spite of an objection."""
    caps: tuple[DropCap, ...] = ()

    @property
    def exposed(self) -> list[str]:
        """The columns that are released as they are."""
        named = {*self.keep, *(each.column.name for each in self.sensitive)}
        return [name for name in self.table.frame.columns if name in named]

    @property
    def released(self) -> list[str]:
        named = {*self.exposed, *self.keys, *(column.name for column in self.quasi)}
        return [name for name in self.table.frame.columns if name in named]


@dataclass(frozen=True, eq=False)
class EarlierTable:
    """What one table of an earlier release showed of each input row."""

    release: int
    part: str
    people: pl.Series
    classes: pl.Series
    """A number for each row's class; null where the row was not released."""
    sensitive: pl.DataFrame
    has_quasi: bool


@dataclass(frozen=True, eq=False)
class Past:
    """All earlier releases of a series."""

    tables: tuple[EarlierTable, ...]
    labels: pl.DataFrame
    """The last `label` of each `value`, by `cohort` (a first release), `part` and `column`."""

    @property
    def releases(self) -> int:
        return max(table.release for table in self.tables)


@dataclass(frozen=True, eq=False)
class Job:
    parts: tuple[Part, ...]
    standard: Standard
    max_rows_per_person: int | None = None
    person_columns_only: bool = False
    """Protect only the quasi columns that are constant for a person."""
    series: bool = False
    """Later releases may follow, so histories are protected from the start."""
    past: Past | None = None

    def __post_init__(self) -> None:
        if self.max_rows_per_person is not None:
            require_number("max_rows_per_person", self.max_rows_per_person, least=1, whole=True)
