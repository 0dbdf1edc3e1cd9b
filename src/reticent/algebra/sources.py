"""Where plans start."""

import csv
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from reticent.algebra.operators import Columns, Operator
from reticent.algebra.settings import outline
from reticent.algebra.steps import Step
from reticent.core.arguments import names
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.text import folded_name
from reticent.engine.choosing import is_large, refuse
from reticent.engine.large import Large, streamed
from reticent.io.cells import is_text
from reticent.io.header import is_figure
from reticent.io.load import load, read_frame
from reticent.io.records import SEPARATORS
from reticent.io.source import existing_file, file_kind, utf8_blocks


@dataclass(frozen=True, eq=False)
class Held:
    """Data in memory, which plans do not look into."""

    data: Any


def opened(
    data: Any,
    *,
    person: str | None = None,
    one_row_per_person: bool = False,
    public: str | None = None,
    missing: tuple[str, ...] = (),
    sheet: str | None = None,
    ledger: Any = None,
    header: Columns = None,
) -> pl.DataFrame:
    """A file stays a path for as long as it can, since each miner knows best how to read it."""
    data = data.data if isinstance(data, Held) else data
    if isinstance(data, Large) and ledger is None:
        return streamed(data, missing=missing)  # type: ignore[return-value]
    if isinstance(data, Large):
        from reticent.algebra.large_steps import mapped

        refuse({"a ledger in a plan on a streamed CSV file": data.separator})
        schema = ledger.schema
        return mapped(data, lambda rows: _by_schema(rows, schema, header, missing, None))  # type: ignore[return-value]
    if ledger is not None:
        return _by_schema(data, ledger.schema, header, missing, sheet)
    return read_frame(data, missing=missing, sheet=sheet) if missing or sheet else data


def _by_schema(
    data: Any, schema: Any, header: Columns, missing: tuple[str, ...], sheet: str | None
) -> pl.DataFrame:
    """For differential privacy: no row has a say in how another is read."""
    from reticent.dp.columns import Bounded
    from reticent.dp.parsing import numbers_of
    from reticent.dp.reading import cells_for

    told = {"missing": (*schema.missing, *missing), "sheet": sheet or schema.sheet}
    nobody = {"person": None} if header else {}
    cells = cells_for(data, schema.model_copy(update=told | nobody), header or list(schema.columns))
    declared = {folded_name(name): schema.column(name) for name in schema.columns}
    columns = []
    for each in cells.columns.values():
        column = declared.get(folded_name(each.name))
        if isinstance(column, Bounded):
            numbers = numbers_of(each, column, schema.decimal, cells.separator)
            each = pl.Series(each.name, numbers, nan_to_null=True)
            if column.date_format is not None:
                each = each.cast(pl.Int32, strict=False).cast(pl.Date)
        columns.append(each.cast(pl.String) if is_text(each.dtype) else each)
    return pl.DataFrame(columns)


def as_frame(data: Any) -> pl.DataFrame:
    if isinstance(data, Large):
        return data  # type: ignore[return-value]
    if isinstance(data, Path):
        from reticent.io.sequences import is_fasta, read_fasta

        if data.is_dir():
            from reticent.io.graphs import read_graphs

            return read_graphs(data)
        if is_fasta(data):
            return read_fasta(data)
    return read_frame(data)


def _columns(step: Step) -> Columns:
    data = step["data"]
    if step["header"]:
        return tuple(step["header"])
    if isinstance(data, Held):
        return tuple(data.data.columns) if isinstance(data.data, pl.DataFrame | Large) else None
    with suppress(InputError):
        if header := data.is_file() and _plain_header(data):
            return header
        return tuple(as_frame(opened(**step.arguments)).columns)
    return None


def _plain_header(path: Path) -> Columns:
    """The column names, where a file's start leaves no doubt of them."""
    if file_kind(path) != "other" or path.suffix.lower() not in (".csv", ".tsv", ".gz"):
        return None
    lines = next(utf8_blocks(path), b"")[: 2**20].decode(errors="ignore").splitlines()[:20]
    separators = [mark for mark in SEPARATORS if lines and mark in lines[0]]
    if len(separators) != 1 or len(lines) < 2:
        return None
    with suppress(csv.Error):
        first, *rows = csv.reader(lines, delimiter=separators[0], strict=True)
        labels = tuple(label.strip() for label in first)
        worded = all(label and label.isprintable() and not is_figure(label) for label in labels)
        if worded and {len(set(labels))} == {len(labels), *map(len, rows)}:
            return labels
    return None


SOURCE = Operator(opened, "source", flow="derives", columns=_columns, names=("person",))


def source_step(data: Any, **settings: Any) -> Step:
    is_path = isinstance(data, str | os.PathLike)
    if is_large(data) and (not is_path or any(Path(data).rglob("*.parquet"))):
        data = Held(streamed(data))
    elif is_path:
        data = (Path(data) if Path(data).is_dir() else existing_file(data)).absolute()
    elif isinstance(data, Result):
        data = Held(data.table.clone())
    elif isinstance(data, Table | Mapping) or hasattr(data, "columns"):
        data = Held(load(data).frame.clone())
    elif isinstance(data, Iterable):
        data = Held(data if isinstance(data, list) else list(data))
    else:
        raise InputError(f"A source is a file, a frame or a list, not {type(data).__name__}.")
    settings["missing"] = names(settings.get("missing"))
    return Step(SOURCE, {"data": data, **{key: at for key, at in settings.items() if at}})


def files_of(step: Step) -> list[Path]:
    """Every file that a step's own arguments may name."""

    def texts(value: Any) -> Iterable[Any]:
        if isinstance(value, list | tuple):
            return (text for item in value for text in texts(item))
        if isinstance(value, str) and value:
            return [os.path.expanduser(value)]  # noqa: PTH111 - Path's own raises for "~$a.xlsx"
        return [Path(os.path.expanduser(value))] if isinstance(value, os.PathLike) else []  # noqa: PTH111

    files = []
    for text in texts(outline(list(step.arguments.values()), lambda _: None)):
        if isinstance(text, os.PathLike) and os.path.isdir(text):  # noqa: PTH112
            files += sorted(file for file in Path(text).iterdir() if file.is_file())
        elif os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises on a long text
            files.append(Path(text).absolute())
    return files


def stamp(steps: Iterable[Step]) -> list[tuple[object, ...]]:
    """Changes whenever a file that the steps read does."""
    states = ((file, file.stat()) for step in steps for file in files_of(step))
    return [(f, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in states]
