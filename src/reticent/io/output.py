"""The file named by `-o`: refused before the work is done, and never left half written."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from reticent.core.errors import InputError, listed
from reticent.io.drafts import draft_folder
from reticent.io.write import FORMATS, write_table

FIGURE_ENDINGS = (".svg", ".png", ".pdf")


def check_target(
    path: Path, *, force: bool, inputs: Sequence[Path] = (), endings: Sequence[str] = FORMATS
) -> None:
    """Refuse a file that could not or should not be written."""
    if not path.name.lower().endswith(tuple(endings)):
        raise InputError(f"The name {path.name!r} must end in one of {listed(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it first.")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is the table being read. Choose another name for the output.")
    if not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


@contextmanager
def drafted(path: Path, *, force: bool, endings: Sequence[str] = FORMATS) -> Iterator[Path]:
    """Yield a file to write, which then takes the place of `path`, for its owner alone to read."""
    check_target(path, force=force, endings=endings)
    try:
        with draft_folder(path.parent) as aside:
            draft = aside / path.name
            yield draft
            draft.chmod(0o600)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def save_table(
    frame: pl.DataFrame, path: Path, *, force: bool, text_columns: Collection[str] = ()
) -> None:
    with drafted(path, force=force) as draft:
        write_table(frame, draft, text_columns=text_columns)
