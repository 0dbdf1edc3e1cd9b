"""Other libraries' frames as Polars frames."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.text import as_text
from reticent.io.cells import is_plain


def to_polars(data: Any) -> pl.DataFrame:
    if isinstance(data, Mapping):
        return _assemble([(name, _from_values(name, cells)) for name, cells in data.items()])
    if nw.dependencies.is_pandas_dataframe(data):
        return _assemble([(name, _from_pandas(name, cells)) for name, cells in data.items()])
    if (module := type(data).__module__).startswith(("pyspark.", "reticent.engine.")):
        kind = "a Spark frame" if module.startswith("pyspark.") else "a large table"
        raise InputError(
            f"This job works in memory, so it does not take {kind}: all its rows would come to "
            "this process. Use a job that scales, such as release, or pass a file or a frame that "
            "fits in memory."
        )
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise InputError(
            f"A table is a path, a data frame or a dict of lists, not {type(data).__name__}."
        )
    return frame.to_polars()


def _assemble(columns: list[tuple[Any, pl.Series]]) -> pl.DataFrame:
    named: dict[str, pl.Series] = {}
    for key, cells in columns:
        name = " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key)
        if name in named:
            raise InputError(f"Two columns of the table are named {name!r}. Rename one.")
        if len(cells) != len(columns[0][1]):
            raise InputError(
                f"Column {name!r} has {len(cells):,} cells and the first has "
                f"{len(columns[0][1]):,}. Give every column the same number."
            )
        named[name] = cells
    return pl.DataFrame(named)


def _from_pandas(name: object, cells: Any) -> pl.Series:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return pl.Series(cells.to_numpy(), nan_to_null=True)
    if cells.dtype.kind == "O" and str(cells.dtype).startswith(("period", "interval")):
        cells = cells.astype(str).where(cells.notna())
    # Without pyarrow, or with values of several types, Polars cannot convert a column.
    if cells.dtype != object and cells.dtype.name != "category":
        with suppress(ImportError, AttributeError, TypeError, ValueError):
            return pl.from_pandas(cells.to_frame("cells")).to_series()
    if cells.dtype.name == "category":
        values = _from_pandas(name, cells.cat.categories.to_series())
        if values.dtype == pl.String:
            values = values.cast(pl.Enum(values.drop_nulls().unique(maintain_order=True)))
        return values.gather(pl.Series(cells.cat.codes.to_numpy()).replace(-1, None))
    return _from_values(name, cells.astype(object).where(cells.notna(), None).tolist())


def _from_values(name: object, cells: Any) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells
    if nw.dependencies.is_pandas_series(cells):
        return _from_pandas(name, cells)
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return pl.Series(cells, nan_to_null=True)
    if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
        raise InputError(f"Column {name!r} must be a list of cells, not {type(cells).__name__}.")
    values = list(cells)
    if set(map(type, values)) <= {str, type(None)}:
        return pl.Series(values, dtype=pl.String)
    values = [
        value.item() if isinstance(value, np.number | np.bool_) else value for value in values
    ]
    values = [None if isinstance(value, float) and value != value else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float} and all(abs(value or 0) <= 2**53 for value in values):
        return pl.Series(values, dtype=pl.Float64)
    varied = len(kinds) > 1 or any(issubclass(kind, datetime | Decimal) for kind in kinds)
    alike = _rows_by_kind(values) if varied else {}
    if len(alike) < 2 and (typed := _typed(values)) is not None:
        return typed
    text = pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    # Each cell is spelled as among its own kind, so 3.0 is 3, and no cell respells another.
    for (kind, *_), rows in alike.items():
        if kind is not str and (typed := _typed([values[row] for row in rows])) is not None:
            text = text.scatter(rows, as_text(typed)) if is_plain(typed) else text
    return text


def _rows_by_kind(values: list[Any]) -> dict[tuple[Any, ...], list[int]]:
    """Values that Polars can hold together without changing one's time zone or decimal places."""
    rows = defaultdict(list)
    for row, value in enumerate(values):
        if value is not None:
            places = value.as_tuple().exponent if isinstance(value, Decimal) else None
            rows[type(value), str(getattr(value, "tzinfo", "")), places].append(row)
    return rows


def _typed(values: list[Any]) -> pl.Series | None:
    with suppress(TypeError, ValueError, OverflowError, RuntimeError):
        if (typed := pl.Series(values)).dtype != pl.Object:
            return typed
    return None
