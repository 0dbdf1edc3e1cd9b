"""What an analyst may expect of a table of numbers before seeing it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reticent.core.arguments import names
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BELIEF_COLUMNS
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.features import holds_numbers, numbers, read_table
from reticent.surprise.value_model import LEAST_VARIANCE, ValueBeliefs


def read_values(
    data: TableLike, columns: str | Sequence[str] | None
) -> tuple[Table, tuple[str, ...], Floats]:
    """The rows that have a number in all these columns, the columns' names, and those numbers."""
    table = read_table(data, columns)
    chosen = tuple(dict.fromkeys(map(table.resolve, names(columns)))) or tuple(
        name for name in table.frame.columns if holds_numbers(table, name)
    )
    if not 0 < len(chosen) <= MAX_BELIEF_COLUMNS:
        raise InputError(f"Name from 1 to {MAX_BELIEF_COLUMNS:,} columns of numbers.")
    # Column by column in memory, which makes their sums several times quicker.
    values = np.array([numbers(table, name) for name in chosen]).T
    complete = np.flatnonzero(~np.isnan(values).any(axis=1))
    if len(complete) < 2:
        raise InputError(f"Fewer than two rows of {table.origin.name} have all these numbers.")
    if lacking := len(table) - len(complete):
        notes = (*table.notes, f"Left out {lacking:,} rows in which a number is missing.")
        table = replace(table.take(complete), notes=notes)
        values = values.T[:, complete].T
    return table, chosen, values


def value_beliefs(
    data: TableLike,
    *,
    columns: str | Sequence[str] | None = None,
    mean: Sequence[float] | None = None,
    covariance: Sequence[Sequence[float]] | None = None,
) -> ValueBeliefs:
    """The beliefs of an analyst who knows the means and covariances of columns, and nothing else.

    Args:
        data: A table, or its path. Rows with a gap in the columns are left out, and not counted.
        columns: By default, all that hold numbers.
        mean: The means that they expect, if those are not the true ones.
        covariance: The covariance matrix that they expect, likewise.
    """
    _, chosen, values = read_values(data, columns)
    return gaussian_prior(values, chosen, mean, covariance)


def gaussian_prior(
    values: Floats, columns: tuple[str, ...], mean: Any = None, covariance: Any = None
) -> ValueBeliefs:
    """As `value_beliefs`, for a matrix. Standard units are those of the prior."""
    width = len(columns)
    centre = values.mean(axis=0) if mean is None else _stated("mean", mean, (width,))
    if covariance is None:
        spread = np.cov(values.T, bias=True).reshape(width, width)
    else:
        spread = _stated("covariance", covariance, (width, width))
        if not np.allclose(spread, spread.T) or np.linalg.eigvalsh(spread)[0] <= 0:
            raise InputError("covariance must be symmetric and positive definite.")
    varies = np.ptp(values, axis=0) > 0 if covariance is None else True
    scale = np.sqrt(np.where(varies, spread.diagonal(), 1))
    # A constant column, or one that is a sum of others, leaves a direction with no variance.
    sizes, axes = np.linalg.eigh(spread / np.outer(scale, scale))
    correlations = (axes * sizes.clip(LEAST_VARIANCE)) @ axes.T
    verb = "knows" if mean is None and covariance is None else "has stated expectations of"
    return ValueBeliefs(
        f"an analyst who {verb} the overall means and covariances",
        (),
        columns,
        centre,
        scale,
        np.zeros(len(values), np.int64),
        np.zeros((1, width)),
        correlations[None],
    )


def _stated(name: str, given: Any, shape: tuple[int, ...]) -> Floats:
    try:
        if np.isfinite(stated := np.asarray(given, float).reshape(shape)).all():
            return stated
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be {' x '.join(map(str, shape))} numbers.")
