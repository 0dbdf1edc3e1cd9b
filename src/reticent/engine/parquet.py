"""A Parquet file, or a folder of them, cut into pieces that can be read anywhere."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from reticent.core.errors import InputError
from reticent.engine.blocks import Blocks
from reticent.io.drafts import draft_folder
from reticent.io.source import readable_as

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Piece:
    path: Path
    start: int
    rows: int
    constants: tuple[tuple[str, str], ...]
    """The columns that folder names such as `year=2024` stand for."""

    def lazy(self) -> pl.LazyFrame:
        return scan_file(self.path).with_columns(
            pl.lit(None if value == _NO_VALUE else value, pl.String).alias(name)
            for name, value in self.constants
        )

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        if not self.path.is_file():
            raise InputError(f"{self.path} is gone, or is not at that path on every machine.")
        with readable_as(self.path, "Parquet"):
            return self.lazy().slice(self.start, self.rows).select(columns).collect()


def scan_file(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def whole_files(path: Path) -> tuple[list[Piece], pl.Schema]:
    """One piece for each file, and the columns, which all must share."""
    files = [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*")))
    pieces, schema = [], None
    for file in files:
        parts = file.relative_to(path).parts
        if any(part.startswith((".", "_")) and "=" not in part for part in parts):
            continue
        named = [unquote(part).partition("=") for part in parts[:-1] if "=" in part]
        with readable_as(file, "Parquet"):
            rows = scan_file(file).select(pl.len()).collect().item()
            piece = Piece(file, 0, rows, tuple((name, value) for name, _, value in named))
            own = piece.lazy().collect_schema()
        if schema is not None and dict(own) != dict(schema):
            raise InputError(
                f"{file} has other columns or types than {pieces[0].path}. A folder must hold the "
                "parts of one table."
            )
        schema = schema or own
        pieces.append(piece)
    if schema is None:
        raise InputError(f"{path} is a folder with no Parquet file. Name a file, or such a folder.")
    return pieces, schema


def write_folder(blocks: Blocks, header: pl.DataFrame, folder: Path) -> None:
    """The folder appears whole or not at all."""
    if folder.exists() or not folder.parent.is_dir():
        raise InputError(f"{folder} must be a new name in a folder that exists.")
    with draft_folder(folder.parent) as aside:
        drafts, whole = aside.resolve(), aside / "whole"

        def written(block: pl.DataFrame) -> pl.DataFrame:
            # A task may run twice, even at once. Only the attempt that Spark accepts is kept.
            block.write_parquet(drafts / (name := secrets.token_hex(16)))
            return pl.DataFrame({"draft": name})

        whole.mkdir(mode=0o700)
        for at, draft in enumerate(list(blocks.map(written).results()) or [written(header)]):
            (drafts / draft.item()).rename(whole / f"part-{at:05}.parquet")
        whole.rename(folder)


def cut(files: Sequence[Piece], most_rows: int) -> list[Piece]:
    return [
        Piece(file.path, start, min(most_rows, file.rows - start), file.constants)
        for file in files
        for start in range(0, file.rows, most_rows)
    ]
