"""A table that is never loaded whole."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core.columns import Origin
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_LOADED_BYTES, MAX_LOADED_ROWS
from reticent.core.table import Table
from reticent.engine.blocks import Blocks, Streamed
from reticent.engine.choosing import is_large, is_spark_frame, refuse
from reticent.engine.delimited import TextFile
from reticent.engine.parquet import cut, whole_files, write_folder
from reticent.io.cells import is_text, text_without_missing, tidied, without_missing
from reticent.io.load import load
from reticent.io.source import existing_file, file_kind

_BLOCK_CELLS = 8_000_000
_MOST_BLOCK_ROWS = 1_000_000
_ROWS_SENT_AT_ONCE = 2_000
_FEWEST_BLOCKS = 2


@dataclass(frozen=True, eq=False, repr=False)
class Large:
    """What `streamed` gives. Jobs that scale out take it in place of a table."""

    header: Table
    """The columns, with no rows."""
    rows: int
    """For a text file, its lines; after a step of a plan, the rows before it."""
    stored: Callable[[Sequence[str]], Blocks]
    """The named columns, as they are stored."""
    path: Path | None = None
    separator: str | None = None
    spark: Any = None
    missing: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return self.header.frame.columns

    @property
    def name(self) -> str:
        return self.header.origin.name

    def blocks(self, columns: Sequence[str]) -> Blocks:
        """The named columns with text tidied, and null for what is missing, as `load` has them."""
        missing = self.missing
        return self.stored(list(dict.fromkeys(columns))).map(
            lambda block: pl.DataFrame([_tidy(cells, missing) for cells in block])
        )

    def save(self, out_dir: str | os.PathLike[str]) -> None:
        """Write the rows, unprotected, to a new folder of Parquet files that only you can read."""
        write_folder(self.stored(self.columns), self.header.frame, Path(out_dir).expanduser())

    def __repr__(self) -> str:
        where = "streamed" if self.spark is None else "on Spark"
        return f"A large table, {where}, with the columns {listed(self.columns)}."


def derived(source: Large, blocks: Blocks, header: pl.DataFrame, rows: int | None = None) -> Large:
    """The table that some steps make of another."""

    def stored(columns: Sequence[str]) -> Blocks:
        return blocks.map(lambda block: block[list(columns)])

    return Large(
        Table(header, source.header.origin), rows or source.rows, stored, spark=source.spark
    )


def streamed(data: Any, *, spark: Any = None, missing: Sequence[str] = ()) -> Large:
    """Name a table for a job to work through in blocks, in bounded memory.

    Args:
        data: A Parquet file, a folder of them, a UTF-8 CSV file, a Polars frame or a Spark frame.
        spark: A `SparkSession` whose executors read the Parquet files, at the same paths.
            Without one, they stream through this machine.
        missing: Codes that stand for no value, besides the empty cell.
    """
    if isinstance(spark, str):
        raise InputError(
            "streamed takes a session. Start one with rt.engine.spark_session(MASTER)."
        )
    if isinstance(data, Large):
        large = data
    elif is_spark_frame(data):
        large = _spark_frame(data)
    elif isinstance(data, str | os.PathLike):
        large = _files(Path(data).expanduser(), spark)
    elif isinstance(data, pl.LazyFrame | pl.DataFrame) and spark is None:
        large = _polars_frame(data.lazy())
    else:
        raise InputError(
            "A large table is a path, a Spark frame or, without Spark, a Polars frame; not "
            f"{type(data).__name__}."
        )
    refuse({"a column named *": "*" in large.columns})
    codes = [missing] if isinstance(missing, str) else missing
    return replace(large, missing=(*large.missing, *codes))


def scanned_or_loaded(
    data: Any, missing: Sequence[str], sheet: str | None, expect: Sequence[str]
) -> Large | Table:
    if is_large(data):
        return streamed(data, missing=missing)
    return load(data, missing=missing, sheet=sheet, expect=expect)


def outgrows_memory(path: Path) -> bool:
    """Whether a file is better streamed, though nobody asked."""
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it takes a name that is too long
        return False
    if (kind := file_kind(existing_file(path))) == "workbook":
        return False
    if kind == "parquet":
        return whole_files(path)[0][0].rows > MAX_LOADED_ROWS
    return path.suffix.lower() in (".csv", ".tsv") and path.stat().st_size > MAX_LOADED_BYTES


def from_pieces(spark: Any, pieces: int, read: Callable[[int], pl.DataFrame], count: int) -> Blocks:
    """Blocks that `read` gives by their numbers, here or on Spark's executors."""
    if spark is None:
        return Streamed(count, lambda: ((at, read(at)) for at in range(pieces)))
    from reticent.engine import cluster

    return cluster.from_pieces(spark, pieces, read, count)


def _sizes(rows: int, width: int, pieces: int = 1) -> tuple[int, int]:
    """The rows of a block, and the number of blocks. In an exchange each sends to every other."""
    usual = min(_MOST_BLOCK_ROWS, _BLOCK_CELLS // max(width, 1))
    block_rows = max(usual, math.isqrt(rows * _ROWS_SENT_AT_ONCE), 1)
    return block_rows, max(-(-rows // block_rows), min(pieces, _FEWEST_BLOCKS), 1)


def _files(path: Path, spark: Any) -> Large:
    if not path.is_dir() and (kind := file_kind(existing_file(path))) != "parquet":
        refuse({"a workbook": kind == "workbook"})
        if spark is not None:
            raise InputError(
                f"Spark takes Parquet, and {path.name} is not. Convert it, pass a Spark frame in "
                "Python, or use --stream in place of --spark."
            )
        return _text_file(path)
    files, schema = whole_files(path := path.resolve())
    rows = sum(file.rows for file in files)
    block_rows, count = _sizes(rows, len(schema), len(files))
    pieces = cut(files, block_rows)

    def stored(columns: Sequence[str]) -> Blocks:
        return from_pieces(spark, len(pieces), lambda at: pieces[at].read(columns), count)

    return Large(Table(schema.to_frame(), Origin(path.name)), rows, stored, path, spark=spark)


def _text_file(path: Path) -> Large:
    file = TextFile.open(path)
    header = pl.DataFrame(schema=dict.fromkeys(file.columns, pl.String))
    count = _sizes(file.rows, header.width)[1]

    def stored(columns: Sequence[str]) -> Blocks:
        return Streamed(count, lambda: enumerate(b[list(columns)] for b in file.blocks()))

    return Large(Table(header, Origin(path.name)), file.rows, stored, path, file.separator)


def _polars_frame(frame: pl.LazyFrame) -> Large:
    header = frame.collect_schema().to_frame()
    rows = frame.select(pl.len()).collect(engine="streaming").item()
    block_rows, count = _sizes(rows, header.width)

    def stored(columns: Sequence[str]) -> Blocks:
        wanted = frame.select(columns)
        return Streamed(count, lambda: enumerate(wanted.collect_batches(chunk_size=block_rows)))

    return Large(Table(header), rows, stored)


def _spark_frame(frame: Any) -> Large:
    from reticent.engine.cluster import from_frame, shape_of

    header, rows = shape_of(frame)
    block_rows, count = _sizes(rows, header.width, _FEWEST_BLOCKS)

    def stored(columns: Sequence[str]) -> Blocks:
        return from_frame(frame, columns, block_rows, count)

    return Large(Table(header), rows, stored, spark=frame.sparkSession)


def _tidy(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    if not is_text(cells.dtype):
        return without_missing(cells.fill_nan(None) if cells.dtype.is_float() else cells, missing)
    cells = cells.cast(pl.String)
    values = cells.unique()
    clean = text_without_missing(tidied(values.to_frame()), missing).to_series()
    return cells if clean.equals(values) else cells.replace_strict(values, clean)
