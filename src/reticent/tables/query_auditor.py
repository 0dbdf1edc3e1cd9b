"""A lasting auditor that answers exact sums until one would give a person's value away."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Ints
from reticent.core.errors import InputError, PrivacyError
from reticent.core.grouping import group
from reticent.core.guarantee import Guarantee
from reticent.core.limits import MAX_AUDITOR_ENTRIES
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.io.database import Database, Format, decoding
from reticent.io.load import TableLike, load
from reticent.report.words import count
from reticent.tables.conditions import Where, chosen
from reticent.tables.source import Amounts, read_amounts
from reticent.tables.span import extended, is_modulus, isolates_someone, random_prime

# Rows that agree in every public column are always summed together, so they are kept as one group.
_SCHEMA = (
    "CREATE TABLE settings (summed TEXT, unit TEXT, decimals INTEGER, prime INTEGER)",
    "CREATE TABLE groups (labels TEXT, owners BLOB, sizes BLOB, totals BLOB)",
    "CREATE TABLE span (basis BLOB)",
    "CREATE TABLE queries (time TEXT, condition TEXT, answered INTEGER)",
)
_FORMAT = Format("query auditor", 0x52745141, (_SCHEMA,))
NOT_COVERED = (
    "Only exact disclosure is prevented. Bounds are not covered, nor are extreme answers: a sum of "
    "0 over amounts that cannot be negative gives away each of them."
)


@dataclass(frozen=True, eq=False, repr=False)
class AuditedSum(Result):
    """`table` has one row: the number of `rows` chosen, and their `sum`."""

    table: pl.DataFrame
    value: float
    spelled: str
    guarantee: Guarantee

    def summary(self) -> str:
        return f"{self.spelled}, over {count(self.table['rows'][0], 'row')}.\n{NOT_COVERED}"


@dataclass(frozen=True, eq=False, repr=False)
class QueryHistory(Result):
    """`table` has a row for each query: its `time`, `condition`, and if it was `answered`."""

    table: pl.DataFrame

    def summary(self) -> str:
        asked = count(len(self.table), "query", "queries")
        return f"Answered {self.table['answered'].sum():,} of {asked}."


@dataclass(frozen=True)
class Auditor:
    """A file that answers sums of one column, and remembers them. Processes may share it."""

    path: Path

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        *,
        data: TableLike,
        sum: str,
        public: str | Sequence[str],
        person: str | None = None,
        one_row_per_person: bool = False,
    ) -> "Auditor":
        """Make the file of a new auditor. It holds sums of the data, and is as private.

        Args:
            path: The file to make. Keep one for each summed column, for good.
            data: The rows to answer from.
            sum: The confidential column.
            public: The columns by which sets may be chosen. Askers may know them for everyone.
        """
        table = load(data, expect=[*names(public), sum, *names(person)])
        people, summed = people_of(table, person, one_row_per_person), table.column(sum)
        columns = {column.name: column for column in map(table.column, names(public))}
        if not columns or summed.name in columns or not len(table):
            raise InputError("An auditor needs rows, and public columns other than the summed one.")
        amounts = read_amounts(summed)
        groups = group(
            [c.codes for c in columns.values()], [len(c.values) for c in columns.values()]
        )
        owners = people.codes[groups.first].astype(np.int64)
        owners[groups.ids[owners[groups.ids] != people.codes]] = -1
        labels = {
            name: column.to_text()[groups.first].to_list() for name, column in columns.items()
        }
        stored = map(
            _packed, (owners, np.bincount(groups.ids), np.bincount(groups.ids, amounts.units))
        )
        with Database(Path(path).expanduser(), _FORMAT).create() as file:
            settings = summed.name, people.description, amounts.decimals, random_prime()
            file.execute("INSERT INTO settings VALUES (?, ?, ?, ?)", settings)
            file.execute("INSERT INTO groups VALUES (?, ?, ?, ?)", (json.dumps(labels), *stored))
            file.execute("INSERT INTO span VALUES (?)", (_packed(np.zeros(0)),))
        return cls.open(path)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> "Auditor":
        """The auditor that `create` made there."""
        with Database(file := Path(path).expanduser(), _FORMAT).reading():
            return cls(file.resolve())

    def sum(self, *, where: Where | None = None, exclude: Where | None = None) -> AuditedSum:
        """The exact sum over the rows that fit `where` and not `exclude`, if it is safe to give.

        The decision rests on the sets alone, never on the values, so a refusal tells nothing of
        them. An answer is on record before it is returned.

        Raises:
            PrivacyError: With the earlier answers, the sum would determine one person's value.
        """
        with Database(self.path, _FORMAT).transaction() as file:
            with decoding():
                summed, unit, decimals, prime = _only_row(file, "SELECT * FROM settings")
                labels, *blobs = _only_row(file, "SELECT * FROM groups")
                owners, sizes, totals = map(_unpacked, blobs)
                table = Table(pl.DataFrame(json.loads(labels)))
                basis = _unpacked(*_only_row(file, "SELECT * FROM span")).reshape(-1, len(table))
                if len(table) != len(owners) or not is_modulus(prime) or decimals not in range(400):
                    raise ValueError
            members = chosen(table, {} if where is None else where) & ~chosen(table, exclude or [])
            wider = extended(basis, members.astype(np.int64), prime)
            if wider.size > MAX_AUDITOR_ENTRIES:
                raise PrivacyError(
                    "This auditor is full: it answers only what follows from the past."
                )
            safe = wider is basis or not isolates_someone(wider, owners, prime)
            if safe and wider is not basis:
                file.execute("UPDATE span SET basis = ?", (_packed(wider),))
            condition = json.dumps({"where": where, "exclude": exclude}, default=str)
            now = datetime.now(UTC).isoformat(timespec="seconds")
            file.execute("INSERT INTO queries VALUES (?, ?, ?)", (now, condition, safe))
        if not safe:
            raise PrivacyError(
                "Refused: alone or with earlier answers, this sum would give away one person's "
                "value. Ask about a set that differs from the earlier ones in more people."
            )
        spelled = Amounts(np.zeros(0), decimals).spell(totals[members].sum())
        guarantee = Guarantee(
            (f"No linear combination of this auditor's answers is one person's {summed!r}.",),
            unit,
            "all askers together, who may know everyone's public columns",
            (
                NOT_COVERED,
                "Askers know nobody's value, their own included, and get no sums from elsewhere.",
                "Who is in a set is no secret. Sensitive counts need differential privacy.",
            ),
        )
        answer = pl.DataFrame({"rows": [int(sizes[members].sum())], "sum": [float(spelled)]})
        return AuditedSum(answer, float(spelled), spelled, guarantee)

    def history(self) -> QueryHistory:
        """Every query that was put, oldest first."""
        with Database(self.path, _FORMAT).reading() as file, decoding():
            rows = file.execute("SELECT * FROM queries ORDER BY rowid").fetchall()
            schema = {"time": pl.String, "condition": pl.String, "answered": pl.Int8}
            return QueryHistory(
                pl.DataFrame(rows, schema, orient="row").cast({"answered": pl.Boolean})
            )


def _only_row(file: sqlite3.Connection, query: str) -> tuple[Any, ...]:
    rows = file.execute(query).fetchall()
    if len(rows) != 1:
        raise sqlite3.DatabaseError("a record is missing")
    return tuple(rows[0])


def _packed(numbers: np.ndarray) -> bytes:
    return zlib.compress(numbers.astype("<i8").tobytes(), 1)


def _unpacked(blob: bytes) -> Ints:
    try:
        return np.frombuffer(zlib.decompress(blob), "<i8")
    except zlib.error:
        raise sqlite3.DatabaseError("a record fails its checksum") from None
