"""The ledger: a file with the schema, the grant and every charge against it."""

import json
import os
import sqlite3
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import polars as pl

from reticent.core.errors import InputError, PrivacyError
from reticent.core.result import Result
from reticent.dp.cost import Cost
from reticent.dp.schema import Schema, SchemaLike
from reticent.io.database import Database, Format, decoding
from reticent.io.source import PathLike

_FORMAT = Format(
    "ledger",
    0x52744450,
    (
        (
            "CREATE TABLE budget (schema TEXT NOT NULL, "
            "epsilon TEXT NOT NULL, delta TEXT NOT NULL)",
            "CREATE TABLE charges (id INTEGER PRIMARY KEY, time TEXT NOT NULL, "
            "purpose TEXT NOT NULL, epsilon TEXT NOT NULL, delta TEXT NOT NULL)",
        ),
    ),
)


@dataclass(frozen=True, eq=False, repr=False)
class Statement(Result):
    """The state of a budget. `table` has a row for each charge."""

    table: pl.DataFrame
    granted: Cost
    spent: Cost

    @property
    def left(self) -> Cost:
        return self.granted - self.spent

    def summary(self) -> str:
        return f"Granted: {self.granted}\nSpent:   {self.spent}\nLeft:    {self.left}"


@dataclass(frozen=True)
class Ledger:
    """One budget for one set of people. Threads and processes may share it."""

    path: Path
    schema: Schema
    granted: Cost

    @classmethod
    def create(
        cls, path: PathLike, *, schema: SchemaLike, epsilon: float, delta: float = 0.0
    ) -> "Ledger":
        """Grant a budget. An existing file is never replaced, as that would forget its charges."""
        granted = Cost.of(epsilon, delta)
        stored = json.dumps(Schema.read(schema).model_dump(exclude_none=True), default=str)
        with Database(Path(path).expanduser(), _FORMAT).create() as connection:
            connection.execute("INSERT INTO budget VALUES (?, ?, ?)", (stored, *_texts(granted)))
        return cls.open(path)

    @classmethod
    def open(cls, ledger: "LedgerLike", *, sheet: str | None = None) -> "Ledger":
        """With a `sheet`, workbooks are read from that one instead of the schema's."""
        if sheet is not None:
            opened = cls.open(ledger)
            return replace(opened, schema=opened.schema.model_copy(update={"sheet": sheet}))
        if isinstance(ledger, Ledger):
            return ledger
        if not isinstance(ledger, str | os.PathLike):
            raise InputError("`ledger` must be a Ledger or its path. Make one with Ledger.create.")
        path = Path(ledger).expanduser()
        with Database(path, _FORMAT).reading() as connection, decoding():
            (stored,) = connection.execute("SELECT schema FROM budget").fetchone()
            return cls(path.resolve(), Schema.read(dict(json.loads(stored))), _granted(connection))

    def statement(self) -> Statement:
        with self._database.reading() as connection, decoding():
            spent = _spent(connection)
            rows = connection.execute("SELECT * FROM charges ORDER BY id").fetchall()
            table = pl.DataFrame(
                [(*row[:3], *(float(_amount(text)) for text in row[3:])) for row in rows],
                {"charge": int, "time": str, "purpose": str, "epsilon": float, "delta": float},
                orient="row",
            )
        return Statement(table, self.granted, spent)

    def require(self, cost: Cost) -> None:
        """Refuse a cost that is not covered now, before long work. It reserves nothing."""
        with self._database.reading() as connection:
            self._require(connection, cost)

    def charge(self, cost: Cost, purpose: str) -> None:
        """Spend for good: the charge is on disk when this returns. `purpose` must be public."""
        with self._database.transaction() as connection:
            self._require(connection, cost)
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            connection.execute(
                "INSERT INTO charges VALUES (NULL, ?, ?, ?, ?)", (now, purpose, *_texts(cost))
            )

    @property
    def _database(self) -> Database:
        return Database(self.path, _FORMAT)

    def _require(self, connection: sqlite3.Connection, cost: Cost) -> None:
        if cost.epsilon <= 0 or cost.delta < 0:
            raise InputError(f"A charge must be positive; this one is {cost}.")
        with decoding():
            left = _granted(connection) - _spent(connection)
        if not left.covers(cost):
            raise PrivacyError(
                f"The budget in {self.path.name} does not cover {cost}: what is left is {left}. "
                "Nothing was charged. Ask for no more than is left."
            )


LedgerLike: TypeAlias = Ledger | PathLike


def _texts(cost: Cost) -> tuple[str, str]:
    return str(cost.epsilon), str(cost.delta)


def _amount(text: str) -> Fraction:
    """Only as `_texts` spells it: `Fraction` would work out a damaged 1e1000000000 in full."""
    return Fraction(*map(int, text.split("/")))


def _granted(connection: sqlite3.Connection) -> Cost:
    return Cost(*map(_amount, connection.execute("SELECT epsilon, delta FROM budget").fetchone()))


def _spent(connection: sqlite3.Connection) -> Cost:
    alike = connection.execute("SELECT count(*), epsilon, delta FROM charges GROUP BY 2, 3")
    return sum((Cost(n * _amount(e), n * _amount(d)) for n, e, d in alike), Cost())
