"""Versioned SQLite files: private to their owner, durable, and safe among racing processes."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reticent.core.errors import InputError
from reticent.io.drafts import draft_folder
from reticent.io.faults import MALFORMED

BUSY_SECONDS = 60.0


@contextmanager
def decoding() -> Iterator[None]:
    """Within a transaction, take a record that cannot be decoded for damage to the file."""
    try:
        yield
    except MALFORMED:
        raise _unreadable() from None


def _unreadable() -> sqlite3.DatabaseError:
    return sqlite3.DatabaseError("a record cannot be read")


@dataclass(frozen=True)
class Format:
    """A kind of database. Its version is the number of its migrations."""

    name: str
    """What messages call it, such as "ledger"."""
    application_id: int
    migrations: tuple[tuple[str, ...], ...]
    """The SQL statements that lead to version 1, 2, and so on. Only ever append."""


@dataclass(frozen=True)
class Database:
    """A file of some format. It holds no connection, so threads and processes can share it."""

    path: Path
    format: Format

    @contextmanager
    def create(self) -> Iterator[sqlite3.Connection]:
        """Make a new file. It appears only with whatever the caller first writes to it."""
        try:
            with draft_folder(self.path.parent) as aside:
                draft = Database(aside / self.path.name, self.format)
                with draft.transaction(create=True) as connection:
                    yield connection
                placed = self._take_over(draft.path)
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from None
        if not placed:
            raise InputError(f"{self.path} exists. Choose another name for the {self.format.name}.")

    @contextmanager
    def transaction(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Hold the only write lock. What was written is on disk when the block ends, or undone.

        An older file is brought up to date first. With `create`, a missing one is made.
        """
        if create:
            self._make_file()
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            version = self._version(connection, may_be_new=create)
            if pending := self.format.migrations[version:]:
                for migration in pending:
                    for statement in migration:
                        connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {self.format.application_id:d}")
                connection.execute(f"PRAGMA user_version = {len(self.format.migrations):d}")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view of an existing file, which may be read-only if it is up to date."""
        with self._connection() as connection:
            connection.execute("BEGIN")
            if self._version(connection, may_be_new=False) == len(self.format.migrations):
                yield connection
                return
        with self.transaction() as connection:
            yield connection

    def _take_over(self, draft: Path) -> bool:
        """Unlike a rename, a link never replaces a file that another process has just made."""
        try:
            os.link(draft, self.path)
        except OSError:  # The name is taken, or this file system has no links.
            if not self._make_file():
                return False
            draft.replace(self.path)
        return True

    def _make_file(self) -> bool:
        try:
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            return False
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from None
        return True

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise InputError(f"There is no {self.format.name} {self.path}. Check the name.")
        address = f"{self.path.resolve().as_uri()}?mode=rw"
        try:
            # Closing undoes an open transaction.
            with closing(
                sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
            ) as connection:
                # EXTRA also flushes the folder, without which a power cut can undo a commit.
                for setting in ("synchronous = EXTRA", "fullfsync = ON", "trusted_schema = OFF"):
                    connection.execute(f"PRAGMA {setting}")
                yield connection
        except UnicodeDecodeError:
            # SQLite's own complaint quotes the damaged bytes.
            raise InputError(f"{self.path} {self._fault(_unreadable())}") from None
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} {self._fault(error)}") from error

    def _version(self, connection: sqlite3.Connection, *, may_be_new: bool) -> int:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        (objects,) = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if may_be_new and application == version == objects == 0:
            return 0
        if application != self.format.application_id or version < 1:
            raise InputError(f"{self.path} is not a {self.format.name}. Check the name.")
        if version > len(self.format.migrations):
            raise InputError(
                f"{self.path} is a {self.format.name} of version {version}, and this Reticent "
                f"reads up to version {len(self.format.migrations)}. Upgrade Reticent."
            )
        # SQLite reads the lost end of a last page as zeros, without complaint.
        (page_size,) = connection.execute("PRAGMA page_size").fetchone()
        if self.path.stat().st_size % page_size:
            raise sqlite3.DatabaseError("it is cut short")
        return int(version)

    def _fault(self, error: sqlite3.DatabaseError) -> str:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return "is in use by another process. Try again when that has ended."
            case sqlite3.SQLITE_NOTADB:
                return f"is not a {self.format.name}. Check the name."
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return "cannot be written. Check the permissions of the file and its folder."
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return f"cannot be written: {error}. Check the disk."
        return f"is damaged ({error}), so it cannot be used as a {self.format.name}."
