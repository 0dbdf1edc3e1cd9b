import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from reticent import InputError
from reticent.io import database
from reticent.io.database import Database, Format

FIRST = ("CREATE TABLE tally (n INTEGER)", "INSERT INTO tally VALUES (0)")
OLD = Format("tally", 7, (FIRST,))
NEW = Format("tally", 7, (FIRST, ("ALTER TABLE tally ADD note TEXT DEFAULT 'x'",)))


@pytest.fixture
def tally(tmp_path):
    made = Database(tmp_path / "a?b #1.db", OLD)
    with made.create():
        return made


def row(tally):
    with tally.reading() as connection:
        return connection.execute("SELECT * FROM tally").fetchone()


def test_a_new_file_is_private_and_never_replaced(tally):
    assert tally.path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="exists"), tally.create():
        pass
    assert row(tally) == (0,)


def test_older_files_migrate_and_newer_ones_are_refused(tally):
    assert row(Database(tally.path, NEW)) == (0, "x")
    with pytest.raises(InputError, match="Upgrade"):
        row(tally)


def test_a_failed_block_writes_nothing(tally):
    def fail(opened):
        with opened as connection:
            connection.execute("UPDATE tally SET n = 5")
            raise KeyError

    with pytest.raises(KeyError):
        fail(tally.transaction())
    assert row(tally) == (0,)
    other = Database(tally.path.with_name("other"), OLD)
    with pytest.raises(KeyError):
        fail(other.create())
    assert not other.path.exists()


def test_racing_writers_create_once_and_lose_nothing(tmp_path):
    tally = Database(tmp_path / "t.db", OLD)

    def add(_):
        with tally.transaction(create=True) as connection:
            (n,) = connection.execute("SELECT n FROM tally").fetchone()
            connection.execute("UPDATE tally SET n = ?", (n + 1,))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    assert row(tally) == (12,)


def test_foreign_damaged_and_missing_files(tally):
    with pytest.raises(InputError, match="not a store"):
        row(Database(tally.path, Format("store", 8, (FIRST,))))
    whole = tally.path.read_bytes()
    for data, fault in [(whole[:5000], "damaged"), (b"a,b\n" * 99, "not a"), (b"", "not a")]:
        tally.path.write_bytes(data)
        with pytest.raises(InputError, match=fault):
            row(tally)
    tally.path.unlink()
    with pytest.raises(InputError, match="There is no tally"):
        row(tally)


def test_a_lock_that_is_never_freed(tally, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(tally.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="in use"):
            row(tally)
