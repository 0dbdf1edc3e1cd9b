"""Private folders for output that is not whole yet, and clearing those that killed runs left."""

import os
import platform
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

_PREFIX = ".unfinished-"
# A lock may not reach another machine that shares the folder, so each clears only its own.
_LOCK = f"lock-{zlib.crc32(os.fsencode(platform.node())):08x}"
_DRAFT, _DISCARDED = "draft", "discarded"


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder under `parent`, for its owner alone, and remove it afterwards."""
    for other in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError, sqlite3.Error):
            _clear_if_abandoned(other)
    aside = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with ExitStack() as held:
            # Where files cannot be locked, no other run can take the lock either.
            with suppress(sqlite3.Error):
                held.enter_context(_locked(aside))
            (aside / _DRAFT).mkdir(mode=0o700)
            try:
                yield aside / _DRAFT
            finally:
                shutil.rmtree(aside / _DRAFT, ignore_errors=True)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _clear_if_abandoned(aside: Path) -> None:
    """A writer has its lock from before its draft is made until after it is gone."""
    held = {entry.name for entry in aside.iterdir()}
    if aside.is_symlink() or held not in ({_LOCK, _DRAFT}, {_LOCK, _DISCARDED}):
        return
    if (aside / _DRAFT).is_dir():
        with _locked(aside):
            # In one step: should a writer live after all, it fails with nothing put in place.
            (aside / _DRAFT).rename(aside / _DISCARDED)
    if (aside / _DISCARDED).is_dir():
        shutil.rmtree(aside / _DISCARDED)
        shutil.rmtree(aside)


@contextmanager
def _locked(aside: Path) -> Iterator[None]:
    """SQLite's lock holds between threads too, on every system, and ends with its process."""
    with closing(sqlite3.connect(aside / _LOCK, timeout=0)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield
