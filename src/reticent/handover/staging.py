"""Writing `share/` and `internal/` aside, and moving them into place only when both are whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from reticent.core.errors import InputError
from reticent.io.drafts import draft_folder
from reticent.io.faults import os_errors

SHARE, INTERNAL = "share", "internal"


@dataclass(frozen=True)
class Stage:
    """Where to write what will become `share/` and `internal/`."""

    share: Path
    internal: Path


def require_room(folder: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a folder in which something would be lost."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. The output must be a folder.")
    taken = [path for path in (folder / SHARE, folder / INTERNAL) if os.path.lexists(path)]
    if taken and not force:
        raise InputError(
            f"{taken[0]} already exists. Choose another folder, or replace it with --force."
        )
    for path in taken:
        if any(used.resolve().is_relative_to(path.resolve()) for used in inputs):
            raise InputError(f"{path} holds this job's own input. Choose another folder.")
        ours = (folder / INTERNAL / "manifest.json").is_file()
        if not path.is_dir() or (not ours and any(entry.is_dir() for entry in path.iterdir())):
            raise InputError(f"{path} was not made by Reticent, so --force leaves it alone.")


@contextmanager
def staged(folder: Path, force: bool = False) -> Iterator[Stage]:
    """Yield two empty folders, and put them in place if the block ends without an error.

    Check what was written inside the block. `share/` is the last thing to appear and the first
    to go, so that a run killed at any moment leaves none, or a whole one with its evidence.
    """
    require_room(folder, force)
    new_folder = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder) as aside:
            stage = Stage(aside / "unchecked", aside / "evidence")
            stage.share.mkdir()
            stage.internal.mkdir(mode=0o700)
            with os_errors():
                yield stage
            for file in stage.internal.iterdir():
                file.chmod(0o700 if file.is_dir() else 0o600)
            flush(aside)
            require_room(folder, force)
            for position, name in enumerate((SHARE, INTERNAL)):
                if os.path.lexists(folder / name):
                    (folder / name).rename(aside / f"replaced-{position}")
            stage.internal.rename(folder / INTERNAL)
            stage.share.rename(folder / SHARE)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    finally:
        if new_folder:
            with suppress(OSError):
                folder.rmdir()


def flush(folder: Path) -> None:
    """After a power cut, a renamed folder must not hold files that never reached the disk."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
