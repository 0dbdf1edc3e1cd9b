"""Writing tables, and reading back exactly what was written."""

import gzip
import json
from collections.abc import Collection, Iterator
from datetime import datetime
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, cast

import polars as pl

from reticent.core.columns import FEW_ROWS
from reticent.core.errors import InputError, listed
from reticent.core.text import as_text
from reticent.core.threads import mapped
from reticent.io.cells import categorical, fewer, is_plain, is_text, recode
from reticent.io.faults import os_errors
from reticent.io.records import lines_of, ragged_error, read_body, split_rows
from reticent.io.source import PathLike, existing_file, is_utf8, raw_blocks, readable_as
from reticent.io.typed_files import read_parquet

FORMATS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx", ".json")
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".csv.gz": ",", ".tsv.gz": "\t"}
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CELL_LENGTH = 1_048_575, 16_384, 32_767
_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_HARMLESS = r"^[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)?$"


def as_written(text: pl.Series, suffix: str) -> pl.Series:
    """What `read_written` gives for these cells or names in a file with this extension.

    In CSV and TSV, text that a spreadsheet would run as a formula gains a leading apostrophe.
    Empty text is null. Applying this twice changes nothing more.
    """
    if isinstance(text.dtype, pl.Enum):
        return recode(text, lambda values: as_written(values, suffix))
    kind = ".csv" if suffix == ".gz" else _format("." + suffix)
    cell = pl.first()
    risky = pl.lit(False)
    if kind in _SEPARATORS:
        risky = cell.str.contains(_FORMULA) & ~cell.str.contains(_HARMLESS)
    elif kind == ".xlsx":
        # XlsxWriter would copy such a text into the file as markup.
        risky = cell.str.starts_with("<r>") & cell.str.ends_with("</r>")
    safe = pl.when(risky).then("'" + cell).when(cell != "").then(cell)
    text = text.cast(pl.String) if is_text(text.dtype) else as_text(text)
    return text.to_frame().select(safe.alias(text.name)).to_series()


def write_table(frame: pl.DataFrame, path: PathLike, *, text_columns: Collection[str] = ()) -> None:
    """Write a table in the format that the path's extension names, one of `FORMATS`.

    Parquet and xlsx store a text column as numbers if every cell reads back the same, unless it
    is among `text_columns`. Where a format has no lists, their items are joined by `; `.
    """
    path = Path(path)
    kind = _format(path.name)
    names = as_written(pl.Series(frame.columns, dtype=pl.String), kind).fill_null("")
    if names.is_duplicated().any():
        raise InputError(f"Columns {listed(names.filter(names.is_duplicated()))} need other names.")
    columns = mapped(
        lambda column: _prepared(column, kind, column.name in text_columns),
        frame,
        together=frame.height > FEW_ROWS,
    )
    frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
    if kind == ".xlsx":
        _refuse_oversized(frame)
    try:
        with os_errors(), path.open("wb") as file:
            _write(frame, file, kind)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def read_written(path: PathLike) -> pl.DataFrame:
    """Read a file from `write_table` as categorical text, with no guessing, so that edits show."""
    file = existing_file(path)
    kind = _format(file.name)
    if kind == ".parquet":
        frame = read_parquet(file)
        names, columns = frame.columns, frame.get_columns()
    elif kind == ".xlsx":
        names, columns = _read_xlsx(file)
    elif kind == ".json":
        names, columns = _read_json(file)
    else:
        names, columns = _read_delimited(file, _SEPARATORS[kind])
    if len(set(names)) < len(names):
        raise InputError(f"{file.name} has two columns of one name, so it has been edited.")
    columns = [
        recode(c, lambda text: text.replace("", None)) if is_plain(c) else c for c in columns
    ]
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _format(name: str) -> str:
    for suffix in FORMATS:
        if name.lower().endswith(suffix):
            return suffix
    raise InputError(f"The extension of {name!r} names no format. Use one of {listed(FORMATS)}.")


def _prepared(column: pl.Series, kind: str, keep_text: bool) -> pl.Series:
    if column.dtype.is_nested():
        if kind in (".parquet", ".json"):
            return column.cast(_without_categories(column.dtype))
        column, keep_text = pl.Series(map(_joined, column.to_list()), dtype=pl.String), True
    if not is_text(column.dtype):
        if kind == ".parquet" or (kind != ".xlsx" and column.dtype.is_numeric()):
            return column
        if kind == ".json" and column.dtype == pl.Boolean:
            return column
        if column.dtype.is_float() and not column.is_infinite().any():
            return column.fill_nan(None)
        column = as_text(column)
    values = fewer(column).drop_nulls().cast(pl.String)
    written = as_written(values, kind)
    if not written.equals(values):
        column = as_written(column, kind)
    if kind in (".parquet", ".xlsx") and not keep_text and written.count():
        for dtype in (pl.Int64, pl.Float64):
            numbers = written.cast(dtype, strict=False)
            # A spreadsheet keeps 15 digits, and respells very small and very large numbers.
            fits = kind == ".parquet" or written.str.contains(r"^-?[0-9.]{1,15}$").all()
            fits = fits and not (kind == ".xlsx" and written.str.contains(r"\.0000").any())
            if fits and numbers.is_finite().all() and as_text(numbers).equals(written):
                return column.cast(pl.String).cast(dtype)
    return column


def _without_categories(dtype: pl.DataType) -> pl.DataType:
    """Parquet would store every category, also those of rows that were dropped."""
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(_without_categories(cast("pl.DataType", dtype.inner)))
    if isinstance(dtype, pl.Struct):
        fields = pl.Schema(dtype.to_schema())
        return pl.Struct({name: _without_categories(inner) for name, inner in fields.items()})
    return pl.String() if is_text(dtype) else dtype


def _joined(value: object, *, inner: bool = False) -> str:
    if isinstance(value, dict):
        value = [f"{key}={_joined(item, inner=True)}" for key, item in value.items()]
    if not isinstance(value, list):
        return "" if value is None else str(value)
    items = [_joined(item, inner=True) for item in value]
    return f"({', '.join(items)})" if inner else "; ".join(items)


def _write(frame: pl.DataFrame, file: IO[bytes], kind: str) -> None:
    if kind == ".parquet":
        frame.lazy().cast({pl.Enum: pl.String, pl.Categorical: pl.String}).sink_parquet(file)
    elif kind == ".json":
        file.write(frame.write_json().encode())
    elif kind == ".xlsx":
        file.write(_as_xlsx(frame))
    elif kind.endswith(".gz"):
        # By default the header would tell the file's name and the time.
        with gzip.GzipFile("", "wb", 4, file, mtime=0) as zipped:
            _write(frame, cast("IO[bytes]", zipped), kind.removesuffix(".gz"))
    else:
        # Most readers skip a blank line, which is what a lone missing cell would be.
        frame.write_csv(file, separator=_SEPARATORS[kind], null_value='""' * (frame.width == 1))


def _refuse_oversized(frame: pl.DataFrame) -> None:
    if frame.height > _XLSX_ROWS or frame.width > _XLSX_COLUMNS:
        raise InputError(
            f"A sheet holds {_XLSX_ROWS:,} rows and {_XLSX_COLUMNS:,} columns, and the table has "
            f"{frame.height:,} and {frame.width:,}. Write CSV or Parquet."
        )
    for column in frame:
        lengths = column.cast(pl.String).str.len_chars()
        if len(column.name) > _XLSX_CELL_LENGTH or (lengths > _XLSX_CELL_LENGTH).any():
            raise InputError(
                f"Column {column.name[:60]!r} has a cell longer than the {_XLSX_CELL_LENGTH:,} "
                "characters that a sheet allows. Write CSV or Parquet."
            )


def _as_xlsx(frame: pl.DataFrame) -> memoryview:
    from xlsxwriter import Workbook

    # In memory, so that no copy of the rows lies in the temporary folder.
    with Workbook(packed := BytesIO(), {"in_memory": True, "use_zip64": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet("data")
        sheet.freeze_panes(1, 0)
        # The text format keeps a cell text even when someone edits it.
        text = book.add_format({"num_format": "@"})
        heading = book.add_format({"num_format": "@", "bold": True})
        for place, column in enumerate(frame):
            sheet.set_column(place, place, min(max(len(column.name) + 2, 12), 40))
            sheet.write_string(0, place, column.name, heading)
            numeric = column.dtype.is_numeric()
            write, style = (sheet.write_number, None) if numeric else (sheet.write_string, text)
            for row, cell in enumerate(column.to_list(), 1):
                if cell is not None:
                    write(row, place, cell, style)
                elif row == frame.height:
                    sheet.write_blank(row, place, None, text)  # Marks where the table ends.
    return packed.getbuffer()


def _read_xlsx(path: Path) -> tuple[list[str], list[pl.Series]]:
    from reticent.io.workbook import read_sheets

    sheets = list(read_sheets(path, None, exact=True).values())
    if len(sheets) != 1 or sheets[0].is_empty():
        raise InputError(f"{path.name} is not one sheet with one table, so it has been edited.")
    return [name or "" for name in sheets[0].row(0)], [categorical(c) for c in sheets[0].slice(1)]


def _read_json(path: Path) -> tuple[list[str], list[pl.Series]]:
    with readable_as(path, "a JSON list of rows"):
        rows = json.loads(path.read_bytes(), parse_int=str, parse_float=str)
        names = list(rows[0]) if rows else []
        for number, row in enumerate(rows, 1):
            if list(row) != names:
                raise InputError(f"{path.name}, row {number} has other keys than the first row.")
        columns = [pl.Series([row[name] for row in rows]) for name in names]
        return names, [categorical(column) if is_plain(column) else column for column in columns]


def _read_delimited(path: Path, separator: str) -> tuple[list[str], list[pl.Series]]:
    def checked() -> Iterator[bytes]:
        for block in raw_blocks(path):
            if not (block.isascii() or is_utf8(block)):
                raise InputError(f"{path.name} is not UTF-8, so it has been edited.")
            yield block

    blocks = checked()
    start = next(blocks, b"")
    # The header ends at the first line feed outside quotes.
    end = start.find(b"\n") + 1
    while end and start.count(b'"', 0, end) % 2:
        end = start.find(b"\n", end) + 1
    lines = lines_of(start[: end or None].decode())
    header = list(split_rows(lines, separator, path.name, exact=True))
    if len(header) != 1 or not (names := header[0][1]):
        raise InputError(f"{path.name} does not start with a header, so it has been edited.")
    below = chain([start[end:] if end else b""], blocks)
    body = read_body(below, separator, len(names), path.name, len(lines) + 1, exact=True)
    for number, length in body.ragged.items():
        raise ragged_error(path.name, number, length, len(names))
    return names, body.columns
