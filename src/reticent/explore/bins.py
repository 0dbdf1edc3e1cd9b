"""Numbers as bins of equal width, of equal height, or between given edges."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BINS
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.io.load import TableLike, read_frame

METHODS = ("equal-width", "equal-height")
_SLACK = 0.01
"""The share of its width by which an equal-width bin's edge may move to become round."""


def discretize(
    data: TableLike,
    *,
    columns: Sequence[str] | None = None,
    bins: int = 5,
    method: Literal["equal-width", "equal-height"] = "equal-width",
    edges: Sequence[float] | None = None,
    strict: bool = True,
) -> pl.DataFrame:
    """Replace numbers by the labels of their bins: `<10`, `10 to <20`, `>=20`.

    Edges are as round as they can be and the ends are open, so no label tells an extreme value.

    Args:
        data: A file or a frame.
        columns: The columns to bin. By default, all columns of numbers.
        bins: How many. Equal values stay together, which may leave fewer.
        method: Bins of "equal-width", or of "equal-height", which hold equally many rows.
        edges: Rising edges to use instead. Each is the lowest value of a bin.
        strict: Refuse a cell that is not a number. Otherwise it becomes missing.
    """
    require_choice("method", method, METHODS)
    require_number("bins", bins, least=2, most=MAX_BINS, whole=True)
    table = Table(read_frame(data, expect=names(columns)))
    chosen = [table.resolve(name) for name in names(columns)]
    if columns is None:
        chosen = [column.name for column in table.frame if column.dtype.is_numeric()]
    if not chosen:
        raise InputError("There is no column of numbers to bin. Name one in `columns`.")
    given = None if edges is None else _checked(edges)
    binned = {}
    for name in chosen:
        numbers = as_numbers(table.frame[name], strict=strict)
        cuts = bin_edges(numbers.to_numpy(), int(bins), method) if given is None else given
        places = pl.Series(np.searchsorted(cuts, numbers.to_numpy(), side="right"))
        labels = bin_labels(cuts)
        cells = pl.Series(name, labels, pl.Enum(labels))
        binned[name] = cells.gather(places.set(numbers.is_null(), None))
    return pl.DataFrame([binned.get(column.name, column) for column in table.frame])


def as_numbers(cells: pl.Series, *, strict: bool = True) -> pl.Series:
    """Each cell as a number, read on its own."""
    plain = cells if cells.dtype.is_numeric() or cells.dtype == pl.Boolean else as_text(cells)
    numbers = plain.cast(pl.Float64, strict=False)
    if strict and numbers.null_count() > plain.null_count():
        row = (numbers.is_null() & plain.is_not_null()).arg_max() or 0
        raise InputError(
            f"Row {row + 1} of column {cells.name!r} is not a number. If it stands for no value, "
            "name it in `missing` where the table is read."
        )
    return numbers.fill_nan(None) if numbers.is_nan().any() else numbers


def bin_edges(numbers: Floats, bins: int, method: str) -> Floats:
    """The inner edges. Missing and infinite values have no say in them."""
    values = numbers[np.isfinite(numbers)]
    if not len(values) or (low := values.min()) == (high := values.max()):
        return np.empty(0)
    if method == "equal-width":
        width = high / bins - low / bins
        exact = (low * (1 - at / bins) + high * (at / bins) for at in range(1, bins))
        return np.unique([_roundest(at - _SLACK * width, at + _SLACK * width) for at in exact])
    distinct, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts)[:-1]
    wanted = len(values) * np.arange(1, bins) / bins
    gaps = np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, wanted))
    return np.array([_roundest(distinct[gap], distinct[gap + 1]) for gap in gaps])


def bin_labels(edges: Floats) -> list[str]:
    shown = [repr(float(edge) + 0.0).removesuffix(".0") for edge in edges]
    if not shown:
        return ["any"]
    inner = (f"{low} to <{high}" for low, high in pairwise(shown))
    return [f"<{shown[0]}", *inner, f">={shown[-1]}"]


def _roundest(above: float, most: float) -> float:
    """The number with the fewest digits that is above the first and at most the second."""
    if above < 0 <= most:
        return 0.0
    middle = above / 2 + most / 2
    rounded = (float(f"{near:.{digits}e}") for digits in range(17) for near in (middle, most))
    return next((number for number in rounded if above < number <= most), float(most))


def _checked(edges: Sequence[float]) -> Floats:
    given = list(edges) if np.iterable(edges) else [edges]
    for edge in given:
        require_number("Each of edges", edge)
    cuts = np.array(given, np.float64)
    if not 0 < len(cuts) < MAX_BINS or (np.diff(cuts) <= 0).any():
        raise InputError(f"edges must be 1 to {MAX_BINS - 1:,} numbers, each above the last.")
    return cuts
