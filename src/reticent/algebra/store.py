"""The provenance store: results with their plans, input fingerprints and versions."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from reticent.algebra.explaining import as_text, signature_of
from reticent.algebra.fingerprints import Fingerprints, state_of, versions
from reticent.algebra.flow import standings
from reticent.algebra.ops.patterns import at_least
from reticent.algebra.packing import UnpackableError, pack, unpack
from reticent.algebra.rewrites import support_of
from reticent.algebra.sources import stamp
from reticent.algebra.steps import Step, walk
from reticent.core.errors import InputError
from reticent.handover.manifest import checksum
from reticent.io.database import Database, Format
from reticent.io.faults import MALFORMED, os_errors

_INDEX = "index.sqlite"
_FORMAT = Format(
    "store",
    0x52745374,
    (
        (
            "CREATE TABLE results (id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, "
            "operator TEXT NOT NULL, signature TEXT NOT NULL, protected INTEGER NOT NULL, "
            "seconds REAL NOT NULL, plan TEXT NOT NULL, inputs TEXT NOT NULL, "
            "versions TEXT NOT NULL, fingerprint TEXT, family TEXT, support REAL, "
            "folder TEXT NOT NULL, checksums TEXT NOT NULL, value TEXT NOT NULL)",
            "CREATE INDEX by_fingerprint ON results (fingerprint)",
            "CREATE INDEX by_family ON results (family, support)",
        ),
    ),
)
_LISTED = {
    "id": int,
    "time": str,
    "operator": str,
    "signature": str,
    "protected": bool,
    "seconds": float,
    "plan": str,
    "inputs": str,
    "versions": str,
}
_MISSING = object()


@dataclass(frozen=True, init=False)
class Store:
    """A folder of results, for its owner alone. It is as private as the data."""

    folder: Path

    def __init__(self, folder: str | PathLike[str]) -> None:
        path = Path(folder).expanduser().absolute()
        object.__setattr__(self, "folder", path)
        try:
            path.mkdir(0o700, parents=True, exist_ok=True)
            if any(path.iterdir()) and not (path / _INDEX).exists():
                raise InputError(f"{path} holds other files. Give the store a folder of its own.")
            path.chmod(0o700)
        except OSError as error:
            raise InputError(f"{path} cannot hold a store: {error.strerror}.") from None
        with self._database.transaction(create=True):
            pass

    @property
    def _database(self) -> Database:
        return Database(self.folder / _INDEX, _FORMAT)

    def find(self, *words: str) -> pl.DataFrame:
        """The current results whose plan or inputs hold all the words, newest first."""
        with self._database.reading() as connection:
            query = f"SELECT {', '.join(_LISTED)} FROM results ORDER BY id DESC"
            rows = connection.execute(query).fetchall()
        seen: dict[str, str | None] = {}
        matching = [
            (*row[:4], bool(row[4]), *row[5:])
            for row in rows
            if all(str(word).casefold() in f"{row[6]} {row[7]}".casefold() for word in words)
            and _is_current(row[7], row[8], seen)
        ]
        return pl.DataFrame(matching, schema=_LISTED, orient="row")

    def get(self, id: int) -> Any:
        """A result that `find` lists. Of one with a fitted estimator, only the table is kept."""
        rows = self._rows("id = ?", id if isinstance(id, int) and 0 < id < 2**63 else 0)
        if not rows:
            raise InputError(f"The store has no result {id!r}. Choose an id from find().")
        if not _is_current(rows[0][0], rows[0][1], {}):
            raise InputError(f"Result {id} is stale: an input or a library changed. Run it again.")
        if (value := self._read(*rows[0][2:])) is _MISSING:
            raise InputError(f"The files of result {id} are damaged. Run its plan again.")
        return value

    def prune(self) -> int:
        """Delete the results that are stale, and say how many."""
        seen: dict[str, str | None] = {}
        stale = [row[2] for row in self._rows("1") if not _is_current(row[0], row[1], seen)]
        with self._database.transaction() as connection:
            connection.executemany("DELETE FROM results WHERE folder = ?", zip(stale))
        for folder in stale:
            if isinstance(folder, str) and folder.isalnum():
                shutil.rmtree(self.folder / folder, ignore_errors=True)
        return len(stale)

    def _rows(self, where: str, *values: object) -> list[Any]:
        query = f"SELECT inputs, versions, folder, checksums, value FROM results WHERE {where}"
        with self._database.reading() as connection:
            return connection.execute(query, values).fetchall()

    def _first(self, where: str, *values: object) -> Any:
        read = (self._read(*row[2:]) for row in self._rows(where, *values))
        return next((value for value in read if value is not _MISSING), None)

    def _read(self, folder: str, checksums: str, value: str) -> Any:
        try:
            frames = []
            for at, expected in enumerate(json.loads(checksums)):
                content = (self.folder / folder / f"{at}.parquet").read_bytes()
                if hashlib.sha256(content).hexdigest() != expected:
                    return _MISSING
                frames.append(pl.read_parquet(content))
            return unpack(json.loads(value), frames)
        except (OSError, ImportError, UnpackableError, *MALFORMED):
            return _MISSING

    def _write(self, facts: dict[str, Any], packed: Any, frames: list[pl.DataFrame]) -> None:
        folder = self.folder / secrets.token_hex(12)
        files = [folder / f"{at}.parquet" for at in range(len(frames))]
        try:
            folder.mkdir(0o700)
            for frame, file in zip(frames, files, strict=True):
                file.touch(0o600)
                with os_errors(), file.open("wb") as opened:
                    frame.write_parquet(opened)
        except OSError as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from None
        row = facts | {
            "folder": folder.name,
            "checksums": json.dumps([checksum(file) for file in files]),
            "value": json.dumps(packed),
        }
        with self._database.transaction() as connection:
            marks = ", ".join("?" * len(row))
            connection.execute(
                f"INSERT INTO results ({', '.join(row)}) VALUES ({marks})", [*row.values()]
            )


def _is_current(inputs: str, made_with: str, seen: dict[str, str | None]) -> bool:
    def now(file: str) -> str | None:
        if file not in seen:
            seen[file] = state_of(Path(file)) if Path(file).exists() else None
        return seen[file]

    try:
        files = json.loads(inputs).items()
    except MALFORMED:
        return False
    return made_with == versions() and all(now(file) == was for file, was in files)


class Keeper:
    """A store during one run. It keeps the results asked for, and what was mined or protected."""

    def __init__(self, store: Store, roots: Sequence[Step], value: Callable[[Step], Any]) -> None:
        self._store, self._roots = store, {root.key for root in roots}
        self._steps = walk(roots)
        self._stamp = stamp(self._steps)
        self._fingerprints = Fingerprints(value)

    def _matters(self, step: Step) -> bool:
        wanted = step.key in self._roots or step.operator.protects or step.operator.task == "mine"
        return wanted and bool(step.inputs)

    def _family(self, step: Step) -> tuple[str | None, float | None, str]:
        if support := support_of(step):
            name, rest = support
            return f"{name} {self._fingerprints.of(rest)}", float(step[name]), name
        return None, None, ""

    def recall(self, step: Step) -> Any:
        """The stored result, or None."""
        if not self._matters(step) or not (fingerprint := self._fingerprints.of(step)):
            return None
        if (value := self._store._first("fingerprint = ? ORDER BY id", fingerprint)) is not None:
            return value
        family, support, name = self._family(step)
        lower = self._store._first(
            "family = ? AND support <= ? ORDER BY support DESC", family, support
        )
        return None if lower is None else at_least(lower, **{name: step[name]})

    def keep(self, step: Step, value: Any, seconds: float) -> None:
        if not self._matters(step):
            return
        fingerprint, inputs = self._fingerprints.of(step), self._fingerprints.files(step)
        if stamp(self._steps) != self._stamp:
            return  # A file changed during the run, so it is not known what was read.
        if fingerprint and self._store._first("fingerprint = ?", fingerprint) is not None:
            return
        frames: list[pl.DataFrame] = []
        try:
            packed = pack(value, frames)
        except UnpackableError:
            table = getattr(value, "table", None)
            usable = isinstance(table, pl.DataFrame) and pl.Object not in table.dtypes
            fingerprint, frames = None, []
            packed = pack(table if usable else None, frames)
        family, support, _ = self._family(step) if fingerprint else (None, None, "")
        facts = {
            "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "operator": step.operator.name,
            "signature": signature_of(step),
            "protected": standings(step)[step.key].protected,
            "seconds": seconds,
            "plan": as_text(step),
            "inputs": json.dumps(inputs, ensure_ascii=False),
            "versions": versions(),
            "fingerprint": fingerprint,
            "family": family,
            "support": support,
        }
        self._store._write(facts, packed, frames)
