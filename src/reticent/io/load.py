import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from reticent.core.columns import Origin
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.io.numbers import parse_numbers

TableLike: TypeAlias = Any


def load(
    data: TableLike,
    *,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    expect: Sequence[str] = (),
) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if path.suffix == ".parquet":
            frame = pl.read_parquet(path)
        elif path.suffix == ".xlsx":
            frame = pl.read_excel(path, sheet_name=sheet)
        else:
            frame = pl.read_csv(
                path,
                infer_schema=False,
                separator=max(
                    ",;\t",
                    key=pl.read_csv(path, n_rows=1, separator="\x1f", infer_schema=False)
                    .columns[0]
                    .count,
                ),
            )
        columns = [
            as_text(c).replace(list(missing), None).cast(pl.Categorical(pl.Categories.random()))
            for c in frame
        ]
        return Table(pl.DataFrame(columns), Origin(path.name, 2))
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    frame = data if isinstance(data, pl.DataFrame) else pl.DataFrame(data)
    if missing:
        frame = pl.DataFrame([c.set(as_text(c).is_in(list(missing)), None) for c in frame])
    return Table(frame)


def read_frame(data: TableLike, **options: Any) -> pl.DataFrame:
    frame = load(data, **options).frame
    if not isinstance(data, str | os.PathLike):
        return frame
    return pl.DataFrame(
        [
            n if (n := parse_numbers(c)).null_count() == c.null_count() else c.cast(pl.String)
            for c in frame
        ]
    )
